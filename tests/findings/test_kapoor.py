"""The findings of Table 1, of the other sets, and of the notebooks on probes and bounded classifiers."""

import math

import numpy as np
import pytest
from prose import Page, bracketed, interval, number, percent, points, span, table

from afa_lib import SFL, beside_published, conditional_entropy
from afa_lib.experiments.statistics import leads

KAPOORS_POLICIES = {
    "biased_robin": "Biased Robin",
    "rsfl": "RSFL",
    "sfl": "SFL",
    "greedy": "Greedy",
    "round_robin": "Round Robin",
}


@pytest.fixture
def budgeted():
    return table("beyond_recommended_budgeted_test").set_index("baseline")


def test_table_1():
    rows, outcomes, growth = map(table, ["kapoor_table1", "kapoor_outcomes", "kapoor_optimal_growth"])
    with Page("kapoor/3b_table1") as page:
        assert (rows.paper_seconds_naive > 2 * rows.paper_seconds_proposition_2).all()
        assert (rows.seconds_naive > 3 * rows.seconds_proposition_2).all()
        assert np.allclose(rows.error_naive, rows.error_proposition_2, rtol=0, atol=1e-9)
        assert (rows.largest_action_difference < 1e-9).all()
        page.says(f"{span(rows.states_naive / rows.states_proposition_2, 0)} times fewer states")

        assert outcomes.enumerated.equals(outcomes.equation_11)
        least, promised = (outcomes.enumerated / outcomes.bound).min(), 1 / (2 * math.sqrt(2 * math.pi))
        assert least > promised
        page.says(
            f"all {len(outcomes)} cases", f"at least {least:.2f} times", f"promises {promised:.2f} times"
        )

        last = list(growth.itertuples())[-1]
        page.says(
            f"a budget of {last.b_L} takes {last.states_swapping:,} states where the naive program would "
            f"need {last.states_naive:,}"
        )
        assert set(np.diff(growth.b_L)) == {2}
        assert (growth.states_swapping / growth.states_swapping.shift()).min() > 6


def test_the_race_of_sfl_under_equation_9():
    policy = SFL(loss=conditional_entropy, depth=25, ties="first")
    race = beside_published("kapoor_figure1", {"eq9": policy}, repeats=1, jobs=1, cache=False)
    error = race.pivot_table("value", "dataset", "policy")
    assert (error.eq9 > error.sfl).to_dict() == {"breast": False, "glass2": True}
    assert (error.rsfl < error.eq9).all()
    with Page("kapoor/3d_losses") as page:
        page.says("more errors under Eq. 9 than under Eq. 10 on glass2, and fewer on breast")
        page.says("RSFL beats it on both")


def test_kapoors_claim_on_other_sets():
    gains = table("kapoor_other_sets").set_index(["policy", "dataset"])
    by_set, mean = gains.lead.unstack(0).drop("Mean of the sets"), gains.loc["rsfl", "Mean of the sets"]
    assert (by_set > 0).sum().nunique() == 1 and set(by_set.rsfl.nlargest(2).index) == {"mushroom", "segment"}
    with Page("kapoor/6_conclusions") as page:
        page.says(
            f"RSFL is ahead on {(by_set.rsfl > 0).sum()} of the {len(by_set)} sets",
            f"mean lead is {number(mean.lead)} points (95% interval {interval(mean)})",
            f"the median lead, {number(by_set.rsfl.median())} points",
        )


def test_head_to_head():
    with Page("beyond/5_head_to_head") as page:
        duel = table("beyond_head_to_head").query("policy == 'rsfl'")
        assert (duel.groupby("classifier").lead.mean().abs() < 1).all()
        errors = percent(table("beyond_head_to_head_folds"), "policy", "classifier")
        means = errors.loc[["sampled_eu", "rsfl"]].mean()
        page.says(f"error is {means['C4.5']:.0f}%, and the bounded classifier's is {means['bounded']:.0f}%")

        exact = table("beyond_choosing_tests")
        greedy = exact[exact.baseline == "Greedy information gain"].set_index("known")
        assert (exact.low * exact.high < 0).all() and greedy.lead["5% of the cells known"] <= 0
        page.says(f"from a full one its lead is {points(greedy.loc['All cells known'])}")


def test_recommended_probes(budgeted):
    with Page("beyond/7_recommended_probes") as page:
        errors = table("beyond_recommended_budgeted_errors").set_index("policy")
        theirs = errors.loc[list(KAPOORS_POLICIES)].min(axis=1)
        close = leads(table("beyond_recommended_budgeted_folds"), "biased_robin")
        close = close[close.policy == "recommended"]
        assert theirs.idxmin() == "biased_robin" and close.low.max() < 0 < close.lead.mean()
        page.says(f"It is {close.lead.mean():.1f} points below that of Biased Robin")

        rise = errors["random"] - errors["random"]["recommended"]
        assert rise[["Ours, no shortlist", "Ours, no shrinkage"]].between(0, 1).all()
        page.says(f"its error rises by {rise['Ours, no optimism']:.1f} points")

        robin = budgeted.loc["biased_robin"]
        assert budgeted.lead[list(KAPOORS_POLICIES)].idxmin() == "biased_robin" and robin.low < 0
        page.says(f"RSFL by {points(budgeted.loc['rsfl'])}", f"over it, {points(robin)}")
        page.says(f"we are {-robin.worst:.1f} points behind")


def test_the_results_of_the_budgeted_policy(budgeted):
    with Page("docs/results.md", section="The recommended budgeted policy") as page:
        for policy, name in KAPOORS_POLICIES.items():
            row = budgeted.loc[policy]
            page.says(f"| {name} | {bracketed(row)} | {number(row.worst)} |")


def test_the_results_of_the_bounded_classifier():
    exact = table("beyond_choosing_tests")
    assert (exact.low * exact.high < 0).all()
    with Page("docs/results.md", section="The bounded classifier") as page:
        page.cites("5% of the training cells known")
        for _, rows in exact.groupby("baseline"):
            cells = " | ".join(bracketed(row) for row in rows.itertuples())
            # An end that rounds to 0 keeps a second digit, which shows that the interval includes zero.
            for low in rows.low[rows.low.round(1) == 0]:
                cells = cells.replace("(0.0 to", f"({number(low, 2)} to")
            page.says(f"| {cells} |")
