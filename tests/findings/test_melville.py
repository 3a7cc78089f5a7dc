"""The findings of the experiments that Melville et al. do not show, or leave to future work."""

from prose import Page, number, percent, points, span, table, turned_round

from afa_lib import load_dataset
from afa_lib.experiments.statistics import leads


def test_the_experiments_not_shown():
    with Page("melville/3c_unshown_experiments") as page:
        _alpha(page)
        _entropy(page)
        _prices(page)


def _alpha(page):
    gains = table("melville_alpha").set_index(["dataset", "start", "alpha"]).sort_index()
    lymph, vote = gains.lead["lymph"], gains.lead["vote"]
    page.cites(
        "The paper expects a larger α to choose better cells, but shows no result",
        "with α = 1, which buys at random",
        "an early start with few cells known and from a later one with more",
        "which the paper does not say",
    )
    growing = all(lymph[start].is_monotonic_increasing for start in ("early", "later"))
    page.holds(growing, "on lymph, the lead grows with α from both starts")
    page.says(
        f"{number(lymph['early', 10])} points of accuracy at α = 10",
        f"and {number(lymph['early', 30])} at α = 30",
        f"On vote it is {number(vote['early', 10])} and {number(vote['early', 30])}",
        f"In {(gains.low_uncorrected > 0).sum()} of the {len(gains)} cases the lead passes "
        "the paper's t-test, since its thick interval is above zero",
    )
    page.holds((vote["later"] <= 0).all(), "from the later start no α does better than α = 1")
    page.holds(
        (gains.low * gains.high < 0).all(),
        "every thin interval includes zero, so a new sample of the same size might show no gain",
    )

    times = table("melville_alpha_times").set_index(["alpha", "dataset"])
    growth = times.loc[30] / times.loc[1]
    page.holds((growth.ms > 1).all(), "a larger α takes longer")
    page.holds((growth.ms < growth.refits).all(), "The time grows more slowly than the trees")
    page.says(
        f"α = 30 trains about {growth.refits.mean():.0f} times as many trees as α = 1",
        f"takes about {growth.ms.mean():.0f} times as long",
    )


def _entropy(page):
    gains = table("melville_metrics").set_index(["dataset", "start"]).sort_index()
    better, worse = gains.low_uncorrected > 0, gains.high_uncorrected < 0
    page.holds(better.any() and worse.any(), "no consistent advantage for entropy, and neither do we")
    page.holds(better["vote"].all(), f"{span(gains.lead['vote'])} points better than 0/1 loss on vote")
    loss = number(-gains.lead["audiology", "early"])
    page.holds(worse["audiology", "early"], f"{loss} points worse on audiology from the early start")
    page.says(f"In the other {(~better & ~worse).sum()} cases the paper's t-test finds no difference")


def _prices(page):
    wins = table("melville_costs").set_index(["policy", "dataset", "start"])
    ours, rival = wins.loc["sampled_eu"], wins.loc["cheapest_first"].lead
    clear = ours.low_uncorrected > 0
    page.cites("The paper says that Sampled EU is more accurate than Random for the same cost")
    page.holds(
        list(ours.index[~clear]) == [("lymph", "later"), ("vote", "later")],
        "The exceptions are lymph and vote from the later start, so this remark too depends",
    )
    page.holds((rival > ours.lead).any(), "Cheapest first is sometimes better")
    page.says(
        f"in {clear.sum()} of the {len(ours)} cases, with leads of {span(ours.lead[clear])} points",
        f"gains up to {number(rival.max())} points on {rival.idxmax()[0]}",
        f"loses up to {number(-rival.min())} on {rival.idxmin()[0]}",
    )

    by_list = table("melville_cost_gains")
    spreads = by_list.groupby(["dataset", "start"])[["sampled_eu", "cheapest_first"]].std()
    margins = spreads.cheapest_first - spreads.sampled_eu
    (dataset, start), closest = margins.idxmin(), spreads.loc[margins.idxmin()]
    page.holds((margins > 0).all(), f"varies less than that of cheapest first in all {len(spreads)} cases")
    page.says(
        f"{dataset} from the {start} start, at {number(closest.sampled_eu)} points against "
        f"{number(closest.cheapest_first)}",
        f"only {by_list.repeat.nunique()} price lists",
    )


def test_melvilles_claim_on_other_sets():
    gains = table("melville_other_sets").set_index("dataset")
    by_set, mean = gains.drop("Mean of the sets"), gains.loc["Mean of the sets"]
    level = (by_set.lead.abs() < 1e-9) & (by_set["sem"] < 1e-9)
    with Page("melville/5_future_work") as page:
        page.cites("The paper claims that the method consistently beats random sampling")
        page.holds(len(by_set) == 9, f"its mean lead over the nine sets is {points(mean)}")
        page.holds(mean.low < 0 < mean.high, "so we cannot say that it helps in general")
        clear = list(by_set.index[by_set.low_uncorrected > 0])
        page.holds(clear == ["mushroom", "segment"], "finds a lead on only two, mushroom and segment")
        page.says(
            f"On {level.sum()} of the {len(by_set)} sets the lead is exactly zero: with so few cells known, "
            "the two policies end up with the same test accuracy in every fold"
        )


def test_open_questions():
    with Page("beyond/4_open_questions") as page:
        page.cites(
            "give every test a price of its own",
            "with so few patients",
            "a false alarm as 100 points",
            "their heuristics have none",
            "the same order need not hold on real data",
            "suggest these ideas and measure none",
            "rarely reaches the few that the tree needs",
        )
        falls = table("beyond_discounts").set_index("classifier_budget")
        page.holds(
            falls.lead.iloc[0] == 0, f"by up to {falls.lead.max():.0f} points, once the budget reaches"
        )
        page.holds((falls.low * falls.high <= 0).all(), "Every interval includes zero")

        telling = leads(table("beyond_loss_matrix_folds"), False, between="told").iloc[0]
        page.holds(
            telling.low < 0 < telling.lead,
            f"lowers the mean penalty by {points(telling)}, which is too uncertain",
        )

        gap = percent(table("beyond_optimality_gap_folds"), "policy").value
        page.holds(gap.idxmin() == "sfl", "SFL comes closest to the optimum")
        page.says(f"gives away {gap['sfl']:.1f} points on average, and Round Robin {gap['round_robin']:.1f}")

        gains = table("beyond_melville_variations").set_index(["policy", "dataset"])
        clear = gains[gains.low * gains.high > 0]
        page.holds(
            list(clear.index) == [("Error sampling", "audiology"), ("Wrapper", "audiology")],
            "the only clear differences are on audiology",
        )
        page.says(f"the wrapper leads by {points(clear.iloc[1])}")
        page.says(f"error sampling is behind by {points(turned_round(clear.iloc[0]))}")
        page.says(f"has {load_dataset('audiology').X.shape[1]} features")
