"""`make book`: the site, and then the slides and the PDF."""

import shutil
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated

import joblib
import typer
from sphinx.cmd.build import build_main

from afa_lib.resources import ROOT
from docs.book import controls, printing, slides, staging
from docs.book.launch import Repository

HERE = Path(__file__).parent
_MARK = ".nojekyll"  # GitHub Pages needs it to serve _static/, and it shows that a folder is a built book


def build(
    out: Annotated[Path, typer.Option(help="The folder of the site.")] = ROOT / "runs" / "book",
    repository: Annotated[str | None, typer.Option(help="In place of pyproject.toml's setting.")] = None,
    pdf: Annotated[bool, typer.Option(help="Also print the book as one PDF.")] = True,
    only_slides: Annotated[bool, typer.Option("--only-slides", help="Write the decks and no more.")] = False,
) -> None:
    """Build the book. No experiment is rerun, and a warning is an error."""
    if out.exists() and any(out.iterdir()) and not (out / _MARK).exists():
        raise ValueError(f"{out} holds something other than a built book; choose another folder")
    if only_slides:
        out.mkdir(parents=True, exist_ok=True)
        (out / _MARK).touch()  # or the whole book could not be built there later
        slides.write_decks(out / "slides")
        print(f"The slides are in {out / 'slides'}.")
        return
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["afa-book"]
    home = Repository.at(settings["repository"] if repository is None else repository)
    browser = printing.chromium() if pdf else None

    print("Building the site", flush=True)
    site = _build_site(out.with_name(f"{out.name}-work"), home, with_pdf=bool(browser))
    shutil.rmtree(out, ignore_errors=True)
    site.rename(out)
    print(f"You can open {out / 'index.html'} now.", flush=True)

    slides.write_decks(out / "slides")
    print("The slides are ready.", flush=True)
    if browser:
        printing.write_pdf(out, staging.contents(), browser)
        print("The PDF is ready.")
    elif pdf:
        print("There is no PDF, because neither Chromium nor Chrome was found.")


def _build_site(work: Path, home: Repository | None, *, with_pdf: bool) -> Path:
    """Run Sphinx while other processes compute the widgets' states, which ``work`` keeps between builds."""
    source, site, fresh = work / "source", work / "site", work / "new-states"
    states = work / f"states-{controls.fingerprint()}"
    for folder in {source, site, fresh, work / "jupyter_execute", *work.glob("states*")} - {states}:
        shutil.rmtree(folder, ignore_errors=True)
    fresh.mkdir(parents=True)
    missing = [] if states.exists() else controls.LIVE
    with ProcessPoolExecutor(min(joblib.cpu_count(), 4)) as pool:
        jobs = [pool.submit(controls.write_states, live, fresh) for live in missing]
        staging.stage(source, home, with_pdf=with_pdf)
        options = ["-q", "-W", "-E", "-c", str(HERE), "-d", str(work / "doctrees")]
        options += ["-D", f"html_extra_path={(source / staging.EXTRA).resolve()}"]
        has_faults = build_main([*options, str(source), str(site)])
        for job in jobs:
            job.result()
    if missing:
        fresh.rename(states)
    if has_faults:
        raise ValueError("the book has the faults listed above, so the earlier build stays")
    shutil.copytree(states, site / "states")
    for unused in [*site.rglob("*.map"), *site.rglob("*.ttf")]:  # every browser takes the woff2 fonts
        unused.unlink()
    (site / _MARK).touch()
    return site


if __name__ == "__main__":
    try:
        typer.run(build)
    except ValueError as error:
        sys.exit(f"error: {error}")
