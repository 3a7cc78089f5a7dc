"""The states of a widget, computed in advance, so that its controls work on a page with no kernel.

The widget is the notebook's own. Only the statements that it depends on are run, so no experiment is.
"""

import ast
import base64
import contextlib
import hashlib
import html
import io
import itertools
import json
import re
import symtable
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ipywidgets
import joblib
from nbformat import NotebookNode
from PIL import Image

from afa_lib.companion.stepping import BUDGET
from afa_lib.companion.widgets import Panel
from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from docs.book import stored

ALL = None  # every value that the control has
States = dict[str, Any]
_PICTURE = re.compile(r'src="data:image/png;base64,([^"]+)" alt="figure"')


@dataclass(frozen=True)
class Live:
    """A widget that works in the book: its notebook, some text of its cell, and the values to offer.

    A control that ``values`` doesn't name stays as it starts. With no values, the widget has buttons.
    ``results`` names variables that come from a published table, and not from an experiment.
    """

    notebook: str
    text: str
    values: Mapping[str, Sequence[Any] | None] = field(default_factory=dict)
    results: Mapping[str, str] = field(default_factory=dict)


_COUNTS = (0, 1, 2, 3, 5, 10, 20, 50)
LIVE = [  # the slowest first
    Live("kapoor/3c_heuristics", "policy_stepper(", {"policy": ALL, "purchases": range(BUDGET + 1)}),
    Live("beyond/9c_since_2005", "explore(", {"dataset": ALL, "policy": ALL}),
    Live("kapoor/2b_classifier", "tree_explorer(", {"learning_budget": ALL, "classifier_budget": ALL}),
    Live("kapoor/2a_model", "explore(", {"plus": _COUNTS, "minus": _COUNTS}),
    Live("kapoor/2b_classifier", "patient_walk("),
    Live(
        "kapoor/3b_table1",
        "explore(",
        {"b_L": (1, 2, 3, 4, 6, 8, 12, 16, 25), "features": (1, 2, 3, 4, 6, 8, 16), "values": (2, 3, 4)},
    ),
    Live("kapoor/6_conclusions", "explore(", {"missed_flu": (1, 2, 3, 5, 10, 30), "b_C": ALL}),
    Live("melville/2a_expected_utility", "explore(", {"cell": ALL}),
    Live("melville/2b_c45_unknown_values", "explore(", {"percent_known": ALL}),
    Live("beyond/9a_learner_first", "explore(", {"budget": ALL}),
    Live("beyond/8_benchmark", "explore(", {"rival": ALL}, results={"results": "benchmark_folds"}),
]


def all_states(folder: Path) -> dict[tuple[str, str], States]:
    """The states of every live widget, by notebook and cell id. ``folder`` keeps them between builds."""
    sources = [Path(__file__), PUBLISHED / "manifest.json", ROOT / "constraints.txt"]
    code = b"".join(path.read_bytes() for path in [*sources, *sorted(ROOT.glob("afa_lib/**/*.py"))])
    files = []
    for live in LIVE:
        digest = hashlib.sha256(
            code + (NOTEBOOKS / f"{live.notebook}.ipynb").read_bytes() + live.text.encode()
        )
        files.append(folder / f"{digest.hexdigest()[:16]}.json")
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(folder.iterdir()) - set(files):
        stale.unlink()
    missing = {file: live for file, live in zip(files, LIVE, strict=True) if not file.exists()}
    computed = joblib.Parallel(-1, return_as="generator")(map(joblib.delayed(states_of), missing.values()))
    for file, states in zip(missing, computed, strict=True):
        file.write_text(json.dumps(states))
    return {
        (live.notebook, stored.cell_with(live.notebook, live.text).id): json.loads(file.read_bytes())
        for live, file in zip(LIVE, files, strict=True)
    }


def states_of(live: Live) -> States:
    """``views`` holds the HTML of each state. The rest tells static/controls.js how to move among them."""
    panel, cell = panel_of(live), stored.cell_with(live.notebook, live.text)
    kept = " ".join(output.data.get("text/html", "") for output in cell.outputs)
    if not _words(kept).endswith(_words(panel.view.value)):
        raise ValueError(f"the widget of {live.notebook} does not start as it is stored; rerun the notebook")
    return _by_controls(panel, live.values) if live.values else _by_buttons(panel)


