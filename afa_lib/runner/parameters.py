"""A notebook's parameters: reading its `parameters` cell, and checking the values given for them."""

import ast
import difflib
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import yaml

from afa_lib.runner.places import PROFILES

INJECTED = "# Parameters\n"  # heads the cell that papermill puts straight after the parameters cell
_KINDS = {bool: "true or false", int: "a number", float: "a number", str: "text", dict: "a mapping"}
# A default such as `alpha = 10` doesn't say whether 2.5 would do. For these it would not.
_COUNTS = {"seed", "jobs", "repeats", "folds", "steps", "batch_size", "larger_k", "largest_budget"}


@dataclass(frozen=True)
class Parameter:
    """One line of the cell: ``name = default  # help``. A default that is no literal stands as ``...``."""

    default: Any
    help: str = field(default="", compare=False)


# These say how, where and on which sample an experiment runs. Changing any other makes it another one.
SHARED = {
    "profile": Parameter("quick"),
    "seed": Parameter(0),
    "out_dir": Parameter(""),
    "jobs": Parameter(1),
    "scheduler": Parameter(""),
    "cache": Parameter(True),
}


def parse_parameters(source: str) -> dict[str, Parameter]:
    """The parameters that a cell declares, by name."""
    lines, declared = source.encode().splitlines(), {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                try:
                    default = ast.literal_eval(statement.value or "None")
                except (ValueError, TypeError):
                    default = ...
                comment = lines[(statement.end_lineno or 1) - 1][statement.end_col_offset :]
                declared[name] = Parameter(default, comment.decode().strip(" #"))
    return declared


def under_papermill(cells: Sequence[str]) -> tuple[dict[str, Parameter], dict[str, Parameter]]:
    """What the parameters cell declared and what papermill was given, if its cell is among those run."""
    for number in reversed(range(1, len(cells))):
        if cells[number].startswith(INJECTED):
            return parse_parameters(cells[number - 1]), parse_parameters(cells[number])
    return {}, {}


def check_names(names: Iterable[str], declared: Mapping[str, Parameter]) -> None:
    """Refuse a name that is not declared, listing those that are."""
    for name in names:
        if name not in declared:
            raise ValueError(f"unknown parameter {name!r}{did_you_mean(name, declared)}; {_valid(declared)}")


def checked_values(given: Mapping[str, Any], declared: Mapping[str, Parameter]) -> dict[str, Any]:
    """``given`` with each value in its default's type. Text is parsed, since command lines pass only that."""
    check_names(given, declared)
    values = {}
    for name, value in given.items():
        default = declared[name].default
        try:
            values[name] = _like(default, value) if name != "cache" else _cache_setting(value)
        except (TypeError, yaml.YAMLError):
            problem = f"must be {'a whole number' if name in _COUNTS else _kind(default)}"
        else:
            problem = _out_of_range(name, values[name])
        if problem:
            raise ValueError(f"parameter {name} {problem}, not {value!r}; {_valid(declared)}")
    return values


def tweaks(values: Mapping[str, Any], published: Mapping[str, Parameter]) -> dict[str, Any]:
    """The values that make this another experiment than the published one, added parameters included."""
    same = {n for n, parameter in published.items() if n in values and values[n] == parameter.default}
    return {name: value for name, value in values.items() if name not in {*SHARED, *same}}


def did_you_mean(name: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """A hint to append to a complaint about ``name``; empty if nothing is close."""
    close = difflib.get_close_matches(name, list(choices), n=1, cutoff=cutoff)
    return f" (did you mean {close[0]}?)" if close else ""


def _like(default: Any, value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's and pandas' values
    if isinstance(default, str):
        if isinstance(value, bool) or not isinstance(value, str | Real | os.PathLike):
            raise TypeError
        return str(value)
    if isinstance(default, list | tuple):
        if isinstance(value, str) and value.lstrip().startswith("["):
            value = yaml.load(value, yaml.BaseLoader)
        elif isinstance(value, str):
            value = [item.strip() for item in value.split(",") if item.strip()]
        if isinstance(value, dict):
            raise TypeError
        items = sorted(value) if isinstance(value, set) else value if isinstance(value, Iterable) else [value]
        example = next((item for item in default if isinstance(item, float)), default[0] if default else "")
        return type(default)(_like(example, item) for item in items)
    if isinstance(value, str):
        value = _parsed(value)
    if isinstance(default, dict) and isinstance(value, dict):
        return {key: _like(default.get(key), item) for key, item in value.items()}
    if type(default) not in _KINDS or (isinstance(default, bool) and isinstance(value, bool)):
        return value
    is_number = isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)
    if is_number and type(default) in (int, float):
        # 10 and 10.0 take the default's type, so that they share cached folds.
        return type(default)(value) if float(value).is_integer() else float(value)
    raise TypeError


def _cache_setting(value: Any) -> bool | str:
    """True, false, or the version of a user's own code, such as "v2"."""
    is_version = isinstance(value, str) and isinstance(_parsed(value), str)
    return value if is_version else _like(True, value)


def _parsed(text: str) -> Any:
    for number in (int, float):  # before YAML, to which 1e-3 is text and 010 is eight
        try:
            return number(text)
        except ValueError:
            continue
    return yaml.safe_load(text)


def _out_of_range(name: str, value: Any) -> str:
    if name == "profile" and value not in PROFILES:
        return f"must be one of {', '.join(PROFILES)}"
    if name == "jobs" and value == 0:
        return "must be a number of processes, or -1 for every core"
    if name in _COUNTS and isinstance(value, float) and not value.is_integer():
        return "must be a whole number"
    if name in _COUNTS - {"jobs"} and isinstance(value, int) and value < 0:
        return "must be at least 0"
    if name in ("alpha", "alphas") and any(one < 1 for one in (value if name == "alphas" else [value])):
        return "must be at least 1"
    if name == "row_share" and not 0 < value <= 1:
        return "must be above 0 and at most 1"
    if name == "batch_factor" and not value > 0:
        return "must be above 0"
    if name == "discretise" and value not in ("", "whole", "bought", "per_fold"):
        return "must be whole, bought or per_fold"
    if name in ("datasets", "alphas") and not value:
        return "must hold at least one item"
    return ""


def _kind(default: Any) -> str:
    if isinstance(default, list | tuple):
        return f"a list like {list(default)}"
    return _KINDS.get(type(default), "a plain value")


def _valid(declared: Mapping[str, Parameter]) -> str:
    return "the parameters are " + ", ".join(f"{name}={p.default!r}" for name, p in declared.items())
