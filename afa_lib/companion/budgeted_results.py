"""What the notebooks on budgeted learning say and show about their results."""

from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure

from afa_lib.canvas import plain
from afa_lib.companion.plots import plot_shares
from afa_lib.companion.style import label_of
from afa_lib.experiments.budgeted import ALL_DATA, PAPER_POLICIES
from afa_lib.experiments.statistics import paired_by_spend, paired_test

TIE_RULES = {"first": "ties to the first pair", "random": "random ties"}


def by_tie_rule(analyse: Callable[[pd.DataFrame], pd.DataFrame], results: pd.DataFrame) -> pd.DataFrame:
    """``analyse`` applied to each tie rule's rows apart, as one frame with a ``ties`` column."""
    parts = [analyse(rows).assign(ties=ties) for ties, rows in results.groupby("ties", sort=False)]
    return pd.concat(parts, ignore_index=True)


def leads_over(baseline: str, errors: pd.DataFrame, *policies: str, by: str = "ties") -> pd.DataFrame:
    """The points of error that each policy saves on ``baseline``, and the corrected interval, as text."""
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for (dataset, case), rows in errors.groupby(["dataset", by], sort=False):
        for policy in policies:
            saved = -100 * paired_test(rows, policy, baseline).iloc[0][["difference", "high", "low"]]
            text = "{:+.1f} ({:+.1f} to {:+.1f})".format(*saved)
            cells.setdefault((str(dataset), label_of(policy)), {})[TIE_RULES.get(str(case), str(case))] = text
    table = pd.DataFrame(list(cells.values()), pd.MultiIndex.from_tuples(cells))
    return table.sort_index(level=0, sort_remaining=False).rename_axis(
        columns=f"Lead over {label_of(baseline)}"
    )


def surviving_wins(tests: pd.DataFrame) -> str:
    """A Markdown list: how many wins of the paper's heuristics over Round Robin the corrected test leaves."""
    lines = []
    for ties, rows in tests[tests["policy"].isin(PAPER_POLICIES)].groupby("ties", sort=False):
        wins = rows[(rows["difference"] < 0) & (rows["p"] < 0.05)]
        lines.append(
            f"- With {TIE_RULES[str(ties)]}, the paper's four selective policies win {len(wins)} of their "
            f"{len(rows)} comparisons with Round Robin at p < 0.05 by the ordinary paired t-test. "
            f"**The corrected test leaves {(wins['p_corrected'] < 0.05).sum()} of those wins.**"
        )
    return "\n".join(lines)


def plot_shares_by_tie_rule(shares: pd.DataFrame) -> Figure:
    """:func:`plot_shares`, with a row for each tie rule where a policy has scores to tie."""
    labels, scored = shares["policy"].map(label_of), shares["policy"].str.contains("(?i)greedy|sfl")
    labels = labels.mask(scored, labels + " (" + shares["ties"] + ")")
    return plot_shares(
        shares.assign(policy=labels).iloc[shares["policy"].factorize()[0].argsort(kind="stable")]
    )


def mean_errors(results: pd.DataFrame) -> pd.DataFrame:
    """Error averaged over budgets and folds: a row for each policy and a column for each set."""
    errors = results[results["metric"] == "error"]
    return errors.pivot_table("value", "policy", "dataset", sort=False).rename(index=label_of)


def against_round_robin(results: pd.DataFrame) -> pd.DataFrame:
    """Every policy's paired test against round robin, at each budget."""
    rivals = [policy for policy in results["policy"].unique() if policy not in ("round_robin", ALL_DATA)]
    tests = [paired_by_spend(results, policy, "round_robin", metric="error") for policy in rivals]
    return pd.concat(tests, ignore_index=True)


def plot_changes(effects: pd.DataFrame) -> Figure:
    """From ``paired_test``'s rows: each change in error with its corrected interval, one panel a set."""
    panels = list(effects.groupby("dataset", sort=False))
    figure = Figure(figsize=(3.5 + 1.5 * len(panels), 1.2 + 0.27 * len(panels[0][1])), layout="constrained")
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (dataset, rows) in zip(grid, panels, strict=True):
        margin = 100 * (rows["high"] - rows["low"]) / 2
        names = [plain(label_of(policy)) for policy in rows["policy"]]
        axes.axvline(0, color="0.3", linewidth=0.8)
        axes.errorbar(100 * rows["difference"], names, xerr=margin, fmt="o", markersize=4)
        axes.set_title(plain(dataset))
    grid[0].invert_yaxis()
    figure.supxlabel("Change in test error (points), with its corrected 95% interval", size="medium")
    return figure
