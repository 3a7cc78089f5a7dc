"""The parts that the saved formats have in common. docs/formats.md describes them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from afa_lib.datasets.habits import Habits
from afa_lib.kapoor.posterior import Posterior
from afa_lib.kapoor.tables.domains import Domain, declared_domain
from afa_lib.writing import write_whole

VERSION = 1


class Saveable:
    """``save`` and ``load`` for a classifier that has ``to_json`` and ``from_json``.

    A saved model can reveal a training row, so treat the file as you would the data.
    """

    def save(self: Any, path: str | os.PathLike[str]) -> None:
        write_whole(Path(path), self.to_json().encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_json(Path(path).read_bytes())  # type: ignore[attr-defined]


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.number | np.bool_) else str(value)


def dumps(kind: str, content: Mapping[str, Any], indent: int | None = 1) -> str:
    document = {"format": f"afa-lib/{kind}", "version": VERSION, **content}
    return json.dumps(document, default=_plain, ensure_ascii=False, allow_nan=False, indent=indent)


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")


@contextmanager
def loads(kind: str, text: str | bytes) -> Iterator[dict[str, Any]]:
    """The saved content. Whatever the body finds missing or malformed is reported as damage."""
    try:
        document = json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this is not a saved {kind}: it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != f"afa-lib/{kind}":
        raise ValueError(f"this is not a saved {kind}: its format is not 'afa-lib/{kind}'")
    if document.get("version") != VERSION:
        raise ValueError(
            f"this {kind} was saved in version {document.get('version')!r} of the format, "
            f"and this afa-lib reads version {VERSION}"
        )
    try:
        yield document
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"this saved {kind} is damaged: {error!r}") from None


def amount_to_json(amount: float) -> float | None:
    return None if np.isinf(amount) else amount


def amount_from_json(amount: float | None) -> float:
    return np.inf if amount is None else amount


def target_name(y: Any) -> str | None:
    """The name of the class column, by which it is found again in a file of new cases."""
    return name if isinstance(name := getattr(y, "name", None), str) and name else None


def name_from_json(name: Any) -> Any:
    """JSON turns a tuple into a list, which cannot be a name."""
    return tuple(map(name_from_json, name)) if isinstance(name, list) else name


def domain_to_json(domain: Domain) -> dict[str, Any]:
    return {"values": domain.values} if domain.cuts is None else {"cuts": domain.cuts}


def model_to_json(posterior: Posterior, prices: np.ndarray) -> dict[str, Any]:
    features = [
        {
            "name": feature,
            "cost": prices[i],
            "domain": domain_to_json(domain),
            "alpha": posterior.parameters(i),
        }
        | ({"habits": habits} if (habits := domain.habits.to_json()) else {})
        for i, (feature, domain) in enumerate(posterior.domains.items())
    ]
    return {"classes": posterior.classes, "class_prior": posterior.class_prior, "features": features}


def model_from_json(document: Mapping[str, Any]) -> tuple[Posterior, dict[Any, float]]:
    """The posterior and the costs."""
    features = {name_from_json(entry["name"]): entry for entry in document["features"]}
    domains = {
        name: declared_domain(name, entry["domain"]).read_by(Habits.from_json(entry.get("habits", {})))
        for name, entry in features.items()
    }
    if not 0 < len(features) == len(document["features"]) or len(set(document["classes"])) < len(
        document["classes"]
    ):
        raise ValueError("the saved features or classes are damaged: each needs a name of its own")
    classes, prior = document["classes"], np.array(document["class_prior"], dtype=float)
    if prior.shape != (len(classes),) or (prior < 0).any() or not np.isclose(prior.sum(), 1):
        raise ValueError("the saved class_prior is damaged: it needs a probability for each class")
    parameters = [np.array(entry["alpha"], dtype=float) for entry in features.values()]
    for (name, domain), saved in zip(domains.items(), parameters, strict=True):
        shape = len(classes), len(domain.values)
        if saved.shape != shape or not ((saved > 0) & np.isfinite(saved)).all():
            raise ValueError(
                f"the saved alpha of {name!r} is damaged: it must be {shape[0]} by {shape[1]}, > 0"
            )
    posterior = Posterior(domains, classes, prior).with_parameters(np.hstack(parameters))
    return posterior, {name: entry["cost"] for name, entry in features.items()}
