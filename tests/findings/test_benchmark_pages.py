"""What the notebooks and pages on the benchmark and on speed say of the published results."""

import numpy as np
import pytest
from prose import Page, bracketed, number, percent, points, table, turned_round

from afa_lib.beyond.benchmark.field import MOST_CELLS_FOR_EQ1
from afa_lib.beyond.benchmark.standings import standings
from afa_lib.beyond.methods.blend import BLEND

MELVILLES_SETS = ["car", "audiology", "lymph", "vote"]


@pytest.fixture(scope="module")
def field():
    return standings(table("benchmark_folds")).set_index("policy")


@pytest.fixture(scope="module")
def biased():
    return standings(table("benchmark_not_at_random_folds")).set_index("policy")


@pytest.fixture
def over():
    return table("benchmark_leads").set_index("baseline")


@pytest.fixture
def price_to_match():
    """The percentage of the price at which our method has the accuracy of random cells at 10%."""
    curves = table("benchmark_curves").pivot_table("mean", "spend", "policy")
    ours = curves["Recommended + PartialData"]
    assert ours.is_monotonic_increasing
    return number(np.interp(curves["Random + PartialData"][10], ours, curves.index))


def test_recommended_cells():
    with Page("beyond/6_recommended_cells") as page:
        gains = table("beyond_recommended_gains").set_index(["start", "dataset"])
        early, later = gains.loc["early"], gains.loc["later"]
        page.cites("The paper does not say how many cells are known at the start, so we try two sizes")
        page.cites("which include these four")
        page.says(f"leads Sampled EU by {early.lead.mean():.0f} points on average")
        page.says(f"It leads most on {early.lead.idxmax()}, by {points(early.loc[early.lead.idxmax()])}")
        page.holds(later.lead.mean() < early.lead.mean(), "From the later start there is less to gain")
        clear = list(later.index[later.low > 0])
        page.holds(clear == ["audiology", "vote"], "it is clearly ahead only on audiology and vote")

        accuracy = table("beyond_learner_first_folds").query("metric == 'accuracy'")
        accuracy = percent(accuracy, "policy", "learner")
        gain = accuracy - accuracy.c45["random"]
        page.says(f"only the policy gains {gain.c45['recommended']:.0f} points")
        page.says(f"only the learner, to plain naive Bayes, gains {gain.naive_bayes['random']:.0f}.")

        parts = table("beyond_recommended_parts")
        change = parts.pivot_table("lead", "dataset", "policy")
        melvilles = change.loc[MELVILLES_SETS].mean()
        page.holds(melvilles["Column rule"] > melvilles["random"] / 2, "column rule has most of the gain")
        dependent = change["No sketch"][["a vote of three, with copies", "if a then b else c"]]
        page.holds((dependent < -2).all(), "The sketch pays where features repeat or depend on each other")
        page.holds(change["No pairs"]["exclusive-or"] < -2, "the pairs where they matter only together")
        unclear = parts.query("policy == 'No optimism'").eval("low * high < 0").all()
        page.holds(unclear, "the optimism makes no clear difference on any set")
        small = change["random"][["glass2", "breast", "iris", "heart"]].mean()
        page.holds(small > -1, "On the four small sets, the whole policy gains less than a point")


def test_the_benchmarks_notebook(field, biased, over, price_to_match):
    with Page("beyond/8_benchmark") as page:
        page.holds(over.lead.min() > 0, "every rival's mean is behind that of our method")
        closest = field.index[1] == "even_spending"
        page.holds(closest, f"it is behind by {points(turned_round(field.loc['even_spending']))}")
        by_chance = len(field) == 1 + 9 and field.p_holm["even_spending"] > 0.05
        page.holds(by_chance, "testing nine rivals, that gap could be chance")
        page.says(
            f"leads random cells with naive Bayes by {points(over.loc['Random + naive Bayes'])}",
            "same learner on both sides, our policy leads random cells "
            f"by {points(over.loc['Random + PartialData'])}",
        )
        page.says(f"needs {price_to_match}% of the table's price", "random cells reach at 10%")
        page.says(f"behind by only {points(turned_round(biased.loc['random']))}")
        page.holds(biased.low["random"] < 0 < biased.high["random"], "the policy no longer clearly helps")
        page.cites("it has no defence when they are not")


