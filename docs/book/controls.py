"""The states of a widget, computed in advance, so that its controls work on a page with no kernel.

The widget is the notebook's own. Only the statements that it depends on are run, so no experiment is.
"""

import ast
import base64
import contextlib
import hashlib
import html
import io
import json
import math
import re
import symtable
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ipywidgets
from nbformat import NotebookNode

from afa_lib import jit
from afa_lib.companion.widgets import Panel
from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from docs.book import playable, stored

ALL = None  # every value that the control has
States = dict[str, Any]
_PICTURE = re.compile(r'src="data:image/png;base64,([^"]+)" alt="figure"')
_SAVED_FOLDS = re.compile(r'\.save_folds\(\s*(\w+),\s*"(\w+)"')


@dataclass(frozen=True)
class Live:
    """A widget that works in the book: its notebook, and the values to offer.

    A control that ``values`` doesn't name stays as it starts. With no values, the widget has buttons.
    ``numbers`` gives the states of a widget that the browser draws, which has too many for pictures.
    ``place`` counts from 0 among the notebook's cells that are tagged ``widget``.
    """

    notebook: str
    values: Mapping[str, Sequence[Any] | None] = field(default_factory=dict)
    numbers: Callable[[], States] | None = None
    place: int = 0

    @property
    def cell(self) -> NotebookNode:
        cells = stored.notebook(self.notebook).cells
        return [cell for cell in cells if "widget" in cell.metadata.get("tags", [])][self.place]

    @property
    def script(self) -> str:
        """The name of the file that holds its states."""
        return f"{self.notebook.replace('/', '-')}-{self.place}.js"


_COUNTS = (0, 1, 2, 5, 10, 50)
LIVE = [  # the slowest first
    Live(
        "kapoor/2b_classifier",
        {"learning_budget": (12, 24, 60, 1200), "classifier_budget": range(7), "swab": (1, 3)},
    ),
    Live("melville/1_problem", numbers=playable.game),
    Live("kapoor/3c_heuristics", numbers=playable.stepper),
    Live("kapoor/2a_model", {"plus": _COUNTS, "minus": _COUNTS}),
    Live("kapoor/2b_classifier", place=1),
    Live("melville/2b_c45_unknown_values", {"percent_known": range(4, 101, 4)}),
    Live("kapoor/6_conclusions", {"missed_flu": (1, 2, 3, 5, 10, 30), "b_C": ALL}),
    Live(
        "kapoor/3b_table1",
        {"b_L": (1, 2, 3, 4, 6, 8, 12, 16, 25), "features": (1, 2, 3, 4, 6, 8, 16), "values": (2, 3, 4)},
    ),
    Live("beyond/5_head_to_head", {"dataset": ALL, "classifier": ALL}),
    Live("melville/2a_expected_utility", {"cell": ALL}),
    Live("beyond/6_recommended_cells", {"budget": ALL}),
    Live("beyond/8_benchmark", {"rival": ALL}),
]


