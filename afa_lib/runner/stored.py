"""An executed notebook as it is kept: readable on GitHub, and free of the machine and the hour."""

import copy
import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

_VIEW = "application/vnd.jupyter.widget-view+json"


def stored_form(
    executed: NotebookNode, source: NotebookNode, given: dict[str, Any], *, hiding: list[Path]
) -> NotebookNode:
    """``source`` with the outputs of ``executed``, in which the folders ``hiding`` are written as ".".

    Starting from the source leaves out all that papermill adds: its cell, its paths and its timestamps.
    The ``given`` values end the parameters cell, so that the notebook runs again to what it shows.
    """
    stored = copy.deepcopy(source)
    outputs = {cell.id: cell.get("outputs", []) for cell in executed.cells}
    stored.cells = [c for c in stored.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    for cell in [c for c in stored.cells if "parameters" in c.metadata.get("tags", [])][:1]:
        cell.source += "".join(f"\n{name} = {value!r}  # in this run" for name, value in given.items())
    for key in ("widgets", "papermill"):
        stored.metadata.pop(key, None)
    for count, cell in enumerate((cell for cell in stored.cells if cell.cell_type == "code"), start=1):
        cell.metadata.pop("execution", None)
        cell.execution_count = count
        cell.outputs = _tidied(outputs.get(cell.id, []))
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            _hide(output.get("data", output), hiding)
    return stored


def _tidied(outputs: list[NotebookNode]) -> list[NotebookNode]:
    tidy: list[NotebookNode] = []
    for output in copy.deepcopy(outputs):
        data = output.get("data", {})
        data.pop(_VIEW, None)
        if data.get("text/plain") == "":  # a panel, which its copy follows, or a spare part of that copy
            continue
        if output.get("name") == "stdout" and tidy and tidy[-1].get("name") == "stdout":
            tidy[-1].text += output.text  # where a stream is cut depends on timing
        elif output.get("name") != "stderr":
            tidy.append(output)
    return tidy


def _hide(texts: dict[str, Any], folders: list[Path]) -> None:
    for kind in [kind for kind in texts if kind.startswith("text")]:
        for folder in folders:
            texts[kind] = re.sub(rf"(?<![\w/]){re.escape(str(folder))}(?![\w-])", ".", texts[kind])