def panel_of(live: Live) -> Panel:
    """The widget, as its notebook makes it at the paper profile."""
    last = stored.cell_with(live.notebook, live.text)
    cells = [cell for cell in stored.notebook(live.notebook).cells if cell.cell_type == "code"]
    parameters, *others = cells[: cells.index(last) + 1]
    *statements, shown = (statement for cell in others for statement in ast.parse(cell.source).body)
    given = {"profile": "paper"} | {name: stored.result(table) for name, table in live.results.items()}
    names: dict[str, Any] = {"__name__": "__main__"}
    exec(parameters.source, names)
    names |= given
    with contextlib.redirect_stdout(io.StringIO()):
        exec(ast.unparse(ast.Module(_needed(statements, shown, set(given)), [])), names)
        return eval(ast.unparse(shown), names)


def _needed(statements: list[ast.stmt], shown: ast.stmt, given: set[str]) -> list[ast.stmt]:
    """The statements that set a name which ``shown`` reads, directly or not. ``run`` sets the style."""
    effects = list(map(_effects, statements))
    wanted, before = _effects(shown)[0] | {"run"}, set[str]()
    while wanted != before:
        before = wanted
        wanted = wanted.union(*(reads for reads, sets in effects if sets & (wanted - given)))
    return [each for each, (_, sets) in zip(statements, effects, strict=True) if sets & (wanted - given)]


def _effects(statement: ast.stmt) -> tuple[set[str], set[str]]:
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
        is_menu, has_options = isinstance(control, ipywidgets.Dropdown), control.has_trait("options")
        choice = list(
            offered
            or (control._options_values if has_options else range(control.min, control.max + 1, control.step))
        )
        labels = list(control._options_labels if has_options else map(str, choice))
        start = choice.index(control.value)
        described.append({"label": control.description, "menu": is_menu, "options": labels, "start": start})
        choices.append(choice)
    views = {}
    for places in itertools.product(*(range(len(choice)) for choice in choices)):
        wanted = [choice[place] for choice, place in zip(choices, places, strict=True)]
        for control, value in zip(moving, wanted, strict=True):
            control.value = value
        if [control.value for control in moving] == wanted:  # the stepper's slider ends with the money
            views[",".join(map(str, places))] = _view(panel)
    still = [f"{each.description} = {each.value}" for each in panel.controls.values() if each not in moving]
    start_key = ",".join(str(control["start"]) for control in described)
    return {"controls": described, "views": views, "start": start_key, "still": still}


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
    return {"moves": moves, "views": dict(enumerate(views)), "start": "0", "still": []}


def _view(panel: Panel) -> str:
    if 'role="alert"' in panel.view.value:
        raise ValueError(f"a widget failed: {_words(panel.view.value)}")
    return str(panel.view.value)


def _words(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def picture_in(view: str) -> bytes:
    """The first picture of a view, as a PNG with a palette, which is a third of the size."""
    picture, packed = Image.open(io.BytesIO(base64.b64decode(_PICTURE.findall(view)[0]))), io.BytesIO()
    picture.convert("RGB").quantize(128).save(packed, "png")
    return packed.getvalue()


def as_html(states: States, name: str, cell: NotebookNode, pictures: Path, address: str) -> str:
    """A page's markup for a widget. Its pictures become files in ``pictures``, which is at ``address``."""

    def filed(picture: re.Match[str]) -> str:
        content = picture_in(picture[0])
        file = pictures / f"{hashlib.sha256(content).hexdigest()[:12]}.png"
        file.write_bytes(content)
        return f'src="{address}/{file.name}" alt="{html.escape(stored.alt_text(name, cell))}"'

    pictures.mkdir(parents=True, exist_ok=True)
    views = {key: _PICTURE.sub(filed, view) for key, view in states["views"].items()}
    data = json.dumps(states | {"views": views}).replace("<", "\\u003c")
    still = f"Held fixed here: {', '.join(states['still'])}." if states["still"] else ""
    return (
        f'<div class="live"><script type="application/json">{data}</script><div class="live-controls"></div>'
        f'<div class="live-view" aria-live="polite">{views[states["start"]]}</div>'
        f'<p class="aside">{html.escape(still)}</p></div>'
    )
