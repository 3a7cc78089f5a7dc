"""Every notebook, run once at the smoke profile, with its exercises first blank and then solved.

The folds that it runs must equal the published ones.
"""

import dataclasses
import re
import shutil
from importlib.util import find_spec

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from afa_lib.companion.exercises import NOT_YET, PASSED
from afa_lib.resources import PUBLISHED
from afa_lib.runner.catalogue import bundled_notebooks
from afa_lib.runner.execution import Execution
from afa_lib.runner.jobs import plan_run
from afa_lib.runner.verifying import check_output


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def with_solutions_appended(path):
    """What a student does: Run All, then fill in each blank and run its check again."""
    notebook = nbformat.read(path, 4)
    cells = zip(*(tagged(notebook, tag) for tag in ("exercise", "check", "solution")), strict=True)
    for _, check, solution in list(cells):
        [code] = re.findall(r"```python\n(.*?)```", solution.source, re.S)
        notebook.cells += [new_code_cell(code), new_code_cell(check.source, metadata={"tags": ["solved"]})]
    return notebook


@pytest.mark.parametrize("notebook", bundled_notebooks(), ids=lambda notebook: notebook.name)
def test_notebook(notebook, tmp_path, tmp_path_factory, monkeypatch):
    out = tmp_path_factory.mktemp("smoke")
    if notebook.name == "99_scorecard":  # it judges what is in the folder already
        shutil.copytree(PUBLISHED, out / "figures")
    nbformat.write(with_solutions_appended(notebook.path), copy := tmp_path / "solved.ipynb")
    monkeypatch.chdir(tmp_path)
    plan = plan_run(str(notebook.path), {"profile": "smoke"}, {"jobs": 1}, out)
    execution = Execution(dataclasses.replace(plan, notebook=dataclasses.replace(notebook, path=copy))).run()
    assert not execution.failure, execution.failure
    assert execution.notes == [], "a reader would see these warnings"
    expected = [name for name in notebook.outputs if find_spec("pystreed") or "optimal_tree" not in name]
    assert sorted(execution.made) == sorted(expected), "`afa list` must name what it makes"
    assert list(tmp_path.iterdir()) == [copy], "a notebook writes only to its output folder"

    for name in execution.made:  # so a change that moves a published result fails until that is made again
        check = check_output(name, out / "figures")
        allowed = ["agrees"] if name.endswith("_folds") else ["agrees", "not compared"]
        assert check.outcome in allowed, (name, check.sentence)

    stored = nbformat.read(out / "notebooks" / f"{notebook.name}.ipynb", 4)
    first = printed(next(cell for cell in stored.cells if cell.get("outputs")))
    assert first.startswith("Profile: smoke") or notebook.name == "99_scorecard"
    for cell in tagged(stored, "check"):
        assert NOT_YET in printed(cell) and PASSED not in printed(cell), f"the blank passes: {cell.source}"
    for cell in tagged(stored, "solved"):
        assert PASSED in printed(cell) and NOT_YET not in printed(cell), f"the solution fails: {cell.source}"
    for cell in tagged(stored, "widget"):
        copies = [
            output for output in cell.outputs if "afa-copy" in output.get("data", {}).get("text/html", "")
        ]
        assert copies, f"the widget leaves nothing to read: {cell.source}"
