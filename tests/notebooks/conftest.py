import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from afa_lib.resources import ROOT

PARAMETERS = 'profile = "quick"\nseed = 0\nout_dir = ""\nalpha = 10'
CELLS = [
    """
import pandas as pd
from matplotlib.figure import Figure
from afa_lib.companion.session import start
from afa_lib.companion.widgets import explore
run = start("00_start_here", globals())
run.save_figure(Figure(figsize=(1, 1)), "beyond_toy", pd.DataFrame({"alpha": [alpha]}))
""",
    'pd.DataFrame({"folds": [250 if profile == "paper" else 2]})',
    """
def square(side=2):
    return [Figure(figsize=(side / 4, side / 4)), pd.DataFrame({"area": [f"{side**2} acres"]})]

explore(square, side=(1, 5))
""",
]


class Checkout:
    """A git repository with this library, one small notebook, and that notebook's published results."""

    def __init__(self, root):
        self.root, self.notebook = root, root / "notebooks/00_start_here.ipynb"
        self.environment = os.environ | {"PYTHONPATH": str(root)}

    def python(self, *words):
        """The exit status, and all that was printed."""
        options = {"cwd": self.root, "env": self.environment, "text": True, "timeout": 300}
        done = subprocess.run([sys.executable, *words], capture_output=True, **options)
        return done.returncode, done.stdout + done.stderr

    def afa(self, command):
        return self.python("-m", "afa_lib.cli", *command.split())

    def edit(self, old, new):
        text = self.notebook.read_text("utf-8")
        assert old in text
        self.notebook.write_text(text.replace(old, new), "utf-8")

    def git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.root, text=True)

    def commit(self):
        self.git("add", ".")
        self.git("-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-q", "-m", "All")

    def changed(self):
        """The files that were altered, removed or added, other than those that git ignores."""
        return sorted(set(self.git("ls-files", "--modified", "--others", "--exclude-standard").split()))


@pytest.fixture(scope="session")
def _published_checkout(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("needs git on the PATH")
    checkout = Checkout(tmp_path_factory.mktemp("checkout"))
    shutil.copytree(ROOT / "afa_lib", checkout.root / "afa_lib", ignore=shutil.ignore_patterns("*.nb?"))
    shutil.copy(ROOT / ".gitignore", checkout.root)
    cells = [new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}), *map(new_code_cell, CELLS)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    checkout.notebook.parent.mkdir()
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), checkout.notebook)
    assert checkout.python("-m", "afa_lib.runner.catalogue") == (0, "")
    checkout.git("init", "--quiet")
    checkout.commit()
    status, printed = checkout.afa("reproduce --profile paper --verify")
    assert status == 0, printed
    checkout.commit()
    return checkout.root


@pytest.fixture
def checkout(_published_checkout, tmp_path):
    return Checkout(shutil.copytree(_published_checkout, tmp_path / "checkout"))
