"""What every notebook starts with: checked parameters, the style, and a place for its outputs."""

import re
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import Markdown, display

from afa_lib.companion.kernel import prepare_kernel
from afa_lib.companion.saving import Run
from afa_lib.companion.style import set_style
from afa_lib.experiments import cache
from afa_lib.runner import identity, places
from afa_lib.runner.catalogue import published_parameters
from afa_lib.runner.parameters import (
    SHARED,
    check_names,
    checked_values,
    did_you_mean,
    tweaks,
    under_papermill,
)

_MEANING = {
    "smoke": "just enough to run every cell; the numbers mean nothing",
    "quick": "experiments run only their first folds",
    "paper": "experiments run in full",
}
_DOLLAR = r"<span>\$</span>"  # the one spelling that is a dollar sign both in JupyterLab and on GitHub
_FORMULA_OR_PRICE = re.compile(
    r"(`[^`]*`|<span>\\\$</span>|\$\$.+?\$\$|\$[^\s$](?:[^$]*[^\s$\\])?\$(?!\d))|\\*\$", re.DOTALL
)


def start(notebook: str, namespace: MutableMapping[str, Any], *, announce: bool = True) -> Run:
    """Check the parameters, set the style and print the profile. ``namespace`` is the ``globals()``.

    ``notebook`` says whose published parameters count as unchanged; a name of your own has none.
    papermill passes lists and booleans as text, so they are put back in their own types.
    """
    published, cells = published_parameters(notebook), namespace.get("In", [])
    file = identity.running_file(notebook, namespace)
    own, injected = under_papermill(cells)
    # papermill only warns of a misspelt name, and would run the default experiment instead.
    check_names([name for name in injected if did_you_mean(name, own, cutoff=0.8)], own)
    declared = {name: own.get(name, parameter) for name, parameter in injected.items()} | SHARED | published
    names = (published or SHARED) | injected | (own or (file.parameters if file else {}))
    # `cache` may be functools', in a notebook that has no such parameter.
    values = {name: namespace[name] for name in names if name in namespace and not callable(namespace[name])}
    values |= checked_values({name: value for name, value in values.items() if name in declared}, declared)
    namespace.update(values)
    tweaked = tweaks(values, published) if published else {}
    values = {name: parameter.default for name, parameter in SHARED.items()} | values
    profile, seed, named = values["profile"], values["seed"], values["out_dir"]
    # `afa` has chosen the folder, and is the one that writes there.
    folder = Path(named) if named and places.handover() else places.output_folder(named, Path.cwd(), profile)
    cache.use_folder(places.cache_beside(folder))
    execution = {name: values[name] for name in ("jobs", "scheduler", "cache")}
    run = Run(notebook, profile, seed, folder, execution, tweaked, file.path if file else None, cells)
    if shell := get_ipython():
        prepare_kernel(shell, run.after_cell)
    set_style()
    changes = "".join(f" Changed: {name} = {value!r}." for name, value in tweaked.items())
    if announce:
        print(f"Profile: {profile} ({_MEANING[profile]}). Seed: {seed}.{changes}")
    return run


def say(text: str) -> None:
    """Show Markdown. A dollar sign that opens no formula, as in "from $10 to $25", stays a dollar sign."""
    display(Markdown(_FORMULA_OR_PRICE.sub(lambda match: match[1] or _DOLLAR, text)))
