"""What every notebook starts with: checked parameters, the style, and a line of progress."""

import os
import re
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from IPython import get_ipython
from IPython.display import Markdown, display

from afa_lib.companion.saving import Run
from afa_lib.companion.style import set_style
from afa_lib.experiments import cache, progress
from afa_lib.runner import places
from afa_lib.runner.catalogue import published_parameters
from afa_lib.runner.parameters import SHARED, check_names, checked_values, did_you_mean, parameters_in, tweaks
from afa_lib.writing import write_whole

_MEANING = {
    "smoke": "just enough to run every cell; the numbers mean nothing",
    "quick": "experiments run only their first folds",
    "paper": "experiments run in full",
}
_DOLLAR = r"<span>\$</span>"  # the one spelling that is a dollar sign both in JupyterLab and on GitHub
_FORMULA_OR_PRICE = re.compile(
    r"(`[^`]*`|<span>\\\$</span>|\$\$.+?\$\$|\$[^\s$](?:[^$]*[^\s$\\])?\$(?!\d))|\\*\$", re.DOTALL
)


def start(notebook: str, namespace: MutableMapping[str, Any]) -> Run:
    """Check the parameters, set the style and print the profile. ``namespace`` is the ``globals()``.

    ``notebook`` says whose published parameters count as unchanged; a name of your own has none.
    papermill passes lists and booleans as text, so they are put back in their own types.
    """
    published = published_parameters(notebook)
    own, injected = parameters_in(namespace.get("In", [])[:-1])
    # papermill only warns of a misspelt name, and would run the default experiment instead.
    check_names([name for name in injected if did_you_mean(name, own, cutoff=0.8)], own)
    declared = {name: own.get(name, parameter) for name, parameter in injected.items()} | SHARED | published
    names = own | injected or declared  # a notebook that was exported as a script has no cells
    values = {name: namespace[name] for name in names if name in namespace}
    values |= checked_values({name: value for name, value in values.items() if name in declared}, declared)
    namespace.update(values)
    tweaked = tweaks(values, published) if published else {}
    values = {name: parameter.default for name, parameter in SHARED.items()} | values
    profile, seed, named = values["profile"], values["seed"], values["out_dir"]
    # `afa` has chosen the folder, and is the one that writes there.
    folder = Path(named) if named and places.handover() else places.output_folder(named, Path.cwd(), profile)
    cache.use_folder(places.cache_beside(folder))
    if shell := get_ipython():
        shell.run_line_magic("matplotlib", "inline")
        progress.listen(_progress_listener())
        notebook = _own_name() or notebook
    set_style()
    changes = "".join(f" Changed: {name} = {value!r}." for name, value in tweaked.items())
    print(f"Profile: {profile} ({_MEANING[profile]}). Seed: {seed}.{changes}")
    execution = {name: values[name] for name in ("jobs", "scheduler", "cache")}
    return Run(notebook, profile, seed, folder, execution, tweaked)


def _own_name() -> str | None:
    """The name of the file that is running, since a duplicate's ``start`` still names its original.

    JupyterLab tells its kernel. papermill and nbconvert don't, but have it on their command line.
    """
    if session := os.environ.get("JPY_SESSION_NAME"):
        return places.name_of(Path(session))
    with suppress(psutil.Error, StopIteration):
        parent = psutil.Process(os.getppid())
        file = next(word for word in parent.cmdline() if word.endswith(".ipynb"))
        return places.name_of(Path(parent.cwd(), file))
    return None


def say(text: str) -> None:
    """Show Markdown. A dollar sign that opens no formula, as in "from $10 to $25", stays a dollar sign."""
    display(Markdown(_FORMULA_OR_PRICE.sub(lambda match: match[1] or _DOLLAR, text)))


def _progress_listener() -> progress.Listener:
    if handover := places.handover():
        return lambda line, ended: write_whole(handover / "progress", b"" if ended else line.encode())
    lines: dict[int, Any] = {}

    def show(line: str, ended: bool) -> None:
        """One line a cell, rewritten in place."""
        cell = get_ipython().execution_count
        if cell in lines:
            lines[cell].update({"text/plain": line}, raw=True)
        else:
            lines[cell] = display({"text/plain": line}, raw=True, display_id=True)

    return show
