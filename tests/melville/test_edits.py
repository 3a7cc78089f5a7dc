"""An edit to one of Melville's equations, or to C4.5, is what runs, though it matters only on some inputs."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from afa_lib.resources import ROOT

SCORES = """
import numpy as np
from afa_lib import expected_utilities

rng = np.random.default_rng(61)
X = rng.integers(4, size=(16, 2)).astype(float)
y = X[:, 0] + 2 * rng.random(16) > 2.5
X[rng.random(X.shape) < 0.4] = np.nan
scores = expected_utilities(X, y, np.argwhere(np.isnan(X)).tolist(), costs=[2, 2]).tolist()
"""
EDITS = {
    "Eq. 1": ("melville/expected_utility.py", "(probabilities * own", "(probabilities.clip(0.3) * own"),
    "Eq. 2": (
        "melville/expected_utility.py",
        "training_score() - before)",
        "abs(training_score() - before))",
    ),
    "accuracy": ("melville/metrics.py", "== labels))", "== labels)) ** (1 + (len(labels) == 16))"),
    "least branch": ("c45/kernels/splits.py", "MIN_BRANCH = 2.0", "MIN_BRANCH = 3.5"),
    "confidence": ("c45/kernels/pruning.py", "CONFIDENCE = 0.25", "CONFIDENCE = 0.001"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_moves_the_scores(name, tmp_path):
    file, old, new = EDITS[name]
    shutil.copytree(ROOT / "afa_lib", tmp_path / "afa_lib", ignore=shutil.ignore_patterns("__pycache__"))
    source = (path := tmp_path / "afa_lib" / file).read_text("utf-8")
    assert source.count(old) == 1
    path.write_text(source.replace(old, new), "utf-8")
    done = subprocess.run(
        [sys.executable, "-c", SCORES + "print(scores)"],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    exec(SCORES, released := {})
    assert not np.allclose(json.loads(done.stdout), released["scores"])
    assert ("is not as released" in done.stderr) == file.startswith("melville")
