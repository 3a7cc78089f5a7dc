"""The findings of Table 1, the selection times and the experiments that Melville et al. do not show."""

import math

import numpy as np
from prose import Page, number, table

from afa_lib import load_dataset


def span(values, digits=1):
    return f"{number(values.min(), digits)} to {number(values.max(), digits)}"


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


def test_selection_times():
    regrown = table("melville_selection_time_regrown").set_index("policy")
    repaired = table("melville_selection_time").set_index("policy")

    def saving(column):
        return column["expected_utility"] / column["sampled_eu"]

    with Page("melville/3b_selection_time") as page:
        page.says(f"on vote by {saving(regrown.paper_ms):.0f}", f"divides by {saving(regrown.refits):.0f}.")
        assert 1 / 2 < saving(regrown.ms) / saving(regrown.paper_ms) < 2
        assert regrown.ms["sampled_eu"] > 10 * regrown.ms["random"]
        settings = load_dataset("vote").melville
        page.says(f"{settings.batch_size} cells a batch, starting with {settings.early_start} known")

        assert regrown.ms["expected_utility"] > 10 * repaired.ms["expected_utility"]
        assert saving(repaired.ms) < saving(repaired.refits)


def test_the_experiments_not_shown():
    with Page("melville/3c_unshown_experiments") as page:
        _alpha(page)
        _entropy(page)
        _prices(page)


def _alpha(page):
    gains = table("melville_alpha").set_index(["start", "alpha", "dataset"]).sort_index()
    lead = gains.lead
    page.says(
        f"α = 10 leads α = 1 by {number(lead['early', 10, 'lymph'])} points of accuracy on lymph and "
        f"{number(lead['early', 10, 'vote'])} on vote",
        f"α = 30 adds at most {number((lead['early', 30] - lead['early', 10]).max())} to that",
        f"α = 10 still leads by {number(lead['later', 10, 'lymph'])} points on lymph",
    )
    unclear = gains.index[gains.low_uncorrected <= 0]
    assert list(unclear) == [("later", alpha, "vote") for alpha in (3, 10, 30)]
    assert (gains.low < 0).all() and (gains.high > 0).all()

    times = table("melville_alpha_times").set_index(["alpha", "dataset"])
    growth = times.loc[30] / times.loc[1]
    assert growth.refits.round().nunique() == 1 and growth.ms.between(2, growth.refits).all()
    page.says(f"about {growth.refits.mean():.0f} times as many trees")


def _entropy(page):
    lead = table("melville_metrics").set_index("dataset").lead
    better, worse = lead["vote"], -lead[["audiology", "lymph"]]
    assert (better > 0).all() and (worse > 0).all()
    page.says(f"{span(better)} points better than 0/1 loss on vote", f"{span(worse)} points worse")


def _prices(page):
    wins = table("melville_costs").set_index(["policy", "dataset", "start"])
    ours, rival = wins.loc["sampled_eu"], wins.loc["cheapest_first"].lead
    clear = ours.low_uncorrected > 0
    assert list(ours.index[~clear]) == [("vote", "later")] and (rival > ours.lead).any()
    page.says(
        f"in {clear.sum()} of the {len(ours)} cases, with leads of {span(ours.lead[clear])} points",
        f"gains up to {number(rival.max())} points on {rival.idxmax()[0]}",
        f"loses up to {number(-rival.min())} on {rival.idxmin()[0]}",
    )

    by_list = table("melville_cost_gains")
    spreads = by_list.groupby(["dataset", "start"])[["sampled_eu", "cheapest_first"]].std()
    margins = spreads.cheapest_first - spreads.sampled_eu
    (dataset, start), closest = margins.idxmin(), spreads.loc[margins.idxmin()]
    assert (margins > 0).all()
    page.says(
        f"in all {len(spreads)} cases",
        f"{dataset} from the {start} start, at {number(closest.sampled_eu)} points against "
        f"{number(closest.cheapest_first)}, and {by_list.repeat.nunique()} price lists",
    )
