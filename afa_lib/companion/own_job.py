"""The files of a reader's own job: those that a notebook saves, and those that the reader uploads."""

import itertools
import json
import os
from pathlib import Path, PureWindowsPath
from typing import Any

import ipywidgets

from afa_lib.companion.session import Run
from afa_lib.companion.widgets import Panel, render
from afa_lib.resources import ROOT
from afa_lib.writing import write_whole


def keep(run: Run, name: str, content: bytes | str) -> Path:
    """Save a file in the run's folder ``own-data``, and return its path from here.

    Nothing is ever replaced. If the name is taken by other content, it gets a number: list-2.csv.
    """
    content = content.encode() if isinstance(content, str) else content
    folder = (ROOT / "runs" / run.profile if run.folder == ROOT else run.folder) / "own-data"
    first = folder / PureWindowsPath(name).name  # which strips folders, however they are written
    for number in itertools.count(1):
        path = first if number == 1 else first.with_stem(f"{first.stem}-{number}")
        if not os.path.lexists(path):
            write_whole(path, content)
        if path.is_file() and path.read_bytes() == content:
            break
    try:
        return Path(os.path.relpath(path))
    except ValueError:  # another drive, on Windows
        return path


def upload_panel(run: Run) -> Panel:
    """A button for each of the parameters ``data``, ``costs`` and ``new_cases``, which gives its line."""
    view, lines = ipywidgets.HTML(render("Nothing has been uploaded.")), {}

    def button(parameter: str, text: str) -> ipywidgets.FileUpload:
        def received(change: Any) -> None:
            for file in change.new:
                path = keep(run, file.name, bytes(file.content)).as_posix()
                lines[parameter] = f"  {parameter} = {json.dumps(path, ensure_ascii=False)}"
            advice = "Saved. Put this in the parameters cell, set `target` there too, and choose Run All:"
            view.value = render("\n".join([advice, *lines.values()]))

        made = ipywidgets.FileUpload(description=text, layout={"width": "auto"})
        made.observe(received, names="value")
        return made

    buttons = map(button, ["data", "costs", "new_cases"], ["Table", "Price list", "New cases"])
    return Panel([ipywidgets.HBox(list(buttons)), view], view)
