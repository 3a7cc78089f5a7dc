"""What to expect of a job's classifier on new cases. notebooks/beyond/2_trust checks the interval."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import beta

from afa_lib.beyond.own_table.job import Classifier, Job
from afa_lib.kapoor import BoundedActiveClassifier
from afa_lib.kapoor.calibration.filling import drawn_scores, filled
from afa_lib.kapoor.calibration.tempering import FOLDS, held_out_folds
from afa_lib.melville.table import Table

ENOUGH_ROWS = 10_000  # no further fold is tried once this many have been held out
LARGE_CLASS = 20  # rows; if so many have no value of a test, that is no accident
TREES = 16  # of a fold's PartialDataClassifier: half its own, for nearly the same answers
# These were chosen on the benchmark's dev sets and on made-up tables.
REDEALS, FEW_VALUES = 3, 20  # see _stand_ins and _whole_confusion
VALUES_A_TRIAL, ROWS_A_TRIAL, GLOOM = 1.5, 2, 0.35  # see _interval_of_mistakes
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

    @property
    def recall_interval(self) -> pd.DataFrame:
        """``low`` and ``high``. A row counts half, since each fit strikes its own balance of the classes."""
        rows = self.confusion.sum(axis=1)
        fewest, most = _interval_of_mistakes(1 - self.recall, rows / 2, self.known / 2)
        return pd.DataFrame({"low": 1 - most, "high": 1 - fewest})

    def __str__(self) -> str:
        rows = self.confusion.sum(axis=1)
        lines = [
            f"Error on new cases: about {self.error:.1%} (95% interval {self.low:.0%} to {self.high:.0%}). "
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
        spans = self.recall_interval.apply("{0.low:.0%} to {0.high:.0%}".format, axis=1)
        return "\n".join([*lines, by_class(self.confusion, self.recall, spans)])


def by_class(confusion: pd.DataFrame, recall: pd.Series, spans: pd.Series) -> str:
    """The confusion table with each recall and its interval. Of many classes, those most often missed."""
    rows, title, table = confusion.sum(axis=1), "", confusion
    if len(rows) > MOST_CLASSES:
        title = f"The {MOST_CLASSES} classes of {len(rows)} that were missed most often:\n"
        table = rows.to_frame("rows").loc[(rows - np.diag(table)).nlargest(MOST_CLASSES).index]
    recalls = pd.DataFrame({"recall": recall.map("{:.0%}".format), "95% interval": spans}).where(rows > 0, "")
    short = pd.concat([table, recalls.loc[table.index]], axis=1).rename(index=_short, columns=_short)
    return title + short.rename_axis(index="truth", columns=table.columns.name).to_string()


def _short(name: object) -> str:
    return text if len(text := " ".join(str(name).split())) <= 20 else text[:19] + "…"


def interval_of(share: Any, trials: Any) -> tuple[Any, Any]:
    """Jeffreys' 95% interval."""
    low, high = (beta.ppf(end, share * trials + 0.5, (1 - share) * trials + 0.5) for end in (0.025, 0.975))
    return np.minimum(low, share), np.maximum(high, share)


def _interval_of_mistakes(share: Any, rows: Any, values: Any) -> tuple[Any, Any]:
    """In whole points, for a share cross-validated on ``rows`` of which a test is known in ``values``.

    The doubts of few rows and of few values add up. Neither is an independent trial: the folds share their
    training rows, and the final classifier is none of theirs. Filled rows also lose what tests say only
    together, which can only add mistakes, so the lower end falls with the share of blanks.
    """
    low, high = interval_of(share, 1 / (VALUES_A_TRIAL / np.maximum(values, 0.5) + ROWS_A_TRIAL / rows))
    low *= 1 - GLOOM * np.sqrt(np.maximum(1 - values / rows, 0))
    return np.floor(100 * low) / 100, np.ceil(100 * high) / 100


