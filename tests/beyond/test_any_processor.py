"""The same seed gives the same answer, whichever of its kernels OpenBLAS picks for the processor."""

import json
import os
import platform
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from afa_lib import Job, assessed, forecast, load_dataset
from afa_lib.beyond.benchmark.later_methods import CompletionVariance


def answers(name, case_budget):
    """On a table so sparse that many rows, and many features, tie."""
    data, rng = load_dataset(name), np.random.default_rng(0)
    rows = rng.permutation(len(data.y))[:120]
    X = data.X.iloc[rows].mask(rng.random((len(rows), data.X.shape[1])) > 0.08)
    job = Job(replace(data, X=X, y=data.y.iloc[rows]), case_budget)
    stated = assessed(job)
    yield [stated.error, stated.low, stated.high, stated.mean_spend]
    yield job.model().fit(X, job.data.y).predict_proba(data.X[:200])
    yield forecast(X, job.data.y, [50, 500], case_budget=case_budget)
    yield job.positions(job.cells())
    yield job.positions(job.cells(policy=CompletionVariance()))


def all_answers():
    studies = [("chess", 2), ("hepatitis", None)]
    return [np.ravel(answer).tolist() for study in studies for answer in answers(*study)]


@pytest.mark.skipif(
    platform.machine() != "x86_64"
    or not any(pool["internal_api"] == "openblas" for pool in threadpool_info()),
    reason="only OpenBLAS on x86 has this kernel",
)
def test_another_kernel_gives_the_same_answers():
    environment = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    printed = subprocess.check_output([sys.executable, __file__], env=environment)
    for ours, theirs in zip(all_answers(), json.loads(printed), strict=True):
        assert ours == pytest.approx(theirs, rel=1e-10)


if __name__ == "__main__":
    print(json.dumps(all_answers()))
