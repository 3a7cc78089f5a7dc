"""Each room of the library imports only from the rooms above it. docs/layout.md describes them."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

from afa_lib.resources import ROOT

PACKAGE = ROOT / "afa_lib"
ROOMS = [
    "datasets",
    "c45",
    "melville",
    "kapoor",
    "experiments",
    "own_data",
    "beyond",
    "claims",
    "runner",
    "companion",
    "cli",
]
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}


def imported_rooms(tree):
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
    return {module.split(".")[1] for module in modules if module.startswith("afa_lib.")}


@pytest.mark.parametrize("room", ["", *ROOMS])
def test_imports_go_one_way(room):
    shared = {path.stem for path in PACKAGE.glob("*.py")} - {"notebook"}
    allowed = shared | set(ROOMS[: ROOMS.index(room) + 1] if room else [])
    allowed -= {"melville"} if room == "kapoor" else set()
    own = {path: tree for path, tree in SOURCES.items() if path.parent.parts[:1] == ((room,) if room else ())}
    own.pop(Path("notebook.py"), None)  # it stands below all the rooms
    assert (
        own
        and {str(path): found for path, tree in own.items() if (found := imported_rooms(tree) - allowed)}
        == {}
    )


def test_there_is_no_other_room():
    assert {path.parts[0] for path in SOURCES if path.parent.parts} == set(ROOMS)


def test_no_two_classes_or_public_functions_share_a_name():
    nodes = [node for tree in SOURCES.values() for node in tree.body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef | ast.FunctionDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_the_notebooks_that_the_source_points_to_exist():
    texts = ((PACKAGE / path).read_text("utf-8") for path in SOURCES)
    named = {name for text in texts for name in re.findall(r"notebooks/\w+/\w+", text)}
    assert len(named) > 4 and [name for name in named if not (ROOT / f"{name}.ipynb").is_file()] == []
