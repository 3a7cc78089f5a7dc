"""Saves each panel of widgets as it is shown, even after the browser has reloaded the page.

A panel keeps a copy of its view in the ordinary outputs that follow it. A reload makes JupyterLab forget
which outputs those are, and it ignores the kernel's updates from then on. So the kernel also leaves each
copy in a folder, and the server puts it into the notebook that it saves.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from afa_lib.writing import write_whole

WIDGET = "application/vnd.jupyter.widget-view+json"
_FOLDER_VARIABLE = "AFA_PANELS"


@contextmanager
def server_option() -> Iterator[str]:
    """The option that makes a Jupyter server, started inside this block, save panels as they are shown."""
    with TemporaryDirectory(prefix="afa-panels-") as folder:
        os.environ[_FOLDER_VARIABLE] = folder
        try:
            yield f"--ContentsManager.pre_save_hook={__name__}.bring_up_to_date"
        finally:
            del os.environ[_FOLDER_VARIABLE]


def keep_copy(panel_id: str, copy: list[dict[str, str]]) -> None:
    """In the kernel: leave the data of the outputs that follow a panel where the server will find it."""
    if folder := os.environ.get(_FOLDER_VARIABLE):
        write_whole(Path(folder, panel_id), json.dumps(copy).encode())


def bring_up_to_date(model: dict[str, Any], **_: Any) -> None:
    """In the server: give each panel of the notebook that is about to be saved its latest copy."""
    if model["type"] != "notebook":
        return
    copies = {path.name: path for path in Path(os.environ[_FOLDER_VARIABLE]).glob("*")}
    for cell in model["content"]["cells"]:
        outputs = cell.get("outputs", [])
        for position, output in enumerate(outputs):
            with suppress(KeyError):  # it is no panel, or one that has not been moved
                copy = json.loads(copies[output["data"][WIDGET]["model_id"]].read_bytes())
                for following, data in zip(outputs[position + 1 :], copy, strict=False):
                    if following["output_type"] == "display_data":
                        following["data"] = data