def fingerprint() -> str:
    """A digest of all that the states depend on."""
    files = [PUBLISHED / "manifest.json", ROOT / "constraints.txt", Path(__file__), Path(playable.__file__)]
    files += [*sorted(ROOT.glob("afa_lib/**/*.py")), *(NOTEBOOKS / f"{live.notebook}.ipynb" for live in LIVE)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def write_states(live: Live, folder: Path) -> None:
    """Write a widget's pictures, and a script that hands its states to static/controls.js.

    It is a script, and not JSON, because a page that was opened from disk can fetch nothing else.
    """
    jit.PLAIN_MICROSECONDS = math.inf  # these toy problems are solved sooner than C4.5 is compiled
    if live.numbers:
        states = live.numbers()
    else:
        states = _by_controls(panel_of(live), live.values) if live.values else _by_buttons(panel_of(live))
        alt = html.escape(live.cell.metadata.get("alt", ""))
        address = "../" * (live.notebook.count("/") + 1) + "states"

        def filed(picture: re.Match[str]) -> str:
            content = base64.b64decode(picture[1])
            name = f"{hashlib.sha256(content).hexdigest()[:12]}.png"
            (folder / name).write_bytes(content)
            return f'src="{address}/{name}" alt="{alt}"'

        states["views"] = {key: _PICTURE.sub(filed, view) for key, view in states["views"].items()}
    (folder / live.script).write_text(f"play({json.dumps(states, separators=(',', ':'))});")


def panel_of(live: Live) -> Panel:
    """The widget, as its notebook makes it at the paper profile. Folds that it saves are read, not run."""
    cells = [cell for cell in stored.notebook(live.notebook).cells if cell.cell_type == "code"]
    parameters, *others = cells[: cells.index(live.cell) + 1]
    code = "\n".join(cell.source for cell in others)
    *statements, shown = ast.parse(code).body
    folds = dict(_SAVED_FOLDS.findall(code))
    needed = ast.Module(_needed(statements, shown, given=set(folds)), [])
    read = _effects(needed)[0] | _effects(shown)[0]
    names: dict[str, Any] = {"__name__": "__main__"}
    exec(parameters.source, names)
    names |= {"profile": "paper"} | {name: stored.result(folds[name]) for name in read & set(folds)}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(ast.unparse(needed), names)
        return eval(ast.unparse(shown), names)


def _needed(statements: list[ast.stmt], shown: ast.stmt, given: set[str]) -> list[ast.stmt]:
    """The statements that set a name which ``shown`` reads, directly or not. ``run`` sets the style."""
    effects = list(map(_effects, statements))
    wanted, before = _effects(shown)[0] | {"run"}, set[str]()
    while wanted != before:
        before = wanted
        wanted = wanted.union(*(reads for reads, sets in effects if sets & (wanted - given)))
    return [each for each, (_, sets) in zip(statements, effects, strict=True) if sets & (wanted - given)]


def _effects(statement: ast.AST) -> tuple[set[str], set[str]]:
    """The global names that a statement reads, and those that it sets or whose items it sets."""
    scopes = [symtable.symtable(ast.unparse(statement), "cell", "exec")]
    sets = {symbol.get_name() for symbol in scopes[0].get_symbols() if symbol.is_local()}
    if isinstance(statement, ast.Assign):
        holders = [
            each.value for each in statement.targets if isinstance(each, ast.Subscript | ast.Attribute)
        ]
        sets |= {re.split(r"\W", ast.unparse(holder))[0] for holder in holders}
    for scope in scopes:
        scopes += scope.get_children()
    symbols = (symbol for scope in scopes for symbol in scope.get_symbols())
    return {symbol.get_name() for symbol in symbols if symbol.is_global() and symbol.is_referenced()}, sets


def _by_controls(panel: Panel, values: Mapping[str, Sequence[Any] | None]) -> States:
    moving = [panel.controls[name] for name in values]
    described, choices = [], []
    for control, offered in zip(moving, values.values(), strict=True):
        if offered:
            choice = {str(value): value for value in offered}
        elif control.has_trait("options"):
            choice = dict(zip(control._options_labels, control._options_values, strict=True))
        else:
            choice = {str(value): value for value in range(control.min, control.max + 1, control.step)}
        choices.append(list(choice.values()))
        is_menu, start = isinstance(control, ipywidgets.Dropdown), choices[-1].index(control.value)
        described.append(
            {"label": control.description, "menu": is_menu, "options": [*choice], "start": start}
        )
    views = {}
    for places in _one_move_apart([len(choice) for choice in choices]):
        for control, possible, place in zip(moving, choices, places, strict=True):
            control.value = possible[place]
        views[",".join(map(str, places))] = _view(panel)
    fixed = [f"{each.description} = {each.value}" for each in panel.controls.values() if each not in moving]
    return {"kind": "controls", "controls": described, "views": views, "fixed": fixed}


def _one_move_apart(sizes: list[int]) -> list[tuple[int, ...]]:
    """Every combination of places, back and forth, since each move of a control draws the widget again."""
    if not sizes:
        return [()]
    rest = _one_move_apart(sizes[1:])
    return [(place, *others) for place in range(sizes[0]) for others in rest[:: (-1) ** place]]


def _by_buttons(panel: Panel) -> States:
    """Every state that pressing buttons can reach. A button always leads to the same state."""
    views, buttons, moves = [_view(panel)], [panel.children[0].children], {}
    for number, row in enumerate(buttons):
        targets = []
        for button in row:
            button.click()
            if _view(panel) not in views:
                views.append(_view(panel))
                buttons.append(panel.children[0].children)
            targets.append([button.description, str(views.index(_view(panel)))])
        moves[str(number)] = targets
    return {"kind": "buttons", "moves": moves, "views": dict(enumerate(views))}


def _view(panel: Panel) -> str:
    if 'role="alert"' in panel.view.value:
        raise ValueError(f"a widget failed: {panel.view.value}")
    return str(panel.view.value)
