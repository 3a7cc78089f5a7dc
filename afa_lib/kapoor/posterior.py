"""Section 2.1: naive Bayes, with one Dirichlet for each feature and class (Eqs. 3 and 4).

notebooks/kapoor/2a_model builds it slowly.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from afa_lib.kapoor.tables.domains import NUMERIC_KINDS, Domain, as_number, declared_domain, learned_domain


class Probe(NamedTuple):
    """The paper's (i, y): measure this feature on a fresh row of this class."""

    feature: Any
    label: Any


def read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array


class Posterior:
    """All that the learner believes. It never changes: an update gives a new one.

    ``flat[class, slot]`` holds the Dirichlets' parameters, with a feature's ``sizes`` slots from its entry in
    ``starts``. ``alpha[feature, class, value]`` is the same, padded with zeros to the widest feature. Most
    methods take names.
    """

    def __init__(
        self,
        domains: Mapping[Hashable, Domain],
        classes: Sequence[Hashable],
        class_prior: np.ndarray,
        alpha: np.ndarray | None = None,
    ) -> None:
        self.domains = dict(domains)
        self.features = tuple(domains)
        self.classes = tuple(classes)
        self.class_prior = read_only(np.array(class_prior, dtype=float))
        self.sizes = read_only(np.array([len(d.values) for d in domains.values()], dtype=np.int64))
        self.feature_index = {feature: i for i, feature in enumerate(self.features)}
        self.class_index = {label: i for i, label in enumerate(self.classes)}
        self.starts = read_only(self.sizes.cumsum() - self.sizes)
        self.owners = read_only(np.repeat(np.arange(len(self.sizes)), self.sizes))  # each slot's feature
        self.flat = np.ones((len(self.classes), len(self.owners)))
        for i, size in enumerate(() if alpha is None else self.sizes):
            self.parameters(i)[:] = np.asarray(alpha)[i, :, :size]
        read_only(self.flat)

    @property
    def alpha(self) -> np.ndarray:
        """For reading only. One wide feature makes it far larger than ``flat``, so the library avoids it."""
        padded = np.zeros((len(self.sizes), len(self.classes), self.sizes.max()))
        padded[self.owners, :, np.arange(len(self.owners)) - self.starts[self.owners]] = self.flat.T
        return padded

    def parameters(self, i: int) -> np.ndarray:
        """[class, value] for the feature at position ``i``."""
        return self.flat[:, self.starts[i] : self.starts[i] + self.sizes[i]]

    def by_feature(self, by_slot: np.ndarray) -> np.ndarray:
        """The sum over each feature's slots, along the last axis."""
        return np.add.reduceat(by_slot, self.starts, axis=-1)

    def seen(self) -> np.ndarray:
        """How many values have been seen, as [feature, class]."""
        return (self.by_feature(self.flat) - self.sizes).T

    def unobserved(self) -> frozenset[Hashable]:
        """The features of which no value has been seen."""
        return frozenset(compress(self.features, self.by_feature((self.flat != 1).any(axis=0) * 1) == 0))

    @classmethod
    def uniform(cls, domains: Any, class_prior: Any) -> "Posterior":
        """Dir(1, ..., 1) everywhere.

        ``domains`` is {feature: its values, or their number} and ``class_prior`` is {class: probability or
        count}. Either may be a list, and then positions are the names.
        """
        domains, class_prior = (
            dict(given.items() if isinstance(given, Mapping | pd.Series) else enumerate(given))
            for given in (domains, class_prior)
        )
        weights = np.array(list(class_prior.values()), dtype=float)
        if not domains:
            raise ValueError("there must be at least one feature")
        if not np.isfinite(weights).all() or (weights < 0).any() or weights.sum() <= 0:
            raise ValueError(f"the classes' shares must be at least 0, and not all 0, not {weights.tolist()}")
        declared = {feature: declared_domain(feature, domain) for feature, domain in domains.items()}
        return cls(declared, list(class_prior), weights / weights.sum())

    def position(self, feature: Hashable) -> int:
        if feature not in self.feature_index:
            raise ValueError(f"there is no feature {feature!r}; the features are {list(self.features)}")
        return self.feature_index[feature]

    def positions(self, probe: tuple[Any, Any]) -> tuple[int, int]:
        feature, label = probe
        if label not in self.class_index:
            raise ValueError(f"there is no class {label!r}; the classes are {list(self.classes)}")
        return self.position(feature), self.class_index[label]

    def dirichlet(self, probe: tuple[Any, Any]) -> np.ndarray:
        """The parameters for one (feature, class)."""
        i, y = self.positions(probe)
        return self.parameters(i)[y]

    def observations(self, probe: tuple[Any, Any]) -> int:
        """How many values of this (feature, class) have been seen."""
        parameters = self.dirichlet(probe)
        return round(parameters.sum() - len(parameters))

    def mean(self, feature: Hashable) -> np.ndarray:
        """Eq. 3: P(value | class), with a row for each class."""
        parameters = self.parameters(self.position(feature))
        return parameters / parameters.sum(axis=1, keepdims=True)

    def flat_means(self) -> np.ndarray:
        """``mean`` of every feature, shaped like ``flat``."""
        return np.concatenate([self.mean(feature) for feature in self.features], axis=1)

    def after_seeing(self, sample: Iterable[tuple[int, int, int, int]]) -> "Posterior":
        """Eq. 4. Each entry of ``sample`` is the positions of a feature, a class and a value, and a count."""
        flat = self.flat.copy()
        for i, y, code, times in sample:
            flat[y, self.starts[i] + code] += times
        return self.with_parameters(flat)

    def updated(self, probe: tuple[Any, Any], value: Any, *, times: int = 1) -> "Posterior":
        """The posterior after seeing ``value`` for this (feature, class), both by name."""
        i, y = self.positions(probe)
        domain = self.domains[probe[0]]
        code = domain.code(value, probe[0])
        if code < 0:
            raise ValueError(
                f"{value!r} is not a value of {probe[0]!r}, which takes {list(domain.values)} "
                "(if those are cut points, declare them as {'cuts': [...]})"
            )
        return self.after_seeing([(i, y, code, times)])

    def counted(self, codes: np.ndarray, labels: np.ndarray) -> "Posterior":
        """The posterior after seeing a whole table of positions. A negative code or label is not counted."""
        rows, features = np.nonzero((codes >= 0) & (labels >= 0)[:, None])
        shape = len(self.features), len(self.classes), self.sizes.max()
        cells = np.ravel_multi_index((features, labels[rows], codes[rows, features]), shape)
        distinct, times = np.unique(cells, return_counts=True)
        return self.after_seeing(np.column_stack([*np.unravel_index(distinct, shape), times]).tolist())

    def relearned(
        self, feature: Hashable, kind: str | None, values: Sequence[Any], labels: Any
    ) -> "Posterior":
        """The posterior with one feature counted afresh from these values, of these class positions.

        With a ``kind``, as for ``learned_domain``, its domain becomes the one that the values suggest.
        """
        domain = self.domains[feature]
        if kind in NUMERIC_KINDS:
            habits = domain.habits
            numbers = np.array([v if type(v) is float else as_number(v, feature, habits) for v in values])
            if not np.isfinite(numbers).all():
                as_number(numbers[~np.isfinite(numbers)][0], feature)
            domain = learned_domain(kind, numbers, labels, hopeful=True).read_by(habits)
            codes = np.searchsorted(domain.cuts or (), numbers)
        else:
            domain = (
                learned_domain(kind, values, labels, hopeful=True).read_by(domain.habits) if kind else domain
            )
            codes = domain.encode(pd.Series(values, name=feature, dtype=None if domain.cuts else object))
        for position in np.flatnonzero(codes < 0)[:1]:
            raise ValueError(f"{feature!r} has the value {values[position]!r}, which domains does not list")
        i, counts = self.position(feature), Counter(zip(labels, codes.tolist(), strict=True))
        blank = self.with_domain(feature, domain, np.ones((len(self.classes), len(domain.values))))
        return blank.after_seeing((i, y, code, times) for (y, code), times in counts.items())

    def with_domain(self, feature: Hashable, domain: Domain, parameters: np.ndarray) -> "Posterior":
        """The posterior with another domain for one feature, and these parameters for it."""
        i, domains = self.position(feature), self.domains | {feature: domain}
        before, after = self.flat[:, : self.starts[i]], self.flat[:, self.starts[i] + self.sizes[i] :]
        laid_out = (
            self
            if len(domain.values) == self.sizes[i]
            else Posterior(domains, self.classes, self.class_prior)
        )
        twin = laid_out.with_parameters(np.hstack([before, parameters, after]))
        twin.domains = domains
        return twin

    def with_parameters(self, flat: np.ndarray) -> "Posterior":
        # This runs once a purchase, millions of times an experiment, so the names are shared, not rebuilt.
        twin = object.__new__(Posterior)
        twin.__dict__ = self.__dict__.copy()
        twin.flat = read_only(flat)
        return twin

    def table(self) -> pd.DataFrame:
        """One row for each feature, class and value, with its parameter and its mean."""
        rows = [
            (feature, label, *entry)
            for feature, domain in self.domains.items()
            for label, means in zip(self.classes, self.mean(feature), strict=True)
            for entry in zip(domain.values, self.dirichlet((feature, label)), means, strict=True)
        ]
        return pd.DataFrame(rows, columns=["feature", "label", "value", "alpha", "mean"])

    def __repr__(self) -> str:
        seen = round(self.seen().sum())
        return f"Posterior({len(self.features)} features, {len(self.classes)} classes, {seen} observations)"
