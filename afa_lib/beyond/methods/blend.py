"""``PartialDataClassifier`` on a table of codes: three models blended, and tempered on held-out rows."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn import config_context

from afa_lib.beyond.methods.dependence import ImputedForest, LatentMixture, PairwiseDiscriminant
from afa_lib.beyond.methods.shrunk_bayes import ColumnCoding, ShrunkBayes
from afa_lib.datasets.mdl import cuts_of_coded
from afa_lib.datasets.numeric import binned
from afa_lib.kapoor.calibration.tempering import EXPONENTS, best_exponent, held_out_folds, surprise

# These constants were chosen on the benchmark's dev sets.
BLEND = (0.2, 0.15, 0.55)  # the weights of the mixture, the discriminant and the forest
ALONE = 0.7  # the weight of the mixture on its own, which is overconfident at 1
RARE = 0.1  # a class with a smaller share of the rows
LEAST_KNOWN = 0.125  # of the cells; held-out rows that are emptier say nothing about the exponent
UNSEEN_OVERLAP = 0.4  # how much of the evidence is doubted if the training table is all but blank

_PARTS = {"mixture": LatentMixture, "discriminant": PairwiseDiscriminant, "forest": ImputedForest}


def separating_cuts(column: np.ndarray, labels: np.ndarray) -> list[float]:
    """A numeric column's MDL cuts, if they remove most of the doubt about some rare class.

    In normal scores such a class is only the last few ranks, however far from the others it lies.
    """
    values, labels = column[~np.isnan(column)], labels[~np.isnan(column)]
    sizes = np.bincount(labels)
    if not (rare := (sizes > 1) & (sizes < RARE * len(labels))).any():
        return []
    cuts = cuts_of_coded(values, labels)
    counts = np.zeros((len(cuts) + 1, len(sizes)))
    np.add.at(counts, (np.searchsorted(cuts, values), labels), 1)

    def doubt(table: np.ndarray) -> np.ndarray:
        rows = table.sum(axis=1, keepdims=True)
        return (rows * (entr(table / rows) + entr(1 - table / rows))).sum(axis=0)

    return cuts if (rare & (doubt(counts) < doubt(sizes[None]) / 2)).any() else []


class Blend:
    """The three models of dependence.py, with a further nominal column for each ``separating_cuts``."""

    def __init__(
        self,
        codes: np.ndarray,
        labels: np.ndarray,
        is_nominal: np.ndarray,
        classes: int,
        trees: int,
        rng: np.random.Generator,
    ) -> None:
        self.cuts = [
            [] if nominal else separating_cuts(column, labels)
            for column, nominal in zip(codes.T, is_nominal, strict=True)
        ]
        is_nominal = np.r_[is_nominal, [True for cuts in self.cuts if cuts]].astype(bool)
        bayes = ShrunkBayes(self._widened(codes), labels, is_nominal, classes)
        self.coding, self.exponent = bayes.coding, 1.0
        self.mixture, self.discriminant = LatentMixture(bayes, rng), PairwiseDiscriminant(bayes)
        with config_context(skip_parameter_validation=True):  # it takes longer than a small tree
            self.forest = ImputedForest(self.mixture, trees, rng)

    def calibrate(self, codes: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        """Choose the exponent by the log loss of held-out rows, under blends of half as many trees."""
        known, surprises = float(np.mean(~np.isnan(codes))), np.zeros(len(EXPONENTS))
        is_nominal, classes = self.coding.is_nominal[: codes.shape[1]], len(self.forest.class_prior)
        trees = 1 + len(self.forest.roots) // 2
        for train, test in held_out_folds(labels, rng) if known > LEAST_KNOWN else ():
            blend = Blend(codes[train], labels[train], is_nominal, classes, trees, rng)
            behind, earned = blend.margins(codes[test])
            surprises += surprise((1 - EXPONENTS[:, None, None]) * earned - behind, labels[test])
        self.exponent = best_exponent(surprises) * (1 - UNSEEN_OVERLAP * (1 - known))

    def _widened(self, codes: np.ndarray) -> np.ndarray:
        pairs = zip(codes.T, self.cuts, strict=True)
        return np.column_stack([codes, *(binned(column, np.array(cuts)) for column, cuts in pairs if cuts)])

    def margins(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each class's log odds behind a row's likeliest one, and how much of that is due to the cells."""
        cells = self.coding.recode_new(self._widened(codes))
        mixture = self.mixture.log_likelihoods(self.coding.statistics(cells))
        others = self.discriminant.log_likelihoods(cells), self.forest.log_likelihoods(cells)
        # The trees can only guess at a blank, so an emptier row leans on the mixture, which sums over it.
        fullness = self.forest.fullness(cells)[:, None]
        blended = np.tensordot(BLEND, [mixture, *others], axes=1)
        evidence = fullness * blended + (1 - fullness) * ALONE * mixture
        scores = evidence + np.log(self.forest.class_prior)
        best = np.arange(len(scores))[:, None], scores.argmax(axis=1)[:, None]
        return scores[best] - scores, np.clip(evidence[best] - evidence, 0, scores[best] - scores)

    def log_joint(self, codes: np.ndarray) -> np.ndarray:
        """Log probabilities, but for a constant in each row.

        Only the cells' part of a margin is tempered. So the likeliest class stays the likeliest, and a row
        with nothing known gets the prior.
        """
        behind, earned = self.margins(codes)
        return (1 - self.exponent) * earned - behind

    def to_json(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in _PARTS}
        arrays = {name: {key: getattr(part, key) for key in part.SAVED} for name, part in parts.items()}
        tallies = {"values": self.coding.seen, "counts": self.coding.counts}
        return {"exponent": self.exponent, "cuts": self.cuts, **tallies, **arrays}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        blend = object.__new__(cls)
        blend.exponent, blend.cuts = float(saved["exponent"]), saved["cuts"]
        for name, kind in _PARTS.items():
            part: Any = object.__new__(kind)
            setattr(blend, name, part)
            vars(part).update({key: np.array(saved[name][key]) for key in part.SAVED})
        tallies = zip(saved["values"], saved["counts"], strict=True)
        columns = pd.concat([pd.Series(np.repeat(*tally), dtype=float) for tally in tallies], axis=1)
        blend.coding = ColumnCoding(columns.to_numpy(), blend.forest.is_nominal)
        return blend
