from pathlib import Path

import numpy as np
import pytest

from afa_lib.runner.parameters import Parameter, checked_values, parse_parameters, tweaks

DECLARED = parse_parameters("""
profile = "quick"  # smoke, quick or paper
seed = 0
jobs = -1
cache = True
target = "#"  # α, with a = sign
tau = 1.0
alphas = [1, 10]
datasets = ["vote"]
options = {"tau": 1.0}
alpha = 10
repeats = 0
exhaustive = ["vote"]
budgets = list(range(3))
""")


def test_defaults_and_help_are_read():
    assert DECLARED["target"] == Parameter("#", "α, with a = sign")
    assert DECLARED["jobs"] == Parameter(-1, "")


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("cache", "false", False),
        ("cache", "True", True),
        ("tau", "1e-3", 0.001),
        ("tau", 2, 2.0),
        ("seed", "010", 10),
        ("target", 2024, "2024"),
        ("target", "no", "no"),
        ("alphas", "[5,6]", [5, 6]),
        ("alphas", "5, 6", [5, 6]),
        ("alphas", 5, [5]),
        ("datasets", "iris", ["iris"]),
        ("datasets", "['iris', 'my file.csv']", ["iris", "my file.csv"]),
        ("datasets", r"C:\data\a (1) #2.csv,no", [r"C:\data\a (1) #2.csv", "no"]),
        ("options", "{tau: 1e-3}", {"tau": 0.001}),
        ("alpha", 2.5, 2.5),
        ("alpha", 10.0, 10),
        ("alpha", np.float32(2.5), 2.5),
        ("seed", np.int64(3), 3),
        ("cache", np.False_, False),
        ("target", Path("a.csv"), "a.csv"),
        ("datasets", Path("a.csv"), ["a.csv"]),
        ("alphas", "[1.5, 3]", [1.5, 3]),
        ("alphas", (1.5, 3), [1.5, 3]),
        ("alphas", np.arange(1, 3), [1, 2]),
        ("alphas", range(1, 3), [1, 2]),
        ("exhaustive", [], []),
        ("exhaustive", "[]", []),
        ("budgets", "[4, 5]", [4, 5]),
    ],
)
def test_a_value_takes_the_type_of_the_default(name, given, expected):
    assert repr(checked_values({name: given}, DECLARED)[name]) == repr(expected)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("seed", "1.5"),
        ("repeats", 1.5),
        ("target", print),
        ("seed", "true"),
        ("seed", "-1"),
        ("seed", ""),
        ("seed", "inf"),
        ("tau", "nan"),
        ("cache", "2"),
        ("alphas", "[1, x]"),
        ("alphas", "[1"),
        ("alphas", "[]"),
        ("profile", "full"),
        ("jobs", "0"),
        ("sede", "1"),
    ],
)
def test_a_bad_parameter_is_named_and_the_valid_ones_listed(name, given):
    with pytest.raises(ValueError, match=f"parameter '?{name}.*the parameters are profile='quick', seed=0"):
        checked_values({name: given}, DECLARED)


def test_how_a_run_is_carried_out_is_no_tweak():
    values = {"seed": 7, "jobs": 2, "cache": False, "profile": "paper", "tau": 1.0, "alphas": [3]}
    assert tweaks(values | {"added": 0}, DECLARED) == {"alphas": [3], "added": 0}