def test_the_benchmarks_page(field, biased, over, price_to_match):
    learners = table("benchmark_learners").set_index("policy")
    with Page("docs/benchmark.md", section="Results") as page:
        page.cites(
            "the twelve `test` sets, on which nothing was tuned",
            "four budgets and both kinds of price",
            "How far each rival is behind our method",
            "Its lead over `recommended`, with 95% interval | Its wins, ties, losses",
            "When the starting cells are not random",
            "has every policy, with log loss",
            "every policy with every learner",
        )
        ours = set(field.learner) == {"partial_data"}
        page.holds(ours, "its best learner, which is `PartialDataClassifier` for all of them")
        page.holds(field.index[1] == "even_spending", "Even spending is the strongest baseline")
        page.says(f"| `recommended` | {field.accuracy['recommended']:.1f} |")
        for policy in ["even_spending", "icebreaker", "random"]:
            row = field.loc[policy]
            counts = f"{row.wins}, {row.ties}, {row.losses}"
            page.says(f"| `{policy}` | {row.accuracy:.1f} | {bracketed(row)} | {counts} | {row.p_holm:.2f} |")
        row, accuracy = over.loc["Random + naive Bayes"], learners["naive Bayes"]["Random"]
        counts = f"{row.losses}, {row.sets - row.wins - row.losses}, {row.wins}"
        page.says(f"naive Bayes instead | {accuracy:.1f} | {bracketed(turned_round(row))} | {counts} |")

        random = learners.loc["Random"]
        by_learner = random["PartialData"] - random["C4.5"]
        page.holds(by_learner > -field.lead["random"], "Most of the gain is the learner's")
        page.says(f"give {random['C4.5']:.1f}% with C4.5 and {random['PartialData']:.1f}% with ours")
        page.says(f"needs {price_to_match}% of the price", "random cells reach at 10%")
        page.says(f"its lead over random cells is {bracketed(turned_round(biased.loc['random']))}")

        assert field.too_slow.max() == 7
        page.says(f"over {MOST_CELLS_FOR_EQ1:,} cells, which is seven of the test sets")
        page.says(f"(weight {BLEND[0]})", f"correlations ({BLEND[1]})", f"of the table ({BLEND[2]})")


def test_the_notebook_on_speed():
    refits = table("beyond_speed_refits").groupby("dataset").ours_us.max()[MELVILLES_SETS]
    seconds = table("beyond_speed_others").set_index("work").seconds
    large = seconds.filter(like="×").rename(lambda work: work.split(": ")[1])
    with Page("beyond/9_speed") as page:
        page.holds(refits.max() < 1000, "less than a millisecond")
        page.holds(
            refits.idxmax() == "car", "slowest on car, which has the most rows and the most known cells"
        )
        page.holds(seconds["Table 1's three rows"] < 1, "the three rows of Table 1 take less than a second")
        page.holds(large.max() < 60, "nothing takes as long as a minute")


def test_the_results_on_speed():
    """Times move in every run. On a failure, the message holds the rows to put in the page."""
    refits = table("beyond_speed_refits").groupby("dataset", sort=False).ours_us
    pairs = refits.agg(lambda times: ", ".join(f"{time:.0f}" for time in times))
    works = [
        "Table 1's three rows, with Proposition 2",
        "The optimal policy at b_L = 12, b_C = 3, four features of three values",
        "On 10,000 × 50, 70% blank: fitting `PartialDataClassifier`",
        "fitting a bounded classifier at b_C = 2",
        "a forecast",
        "100 suggestions by `recommended`",
        "by the tree sketch",
        "by Sampled EU",
    ]
    growth = table("beyond_speed_growth").set_index(["copies", "dataset"])
    ratios = growth.loc[10] / growth.loc[1]
    time, memory = (f"{ratios[name].min():.0f} to {ratios[name].max():.0f} times" for name in ratios)
    with Page("docs/results.md", section="Speed", words=False) as page:
        page.says(f"| | {' | '.join(pairs.index)} |", f"| Ours, µs | {' | '.join(pairs)} |")
        for work, row in zip(works, table("beyond_speed_others").itertuples(), strict=True):
            megabytes = "" if np.isnan(row.megabytes) else f"{row.megabytes:.0f} MB"
            page.says(f"| {work} | {float(f'{row.seconds:.2g}'):g} s | {megabytes} |")
        rows = "A Sampled EU selection on ten times the rows, on the paper's four sets"
        page.says(f"| {rows} | {time} as long | {memory} as much |")
