"""A notebook's outputs: saved under its own name, and shown beside the published ones."""

import base64
import gzip
import html
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import PIL.Image
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.runner import identity, manifest, places
from afa_lib.runner.catalogue import read_notebook
from afa_lib.runner.verifying import check_output


@dataclass(frozen=True, repr=False)
class Run:
    """One execution of a notebook. ``execution`` holds ``jobs``, ``scheduler`` and ``cache``.

    ``notebook`` is the name given to ``start``, ``file`` is None if unknown, and ``cells`` grows as they run.
    """

    notebook: str
    profile: str
    seed: int
    folder: Path
    execution: dict[str, Any]
    tweaked: dict[str, Any]
    file: Path | None = None
    cells: Sequence[str] = ()
    saved: set[str] = field(default_factory=set)

    @property
    def figures(self) -> Path:
        """The folder of figures, tables and their manifest."""
        return self.folder / "figures"

    @property
    def under_afa(self) -> bool:
        """Whether `afa reproduce` or `afa run` is running the notebook, not JupyterLab or papermill."""
        return places.handover() is not None

    @property
    def owner(self) -> str:
        """Whose outputs these are. A duplicate's ``start`` still names its original, so its file decides."""
        if self.file:
            return places.name_of(self.file, self.folder)
        workspace = places.workspace(Path.cwd())
        original = (NOTEBOOKS if workspace == ROOT else workspace) / f"{self.notebook}.ipynb"
        its_cells = read_notebook(original, self.notebook).code if original.is_file() else self.cells
        is_original = set(identity.own_cells(self.cells)) <= set(identity.own_cells(its_cells))
        return self.notebook if is_original else f"{self.notebook}-changed"

    def save_table(
        self, frame: pd.DataFrame, name: str, *, timings: Iterable[str] = (), complete: bool = False
    ) -> pd.DataFrame:
        """Save ``name``.csv, and return the frame.

        For `afa verify`, ``timings`` names the columns that differ from run to run, and ``complete`` says
        that the table is the same at every profile.
        """
        self._save(name, {f"{name}.csv": manifest.as_csv(frame)}, timings, complete)
        return frame

    def save_evidence(self, frame: pd.DataFrame, name: str) -> pd.DataFrame:
        """Save a table, and return the one to judge by: after a short or tweaked run, the published one."""
        self.save_table(frame, name)
        is_full = self.profile == "paper" and not self.tweaked
        if is_full or name not in manifest.read_manifest(PUBLISHED):
            return manifest.from_csv(manifest.as_csv(frame))
        print("Your run is short or changed, so what is true or false here comes from the published run.")
        return manifest.read_result(PUBLISHED, name)

    def save_folds(self, results: pd.DataFrame, name: str, *, timings: Iterable[str] = ()) -> None:
        """Save each fold's results as ``name``.csv.gz, and say whether they equal the published ones."""
        packed = io.BytesIO()
        # gzip.compress would write a header that depends on the system and on Python's version.
        with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as file:
            file.write(manifest.as_csv(results.reset_index(drop=True)))
        borrowed = results.attrs.get("published_policies", [])  # see beside_published
        folder = self._save(name, {f"{name}.csv.gz": packed.getvalue()}, timings, borrowed=borrowed)
        if self.folder != ROOT and name in manifest.read_manifest(PUBLISHED):
            print(check_output(name, folder))

    def save_figure(
        self,
        figure: Figure,
        name: str,
        frame: pd.DataFrame,
        *,
        timings: Iterable[str] = (),
        complete: bool = False,
    ) -> None:
        """Save ``figure`` as ``name``.png and .pdf, with its table as in :meth:`save_table`, and show it.

        The published picture of that name stands beside it, unless this run is the one that publishes.
        """
        notes = [f"{self.profile} profile, not the full protocol"] if self.profile != "paper" else []
        notes += [f"seed {self.seed}"] if self.seed else []
        notes += [f"changed: {', '.join(self.tweaked)}"] if self.tweaked else []
        if notes:
            # Above the figure, because a legend at the foot moves down to meet anything put there.
            figure.text(1, 1, "; ".join(notes), ha="right", va="bottom", size=8, color="0.4", style="italic")
        png, pdf = _pictures(figure)
        files = {f"{name}.png": png, f"{name}.pdf": pdf, f"{name}.csv": manifest.as_csv(frame)}
        folder, published = self._save(name, files, timings, complete), PUBLISHED / f"{name}.png"
        if self.folder == ROOT or not published.is_file():
            display(Image(_halved(png)[0], metadata={"alt": name.replace("_", " ")}))
            return
        top = places.workspace(Path.cwd())
        short = folder.relative_to(top) if folder.is_relative_to(top) else folder
        where = "" if self.under_afa else f", saved in {short}"
        pair = _captioned(published.read_bytes(), "The published run", ", which the text describes")
        pair += _captioned(png, "Your run", where)
        page = f'<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">{pair}</div>'
        # LaTeX, and so a PDF, takes no HTML.
        bundle = {"text/html": page, "image/png": base64.b64encode(_halved(png)[0]).decode()}
        display(bundle | {"text/plain": f"<{name}: the published run, and yours>"}, raw=True)

    def after_cell(self, result: Any) -> None:
        """Keep the cell's published table in view, or note for `afa verify` that it left outputs unmade."""
        entries = manifest.read_manifest(PUBLISHED)
        published = {name for name, entry in entries.items() if entry["notebook"] == self.notebook}
        if error := result.error_before_exec or result.error_in_exec:
            if published - self.saved and not self.under_afa:
                places.write_note(self.folder, self.owner, "failed", f"{type(error).__name__}: {error}")
        elif published and self.folder != ROOT and hasattr(result.result, "to_latex"):  # any table of pandas
            _show_published_table(self.notebook, result.info.raw_cell, result.result)

    def _save(
        self, name: str, files: dict[str, bytes], timings: Iterable[str], complete: bool = False, **more: Any
    ) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"an output's name must be a plain file name, not {name!r}")
        entry = {key: getattr(self, key) for key in ("profile", "seed", "tweaked", "execution")}
        owner = self.owner
        entry |= {"notebook": owner, "code": identity.code_digest(self.cells), "timings": list(timings)}
        entry |= {"complete": complete, **more}
        # A manifest gets committed and shared, so it names no path of this machine.
        inside = self.folder.is_relative_to(ROOT)
        entry["out_dir"] = self.folder.relative_to(ROOT).as_posix() if inside else self.folder.name
        # Under `afa`, outputs wait until the whole notebook has succeeded.
        folder = (places.handover() or manifest.home_of([name], owner, self.folder)) / "figures"
        manifest.record(folder, name, files, entry)
        self.saved.add(name)
        if not self.under_afa:
            places.write_note(self.folder, owner, "file", str(self.file.resolve() if self.file else ""))
            places.write_note(self.folder, owner, "failed", "")
        return folder


