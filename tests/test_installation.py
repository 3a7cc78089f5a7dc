"""A wheel built here works outside the checkout. To stay offline, it borrows our dependencies."""

import hashlib
import os
import re
import shlex
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]

pytestmark = pytest.mark.xdist_group("wheel")  # so that only one worker builds it


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["XDG_CACHE_HOME"] = str(Path(cwd, ".cache"))
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def checksums(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The new environment's folder of programs, and the package inside it."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=os.name != "nt")
    python = next(home.glob("*/python.exe" if os.name == "nt" else "bin/python"))
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel, cwd=home
    )
    package = next(home.rglob("afa_lib"))
    # A path in a .pth file brings its packages but not its own .pth files, so not the editable checkout.
    (package.parent / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    found = run(python, "-c", "from afa_lib.resources import DATA; print(DATA)", cwd=home)
    assert Path(found.strip()).is_relative_to(package.resolve())
    return python.parent, package


def test_the_wheel_holds_the_data_notebooks_and_results_and_no_litter(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    for pattern in (
        "data/*.csv",
        "data/*.json",
        "data/README.md",
        "figures/*.csv*",
        "figures/manifest.json",
        "notebooks/*.ipynb",
        "notebooks/*/*.ipynb",
    ):
        files = {
            f"afa_lib/_bundled/{path.relative_to(CHECKOUT).as_posix()}" for path in CHECKOUT.glob(pattern)
        }
        assert files and files <= names
    assert not [name for name in names if "__pycache__" in name or ".ipynb_checkpoints" in name]


def test_reproduce_init_and_suggest_leave_the_installation_untouched(installed, tmp_path):
    programs, package = installed
    afa, before = programs / "afa", checksums(package)

    run(afa, "reproduce", "--profile", "smoke", "--only", "kapoor_table1", "--jobs", "1", cwd=tmp_path)
    assert "kapoor_table1: All 39 values equal the published ones" in run(afa, "verify", cwd=tmp_path)

    script = "from afa_lib import resources; from afa_lib.runner.manifest import read_result; "
    script += "print(len(read_result(resources.PUBLISHED, 'claims', profile='paper')))"
    claims = (CHECKOUT / "figures" / "claims.csv").read_text("utf-8").splitlines()[1:]
    assert int(run(programs / "python", "-c", script, cwd=tmp_path)) == len(claims) > 0

    run(afa, "init", "course", cwd=tmp_path)
    assert (tmp_path / "course" / "beyond" / "1_own_data.ipynb").is_file()

    (tmp_path / "mine.csv").write_text("size,colour,class\n1,red,a\n,blue,b\n3,red,a\n4,blue,b\n")
    listed = run(afa, "suggest", "mine.csv", "--target", "class", cwd=tmp_path)
    assert [line.split()[:2] for line in listed.splitlines()] == [["row", "feature"], ["3", "size"]]

    assert checksums(package) == before


def test_the_readmes_three_lines_run(installed, tmp_path):
    [source] = re.findall(r"(?ms)^```python\n(.*?)^```", (CHECKOUT / "README.md").read_text("utf-8"))
    (tmp_path / "mine.py").write_text(source)
    assert "my_policy" in run(installed[0] / "python", "mine.py", cwd=tmp_path)
    assert (tmp_path / "figure1.pdf").is_file()


def test_the_manuals_walk_through_runs_on_a_workbook(installed, tmp_path, save_example):
    page = (CHECKOUT / "docs/own-data.md").read_text("utf-8").split("## Shared fees")[0]
    printed = ""
    for language, name, source in re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", page):
        if name:
            save_example(tmp_path / name, source)
        if language == "sh":  # one command of each step; test_documented_examples runs them all
            printed = run(installed[0] / "afa", *shlex.split(source.splitlines()[0])[1:], cwd=tmp_path)
    assert {"next.xlsx", "report.html", "classifier.json", "classifier.png"} <= set(os.listdir(tmp_path))
    assert [line.split()[:2] for line in printed.splitlines()][1:] == [
        ["N1", "yes"],
        ["N2", "no"],
        ["N3", "no"],
    ]
