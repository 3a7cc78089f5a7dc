"""What to expect of a job's classifier on new cases. notebooks/beyond/2_trust checks the interval."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import beta

from afa_lib.beyond.job import Job
from afa_lib.datasets.cells import FileNote
from afa_lib.kapoor import BoundedActiveClassifier
from afa_lib.kapoor.calibration import donors, held_out_folds

ENOUGH_ROWS = 10_000  # no further fold is tried once this many have been held out
BARE_ROWS = 200  # of a fold, scored with their blanks too; each pattern of blanks needs a search of its own
LARGE_CLASS = 20  # rows; if so many have no value of a test, that is no accident
# What a cross-validated row is worth as an independent trial, chosen on the benchmark's dev sets. The folds
# share their training rows, and the final classifier is none of theirs.
ROW_WORTH = 0.4
WIDE, MOST_CLASSES = 0.2, 10


class Assessment(NamedTuple):
    """Printed, it says all this in words."""

    error: float
    low: float
    high: float
    majority_error: float
    mean_spend: float
    confusion: pd.DataFrame  # the held-out rows, by truth and answer
    known: pd.Series  # for each class, about how many values it has of each test that the classifier uses
    penalties: pd.DataFrame | None

    @property
    def recall(self) -> pd.Series:
        return np.diag(self.confusion) / self.confusion.sum(axis=1)

    def __str__(self) -> str:
        rows = self.confusion.sum(axis=1)
        lines = [
            f"Error on new cases: about {self.error:.1%} (interval {self.low:.0%} to {self.high:.0%}). "
            f"Always answering the commonest class: {self.majority_error:.1%}."
        ]
        if self.high - self.low > WIDE and self.known.sum() < 0.75 * rows.sum():
            scarcest = (self.known / rows**2).idxmin()
            lines.append(
                "The interval is wide because the tests that it uses are often blank: of each, the class "
                f"{scarcest} has about {self.known[scarcest]:.0f} values in {rows[scarcest]:,} rows."
            )
        elif self.high - self.low > WIDE:
            lines.append(f"The interval is wide because there are only {rows.sum():,} labelled rows.")
        if self.penalties is not None:
            mean = (self.confusion * self.penalties.T).to_numpy().sum() / rows.sum()
            blind = (self.penalties @ rows).min() / rows.sum()
            lines.append(f"Mean penalty: {mean:.3g}. The best answer without any test: {blind:.3g}.")
        lines.append(f"Mean spend on a case: {self.mean_spend:.2f}.\n")
        table = self.confusion
        if len(rows) > MOST_CLASSES:
            lines.append(f"The {MOST_CLASSES} classes of {len(rows)} that were missed most often:")
            table = rows.to_frame("rows").loc[(rows - np.diag(table)).nlargest(MOST_CLASSES).index]
        recall = self.recall[table.index].map("{:.0%}".format).rename("recall")
        short = pd.concat([table, recall], axis=1).rename(index=_short, columns=_short)
        return "\n".join([*lines, short.rename_axis(index="truth", columns=table.columns.name).to_string()])


def _short(name: object) -> str:
    return text if len(text := " ".join(str(name).split())) <= 20 else text[:19] + "…"


def assessed(job: Job) -> Assessment:
    """The error of ``job.model()`` on new cases whose tests can be done, by five-fold cross-validation.

    A held-out row's blanks are filled from other held-out rows of its class, so that it has the tests that
    it is asked for. That flatters tests which overlap, so the interval reaches up to the error on the rows as
    they are. Example: ``print(assessed(Job(data, case_budget=20)))``
    """
    table, rng = job.table, np.random.default_rng(job.seed)
    X, labels = job.data.X[table.labels >= 0], table.labels[table.labels >= 0]
    known, members = ~np.isnan(table.codes[table.labels >= 0]), np.eye(len(table.classes))[labels]
    never_tested = (members.T @ known == 0) & (members.sum(axis=0) >= LARGE_CLASS)[:, None]
    confusion, use = np.zeros((len(table.classes),) * 2, dtype=int), np.full(X.shape[1], 1e-9)
    spends, bare_errors = list[float](), list[bool]()
    for train, test in held_out_folds(labels, rng, ENOUGH_ROWS):
        model, truth = job.model(), labels[test]
        if not isinstance(model, BoundedActiveClassifier):  # which calibration would give the same answers
            model.set_params(calibrate=job.data.loss_matrix is not None)
        model.fit(X.iloc[train], table.classes[labels[train]])
        # Where a class never had a test, its blanks would give it away, so it gets any class's values.
        own, anyones = donors(known[test], truth, rng), donors(known[test], np.zeros_like(truth), rng)
        sources = test[np.where(never_tested[truth], anyones, own)]
        cases, bare = X.iloc[test].copy(), rng.permutation(test)[:BARE_ROWS]
        for j in range(X.shape[1]):
            cases.isetitem(j, X.iloc[sources[:, j], j].array)
        with warnings.catch_warnings(action="ignore", category=FileNote):  # about values new to this fold
            np.add.at(confusion, (truth, pd.Index(table.classes).get_indexer(model.predict(cases))), 1)
            bare_errors += list(model.predict(X.iloc[bare]) != table.classes[labels[bare]])
            if isinstance(model, BoundedActiveClassifier):
                use += model.tests_done(cases).mean(axis=0)
                spends += list(model.spend(cases))
            else:
                use += model.model_.forest.importance[: len(use)]
                spends.append(job.price_of(np.zeros(len(use), dtype=int), np.arange(len(use))).sum())

    rows, error = confusion.sum(), 1 - np.trace(confusion) / confusion.sum()
    values = members.T @ known @ use / use.sum() * rows / len(labels)
    # The rows that a stratified sample with so many values in each class is worth. A case draws on several
    # tests, each known in other rows, so the truth lies between that and all the rows.
    stratified = 1 / (members.mean(axis=0) ** 2 / np.maximum(values, 1)).sum()
    trials = ROW_WORTH * np.sqrt(rows * min(stratified, rows))
    low, high = beta.ppf(
        [0.025, 0.975], error * trials + 0.5, (1 - error) * trials + 0.5
    )  # Jeffreys' interval
    return Assessment(
        error,
        min(low, error),
        max(high, error, float(np.mean(bare_errors)) if not known.all() else 0),
        1 - members.mean(axis=0).max(),
        float(np.mean(spends)),
        pd.DataFrame(confusion, table.classes, table.classes).rename_axis(index="truth", columns="answer"),
        pd.Series(values, table.classes),
        None if job.data.loss_matrix is None else job.penalties,
    )
