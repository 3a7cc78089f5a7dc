"""A notebook's outputs: saved under its own name, and shown beside the published ones."""

import base64
import gzip
import html
import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import PIL.Image
from IPython.display import Image, display
from matplotlib.figure import Figure

from afa_lib.resources import PUBLISHED, ROOT
from afa_lib.runner import manifest, places
from afa_lib.runner.verifying import check_output


@dataclass(frozen=True, repr=False)
class Run:
    """One execution of a notebook. ``execution`` holds ``jobs``, ``scheduler`` and ``cache``."""

    notebook: str
    profile: str
    seed: int
    folder: Path
    execution: dict[str, Any]
    tweaked: dict[str, Any]

    @property
    def figures(self) -> Path:
        """The folder of figures, tables and their manifest."""
        return self.folder / "figures"

    @property
    def under_afa(self) -> bool:
        """Whether `afa reproduce` or `afa run` is running the notebook, not JupyterLab or papermill."""
        return places.handover() is not None

    def save_table(
        self, frame: pd.DataFrame, name: str, *, timings: Iterable[str] = (), complete: bool = False
    ) -> pd.DataFrame:
        """Save ``name``.csv, and return the frame.

        For `afa verify`, ``timings`` names the columns that differ from run to run, and ``complete`` says
        that the table is the same at every profile.
        """
        self._save(name, {f"{name}.csv": manifest.as_csv(frame)}, timings, complete)
        return frame

    def save_folds(self, results: pd.DataFrame, name: str, *, timings: Iterable[str] = ()) -> None:
        """Save each fold's results as ``name``.csv.gz, and say whether they equal the published ones."""
        packed = io.BytesIO()
        # gzip.compress would write a header that depends on the system and on Python's version.
        with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as file:
            file.write(manifest.as_csv(results.reset_index(drop=True)))
        folder = self._save(name, {f"{name}.csv.gz": packed.getvalue()}, timings, False)
        if self.folder != ROOT and name in manifest.read_manifest(PUBLISHED):
            print(check_output(name, folder).sentence)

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
        where = "" if self.under_afa else f", saved in {os.path.relpath(folder)}"
        pair = _captioned(published.read_bytes(), "The published run", ", which the text describes")
        pair += _captioned(png, "Your run", where)
        page = f'<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">{pair}</div>'
        display({"text/html": page, "text/plain": f"<{name}: the published run, and yours>"}, raw=True)

    def _save(self, name: str, files: dict[str, bytes], timings: Iterable[str], complete: bool) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"an output's name must be a plain file name, not {name!r}")
        entry = {key: getattr(self, key) for key in ("notebook", "profile", "seed", "tweaked", "execution")}
        entry |= {"timings": list(timings), "complete": complete}
        # A manifest gets committed and shared, so it names no path of this machine.
        inside = self.folder.is_relative_to(ROOT)
        entry["out_dir"] = self.folder.relative_to(ROOT).as_posix() if inside else self.folder.name
        # Under `afa`, outputs wait until the whole notebook has succeeded.
        folder = (places.handover() or manifest.home_of([name], self.notebook, self.folder)) / "figures"
        manifest.record(folder, name, files, entry)
        return folder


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
