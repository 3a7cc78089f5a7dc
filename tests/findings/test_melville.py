"""The findings of the experiments that Melville et al. do not show, or leave to future work."""

from prose import Page, interval, number, percent, points, span, table

from afa_lib import load_dataset
from afa_lib.experiments.statistics import leads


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


def test_melvilles_claim_on_other_sets():
    gains = table("melville_other_sets").set_index("dataset")
    by_set, mean = gains.drop("Mean of the sets"), gains.loc["Mean of the sets"]
    assert mean.low < 0 < mean.high and list(by_set.index[by_set.low_uncorrected > 0]) == [
        "mushroom",
        "segment",
    ]
    level = (by_set.lead.abs() < 1e-9) & (by_set["sem"] < 1e-9)
    with Page("melville/5_future_work") as page:
        page.says(
            f"is {number(mean.lead)} points (95% interval {interval(mean)})",
            f"On {level.sum()} of the {len(by_set)} sets the lead is exactly zero",
        )


def test_open_questions():
    with Page("beyond/4_open_questions") as page:
        falls = table("beyond_discounts").set_index("classifier_budget")
        assert (falls.low <= 0).all() and (falls.high >= 0).all() and falls.lead.iloc[0] == 0
        page.says(f"by up to {falls.lead.max():.0f} points")

        telling = leads(table("beyond_loss_matrix_folds"), False, between="told").iloc[0]
        assert telling.low < 0 < telling.lead
        page.cites("a false alarm as 100 points")
        page.says(f"lowers the mean penalty by {points(telling)}")

        gap = percent(table("beyond_optimality_gap_folds"), "policy").value
        assert gap.idxmin() == "sfl"
        page.says(f"gives away {gap['sfl']:.1f} points on average, and Round Robin {gap['round_robin']:.1f}")

        gains = table("beyond_melville_variations").set_index(["policy", "dataset"])
        clear = gains[gains.low * gains.high > 0]
        assert list(clear.index) == [("Wrapper", "audiology")]
        page.says(f"where it leads by {points(clear.iloc[0])}")
        page.says(f"has {load_dataset('audiology').X.shape[1]} features")
