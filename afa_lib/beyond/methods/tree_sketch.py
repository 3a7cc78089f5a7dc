"""The recommended policy for C4.5: sketch the tree that the full table would give, and buy what it asks for.

C4.5 discounts a feature by the share of its cells that are unknown, so one more cell rarely changes it and
Eq. 1 is mostly 0. The sketch judges a feature by its known cells alone, as if its column were complete.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from afa_lib.beyond.methods.evidence_kernel import pair_gains, single_evidence
from afa_lib.datasets.numeric import as_nominal
from afa_lib.melville.state import CellState

BINS = 4  # the sketch sees a numeric column as its quartiles
PRIOR_ROWS = 10  # a gain starts from the parent node's (0 at the root), with the weight of this many rows
SMALL_GAIN = 0.02  # nats; the doubt about a gain is never less than about one of this size
MIN_ROWS = 8  # fewer rows are not split
OFF_PATH = 1e-3  # cells that the sketch does not ask for keep their order, come last, and are shown as 0


@dataclass(frozen=True, kw_only=True)
class TreeSketch:
    """Scores the first test that a row lacks by its information gain (in nats) over the root of its price.

    Dividing by the whole price would fill cheap, middling columns, which then crowd out the best one.

    The defaults are the policy. The options switch its parts off, to show what each is worth: ``depth`` is
    the sketch's number of levels, ``optimism`` the standard errors added to a gain, and ``pairs`` whether
    features that matter only jointly are looked for.
    """

    depth: int = 3
    optimism: float = 1.0
    pairs: bool = True
    samples_blank_columns = True

    def __call__(self, state: CellState) -> np.ndarray:
        table = state.table
        codes, sizes = as_nominal(table.codes, table.schema.sizes, BINS)
        x = np.ascontiguousarray(np.nan_to_num(codes, nan=-1).T, dtype=np.int64)
        x[:, table.labels < 0] = -1
        labels, classes, known = table.labels, len(table.classes), x >= 0
        log_factorials = gammaln(np.arange(len(labels) + 1) + 1.0)
        # What a cell still costs, relative to the cheapest on offer; 0 where it cannot be had.
        dearness = known.astype(float)
        dearness[state.features, state.rows] = state.prices / state.prices.min()
        gains, asked = np.zeros(x.shape), np.zeros(x.shape, dtype=bool)

        waiting = [(np.flatnonzero(labels >= 0), np.zeros(len(x)), list[int]())]
        while waiting:
            rows, inherited, path = waiting.pop()
            seen = known[:, rows].sum(axis=1)
            gain = single_evidence(x, labels, rows, sizes, classes, log_factorials)
            gain = np.maximum((gain + PRIOR_ROWS * inherited) / (seen + PRIOR_ROWS), 0)
            if self.pairs and not path:
                in_pairs = pair_gains(x, labels, sizes, classes, log_factorials, float(PRIOR_ROWS))
                gain = np.maximum(gain, in_pairs)
            doubt = np.sqrt(np.maximum(gain, SMALL_GAIN) / (seen + 1))
            hope = gain + self.optimism * doubt
            if not path:
                gains[:] = OFF_PATH * hope[:, None]

            here = dearness[:, rows]
            obtainable = np.count_nonzero(here, axis=1)
            worth = hope * obtainable / np.sqrt(np.maximum(here.sum(axis=1) / np.maximum(obtainable, 1), 1))
            worth[path] = -1
            test = int(worth.astype(np.float32).argmax())  # rounded, so that the currency decides no tie
            # A column that is already complete here is free, so it stands in for a rival not clearly better.
            complete = np.where(seen == len(rows), gain, -1)
            complete[path] = -1
            if complete.max() > max(gain[test] - doubt[test], SMALL_GAIN):
                test = int(complete.argmax())
            gains[test, rows], asked[test, rows] = np.maximum(gains[test, rows], hope[test]), True
            if len(path) + 1 < min(self.depth, len(x)):
                # A row that can never take the test goes on in a branch of its own.
                branches = np.where(here[test] == 0, sizes[test], x[test, rows])
                for branch in np.flatnonzero(np.bincount(branches + 1)[1:] >= MIN_ROWS):
                    below = rows[branches == branch]
                    if labels[below].min() < labels[below].max():
                        waiting.append((below, gain, [*path, test]))
        state.fillers[:] = ~asked[state.features, state.rows]
        return gains[state.features, state.rows] / np.sqrt(state.prices)
