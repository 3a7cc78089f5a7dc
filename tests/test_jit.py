import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from afa_lib import BoundedActiveClassifier
from afa_lib.c45 import tree
from afa_lib.companion import clinic
from afa_lib.jit import as_python, kernel
from afa_lib.kapoor import plan

MODULE = """
from afa_lib.jit import kernel

@kernel(nogil=True)
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""
TOY_THEN_LARGE = """
from afa_lib.jit import PLAIN_MICROSECONDS, kernel, sooner

@kernel
def double(x):
    return 2 * x

@kernel
def twice_the_next(x):
    return double(x + 1)

for _ in range(3):
    print(sooner(twice_the_next, microseconds=0.4 * PLAIN_MICROSECONDS)(20), len(twice_the_next.overloads))
"""


def test_a_new_process_loads_the_compiled_kernel(tmp_path):
    (tmp_path / "module.py").write_text(MODULE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
    command = [sys.executable, tmp_path / "module.py"]
    outputs = [subprocess.check_output(command, env=environment, text=True).split() for _ in range(2)]
    assert outputs == [["42", "0"], ["42", "1"]]


def test_a_kernel_compiles_when_there_is_nowhere_to_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # without a file, numba finds no folder either
    compiled = kernel(namespace["double"])
    assert isinstance(compiled, numba.core.dispatcher.Dispatcher)
    assert compiled(21) == 42


def test_toy_work_runs_as_python_until_compiling_pays(tmp_path):
    (tmp_path / "module.py").write_text(TOY_THEN_LARGE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
    command = [sys.executable, tmp_path / "module.py"]
    outputs = [subprocess.check_output(command, env=environment, text=True).split() for _ in range(2)]
    assert outputs == [["42", "0", "42", "0", "42", "1"], ["42", "1"] * 3]  # the second finds it on disk


def in_both_ways(monkeypatch, module, work):
    monkeypatch.setattr(module, "sooner", lambda function, microseconds: function)
    compiled = work()
    monkeypatch.setattr(module, "sooner", lambda function, microseconds: as_python(function))
    return compiled, work()


@pytest.mark.parametrize("seed", range(12))
def test_c45_as_python_gives_the_compiled_bits(seed, monkeypatch):
    random = np.random.default_rng(seed)
    rows, sizes = (70, 40, 12)[seed % 3], random.choice([0, 2, 3], (3, 5, 40)[seed % 3])
    codes = random.integers(0, np.where(sizes, sizes, 6), (rows, len(sizes))).astype(float)
    labels = (codes[:, -1] + (codes[:, -2] > 0) + (random.random(rows) < 0.2)).astype(int) % 3
    codes[random.random(codes.shape) < 0.3] = np.nan
    table = tree.CodedTable(codes, labels, sizes, 3)
    blank_rows, features = (side[:8] for side in np.nonzero(np.isnan(codes)))
    values, metric = np.nanmax(codes, axis=0)[features], list(tree.COMPILED_METRICS)[seed % 4]

    def work():
        changes = tree.refit_changes(table, blank_rows, features, values, metric=metric)
        return changes.tolist(), tree.fit_tree(table).predict_proba(codes).tolist()

    compiled, as_python = in_both_ways(monkeypatch, tree, work)
    assert compiled == as_python


@pytest.mark.parametrize("seed", range(4))
def test_the_search_as_python_gives_the_compiled_bits(seed, monkeypatch):
    X, y = clinic.patients(30, seed)

    def work():
        classifier = BoundedActiveClassifier(budget=2 + seed, costs=clinic.PRICES).fit(X, y)
        return classifier.expected_loss_, classifier.predict_proba(X).tolist()

    compiled, as_python = in_both_ways(monkeypatch, plan, work)
    assert compiled == as_python


EVERY_KERNEL = """
import numpy as np
from afa_lib import *
from afa_lib.companion import clinic
from afa_lib.kapoor import conditional_entropy, lookahead_losses

X, y = clinic.patients(30, 0)
X = X.assign(size=np.arange(30.0) % 7 + 4 * (y == "flu"))
X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
print(C45Classifier().fit(X, y).predict_proba(X).round(10).tolist())
for policy in (*(SampledEU(alpha=3, metric=m) for m in ("accuracy", "log")), "recommended"):
    print(FeatureAcquirer(policy, random_state=0).ask(X, y, n=2).round(10).to_dict())
learner = BudgetedLearner(learning_budget=6, classifier_budget=2, random_state=0).fit(X, y)
print(learner.purchases_.to_dict(), learner.classifier_.export_text())
print(lookahead_losses(learner.posterior_, 3, loss=conditional_entropy).round(10).tolist())
print(round(optimal_policy([2, 2], [0.6, 0.4], 2, 1).expected_error, 10))
"""


def test_everything_gives_the_same_without_the_compiler(monkeypatch, capsys):
    for module in (tree, plan):
        monkeypatch.setattr(module, "sooner", lambda function, microseconds: function)
    exec(EVERY_KERNEL, {})
    command, environment = [sys.executable, "-c", EVERY_KERNEL], os.environ | {"NUMBA_DISABLE_JIT": "1"}
    plain = subprocess.run(
        command, env=environment | {"PYTHONUTF8": "1"}, capture_output=True, encoding="utf-8"
    )
    assert (plain.stdout, plain.stderr) == (capsys.readouterr().out, "")