def _show_published_table(notebook: str, source: str, ours: Any) -> None:
    """Show what the published notebook has stored under this cell, unless it reads as ``ours`` does."""
    cells = json.loads((NOTEBOOKS / f"{notebook}.ipynb").read_bytes())["cells"]
    outputs = [(cell, output) for cell in cells for output in cell.get("outputs", [])]
    if not any("".join(output.get("text", "")).startswith("Profile: paper") for _, output in outputs):
        return  # JupyterLab has saved another run over them
    for cell, output in outputs:
        if output["output_type"] == "execute_result" and "".join(cell["source"]).strip() == source.strip():
            theirs = {kind: "".join(text) for kind, text in output["data"].items()}
            shown = ours._repr_html_() if "text/html" in theirs else repr(ours)
            if _words(shown) != _words(theirs.get("text/html", theirs["text/plain"])):
                display(Markdown("That was your run. **The published run**, which the text describes, gave:"))
                display(theirs, raw=True)


def _words(page: str) -> list[str]:
    return re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page).split()


def _pictures(figure: Figure) -> tuple[bytes, bytes]:
    """The figure as a PNG and a PDF. It is laid out once, since that takes most of the time."""
    figure.draw_without_rendering()
    box, png, pdf = figure.get_tightbbox().padded(0.1), io.BytesIO(), io.BytesIO()
    with plt.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    figure.savefig(png, format="png", dpi=200, bbox_inches=box)
    figure.savefig(pdf, format="pdf", bbox_inches=box, metadata={"CreationDate": None})
    plt.close(figure)
    return png.getvalue(), pdf.getvalue()


def _halved(png: bytes) -> tuple[bytes, int]:
    """A picture at the screen's 100 dots an inch, and its width."""
    picture, small = PIL.Image.open(io.BytesIO(png)).convert("RGB").reduce(2), io.BytesIO()
    picture.save(small, "png")
    return small.getvalue(), picture.width


def _captioned(png: bytes, title: str, remark: str) -> str:
    """Two such pictures stand side by side if they need not shrink by more than two fifths for it."""
    small, width = _halved(png)
    picture = f'<img src="data:image/png;base64,{base64.b64encode(small).decode()}" alt="{title}"'
    caption = f"<div><b>{title}</b>{html.escape(remark)}</div>"
    layout = f"flex:1 1 {3 * width // 5}px;max-width:{width}px"
    return f'<div style="{layout}">{caption}{picture} style="max-width:100%;margin:0"></div>'