def _stand_ins(table: Table, folds: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Copies of the table's codes with the blanks filled.

    The first is filled from each row's own fold. But a fold has few values of each test, and by chance they
    stray differently in each, which hides a part of the overlap. To measure that part, the last copy is
    filled from the whole table, and those between from folds that are dealt afresh. These all draw alike on
    training rows, so that flattery cancels in their difference.
    """
    known, labels, members = ~np.isnan(table.codes), table.labels, np.eye(len(table.classes))[table.labels]
    if known.all():
        return table.codes[None]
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
    return np.array(copies)


def _whole_confusion(counts: np.ndarray, values: float) -> np.ndarray:
    """The first copy's ``counts[copy, truth, answer]`` with the overlap that it hides, in whole rows.

    With few ``values`` of a test, many folds have none. The flattery then fails to cancel, so less is added.
    """
    if len(counts) == 1:
        return counts[0]
    rows, wrong = counts[0].sum(axis=1), counts * (1 - np.eye(counts.shape[1]))
    own, *redealt, whole = wrong.sum(axis=2)
    hidden = (whole - np.mean(redealt, axis=0)) * values / (values + FEW_VALUES)
    misses, pattern = np.clip(own + hidden, 0, rows), (wrong[0] + wrong[-1]).cumsum(axis=1)
    reached = np.rint(misses.round(6)[:, None] * pattern / np.maximum(pattern[:, -1:], 1)).astype(int)
    return np.diff(reached, prepend=0) + np.diag(rows - reached[:, -1])


def _fitted_to(fold: Table, job: Job, exponent: float | None) -> Classifier:
    """The job's classifier of some rows, spared a cross-validation of its own where that matters little."""
    model, X, y = job.model(), fold.frame(), fold.classes[fold.labels]
    if isinstance(model, BoundedActiveClassifier):
        return model.fit_tempered(X, y, exponent)
    # Without penalties, calibration changes none of its answers.
    return model.set_params(calibrate=job.data.loss_matrix is not None, n_estimators=TREES).fit(X, y)


def assessed(job: Job) -> Assessment:
    """The error of ``job.model()`` on new cases whose tests can be done, by five-fold cross-validation.

    A held-out row's blanks are filled from other held-out rows of its class, in a way that keeps the overlap
    of the tests (filling.py). ``mean_spend`` is that of the classifier fitted to all the rows.
    Example: ``print(assessed(Job(data, case_budget=20)))``
    """
    table, rng = job.table.take(np.flatnonzero(job.table.labels >= 0)), np.random.default_rng(job.seed)
    labels, classes, features = table.labels, pd.Index(table.classes), np.arange(table.codes.shape[1])
    folds = list(held_out_folds(labels, rng, ENOUGH_ROWS))
    copies = _stand_ins(table, [test for _, test in folds], rng)
    whole, exponent = job.model(), None
    if isinstance(whole, BoundedActiveClassifier):
        exponent = whole.fit(job.data.X, job.data.y).exponent_

    counts = np.zeros((len(copies), len(classes), len(classes)), dtype=int)
    for train, test in folds:
        model = _fitted_to(table.take(train), job, exponent)
        answers = classes.get_indexer(model.predict(table.schema.decode(np.concatenate(copies[:, test]))))
        np.add.at(
            counts, (np.arange(len(copies))[:, None], labels[test], answers.reshape(len(copies), -1)), 1
        )

    if isinstance(whole, BoundedActiveClassifier):
        cases = table.schema.decode(rng.permutation(copies[-1])[:ENOUGH_ROWS])
        use, spend = whole.tests_done(cases).mean(axis=0) + 1e-9, whole.spend(cases).mean()
    else:
        use, spend = model.model_.forest.importance[features], job.price_of(0 * features, features).sum()
    rows, members = counts[0].sum(), np.eye(len(classes))[labels]
    known = members.T @ ~np.isnan(table.codes) @ use / use.sum() * rows / len(labels)
    # The values that a stratified sample with so many in each class is worth.
    values = 1 / (members.mean(axis=0) ** 2 / np.maximum(known, 1)).sum()

    confusion = _whole_confusion(counts, values)
    return Assessment(
        error := 1 - np.trace(confusion) / rows,
        *_interval_of_mistakes(error, rows, values),
        1 - members.mean(axis=0).max(),
        float(spend),
        pd.DataFrame(confusion, classes, classes).rename_axis(index="truth", columns="answer"),
        pd.Series(known, classes),
        None if job.data.loss_matrix is None else job.penalties,
    )
