import functools
import os
import subprocess
import sys
import time
import uuid

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import afa_lib
from afa_lib import SFL, C45Classifier, SampledEU, compare_budgeted, load_dataset
from afa_lib.experiments.cache_keys import library_digest, task_keys
from afa_lib.kapoor import losses
from afa_lib.resources import ROOT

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


def fingerprint(value, version="v1"):
    return task_keys([[len, value]], "the library", version)[0]


def mine(state): ...


class MyTree(DecisionTreeClassifier): ...


def test_only_the_librarys_code_and_scikit_learns_has_a_key_without_a_version():
    ours = [SFL(), SampledEU(metric="entropy"), C45Classifier(), DecisionTreeClassifier(), losses.depth1_loss]
    theirs = [
        mine,
        SampledEU(metric=mine),
        functools.partial(losses.depth1_loss, mine),
        functools.wraps(losses.depth1_loss)(lambda: 0),
        functools.cache(mine),
        MyTree(),
        make_pipeline(FunctionTransformer(mine), DecisionTreeClassifier()),
    ]
    assert all(fingerprint(value, "") and fingerprint(value, "") == fingerprint(value) for value in ours)
    assert [fingerprint(value, "") for value in theirs] == [None] * len(theirs)
    assert len({None, *map(fingerprint, theirs)}) == len(theirs) + 1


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
def test_two_policies_or_settings_never_share_a_key_under_one_version(old, new):
    assert of_cell(CELL.replace(old, new)) != of_cell(CELL)


@pytest.mark.parametrize(("old", "new"), [("# why", ""), ('"a"', '"b"'), ("def make", "\n\ndef make")])
def test_comments_and_unused_names_do_not(old, new):
    assert of_cell(CELL.replace(old, new)) == of_cell(CELL)


def test_an_edit_to_a_notebooks_class_counts():
    source = (
        "class Node:\n    def make(self): return Node(), policy(1)\ndef policy(n): return policy(n), Node"
    )
    assert of_cell(source) == of_cell(source) != of_cell(source.replace("(1)", "(2)"))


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

class Mine:
    def __call__(self, state):
        return SampledEU(alpha=2)(state)

cache.use_folder(folder)
progress.listen(lambda line, ended: ended and print(line))
iris = load_dataset("iris")
policies = ["random", SampledEU(alpha=2), Mine(), lambda state: state.features]
compare_acquisition(iris, policies, first_folds=1, steps=1, batch_size=2, cache="v1")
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


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("numpy.__version__", "0.1"),
        ("afa_lib.beyond.methods.shrinkage.BELL_WEIGHT", 7),
        ("afa_lib.beyond.methods.shrinkage.STRENGTHS", np.arange(5.0)),
        ("afa_lib.kapoor.losses.depth1_loss", losses.conditional_entropy),
    ],
)
def test_other_versions_and_patched_values_change_the_librarys_digest(monkeypatch, name, value):
    before = library_digest()
    monkeypatch.setattr(name, value)
    assert None is not before != library_digest() is not None


@pytest.mark.parametrize("name", ["losses.depth1_loss", "sfl.SFL.__call__"])
def test_a_library_with_a_users_function_patched_in_has_no_digest(monkeypatch, name):
    monkeypatch.setattr(f"afa_lib.kapoor.{name}", mine)
    assert library_digest() is None


def test_a_patched_policy_does_not_get_the_kept_results(monkeypatch):
    def errors():
        return compare_budgeted(load_dataset("iris"), ["sfl"], budgets=[9], repeats=1).value.tolist()

    kept = errors()
    monkeypatch.setattr(SFL, "__call__", lambda self, state: state.probes[0])
    assert errors() != kept


@pytest.mark.parametrize(("module", "counts"), [("kapoor.losses", True), ("runner.places", False)])
def test_only_the_source_that_computes_counts(monkeypatch, tmp_path, module, counts):
    before, edited = library_digest(), tmp_path / "edited.py"
    edited.write_text((ROOT / f"afa_lib/{module.replace('.', '/')}.py").read_text("utf-8") + "pass", "utf-8")
    monkeypatch.setattr(f"afa_lib.{module}.__file__", str(edited))
    os.utime(edited, (0, time.time() - 0.1))
    assert library_digest() == (None if counts else before)
    os.utime(edited, (0, afa_lib._imported_at - 0.1))  # edited before it was imported
    assert library_digest() and (library_digest() != before) == counts
