"""What to expect of a job's classifier on new cases. notebooks/beyond/2_trust checks the interval."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import beta

from afa_lib.beyond.own_table.job import Job
from afa_lib.kapoor import BoundedActiveClassifier
from afa_lib.kapoor.calibration.filling import drawn_scores, filled
from afa_lib.kapoor.calibration.tempering import FOLDS, held_out_folds
from afa_lib.melville.table import Table

ENOUGH_ROWS = 10_000  # no further fold is tried once this many have been held out
LARGE_CLASS = 20  # rows; if so many have no value of a test, that is no accident
TREES = 16  # of a fold's PartialDataClassifier: half its own, for nearly the same answers
REDEALS = 3  # see _stand_ins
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
        return "\n".join([*lines, by_class(self.confusion, recall=self.recall.map("{:.0%}".format))])


def by_class(confusion: pd.DataFrame, **columns: pd.Series) -> str:
    """The confusion table with further columns. Of many classes, it shows those most often missed."""
    rows, title, table = confusion.sum(axis=1), "", confusion
    if len(rows) > MOST_CLASSES:
        title = f"The {MOST_CLASSES} classes of {len(rows)} that were missed most often:\n"
        table = rows.to_frame("rows").loc[(rows - np.diag(table)).nlargest(MOST_CLASSES).index]
    short = pd.concat([table, pd.DataFrame(columns).loc[table.index]], axis=1)
    short = short.rename(index=_short, columns=_short)
    return title + short.rename_axis(index="truth", columns=table.columns.name).to_string()


def _short(name: object) -> str:
    return text if len(text := " ".join(str(name).split())) <= 20 else text[:19] + "…"


def interval_of(share: float, trials: float) -> tuple[float, float]:
    """Jeffreys' 95% interval."""
    low, high = beta.ppf([0.025, 0.975], share * trials + 0.5, (1 - share) * trials + 0.5)
    return min(low, share), max(high, share)


def _stand_ins(
    table: Table, folds: list[np.ndarray], rng: np.random.Generator
) -> tuple[list[np.ndarray], list[int]]:
    """Copies of the table's codes with the blanks filled, and the weight of each copy's errors.

    The first is filled from each row's own fold. But a fold has few values of each test, and by chance they
    stray differently in each, which hides a part of the overlap. To measure that part, the last copy is
    filled from the whole table, and those between from folds that are dealt afresh. These all draw alike on
    training rows, so that flattery cancels in their difference.
    """
    known, labels, members = ~np.isnan(table.codes), table.labels, np.eye(len(table.classes))[table.labels]
    if known.all():
        return [table.codes], [1]
    scores = drawn_scores(table.codes, table.schema.sizes > 0, labels, rng)
    # Where a class never had a test, its blanks would give it away, so it gets any class's values.
    never_tested = (members.T @ known == 0) & (members.sum(axis=0) >= LARGE_CLASS)[:, None]
    deals = [[test for _, test in held_out_folds(labels, rng, np.inf)] for _ in range(REDEALS)]
    copies = []
    for deal in [folds, *deals, []]:
        fold = np.full(len(labels), FOLDS)
        for k, rows in enumerate(deal):
            fold[rows] = k
        own, anyones = (filled(table.codes, known, scores, g) for g in (fold + (FOLDS + 1) * labels, fold))
        copies.append(np.where(never_tested[labels], anyones, own))
    return copies, [REDEALS, *[-1] * REDEALS, REDEALS]


def _whole_confusion(counts: np.ndarray, weights: list[int]) -> np.ndarray:
    """The weighted mean of ``counts[copy, truth, answer]``, in whole rows and with no count below 0."""
    rows, wrong = counts[0].sum(axis=1), counts * (1 - np.eye(counts.shape[1]))
    misses = np.clip(weights @ wrong.sum(axis=2) / sum(weights), 0, rows)
    pattern = (wrong[0] + wrong[-1]).cumsum(axis=1)
    reached = np.rint(misses[:, None] * pattern / np.maximum(pattern[:, -1:], 1)).astype(int)
    return np.diff(reached, prepend=0) + np.diag(rows - reached[:, -1])


def assessed(job: Job) -> Assessment:
    """The error of ``job.model()`` on new cases whose tests can be done, by five-fold cross-validation.

    A held-out row's blanks are filled from other held-out rows of its class, in a way that keeps the overlap
    of the tests (filling.py). ``mean_spend`` is that of the classifier fitted to all the rows.
    Example: ``print(assessed(Job(data, case_budget=20)))``
    """
    table, rng = job.table.take(np.flatnonzero(job.table.labels >= 0)), np.random.default_rng(job.seed)
    X, labels, classes = table.frame(), table.labels, pd.Index(table.classes)
    folds = list(held_out_folds(labels, rng, ENOUGH_ROWS))
    copies, weights = _stand_ins(table, [test for _, test in folds], rng)
    counts, use = np.zeros((len(copies), len(classes), len(classes)), dtype=int), np.full(X.shape[1], 1e-9)
    for train, test in folds:
        model = job.model()
        if not isinstance(model, BoundedActiveClassifier):  # calibration alone changes none of its answers
            model.set_params(calibrate=job.data.loss_matrix is not None, n_estimators=TREES)
        model.fit(X.iloc[train], table.classes[labels[train]])
        cases = table.schema.decode(np.vstack([copy[test] for copy in copies]))
        answers = classes.get_indexer(model.predict(cases)).reshape(len(copies), -1)
        np.add.at(counts, (np.arange(len(copies))[:, None], labels[test], answers), 1)
    if isinstance(model, BoundedActiveClassifier):
        model.fit(job.data.X, job.data.y)
        cases = table.schema.decode(rng.permutation(copies[-1])[:ENOUGH_ROWS])
        use, spend = use + model.tests_done(cases).mean(axis=0), model.spend(cases).mean()
    else:
        use += model.model_.forest.importance[: len(use)]
        spend = job.price_of(np.zeros(len(use), dtype=int), np.arange(len(use))).sum()

    confusion, members = _whole_confusion(counts, weights), np.eye(len(classes))[labels]
    rows, error = confusion.sum(), 1 - np.trace(confusion) / confusion.sum()
    values = members.T @ ~np.isnan(table.codes) @ use / use.sum() * rows / len(labels)
    # The rows that a stratified sample with so many values in each class is worth. A case draws on several
    # tests, each known in other rows, so the truth lies between that and all the rows.
    stratified = 1 / (members.mean(axis=0) ** 2 / np.maximum(values, 1)).sum()
    return Assessment(
        error,
        *interval_of(error, ROW_WORTH * np.sqrt(rows * min(stratified, rows))),
        1 - members.mean(axis=0).max(),
        float(spend),
        pd.DataFrame(confusion, classes, classes).rename_axis(index="truth", columns="answer"),
        pd.Series(values, classes),
        None if job.data.loss_matrix is None else job.penalties,
    )
