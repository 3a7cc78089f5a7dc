"""What every notebook starts with: checked parameters, the style, and a place for its outputs."""

import gzip
import io
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from afa_lib.companion.style import set_style
from afa_lib.experiments import cache, progress
from afa_lib.resources import ROOT
from afa_lib.runner import manifest, places
from afa_lib.runner.catalogue import published_parameters
from afa_lib.runner.parameters import (
    SHARED,
    Parameter,
    check_names,
    checked_values,
    did_you_mean,
    tweaks,
)
from afa_lib.runner.profiles import sizes_of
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
        return _handover() is not None

    @property
    def size(self) -> SimpleNamespace:
        """The sizes of this notebook's experiments at this profile, such as ``run.size.repeats``."""
        return sizes_of(self.notebook, self.profile)

    @property
    def published(self) -> bool:
        """Whether this is the whole protocol, with the published parameters and seed."""
        return (self.profile, self.seed, self.tweaked) == ("paper", 0, {})

    def conclude(self, text: Callable[[], str] | str, *, given: Callable[[], Any] = lambda: True) -> None:
        """Show prose about the published result, which another run could make false.

        ``given`` tests what the prose says, so that it is never published beside a result that belies it.
        Pass the text as a function if it looks up numbers that another run may lack.
        """
        if not self.published:
            say("*The commentary on this result is shown only for the published run.*")
        elif not np.all(given()):
            raise ValueError("the result no longer bears out what this cell says about it")
        else:
            say(text() if callable(text) else text)

    def save_table(self, frame: pd.DataFrame, name: str, *, timings: Iterable[str] = ()) -> pd.DataFrame:
        """Save ``name``.csv. ``timings`` names the columns that differ from run to run."""
        self._save(name, {f"{name}.csv": manifest.as_csv(frame)}, timings)
        return frame

    def save_folds(self, results: pd.DataFrame, name: str) -> None:
        """Save each fold's results as ``name``.csv.gz, so that others can analyse them afresh."""
        packed = io.BytesIO()
        # gzip.compress would write a header that depends on the system and on Python's version.
        with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as file:
            file.write(manifest.as_csv(results.reset_index(drop=True)))
        self._save(name, {f"{name}.csv.gz": packed.getvalue()})

    def save_figure(
        self, figure: Figure, name: str, frame: pd.DataFrame, *, timings: Iterable[str] = ()
    ) -> None:
        """Show ``figure``, and save it as ``name``.png and .pdf beside the table that it was drawn from."""
        notes = [f"{self.profile} profile, not the full protocol"] if self.profile != "paper" else []
        notes += [f"changed: {', '.join(self.tweaked)}"] if self.tweaked else []
        if notes:
            # Above the figure, because a legend at the foot moves down to meet anything put there.
            figure.text(1, 1, "; ".join(notes), ha="right", va="bottom", size=8, color="0.4", style="italic")
        png = _picture(figure, format="png", dpi=200)
        figure.set_layout_engine("none")  # laying it out again for each format takes seconds
        pdf = _picture(figure, format="pdf", metadata={"CreationDate": None})
        self._save(
            name, {f"{name}.png": png, f"{name}.pdf": pdf, f"{name}.csv": manifest.as_csv(frame)}, timings
        )
        display(Image(_picture(figure, format="png", dpi=100), metadata={"alt": name.replace("_", " ")}))
        plt.close(figure)

    def _save(self, name: str, files: dict[str, bytes], timings: Iterable[str] = ()) -> None:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"an output's name must be a plain file name, not {name!r}")
        entry = {key: getattr(self, key) for key in ("notebook", "profile", "seed", "tweaked", "execution")}
        entry["timings"] = list(timings)
        # A manifest gets committed and shared, so it names no path of this machine.
        inside = self.folder.is_relative_to(ROOT)
        entry["out_dir"] = self.folder.relative_to(ROOT).as_posix() if inside else self.folder.name
        # Under `afa`, outputs wait until the whole notebook has succeeded.
        manifest.record((_handover() or self.folder) / "figures", name, files, entry)


def start(notebook: str, namespace: MutableMapping[str, Any]) -> Run:
    """Check the parameters in ``namespace``, a notebook's ``globals()``; set the style; print the profile.

    papermill passes lists and booleans as text. They are put back into ``namespace`` in their own types.
    """
    published = published_parameters(notebook)
    declared = published or SHARED
    values = checked_values({name: namespace[name] for name in declared if name in namespace}, declared)
    namespace.update(values)
    tweaked = tweaks(values | _added_parameters(namespace, published), published) if published else {}
    values = {name: parameter.default for name, parameter in SHARED.items()} | values
    profile, seed, named = values["profile"], values["seed"], values["out_dir"]
    # `afa` has chosen the folder, and is the one that writes there.
    folder = Path(named) if named and _handover() else places.output_folder(named, Path.cwd(), profile)
    cache.use_folder(places.cache_beside(folder))
    if shell := get_ipython():
        shell.run_line_magic("matplotlib", "inline")
        progress.listen(_progress_listener())
    set_style()
    changes = "".join(f" Changed: {name} = {value!r}." for name, value in tweaked.items())
    print(f"Profile: {profile} ({_MEANING[profile]}). Seed: {seed}.{changes}")
    execution = {name: values[name] for name in ("jobs", "scheduler", "cache")}
    return Run(notebook, profile, seed, folder, execution, tweaked)


def _added_parameters(namespace: Mapping[str, Any], published: Mapping[str, Parameter]) -> dict[str, Any]:
    """The further plain values that were set before a kernel's first ``start``."""
    earlier = namespace.get("run")
    added = {
        name: namespace[name]
        for name in (earlier.tweaked if isinstance(earlier, Run) else namespace)
        if name not in {*published, *SHARED, "In", "Out"}
        and not name.startswith("_")
        and isinstance(namespace.get(name), str | Real | list | tuple | dict)
        and not (name.isupper() or hasattr(math, name))  # an imported constant, such as pi
    }
    # papermill only warns of a misspelt name, and would run the default experiment instead.
    check_names([name for name in added if did_you_mean(name, published, cutoff=0.8)], published)
    return added


def say(text: str) -> None:
    """Show Markdown. A dollar sign that opens no formula, as in "from $10 to $25", stays a dollar sign."""
    display(Markdown(_FORMULA_OR_PRICE.sub(lambda match: match[1] or _DOLLAR, text)))


def _handover() -> Path | None:
    return Path(folder) if (folder := os.environ.get(places.HANDOVER_VARIABLE)) else None


def _progress_listener() -> progress.Listener:
    if handover := _handover():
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


def _picture(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, bbox_inches="tight", **options)
    return buffer.getvalue()
