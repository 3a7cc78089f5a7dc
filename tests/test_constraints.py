import runpy
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).resolve().parents[1]
LINES = (CHECKOUT / "constraints.txt").read_text().splitlines()
PINS = [Requirement(line) for line in LINES if not line.startswith("#")]


@pytest.mark.parametrize("python", ["3.11.2", "3.11.9", "3.13.0", "3.15.0"])
@pytest.mark.parametrize("system", ["linux x86_64", "darwin x86_64", "darwin arm64", "win32 AMD64"])
def test_every_system_gets_one_pin_for_each_package(python, system):
    facts = dict(zip(["sys_platform", "platform_machine"], system.split(), strict=True))
    facts |= {"python_full_version": python, "python_version": python.rpartition(".")[0]}
    names = [pin.name for pin in PINS if not pin.marker or pin.marker.evaluate(facts)]
    assert sorted(names) == sorted({pin.name for pin in PINS})


@pytest.mark.parametrize(
    ("machine", "python", "has_wheels"),
    [("x86_64", "3.11", True), ("AMD64", "3.12", True), ("x86_64", "3.13", False), ("arm64", "3.11", False)],
)
def test_the_optimal_tree_is_installed_only_where_it_has_wheels(machine, python, has_wheels):
    extras = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    [streed] = map(Requirement, extras["streed"])
    assert streed.marker.evaluate({"platform_machine": machine, "python_version": python}) == has_wheels


def test_pinning_again_keeps_the_markers_and_the_other_systems_pins():
    repinned = runpy.run_path(str(CHECKOUT / ".ci" / "pin.py"))["repinned"]
    before = '# Why.\ngone==1\nnumba==1; python_version < "3"\nnumba==2; python_version >= "3"\nsix==1\n'
    after = '# Why.\nnew==1\nnumba==1; python_version < "3"\nnumba==3; python_version >= "3"\nsix==2\n'
    assert repinned(before, "six==2\nnumba==3\nnew==1\n") == after
