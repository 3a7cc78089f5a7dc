"""Values of new cases that training never saw: a few are flagged, and a column of them is refused."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from afa_lib.datasets.cells import listed
from afa_lib.datasets.encoding import Schema
from afa_lib.datasets.habits import PLAIN, Spellings

CHANCE = 0.05


def unseen_cells(X: pd.DataFrame, schema: Schema, trained_on: np.ndarray) -> np.ndarray:
    """True where a cell of ``X`` holds a category that the model lacks, and so would have to discard.

    ``trained_on`` counts each column's values in training. If several such categories fill most of a column,
    as Y and N do for yes and no, that is a ``ValueError``, unless training saw so little that it could be
    chance.
    """
    unseen = np.zeros(X.shape, dtype=bool)
    for j, (name, domain, dtype) in enumerate(zip(schema.columns, schema.domains, X.dtypes, strict=True)):
        as_trained = isinstance(dtype, pd.CategoricalDtype) and tuple(dtype.categories) == domain
        if domain is None or as_trained or name in schema.blank:
            continue
        positions, distinct = pd.factorize(X.iloc[:, j])
        values, spellings, habits = distinct.tolist(), Spellings(domain), schema.habits.get(name, PLAIN)
        is_known = np.array([*(spellings.position(value) is not None for value in values), False])
        is_new = np.array([*(not habits.says_nothing(value) for value in values), False]) & ~is_known
        unseen[:, j] = is_new[positions]
        new, known = unseen[:, j].sum(), is_known[positions].sum()
        novelty = len(domain) / max(trained_on[j], len(domain), 1)  # how often training met a new category
        if is_new.sum() > 1 and new > known and bdtrc(new - 1, new + known, novelty) < CHANCE:
            raise ValueError(
                f"column {name!r} holds {listed(values[k] for k in np.flatnonzero(is_new))}, but the model "
                f"knows only {listed(domain)}; write the values as in the training table, or blank them"
            )
    return unseen


def flagged(answers: pd.DataFrame, X: pd.DataFrame, unseen: np.ndarray) -> pd.DataFrame:
    """``answers`` and, if any row of ``X`` has ``unseen`` cells, a column that names each row's."""
    flags = [""] * len(X)
    for row, j in np.argwhere(unseen):
        flags[row] += f"{'; ' if flags[row] else ''}{X.columns[j]}: {X.iat[row, j]}"
    return answers.assign(unseen=[flag or None for flag in flags]) if unseen.any() else answers
