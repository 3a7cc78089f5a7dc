"""What the notebooks of the papers' four figures say about the full run."""

from pathlib import Path

import pandas as pd
from prose import Page, in_words, interval, number, span, table

from afa_lib import leads, load_dataset
from afa_lib.runner.catalogue import bundled_notebooks


def kapoor(n):
    """Each policy's lead over Round Robin, the mean errors by budget, the shares, and the features."""
    folds = table(f"kapoor_figure{n}_folds")
    return (
        leads(folds, "round_robin").set_index(["dataset", "policy"]),
        100 * folds.pivot_table("value", "spend", ["dataset", "policy"]),
        table(f"kapoor_figure{n}_shares").set_index(["dataset", "policy", "feature"]).share.sort_index(),
        table(f"kapoor_figure{n}_features").set_index(["dataset", "feature"]).sort_index(),
    )


def test_kapoors_figure_1():
    lead, mean, share, features = kapoor(1)
    glass, breast = lead.loc["glass2", "rsfl"], lead.loc["breast", "rsfl"]
    below = [
        mean[name][["rsfl", "biased_robin"]].lt(mean[name, "round_robin"], axis=0)
        for name in ("glass2", "breast")
    ]
    control = table("kapoor_figure1_tests").set_index(["dataset", "policy"]).lead["glass2", "least_seen"]
    used = set(features.loc["glass2"].query("in_classifier").index)
    selective = [share["glass2", policy] for policy in ("rsfl", "biased_robin")]
    on_best = share["breast", "rsfl"][features.loc["breast"].entropy.nsmallest(3).index].sum()
    with Page("kapoor/4a_figure1") as page:
        page.cites(
            "Biased Robin beats Round Robin at every budget on both sets",
            "two choices of ours: a lookahead depth of 25",
            "That takes no learning, because cuts made on the whole set tell every policy",
            "buy mostly the four features of the best classifier",
            "the paper reports 73%",
            "One more value seldom changes which class a test predicts, so nearly all of its scores",
        )
        page.holds(pd.concat(below).all(axis=None), "In the full run both do, on both sets")
        page.says(
            f"lower by {number(glass.lead)} percentage points on glass (95% interval {interval(glass)})",
            f"by {number(breast.lead)} on breast ({interval(breast)})",
            f"the same size: with only {len(load_dataset('glass2').y)} rows",
            f"the control gets {number(control)} of RSFL's {number(glass.lead)} points",
            f"three best features only {on_best:.0%} of its money",
        )
        page.holds(glass.low < 0, "another sample of glass might show no lead")
        page.holds(lead.lead["glass2", "sfl"] > glass.lead - 1, "in the full run it keeps up with RSFL")
        page.holds((features.loc["glass2", "values"] == 1).sum() == 4, "the four single-valued features")
        page.holds(
            len(used) == 4 and all(set(own.nlargest(3).index) == used - {"Mg"} for own in selective),
            "they spend most on `RI`, `Al` and `Ca`, which are three of the four",
        )
        page.holds(
            "K" not in used and all(abs(own["Mg"] - own["K"]) < 0.05 for own in selective),
            "`Mg`, gets about as much as `K`, which that classifier does not use",
        )
        page.holds(share["breast", "greedy"].idxmax() == "sample_id", "it buys the first columns")


def test_kapoors_figure_2():
    lead, mean, share, features = kapoor(2)
    vote, errors = lead.loc["vote", "rsfl"], mean["vote"]
    behind = mean["iris", "rsfl"] > mean["iris", "round_robin"]
    sepals = {"sepal_length": 120 / 200, "sepal_width": 80 / 200, "petal_length": 0, "petal_width": 0}
    columns = load_dataset("vote").X.columns
    with Page("kapoor/4b_figure2") as page:
        page.cites(
            "Round Robin is beaten on both sets",
            "Its lead on vote and its lag on iris both owe much to our rule",
            "as the last picture below shows",
        )
        page.holds(
            vote.lead > 0,
            "On vote the full run agrees. Averaged over the budgets, RSFL's error is "
            f"lower by {number(vote.lead)} percentage points (95% interval {interval(vote)})",
        )
        page.holds(abs(lead.lead["vote", "biased_robin"] - vote.lead) < 1, "Biased Robin's by about as much")
        page.holds(vote.low < 0, "a new sample might show no lead")
        page.holds(errors.rsfl[200] < errors.rsfl[50] - 1, "RSFL goes on improving after 50 purchases")
        page.holds((errors.rsfl < errors.round_robin - 2).all(), "Round Robin does not catch up by 200")
        page.holds((errors["RSFL, K = 12"] > errors.rsfl).all(), "a larger $K$ makes RSFL worse, all unlike")
        page.holds(
            behind.loc[behind.idxmax() :].all(),
            f"RSFL is *behind* Round Robin at every budget from {behind.idxmax()} on",
        )
        page.holds(features.entropy["iris"].idxmin() == "petal_width", "that starves the best feature")
        page.says(f"only {share['iris', 'rsfl', 'petal_width']:.0%} of its money")
        page.holds(
            all(share["iris", policy].round(9).to_dict() == sepals for policy in ("sfl", "greedy")),
            "SFL and Greedy never reach the petals: they buy all 120 values of the first column",
        )
        page.holds(
            features.entropy["vote"].idxmin() == columns[3] and len(columns) == 16,
            f"the best feature, `{columns[3]}`, is the fourth column of sixteen",
        )


