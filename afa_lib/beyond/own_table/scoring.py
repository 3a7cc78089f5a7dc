"""How a saved classifier did on new cases whose true classes are known."""

import numpy as np
import pandas as pd

from afa_lib.beyond.own_table.assessment import by_class, interval_of
from afa_lib.datasets.cells import listed, note
from afa_lib.datasets.habits import Spellings


def score_in_words(answers: pd.DataFrame, y: pd.Series, classes: np.ndarray) -> str:
    """The error, each class's recall and the spend of what ``progress`` answered; "" if ``y`` is blank.

    A true class that the classifier lacks counts as an error. If it lacks them all, they must be written in
    another way, and that is a ``ValueError``.
    """
    if not (labelled := y.notna().to_numpy()).any():
        return ""
    names, spellings = classes.tolist(), Spellings(classes.tolist())
    positions = {label: spellings.position(label) for label in y.dropna().unique().tolist()}
    if strangers := [label for label, position in positions.items() if position is None]:
        mismatch = f"column {y.name!r} holds {listed(strangers)}, but the model's classes are {listed(names)}"
        if len(strangers) == len(positions):
            raise ValueError(f"{mismatch}; write them as in the training table, or set `ignore`")
        note(f"The {mismatch}, so those cases count as errors.")
        positions |= {label: len(names) + k for k, label in enumerate(strangers)}

    scored, lines = labelled & answers.next_test.isna().to_numpy(), []
    if waiting := labelled.sum() - scored.sum():
        lines.append(
            f"Not scored: {waiting:,} of the {labelled.sum():,} cases with a true class, which wait for a "
            "test. They may be the harder ones."
        )
    if not scored.any():
        return lines[0]
    counts = np.zeros((len(names) + len(strangers),) * 2, dtype=int)
    truths = np.array([positions[label] for label in y[scored].tolist()])
    np.add.at(counts, (truths, [names.index(label) for label in answers.label[scored]]), 1)
    confusion = pd.DataFrame(counts, names + strangers, names + strangers).rename_axis(columns="answer")
    wrong, rows = counts.sum() - counts.trace(), counts.sum()
    error = wrong / rows
    lines.append(f"Error: {wrong:,} of {rows:,}, or {error:.1%} (95% interval {_span(error, rows)}).")
    if "spend" in answers:
        spend = answers.spend[scored]
        lines.append(f"Mean spend on a case: {spend.mean():.2f}. The most: {spend.max():.2f}.")
    sizes = confusion.sum(axis=1)
    recall = counts.diagonal() / sizes
    return "\n".join([*lines, "", by_class(confusion, recall, recall.combine(sizes, _span))])


def _span(share: float, trials: int) -> str:
    return "{:.1%} to {:.1%}".format(*interval_of(share, trials))
