"""Values of new cases that training never saw: a few are flagged, and a column of them is refused."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from afa_lib.datasets.cells import listed
from afa_lib.datasets.encoding import Schema, positions_in
from afa_lib.datasets.habits import PLAIN

CHANCE = 0.05


def unseen_cells(X: pd.DataFrame, schema: Schema, trained_on: np.ndarray) -> np.ndarray:
    """True where a cell of ``X`` holds a category that the model lacks, and so would have to discard.

    ``trained_on`` counts each column's values in training. If several such categories fill most of a column,
    as Y and N do for yes and no, that is a ``ValueError``, unless training saw so little that it could be
    chance.
    """
    unseen = np.zeros(X.shape, dtype=bool)
    for j, (name, domain) in enumerate(zip(schema.columns, schema.domains, strict=True)):
        if domain is None or name in schema.blank:
            continue
        positions, strange = positions_in(domain, X.iloc[:, j], schema.habits.get(name, PLAIN))
        unseen[:, j] = X.iloc[:, j].isin(strange) if strange else False
        new, known = unseen[:, j].sum(), np.isfinite(positions).sum()
        novelty = len(domain) / max(trained_on[j], len(domain), 1)  # how often training met a new category
        if len(strange) > 1 and new > known and bdtrc(new - 1, new + known, novelty) < CHANCE:
            doubt = f"column {name!r} holds {listed(strange)}, but the model knows only {listed(domain)}"
            raise ValueError(f"{doubt}; write the values as in the training table, or blank them")
    return unseen


def flagged(answers: pd.DataFrame, X: pd.DataFrame, unseen: np.ndarray) -> pd.DataFrame:
    """``answers`` and, if any row of ``X`` has ``unseen`` cells, a column that names each row's."""
    flags = [""] * len(X)
    for row, j in np.argwhere(unseen):
        flags[row] += f"{'; ' if flags[row] else ''}{X.columns[j]}: {X.iat[row, j]}"
    return answers.assign(unseen=[flag or None for flag in flags]) if unseen.any() else answers
