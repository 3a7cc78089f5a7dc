import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import afa_lib
from afa_lib.experiments import cache_keys as keying
from afa_lib.experiments.cache_keys import NoKey, task_keys

CELL = '''
import dataclasses, functools
import numpy as np
from sklearn.tree import DecisionTreeClassifier

WEIGHT, UNUSED = 1, "a"
learner = DecisionTreeClassifier(max_depth=2)

@dataclasses.dataclass(frozen=True)
class Scale:
    factor: float = 5.0
    def of(self, x):
        return x * self.factor

@functools.cache
def helper(x):
    return [WEIGHT * y for y in x]

def make(offset):
    def policy(state, power=3):
        """Prefer the expensive ones."""
        return np.max(helper(state.cost)) ** power + offset + Scale().of(state.UNUSED), learner  # why
    return policy

policy = functools.partial(make(7), state=11)
'''


def fingerprint(value):
    return task_keys(len, [[value]])[0]


def of_cell(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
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
        ("x * self", "x / self"),
        ("max_depth=2", "max_depth=3"),
    ],
)
def test_any_edit_that_a_notebook_function_can_feel_changes_its_fingerprint(old, new):
    assert of_cell(CELL.replace(old, new)) != of_cell(CELL)


@pytest.mark.parametrize(("old", "new"), [("# why", ""), ('"a"', '"b"'), ("def make", "\n\ndef make")])
def test_comments_and_unused_names_do_not(old, new):
    assert of_cell(CELL.replace(old, new)) == of_cell(CELL)


def test_a_users_module_counts_even_when_imported_inside_the_function(monkeypatch):
    monkeypatch.setitem(sys.modules, "my_helpers", helpers := ModuleType("my_helpers"))
    digests = set()
    for body in ["1", "2"]:
        exec(f"def score(): return {body}", vars(helpers))
        digests.add(of_cell("def policy(state):\n    from my_helpers import score\n    return score()"))
    assert len(digests) == 2


def test_a_recursive_function_and_a_class_that_names_itself_have_keys():
    source = (
        "class Node:\n    def make(self): return Node(), policy(1)\ndef policy(n): return policy(n), Node"
    )
    assert of_cell(source) == of_cell(source) != of_cell(source.replace("(1)", "(2)"))


def test_package_versions_count(monkeypatch):
    before = fingerprint(1)
    monkeypatch.setattr(np, "__version__", "0.1")
    assert fingerprint(1) != before


def test_tables_go_by_content():
    table = pd.DataFrame({"a": [1.0, np.nan], "b": pd.Categorical(["x", "y"]), "c": ["p", None]})
    assert fingerprint(table) == fingerprint(pd.concat([table[[column]] for column in table], axis=1))
    assert fingerprint(table) == fingerprint(pickle.loads(pickle.dumps(table)))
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
        np.array([1], dtype=object),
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
    exec(script, {"__name__": "__main__"})
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == [
        "iris: 3/3 folds (3 from the cache)",
        "iris: 2/2 folds (2 from the cache)",
    ]


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Appends to a file in a copy of the library and its data, as if before this process started."""
    for folder in (Path(afa_lib.__file__).parent, keying.DATA):
        shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("__pycache__"))
    for file in tmp_path.rglob("*.*"):
        os.utime(file, (0, 0))
    monkeypatch.setattr(keying, "_PACKAGE", tmp_path / "afa_lib")
    monkeypatch.setattr(keying, "DATA", tmp_path / "data")

    def edit(name, text, long_ago=True):
        with (tmp_path / name).open("a") as file:
            file.write(text)
        if long_ago:
            os.utime(tmp_path / name, (0, 0))
        keying._reached.cache_clear()
        keying._read.cache_clear()

    keying._reached.cache_clear()
    yield edit
    keying._reached.cache_clear()


USES_C45 = "from afa_lib import C45Classifier\ndef policy(): return C45Classifier"
NAMES_OURS = "from afa_lib import BudgetedLearner\ndef policy(): return BudgetedLearner('recommended')"


@pytest.mark.parametrize(
    ("cell", "file", "text", "counts"),
    [
        (USES_C45, "afa_lib/c45/kernels/splits.py", "changed = True", True),
        (USES_C45, "afa_lib/c45/tree.py", "# a comment", False),
        (USES_C45, "afa_lib/companion/plots.py", "changed = True", False),
        (USES_C45, "afa_lib/released.py", "changed = True", False),
        (USES_C45, "afa_lib/kapoor/sfl.py", "changed = True", False),
        (NAMES_OURS, "afa_lib/beyond/shortlist.py", "changed = True", True),
        (
            "import afa_lib\ndef policy(): return afa_lib.SFL",
            "afa_lib/kapoor/sfl.py",
            "changed = True",
            True,
        ),
        ("def policy():\n    from afa_lib import SFL", "afa_lib/kapoor/sfl.py", "changed = True", True),
        ("from afa_lib import load_dataset as policy", "data/iris.csv", "1,1,1,1,new", True),
    ],
)
def test_the_library_counts_as_far_as_a_task_reaches(edit, cell, file, text, counts):
    before = of_cell(cell)
    edit(file, text)
    assert (of_cell(cell) != before) == counts


def test_a_docstring_in_the_library_does_not_count(edit):
    keys = set()
    for name, docstring in [("one", "Prose."), ("other", "Other prose.")]:
        edit(f"afa_lib/{name}.py", f"def step():\n    {docstring!r}\n    return 1")
        keys.update(task_keys(len, [[]], [f"afa_lib.{name}"]))
    assert len(keys) == 1


def test_source_edited_since_python_started_has_no_key(edit):
    edit("afa_lib/c45/tree.py", "changed = True", long_ago=False)
    with pytest.raises(NoKey, match="tree.py was edited"):
        of_cell(USES_C45)
