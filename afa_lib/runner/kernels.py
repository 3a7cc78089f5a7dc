"""Compiling every kernel in advance, as `make kernels` does. One that is on disk already is only loaded."""

import atexit
import subprocess
import sys


def compile_kernels() -> None:
    """Call each kernel once, through the classes that use it."""
    from afa_lib import jit
    from afa_lib.c45 import C45Classifier
    from afa_lib.datasets.bundled import load_dataset
    from afa_lib.kapoor import BudgetedLearner
    from afa_lib.melville import FeatureAcquirer

    jit.PLAIN_MICROSECONDS = 0
    iris = load_dataset("iris")
    known = iris.X.mask(iris.X.map(lambda value: round(10 * value) % 2 == 0))
    C45Classifier().fit(known, iris.y).predict(known)
    FeatureAcquirer("recommended", random_state=0).ask(known, iris.y, n=1)
    large = iris.X.gt(iris.X.median())
    for policy in ("sfl", "recommended"):
        learner = BudgetedLearner(policy, learning_budget=40, classifier_budget=2, random_state=0)
        learner.fit_each(large, iris.y, [40])[0].predict(large)


def compile_in_background() -> None:
    """Start :func:`compile_kernels` in a process of its own, whose failure costs only a later wait."""
    process = subprocess.Popen([sys.executable, "-m", __name__], stderr=subprocess.DEVNULL)
    atexit.register(process.terminate)


if __name__ == "__main__":
    compile_kernels()
