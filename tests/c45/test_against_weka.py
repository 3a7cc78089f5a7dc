"""C4.5 against Weka's J48: live where Weka is installed, and against recorded answers everywhere.

`python tests/c45/test_against_weka.py` records the answers again.
"""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from afa_lib import load_dataset
from afa_lib.c45.tree import CodedTable, fit_tree
from afa_lib.datasets.encoding import Schema, encode_labels

SETS = ["vote", "lymph", "audiology", "car", "iris", "glass2", "heart", "breast"]
SHARES = [0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1.0]
RECORDED = Path(__file__).with_name("weka_answers.json")


def weka_jar() -> Path | None:
    places = [*os.environ.get("CLASSPATH", "").split(os.pathsep), "/usr/share/java/weka.jar"]
    return next((Path(p) for p in places if Path(p).name.startswith("weka") and Path(p).is_file()), None)


def why_unavailable() -> str:
    """What is missing for a comparison with Weka; empty if nothing is."""
    if weka_jar() is None:
        return "Weka is not installed (apt-get install weka, or put weka.jar on CLASSPATH)"
    if not (shutil.which("java") and shutil.which("javac")):
        return "driving Weka needs a Java development kit (apt-get install default-jdk-headless)"
    return ""


def table_arff(table: CodedTable) -> str:
    labels = np.where(table.labels < 0, np.nan, table.labels)
    return _arff(np.column_stack([table.codes, labels]), [*table.sizes, table.classes])


def _arff(codes: np.ndarray, sizes: Sequence[int]) -> str:
    kinds = [
        "{" + ",".join(f"{value}.0" for value in range(size)) + "}" if size else "numeric" for size in sizes
    ]
    header = [f"@attribute a{j} {kind}" for j, kind in enumerate(kinds)]
    rows = [",".join(map(repr, row)).replace("nan", "?") for row in codes.astype(float).tolist()]
    return "\n".join(["@relation table", *header, "@data", *rows])


def run_j48(texts: Sequence[str]) -> list[np.ndarray]:
    """What J48Runner.java prints for each pair of ARFF texts, a training set and a test set."""
    if reason := why_unavailable():
        raise RuntimeError(reason)
    with tempfile.TemporaryDirectory() as folder:
        for k, text in enumerate(texts):
            Path(folder, str(k)).write_text(text)
        source = Path(__file__).with_name("J48Runner.java")
        command = ["java", "-cp", str(weka_jar()), str(source), *map(str, range(len(texts)))]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Weka failed: {done.stderr.strip()}")
    return [np.array(line.split(), dtype=float) for line in done.stdout.splitlines()]


@cache
def coded(name):
    data = load_dataset(name)
    schema = Schema.of(data.X)
    classes, labels = encode_labels(data.y, len(data.X))
    return CodedTable(schema.encode(data.X), labels, schema.sizes, len(classes))


def problem(name, share, seed, value_model=False):
    """A masked sample of a set, and test rows both masked and whole. A value model predicts a feature."""
    rng = np.random.RandomState(seed)  # its stream is frozen, which the recorded answers rely on
    whole, labels, sizes, classes = coded(name)
    rows = rng.permutation(len(labels))[: rng.randint(len(labels) // 3, len(labels))]
    whole, labels = whole[rows], labels[rows]
    codes = np.where(rng.rand(*whole.shape) < share, whole, np.nan)
    if value_model and sizes.any():
        j = rng.choice(np.flatnonzero(sizes))
        target, sizes = np.nan_to_num(codes[:, j], nan=-1).astype(int), sizes.copy()
        if (target >= 0).any():
            codes[:, j] = whole[:, j] = labels
            labels, classes, sizes[j] = target, sizes[j], classes
    return CodedTable(codes, labels, sizes, int(classes)), np.vstack([codes[:25], whole[-25:]])


def j48_probabilities(problems):
    """For each (training set, test codes), J48's Laplace-smoothed class probabilities."""
    texts = []
    for table, test in problems:
        texts += [table_arff(table), table_arff(table._replace(codes=test, labels=np.full(len(test), -1)))]
    answers = run_j48(texts)
    return [answer.reshape(len(test), -1) for answer, (_, test) in zip(answers, problems, strict=True)]


def recorded_problems():
    cases = {f"{name} {share}": problem(name, share, 7) for name in SETS for share in (0.3, 1.0)}
    return {key: (table, test[[0, 1, -2, -1]]) for key, (table, test) in cases.items()}


@pytest.mark.skipif(bool(why_unavailable()), reason=why_unavailable())
def test_probabilities_agree_with_j48_on_over_a_thousand_fits():
    cases = [(name, share, seed, seed >= 12) for name in SETS for share in SHARES for seed in range(16)]
    problems = [problem(*case) for case in cases]
    differing = [
        (case, gap)
        for case, (table, test), theirs in zip(cases, problems, j48_probabilities(problems), strict=True)
        if not (gap := np.abs(fit_tree(table).predict_proba(test) - theirs).max()) <= 1e-9
    ]
    print(f"{len(cases) - len(differing)} of {len(cases)} fits agree")
    assert len(cases) >= 1000
    assert len(differing) <= len(cases) // 1000, differing


def test_probabilities_equal_recorded_j48_answers():
    answers = json.loads(RECORDED.read_text())
    for key, (table, test) in recorded_problems().items():
        np.testing.assert_allclose(
            fit_tree(table).predict_proba(test), answers[key], atol=1e-9, rtol=0, err_msg=key
        )


if __name__ == "__main__":
    problems = recorded_problems()
    answers = [answer.round(12).tolist() for answer in j48_probabilities(list(problems.values()))]
    RECORDED.write_text(json.dumps(dict(zip(problems, answers, strict=True))) + "\n")
