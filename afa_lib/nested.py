"""A policy's settings as its estimator's nested parameters, such as ``policy__alpha``."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from afa_lib.names import policy_from


def fields_of(policy: Any) -> dict[str, Any]:
    """The arguments that would build a configured policy again. A name or a function has none."""
    if not is_dataclass(policy) or isinstance(policy, type):
        return {}
    return {field.name: getattr(policy, field.name) for field in fields(policy) if field.init}


class PolicyEstimator(BaseEstimator):
    """An estimator with a ``policy``. A policy never changes, so a new setting replaces it."""

    policy: Any
    _named_policies: ClassVar[Mapping[str, str]]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        nested = fields_of(self.policy) if deep else {}
        return super().get_params(deep) | {f"policy__{name}": value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Self:
        given, nested = params.get("policy", self.policy), [k for k in params if k.startswith("policy__")]
        if nested and not hasattr(given, "set_params"):
            policy = policy_from(given, self._named_policies)
            changes, own = {k.removeprefix("policy__"): params.pop(k) for k in nested}, fields_of(policy)
            for name in changes.keys() - own.keys():
                raise ValueError(
                    f"the policy {given!r} has no setting {name!r}; it has {list(own) or 'none'}"
                )
            params["policy"] = replace(policy, **changes)
        return super().set_params(**params)
