"""From a command line to what will run. Everything that can be refused is refused here, before it starts."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from afa_lib.resources import NOTEBOOKS, ROOT
from afa_lib.runner import manifest, places
from afa_lib.runner.catalogue import Notebook, bundled_notebooks, notebooks_named, read_notebook
from afa_lib.runner.parameters import SHARED, checked_values
from afa_lib.runner.provenance import git
from afa_lib.writing import Outputs


@dataclass(frozen=True)
class NotebookJob:
    """A notebook, the parameters to inject, the output folder, and the folder that its kernel starts in."""

    notebook: Notebook
    values: dict[str, Any]
    profile: str
    output: Path
    directory: Path
    overwrite: bool = False

    @property
    def publishes(self) -> bool:
        """Whether its results replace the checkout's figures and the notebook's stored outputs."""
        return self.output == ROOT

    @property
    def destination(self) -> Path:
        """Where the executed notebook goes."""
        return self.output / "notebooks" / f"{self.notebook.name}.ipynb"

    def guard(self) -> Outputs:
        """What keeps this job from replacing a notebook or a table that it did not write."""
        return Outputs(f"run {self.notebook.name}", [self.notebook.path], self.overwrite, "--out")

    def check_destinations(self) -> None:
        """Refuse to replace someone's work. Publishing is meant to replace, and git keeps what was there."""
        if self.publishes:
            return
        if self.destination.exists():
            self.guard().check(self.destination, [".ipynb"])
        if not self.overwrite:
            home = manifest.home_of(self.notebook.outputs, self.notebook.name, self.output)
            manifest.check_untouched(home / "figures", self.notebook.outputs)


def plan_reproduction(only: list[str], settings: dict[str, Any], out: Path | None) -> list[NotebookJob]:
    """The notebooks that ``only`` names, or all. Each takes those of ``settings`` that it declares."""
    notebooks = bundled_notebooks()
    wanted = {n.name for words in only for word in words.split(",") for n in notebooks_named(word, notebooks)}
    settings = _checked_settings(settings)
    chosen = [notebook for notebook in notebooks if not only or notebook.name in wanted]
    home = out.expanduser().resolve() if out else places.workspace(Path.cwd())
    as_published = settings.get("profile") == "paper" and not settings.get("seed")
    # Without git, as in a downloaded archive, nothing could bring the published results back.
    publish = as_published and home == ROOT and bool(git("rev-parse", "HEAD"))
    return [_job(n, settings, out, Path.cwd(), publish=publish and not n.edited) for n in chosen]


def plan_run(word: str, given: dict[str, Any], settings: dict[str, Any], out: Path | None) -> NotebookJob:
    """The one notebook that ``word`` names, or whose path it is."""
    path, directory = Path(word).expanduser().resolve(), Path.cwd()
    if path.is_file():
        notebook = read_notebook(path, path.stem)
        # A student's copy runs in its own folder, as it does in Jupyter, so paths given from here must hold.
        directory = directory if path.is_relative_to(NOTEBOOKS) else path.parent
    else:
        found = notebooks_named(word, bundled_notebooks())
        if len(found) > 1:
            raise ValueError(f"{word!r} could be {' or '.join(n.name for n in found)}; name one")
        notebook = found[0]
    values = checked_values(given, notebook.parameters)
    if directory != Path.cwd():
        values = {name: _anchored(value) for name, value in values.items()}
    _check_datasets(values, notebook)
    settings = _checked_settings(settings | {name: values[name] for name in SHARED if name in values})
    job = _job(notebook, values | settings, out, directory, publish=False)
    name = places.name_of(path, job.output) if path.is_file() else notebook.name
    return replace(job, notebook=replace(notebook, name=name))


def _job(
    notebook: Notebook, given: dict[str, Any], out: Path | None, directory: Path, publish: bool
) -> NotebookJob:
    declared = notebook.parameters
    values = {name: value for name, value in given.items() if name in declared}
    effective = {name: p.default for name, p in declared.items() if p.default is not ...} | given
    profile, named = effective.get("profile", "quick"), out or effective.get("out_dir")
    output = ROOT if publish else places.output_folder(named, directory, profile)
    if "out_dir" in declared:
        values["out_dir"] = str(output)
    return NotebookJob(notebook, values, profile, output, directory)


def _checked_settings(settings: dict[str, Any]) -> dict[str, Any]:
    settings = checked_values(settings, SHARED)
    if settings.get("scheduler"):
        from afa_lib.experiments.runs import connect

        connect(settings["scheduler"]).close()
    return settings


def _check_datasets(values: dict[str, Any], notebook: Notebook) -> None:
    given = {name: parameter.default for name, parameter in notebook.parameters.items()} | values
    about_the_file = {name: given[name] for name in ("target", "costs") if name in given}
    usual: Any = notebook.parameters["datasets"].default if "datasets" in values else ...
    if ... not in (usual, *about_the_file.values()):  # only the kernel can work out an expression
        from afa_lib.own_data.sources import dataset_from

        for name in (name for name in values["datasets"] if name not in usual):
            dataset_from(name, **about_the_file)


def _anchored(value: Any) -> Any:
    if isinstance(value, list):
        return [_anchored(item) for item in value]
    return os.path.abspath(value) if isinstance(value, str) and os.path.isfile(value) else value