def test_kapoors_figure_3():
    lead, mean, share, features = kapoor(3)
    heart, tests, rsfl = mean["heart"], features.loc["heart"], lead.loc["heart", "rsfl"]
    best = tests.loc[tests.entropy.idxmin()]
    with Page("kapoor/4c_figure3") as page:
        page.cites(
            "tests nothing in the paper",
            "a budget of only 100 to match Round Robin's error at 500",
            "we set to 14 by the paper's formula",
            "tries smaller ones",
            "the worst case for Round Robin, because its irrelevant features are the most expensive",
            "No scaling that keeps the order",
            "the same lookahead buys more values of a cheap feature",
            "RSFL starts from the same scores",
        )
        page.holds(
            heart[["rsfl", "biased_robin"]].lt(heart.round_robin, axis=0).all(axis=None),
            "both are ahead at every budget on heart",
        )
        page.says(
            f"lower by {number(rsfl.lead)} percentage points (95% interval {interval(rsfl)})",
            f"Ours needs {(heart.rsfl <= heart.round_robin[500]).idxmax()}.",
            f"it puts {share['heart', 'sfl', 'cp']:.0%} of its money",
            f"from {2 * 7} of the {2 * len(tests)} pairs",
        )
        page.holds(rsfl.low < 0, "a new sample might show less")
        page.holds(0 < heart.sfl[100] - heart.round_robin[500] < 1, "Plain SFL nearly does it with 100")
        page.holds(
            (heart.drop(columns="all_data").idxmin(axis=1) == "sfl").all(),
            "is the best policy on heart at every budget",
        )
        page.holds(
            tests.nlargest(3, "entropy").cost.to_dict() == {"trestbps": 1, "chol": 1, "fbs": 1},
            "We find the opposite. The three weakest are `trestbps`, `chol` and `fbs`, and each costs 1",
        )
        page.holds(
            (best.cost, tests.cost["cp"]) == (7, 1) and tests.entropy["cp"] < best.entropy + 0.01,
            "costs 1 and is almost as informative as the best test, which costs 7",
        )
        page.holds(
            share["heart", "sfl", "cp"] > 2 * share["heart", "rsfl", "cp"],
            "throws most of that knowledge away",
        )


def test_melvilles_figure_1():
    folds = table("melville_figure1_folds")
    gains = leads(folds, "random").query("policy == 'sampled_eu'").set_index("dataset")
    later = table("melville_starts").query("start == 'later' and policy == 'sampled_eu'")
    smaller = later.groupby("dataset").lead.first() < pd.Series(gains.lead).sort_index()
    [slow] = leads(folds, "sampled_eu").query("policy == 'expected_utility'").itertuples()
    savings = table("melville_cost_to_target").query("policy == 'sampled_eu'")
    on_car = savings.saving[savings.dataset == "car"].tolist()
    with Page("melville/3a_figure1") as page:
        page.cites(
            "is significantly more accurate than random sampling on all four sets",
            "Two things temper this",
            "the paper asks only that the first model beat the majority class",
            "where most trees are still a single leaf",
            "sampling costs no significant accuracy",
        )
        page.holds(
            ((gains.lead > 0) & (gains.p < 0.05)).all(),
            f"The full run finds the same: averaged along the curve, it leads by {span(gains.lead)} "
            "percentage points of accuracy, and it passes the paper's t-test on every set, "
            f"on {gains.p.idxmax()} only just (p = {gains.p.max():.3f})",
        )
        page.holds(
            len(gains) == 4 and (gains.low < 0).all(),
            "below, none of the four leads is significant: a new sample of the same size might show no gain",
        )
        page.says(f"the lead is smaller on {in_words(smaller.sum())} of the four sets")
        page.holds(
            slow.p > 0.05,
            f"the full run agrees. On vote, exhaustive EU leads Sampled EU by {number(slow.lead)} points, "
            f"which by the paper's test is not significant (p = {slow.p:.2f}, with a 95% interval of "
            f"{number(slow.low_uncorrected)} to {number(slow.high_uncorrected)})",
        )
        page.says(
            f"gets to {(savings.saving > 0).sum()} of the {len(savings)} targets first",
            f"on car it reaches the middle one {-on_car[1]:.0f} cells later",
        )


def test_every_notebook_with_findings_is_held_to_the_results():
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    with_findings = [n.name for n in bundled_notebooks() if '"finding"' in n.path.read_text("utf-8")]
    assert [name for name in with_findings if f'"{name}"' not in tests] == []
