import os
import subprocess
import sys
import uuid
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from afa_lib.experiments import cache_keys as keying
from afa_lib.experiments.cache_keys import NoKey, task_keys

CELL = '''
import functools
import numpy as np
from sklearn.tree import DecisionTreeClassifier

WEIGHT, UNUSED = 1, "a"
learner = DecisionTreeClassifier(max_depth=2)

def scaled(x, factor=5.0):
    return x * factor

def helper(x):
    return [WEIGHT * y for y in x]

def make(offset):
    def policy(state, power=3):
        """Prefer the expensive ones."""
        return np.max(helper(state.cost)) ** power + offset + scaled(state.UNUSED), learner  # why
    return policy

policy = functools.partial(make(7), state=11)
'''


def fingerprint(value):
    return task_keys(len, [[value]])[0]


def of_cell(source):
    namespace = {"__name__": "__main__"}
    exec(compile(source, f"kernel-{uuid.uuid4()}.py", "exec"), namespace)
    return fingerprint(namespace["policy"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("np.max", "np.min"),
        ("= 1,", "= 2,"),
        ("WEIGHT * y", "WEIGHT + y"),
        ("power=3", "power=4"),
        ("make(7)", "make(8)"),
        ("state=11", "state=12"),
        ("5.0", "6.0"),
        ("x * factor", "x / factor"),
        ("max_depth=2", "max_depth=3"),
    ],
)
def test_any_edit_that_a_notebook_function_can_feel_changes_its_fingerprint(old, new):
    assert of_cell(CELL.replace(old, new)) != of_cell(CELL)


@pytest.mark.parametrize(("old", "new"), [("# why", ""), ('"a"', '"b"'), ("def make", "\n\ndef make")])
def test_comments_and_unused_names_do_not(old, new):
    assert of_cell(CELL.replace(old, new)) == of_cell(CELL)


@pytest.mark.parametrize(
    "cell", ["from my_helpers import score as policy", "import my_helpers\ndef policy(): my_helpers.score()"]
)
def test_an_edit_to_a_users_module_counts(monkeypatch, cell):
    monkeypatch.setitem(sys.modules, "my_helpers", helpers := ModuleType("my_helpers"))
    helpers.__file__, digests = "my_helpers.py", set()
    for body in ["1", "2", "1"]:
        exec(f"def weight(): return {body}\ndef score(): return weight()", vars(helpers))
        digests.add(of_cell(cell))
    assert len(digests) == 2


def test_an_edit_to_a_memoised_helper_counts():
    cell = "import functools\n@functools.cache\ndef helper(): return 1\ndef policy(): return helper()"
    assert of_cell(cell) != of_cell(cell.replace("1", "2"))


def test_an_edit_to_a_notebooks_class_counts():
    source = (
        "class Node:\n    def make(self): return Node(), policy(1)\ndef policy(n): return policy(n), Node"
    )
    assert of_cell(source) != of_cell(source.replace("(1)", "(2)"))


def test_package_versions_count(monkeypatch):
    before = fingerprint(1)
    monkeypatch.setattr(keying, "source_digest", keying.source_digest.__wrapped__)
    monkeypatch.setattr(np, "__version__", "0.1")
    assert fingerprint(1) != before


def test_tables_go_by_content():
    table = pd.DataFrame({"a": [1.0, np.nan], "b": pd.Categorical(["x", "y"]), "c": ["p", None]})
    assert fingerprint(table) == fingerprint(table.copy())
    variants = [
        table,
        table.fillna({"a": 0}),
        table.rename(columns={"a": "z"}),
        table.set_axis([5, 6]),
        table.assign(b=table["b"].cat.add_categories("unseen")),
        table.assign(c=["p", "None"]),
    ]
    assert len(set(map(fingerprint, variants))) == len(variants)


def test_look_alikes_differ():
    values = [
        1,
        1.0,
        True,
        "1",
        [1],
        (1,),
        {1},
        [[1], 2],
        [[1, 2]],
        b"1",
        {1: 0, 2: 0},
        {2: 0, 1: 0},
        np.array([1.0]),
        np.array([1]),
        np.array([[1]]),
        np.int64(1),
    ]
    assert len(set(map(fingerprint, values))) == len(values)


PROTOCOLS = """
from afa_lib import SampledEU, compare_acquisition, compare_budgeted, load_dataset
from afa_lib.experiments import cache, progress

def mine(state):
    return SampledEU(alpha=2)(state)

cache.use_folder(folder)
progress.listen(lambda line, ended: ended and print(line))
iris = load_dataset("iris")
compare_acquisition(iris, ["random", SampledEU(alpha=2), mine], first_folds=1, steps=1, batch_size=2)
compare_budgeted(iris, ["round_robin", "rsfl"], repeats=1, folds=2, budgets=[2])
"""


def test_another_process_finds_the_protocols_folds(fold_cache):
    script = f"from pathlib import Path\nfolder = Path({str(fold_cache)!r}){PROTOCOLS}"
    exec(script, {"__name__": "__main__", "__package__": None})
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == [
        "iris: 100% done (100% from the cache)",
        "iris: 100% done (100% from the cache)",
    ]


def test_the_key_covers_the_librarys_source_and_refuses_a_later_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(keying, "_PACKAGE", tmp_path)
    monkeypatch.setattr(keying, "source_digest", keying.source_digest.__wrapped__)
    keys = set()
    for text in ("x = 1", "x = 2"):
        (tmp_path / "tree.py").write_text(text)
        with pytest.raises(NoKey, match="tree.py was edited"):
            fingerprint(1)
        os.utime(tmp_path / "tree.py", (0, keying.IMPORTED_AT - 0.1))  # installed just before, as on Colab
        keys.add(fingerprint(1))
    assert len(keys) == 2
