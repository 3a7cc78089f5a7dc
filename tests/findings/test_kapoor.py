"""The findings of Table 1, of the other sets, and of the notebooks on probes and bounded classifiers."""

import math

import numpy as np
import pandas as pd
import pytest
from prose import Page, bracketed, number, percent, points, span, table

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
    theirs, ours = (
        rows[f"{whose}seconds_naive"] / rows[f"{whose}seconds_proposition_2"] for whose in ("paper_", "")
    )
    agree = (
        rows.error_naive - rows.error_proposition_2
    ).abs().max() + rows.largest_action_difference.max() < 1e-9
    least, promised = (outcomes.enumerated / outcomes.bound).min(), 1 / (2 * math.sqrt(2 * math.pi))
    last, rises = list(growth.itertuples())[-1], growth.states_swapping / growth.states_swapping.shift()
    with Page("kapoor/3b_table1") as page:
        page.cites(
            "changes neither the value of a state nor its best action",
            "The paper does not say how its program recognises a renamed state, so we cannot tell why",
            "We use two equally likely ones",
            "The paper says that merging states does not remove the explosion",
        )
        page.holds((theirs > 2).all(), "its Table 1 shows the time more than halved")
        page.holds(agree and (ours > theirs).all(), "we find the same, with a larger saving")
        page.holds((ours > theirs).all(), "why it saves less")
        page.holds((ours > 3).all(), "more than three times as fast as our naive one in every row")
        page.says(f"{span(rows.states_naive / rows.states_proposition_2, 0)} times fewer states")
        page.holds(agree, "the two always give the same answer")

        is_exact = outcomes.enumerated.equals(outcomes.equation_11)
        page.holds(is_exact and least > promised, "The paper's count and its bound both hold")
        page.holds(is_exact, f"Eq. 11 is exact in all {len(outcomes)} cases")
        page.says(f"at least {least:.2f} times", f"promises {promised:.2f} times")

        page.says(
            f"a budget of {last.b_L} takes {last.states_swapping:,} states where the naive program would "
            f"need {last.states_naive:,}"
        )
        page.holds(set(np.diff(growth.b_L)) == {2}, "each row, with only two more purchases")
        page.holds(rises.min() > 6, "and it does not")
        page.holds(rises.min() > 6, "more than six times as many states")


def test_the_race_of_sfl_under_equation_9():
    policy = SFL(loss=conditional_entropy, depth=25, ties="first")
    race = beside_published("kapoor_figure1", {"eq9": policy}, repeats=1, jobs=1, cache=False)
    error = race.pivot_table("value", "dataset", "policy")
    with Page("kapoor/3d_losses") as page:
        page.holds(
            (error.eq9 > error.sfl).to_dict() == {"breast": False, "glass2": True},
            "more errors under Eq. 9 than under Eq. 10 on glass2, and fewer on breast",
        )
        page.holds((error.rsfl < error.eq9).all(), "RSFL beats it on both")


def test_kapoors_claim_on_other_sets():
    gains = table("kapoor_other_sets").set_index(["policy", "dataset"])
    by_set, mean = gains.lead.unstack(0).drop("Mean of the sets"), gains.loc["rsfl", "Mean of the sets"]
    ahead, ranked = (by_set > 0).sum(), by_set.rsfl.sort_values(ascending=False)
    with Page("kapoor/6_conclusions") as page:
        page.cites("The paper's claim that both policies beat Round Robin")
        page.holds(ahead.min() > len(by_set) / 2, "travels fairly well")
        page.holds(ahead.biased_robin == ahead.rsfl, "and so is Biased Robin")
        page.says(
            f"RSFL is ahead on {ahead.rsfl} of the {len(by_set)} sets",
            f"mean lead is {points(mean)}",
            f"the median lead, {number(by_set.rsfl.median())} points",
        )
        page.holds(
            set(ranked.index[:2]) == {"mushroom", "segment"} and ranked.iloc[1] > 3 * ranked.iloc[2],
            "two sets, mushroom and segment, gain far more than the rest",
        )


