"""What the README, the start page and the page of choices say of the published results."""

import re

import pytest
from prose import Page, interval, number, span, table, turned_round

from afa_lib import load_dataset
from afa_lib.beyond.benchmark.standings import standings
from afa_lib.companion.scorecard import tally
from afa_lib.experiments.acquisition import schedule_for
from afa_lib.resources import ROOT


@pytest.mark.parametrize(("name", "section"), [("00_start_here", None), ("README.md", "What replicates")])
def test_what_replicates(name, section):
    parts = table("claims_parts").set_index("id")
    (a, b, c, d), _ = tally(parts).to_numpy()
    melville = table("melville_tests").query("policy == 'sampled_eu'")
    theirs = [table(f"kapoor_figure{n}_tests").query("dataset != 'diabetes_synthetic'") for n in (1, 2, 3)]
    selective = [rows[rows.policy.isin(["rsfl", "biased_robin"])] for rows in theirs]
    ahead = {(row.dataset, row.lead > 0) for rows in selective for row in rows.itertuples()}
    with Page(name, section=section) as page:
        page.cites("Neither paper gives all its settings")
        page.holds(
            len(melville) == 4 and (melville.lead > 0).all(),
            f"beats buying at random on all four sets, by {span(melville.lead)} points",
        )
        page.holds(
            (melville.p < 0.05).all() and (melville.p_corrected > 0.05).all(),
            "Every lead passes the paper's t-test, but none passes a test that allows for overlapping folds",
        )
        page.holds(
            ahead == {(one, one != "iris") for one in ["glass2", "breast", "heart", "vote", "iris"]},
            "both beat even spending on glass, breast, heart and vote, and on iris neither does",
        )
        page.holds(parts.verdict["K9b"] == "depends on a choice", "Our rule for equal scores decides that")
        page.says(
            f"Of the {a + b + c + d} statements about experiments, {a} hold under every setting that we "
            f"tried, {b} under some and {c} under none, and {d} needs data"
        )


def test_the_readme_on_what_works_better():
    field = standings(table("benchmark_folds")).set_index("policy")
    even = turned_round(field.loc["even_spending"])
    bayes = table("benchmark_leads").set_index("baseline").loc["Random + naive Bayes"]
    budgeted = table("beyond_recommended_budgeted_test").set_index("baseline")
    theirs = budgeted.loc[["round_robin", "biased_robin", "greedy", "sfl", "rsfl"]]
    best = theirs.loc[theirs.lead.idxmin()]
    with Page("README.md", section="What works better") as page:
        page.cites("most worth buying")
        page.holds(table("benchmark_folds").dataset.nunique() == 12, "On twelve sets that played no part")
        page.holds(
            list(field.index[:2]) == ["recommended", "even_spending"],
            "leads the strongest baseline, even spending with the same classifier, "
            f"by {number(even.lead)} point of accuracy (95% interval {interval(even)})",
        )
        page.holds(len(field) == 1 + 9 and even.p_holm > 0.05, "for nine comparisons, that could be chance")
        page.says(
            f"It leads random cells with naive Bayes by {number(bayes.lead)} points ({interval(bayes)})",
            f"leads the best of Kapoor & Greiner's by {number(best.lead)} points ({interval(best)}), "
            f"and is {-best.worst:.1f} behind on one set",
        )


def test_the_times_to_reproduce_fit_two_cores_and_each_other():
    """No table holds these, so they are held to one another."""
    page = (ROOT / "docs/results.md").read_text("utf-8")
    quick, paper = (tuple(map(int, row)) for row in re.findall(r"\| (\d+) minutes \| (\d+) minutes \|", page))
    assert all(clock <= cpu <= 2 * clock for clock, cpu in (quick, paper))
    assert f"of the {paper[0]} minutes" in page


def test_the_page_of_choices():
    audiology, vote = (len(load_dataset(name).X.dropna()) for name in ("audiology", "vote"))
    assert (table("melville_ties").zeros > 0.5).all()
    with Page("docs/choices.md", words=False) as page:
        page.says(f"only {audiology} rows of audiology and {vote} of vote are complete")
        for name in ["car", "audiology", "lymph", "vote"]:
            early, later = (schedule_for(load_dataset(name), start=start) for start in ("early", "later"))
            page.says(
                f"| {name} | {early.initial:,} | {later.initial:,} | {early.batch_size} × {early.steps} |"
            )
