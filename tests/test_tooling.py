"""Editors and type checkers see the names that a program gets."""

import sys

import jedi
import pytest
from mypy import api

import afa_lib
from afa_lib import notebook
from afa_lib.resources import ROOT

SCRIPT = """\
from afa_lib import compare_budgeted, load_dataset
from afa_lib import compare_budgetted
from afa_lib.notebook import compare_kapor
compare_budgeted(load_dataset("iris"), repeats=5, jobs=2, cache="v2")
compare_budgeted(load_dataset("iris"), repeats="five")
"""


def test_mypy_finds_a_users_misspelt_imports_and_wrong_types(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SCRIPT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    printed = api.run(["mine.py", "--follow-imports=silent", "--no-site-packages"])[0]
    assert [line.split(":")[1] for line in printed.splitlines() if ": error:" in line] == ["2", "3", "5"]
    assert (ROOT / "afa_lib" / "py.typed").is_file()


@pytest.mark.parametrize("module", [afa_lib, notebook])
def test_an_editor_completes_every_name(module):
    project = jedi.Project(ROOT, sys_path=[str(ROOT), *sys.path])
    script = jedi.Script(f"from {module.__name__} import ", project=project)
    assert {completion.name for completion in script.complete()} >= set(module.__all__)
    assert all(hasattr(module, name) for name in module.__all__)