def test_head_to_head():
    duel = table("beyond_head_to_head").query("policy == 'rsfl'").groupby("classifier").lead.mean().abs()
    errors = percent(table("beyond_head_to_head_folds"), "policy", "classifier")
    means, exact = errors.loc[["sampled_eu", "rsfl"]].mean(), table("beyond_choosing_tests")
    greedy = exact[exact.baseline == "Greedy information gain"].set_index("known")
    with Page("beyond/5_head_to_head") as page:
        page.cites(
            "a few hundred cells, starting from nothing",
            "With so few cells, pruning often leaves C4.5 a single leaf, and Eq. 1 then has almost nothing",
            "make no claim about this range",
            "the best one only if naive Bayes is right",
            "on real data neither is quite true",
        )
        page.holds(duel.max() < 1, "neither paper's policy wins")
        page.holds(duel.max() < 1, "within a point of each other, with either classifier")
        page.holds(abs(means["C4.5"] - means["bounded"]) > 3 * duel.max(), "The classifier matters far more")
        page.says(
            f"with these two policies, C4.5's error is {means['C4.5']:.0f}%, "
            f"and the bounded classifier's is {means['bounded']:.0f}%"
        )
        page.holds((exact.low * exact.high < 0).all(), "gains little, and every interval includes zero")
        page.holds(
            greedy.lead["5% of the cells known"] <= 0, "From a sparse table it does no better than the greedy"
        )
        page.says(f"from a full one its lead is {points(greedy.loc['All cells known'])}")


def test_recommended_probes(budgeted):
    folds = table("beyond_recommended_budgeted_folds")
    errors = table("beyond_recommended_budgeted_errors").set_index("policy")
    theirs = errors.loc[list(KAPOORS_POLICIES)].min(axis=1)
    close = leads(folds, "biased_robin").query("policy == 'recommended'")
    rise, robin = errors["random"] - errors["random"]["recommended"], budgeted.loc["biased_robin"]
    lesser = rise[["Ours, no shortlist", "Ours, no shrinkage"]]
    figures = pd.concat([table(f"kapoor_figure{n}_folds") for n in (1, 2, 3)])
    same_points = folds.query("policy in @KAPOORS_POLICIES and ties == 'first'").merge(
        figures, on=["dataset", "policy", "repeat", "fold", "spend"], suffixes=("", "_in_figures")
    )
    with Page("beyond/7_recommended_probes") as page:
        page.cites("We tuned on these five sets", "run under both tie rules")
        page.holds(
            errors.loc["recommended"].max() < theirs.min(), "a lower mean error than any of the paper's"
        )
        page.says(f"It is {close.lead.mean():.1f} points below that of Biased Robin")
        page.holds(theirs.idxmin() == "biased_robin", "Biased Robin, the best of them")
        page.holds(close.low.max() < 0, "on no single set is that lead clear of the noise")
        page.holds(same_points.value.mean() > same_points.value_in_figures.mean(), "makes the errors higher")

        page.holds(rise["Ours, no optimism"] > 3 * lesser.max(), "optimism is the part that matters")
        page.says(f"its error rises by {rise['Ours, no optimism']:.1f} points")
        page.holds(lesser.between(0, 1).all(), "Each of the other two parts is worth less than a point")

        page.says(f"our policy leads the paper's RSFL by {points(budgeted.loc['rsfl'])}")
        page.holds(
            budgeted.lead[list(KAPOORS_POLICIES)].idxmin() == "biased_robin",
            "The strongest of the paper's policies here is the simple Biased Robin",
        )
        page.holds(robin.low < 0, f"our lead over it, {points(robin)}, could be chance")
        page.says(f"we are {-robin.worst:.1f} points behind")


def test_the_results_of_the_budgeted_policy(budgeted):
    with Page("docs/results.md", section="The recommended budgeted policy") as page:
        page.cites(
            "buys 25 or 100 values, a case may have two or three tests",
            "two runs of five-fold cross-validation",
            "| Against | Lead of `recommended` | On its worst set |",
        )
        for policy, name in KAPOORS_POLICIES.items():
            row = budgeted.loc[policy]
            page.says(f"| {name} | {bracketed(row)} | {number(row.worst)} |")


def test_the_results_of_the_bounded_classifier():
    exact = pd.concat([table("beyond_choosing_tests"), table("beyond_optimal_tree")])
    with Page("docs/results.md", section="The bounded classifier") as page:
        page.cites(
            "This is the lead of the paper's exact search",
            "two or three tests, in four-fold",
            "| 5% of the training cells known | All known |",
            "The best fixed subset",
        )
        page.holds((exact.low * exact.high < 0).all(), "Every interval includes zero")
        for _, rows in exact.groupby("baseline"):
            cells = " | ".join(bracketed(row) for row in rows.itertuples())
            # An end that rounds to 0 keeps a second digit, which shows that the interval includes zero.
            for low in rows.low[rows.low.round(1) == 0]:
                cells = cells.replace("(0.0 to", f"({number(low, 2)} to")
            page.says(f"| {cells} |")
