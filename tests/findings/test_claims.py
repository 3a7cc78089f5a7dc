"""The scorecard, the notebooks of the choices, and the selection times.

The ``*_findings`` functions write a page's findings from the published tables, directions and all.
"""

import json

import numpy as np
import pytest
from prose import Page, interval, number, span, table

from afa_lib import load_dataset
from afa_lib.claims import KAPOOR, MELVILLE, STATEMENTS, judge
from afa_lib.companion.scorecard import judge_folder, tally
from afa_lib.experiments.budgeted import compare_kapoor
from afa_lib.experiments.paper_settings import priced
from afa_lib.experiments.statistics import leads

OURS = {choice: answers[0] for choice, answers in KAPOOR.items()}
ERRATUM = {"loss": "the probed feature"}


def under(frame, **changes):
    """The rows under our reading of Kapoor & Greiner, but for these changes."""
    for choice, answer in (OURS | changes).items():
        frame = frame[frame[choice].fillna(answer) == answer] if choice in frame else frame
    return frame


def found(name, **changes):
    return under(table("kapoor_readings"), **changes).set_index("id").loc[name]


def true_under(**changes):
    return set(under(table("kapoor_readings"), **changes).query("holds").id)


def listed(words):
    *others, last = [str(word).replace("glass2", "glass") for word in words] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def out_of(holds):
    return f"{holds.sum()} of the {len(holds)}"


def measured(row, unit):
    return f"{number(row.ours)} {unit} (95% interval {interval(row)})"


def truth(row):
    return str(row.holds).lower()


def counts_of_verdicts():
    (a, b, c, d), (e, f, g, untested) = tally(table("claims_parts")).to_numpy()
    assert d == 1 and not untested
    return (
        f"Of the {a + b + c + d} statements about experiments, **{a} hold under every reading that we ran, "
        f"{b} under some and {c} under none**, and {d} needs data that was withdrawn.",
        f"Of the {e + f + g} about mathematics or the data, which say nothing about whether the methods "
        f"work, {e} hold under every reading, {f} under some and {g} under none.",
    )


def scorecard_findings():
    held = table("claims_parts").query("kind == 'experiment' and verdict == 'reproduced'")
    experiments, facts = counts_of_verdicts()
    alone = f"Of those {len(held)}, however, {(held.readings == 1).sum()} had one reading only."
    return [f"{experiments} {alone} {facts}"]


def melville_findings():
    gains = table("melville_starts")
    has_blanks = gains.dataset.map(lambda name: load_dataset(name).X.isna().any(axis=None))
    gains = gains[has_blanks | (gains.source_blanks == "stay unknown")]
    always = (gains.lead > 0).groupby(gains.dataset, sort=False).all()
    significant, cheaper, ahead = (own for _, own in table("melville_readings").groupby("id"))
    weakest, saving, dip = significant.iloc[0], cheaper.iloc[0], ahead.iloc[0]
    losses = table("melville_sampling_readings").query("pairing == 'folds'")
    ours, other = losses.iloc[0], losses.iloc[1]

    vote = table("melville_figure1").query("dataset == 'vote'").pivot_table("mean", "spend", "policy")
    last_lead = vote.index[vote.sampled_eu >= vote.random].max()
    assert last_lead < vote.index.max()

    def by_start(frame, holds):
        return listed(f"{out_of(holds[frame.start == s])} with the {s} start" for s in MELVILLE["start"])

    def chance(row):
        if row.low < 0 < row.high:
            return "which chance could well explain"
        return "an interval that excludes zero, although we picked it as the worst of many"

    def test_of(row):
        return "no significant loss" if row.holds else "a significant loss"

    return [
        "The paper says that Sampled EU beats random sampling on every set. In the full run it is ahead in "
        f"{out_of(gains.lead > 0)} distinct combinations of set and reading, and under every reading on "
        f"{listed(always.index[always])}. By the paper's own test, its lead is significant in "
        f"{by_start(gains, gains.low_uncorrected > 0)}; our Figure 1 uses the early one. By "
        f"[the test for a new sample](#Which-test-to-believe), it is so in {out_of(gains.low > 0)}.",
        f"In the full run the statement is true under {out_of(significant.holds)} readings: "
        f"{by_start(significant, significant.holds)}. Under ours it is {truth(weakest)}, and the weakest "
        f"lead is on {weakest.case}, at {number(weakest.ours, 2)} points (95% interval "
        f"{number(weakest.low, 2)} to {number(weakest.high, 2)}).",
        f"In the full run Sampled EU is ahead at every point under {out_of(ahead.holds)} readings. Under "
        f"ours its smallest lead is on {dip.case}, at {measured(dip, 'points')}, {chance(dip)}. On vote, "
        f"Random is ahead at every point after {last_lead:g} cells, so the end of our curve matters too. "
        "Sampled EU is always "
        f"cheaper under {out_of(cheaper.holds)} readings. Under ours the smallest saving is "
        f"{measured(saving, 'cells')}, {chance(saving)}.",
        f"In the full run, under our reading, exhaustive EU's lead is {measured(ours, 'points')}. By the "
        f"paper's test over the folds, that is {test_of(ours)} from sampling. Under the other reading the "
        f"lead is {measured(other, 'points')}, which is {test_of(other)}. Counting both ways to pair the "
        f"test, the statement is true under {out_of(table('melville_sampling_readings').holds)} readings.",
    ]


def grid_findings():
    gains = table("kapoor_choices").drop_duplicates(["dataset", "loss", "equal_scores", "depth"])
    always = (gains.lead > 0).groupby(gains.dataset, sort=False).all()
    findings = table("kapoor_readings")

    def by_tie_rule(name):
        own = gains[gains.dataset == name].groupby("equal_scores").lead
        return listed(f"{span(own.get_group(rule))} with {rule}" for rule in KAPOOR["equal_scores"])

    def by_answer(name, choice):
        own = findings[findings.id == name]
        return listed(f"{out_of(own.holds[own[choice] == one])} with `{one}`" for one in KAPOOR[choice])

    by_depth = (
        f"{found('K7b', **ERRATUM, depth=f'depth {depth}').ours:.0f}% at depth {depth}"
        for depth in (10, 25, 50, 100)
    )
    entropy = (f"{row.ours:.0f}% at {row.depth}" for row in table("kapoor_choices_entropy").itertuples())
    assert not findings.query("id == 'K7b'").holds.any()
    return [
        "The paper says that RSFL beats Round Robin on glass, iris and heart, and on vote at small budgets. "
        f"In the full run, averaged over the budgets, RSFL is ahead on {listed(always.index[always])} under "
        f"all {len(gains) // 5} of these readings. The rule for equal scores matters, because most scores "
        "are equal and the best feature comes last on iris but early on vote. RSFL's lead on iris, in "
        f"points, is {by_tie_rule('iris')}. On vote it is {by_tie_rule('vote')}.",
        "In the full run, with the loss of the probed feature, the share of the three best features is "
        f"{listed(by_depth)}. No reading reaches the paper's 73% on average.",
        f"In the full run that share is {listed(entropy)}, against the paper's 73%.",
        "In the full run, RSFL leads at every budget under these readings: "
        f"{by_answer('K9b', 'equal_scores')}.",
        f"In the full run, RSFL levels off (K10c) under these readings: {by_answer('K10c', 'early_fall')}. "
        f"Round Robin catches up (K10d) under {by_answer('K10d', 'equal_scores')}. "
        f"RSFL's early lead (K10a) holds under {by_answer('K10a', 'equal_scores')}, so the tie rule that "
        "helps RSFL on iris hurts it here.",
        "In the full run, both policies lead at every budget (K11c) under these readings: "
        f"{by_answer('K11c', 'heart_prices')}. Biased Robin feels no choice but the prices, so many of these "
        "cells repeat one number, and the scorecard counts only the choices that change the outcome.",
    ]


def erratum_findings():
    for changes in ({}, ERRATUM):
        assert (found("K6a", **changes).case, found("K6b", **changes).case) == ("SFL", "Biased Robin")
    assert found("K6b").ours < 0 < found("K6b", **ERRATUM).ours
    assert found("K7b").ours < found("K7b", **ERRATUM).ours < 73
    ours, erratum = true_under(), true_under(**ERRATUM)
    fits = table("kapoor_ranked_readings").set_index(list(KAPOOR)).holds
    assert [fits[tuple((OURS | one).values())] for one in ({}, ERRATUM)] == [len(ours), len(erratum)]
    gain = fits["the probed feature"] - fits["all features"]
    held_out = table("kapoor_erratum_support").iloc[-1, -1]
    ever = table("kapoor_readings").groupby("id", sort=False).holds.any()
    assert held_out < fits.max() and ours < erratum

    def in_order(names):
        return listed(name for name in STATEMENTS if name in names)

    return [
        "The paper says that on glass SFL spends its entire budget on one or two features and does badly, "
        "and that on breast RSFL gives 73% of its money to the three best features. In the full run, with "
        f"Eq. 10 as printed, SFL puts {found('K6a').ours:.0f}% into two features and is "
        f"{number(-found('K6b').ours)} points *better* than Biased Robin. With the loss of the probed "
        f"feature it puts {found('K6a', **ERRATUM).ours:.0f}% into two, and is "
        f"{number(found('K6b', **ERRATUM).ours)} points worse. On breast the share rises from "
        f"{found('K7b').ours:.0f}% to {found('K7b', **ERRATUM).ours:.0f}%, which is nearer but still short."
        "\n\nSo **the minimum in Eq. 10 may be an erratum**, and the authors' program may have scored the "
        "probed feature alone. This is a guess about code that we have not seen, and it contradicts the "
        "formula that they printed. Our figures keep the printed one.",
        f"In the full run, {len(ours)} of the {len(ever)} statements are true under our reading, and "
        f"{len(erratum)} when only the loss changes. It adds {in_order(erratum - ours)}. "
        "The loss of the probed feature makes more statements true than the "
        f"printed one under {out_of(gain > 0)} ways to settle the other choices.\n\n"
        f"The best of the {len(fits)} readings makes {fits.max()} true, but on statements held out the best "
        f"reading scores only {number(held_out)}. The difference comes from having picked it, so we draw no "
        f"conclusion from its other choices. The statements {listed(ever.index[~ever])} are false under "
        "every reading, and the scorecard gives a likely cause for each.",
    ]


def side_findings():
    cuts = table("kapoor_choices_cuts").query("spend == 50")
    at_50 = 100 * cuts.pivot_table("mean", ["policy", "dataset"], "discretise")
    saved, lead = (
        (at_50.bought - at_50.whole)["rsfl"],
        under(table("kapoor_choices")).set_index("dataset").lead,
    )
    assert saved.idxmax() == "glass2" and saved.max() > 3 * lead["glass2"]
    assert np.ptp(at_50.bought.xs("glass2", level="dataset").drop("all_data")) < 3
    hearts = table("kapoor_choices_heart_folds")
    before, after = leads(hearts, "round_robin").query("policy == 'rsfl'").lead
    error = hearts.query("costs == 'prices swapped'").groupby(["policy", "spend"]).value.mean()
    assert before < after and error["rsfl", 100] > error["round_robin", 500]
    return [
        "**On glass the free cuts are worth far more than the choice of policy.** In the full run, at a "
        f"budget of 50, they save RSFL {saved['glass2']:.0f} points of error, several times its lead over "
        "Round Robin. Without them the three policies are about level there. On the other sets the cuts "
        "matter less, so the paper's case for selective buying does not rest on this leak in general, but "
        "its result on glass does.",
        f"In the full run, the swap widens RSFL's lead over Round Robin from {number(before)} to "
        f"{number(after)} points, as the paper's reasoning predicts. But with our $K$ of 14, RSFL at 100 "
        "still falls short of Round Robin at 500.",
    ]


FINDINGS = {
    "99_scorecard": [scorecard_findings],
    "melville/3d_choices": [melville_findings],
    "kapoor/4d_choices": [grid_findings, erratum_findings, side_findings],
}


@pytest.mark.parametrize("name", FINDINGS)
def test_a_page_says_what_the_results_show(name):
    with Page(name) as page:
        page.says(*(text for write in FINDINGS[name] for text in write()))


def test_the_published_verdicts_follow_from_the_published_measurements():
    claims, parts, _ = judge_folder()
    for name, fresh in {"claims": claims, "claims_parts": parts}.items():
        assert table(name).fillna("").to_dict("records") == fresh.to_dict("records")
    assert parts.cause[parts.verdict == "not reproduced"].str.len().gt(0).all()


def test_the_likely_causes():
    glass = table("kapoor_figure1_features").query("dataset == 'glass2'").set_index("feature")
    assert glass.entropy["K"] < glass.entropy["Mg"]
    assert glass.in_classifier[["K", "Mg"]].tolist() == [False, True]
    shares = table("kapoor_figure1_shares").query("dataset == 'glass2'").set_index(["policy", "feature"])
    for policy in ["rsfl", "biased_robin"]:
        assert glass.in_classifier[shares.share[policy].nlargest(3).index].all()
    gaps = table("kapoor_readings").query("id == 'K5b'").case
    assert gaps.str.endswith("Mg, less its share for K").mean() > 0.5

    by_entropy = table("kapoor_choices_entropy").ours
    assert 63 < by_entropy.min() < 73 < by_entropy.max()

    heart = table("kapoor_figure3_features").query("dataset == 'heart'").set_index("feature")
    assert heart.groupby("cost").in_classifier.agg(["sum", "size"]).loc[[7, 6]].to_numpy().tolist() == [
        [0, 3],
        [1, 3],
    ]
    for prices in KAPOOR["heart_prices"]:
        costs = priced(load_dataset("heart"), prices).costs
        assert (costs[heart.index[heart["values"] == 1]] == costs.min()).all()


@pytest.mark.parametrize("name", ["glass2", "breast", "iris", "vote", "heart"])
def test_one_parameter_redraws_a_figure_as_the_choices_notebook_shows_it(name):
    """The figures' notebooks pass ``reading`` to ``compare_kapoor``, with the set's own budgets."""
    assert f"`reading = {json.dumps(ERRATUM)}`" in Page("kapoor/4d_choices").text
    redrawn = compare_kapoor(load_dataset(name), ["rsfl"], repeats=1, cache=False, **ERRATUM)
    keys = ["dataset", "policy", "repeat", "fold", "spend", "metric"]
    both = redrawn.merge(under(table("kapoor_choices_folds"), **ERRATUM), on=keys, validate="1:1")
    assert len(both) == len(redrawn) and np.allclose(both.value_x, both.value_y)
    picture = table("kapoor_erratum").query("dataset == @name and policy == 'rsfl'")
    assert picture.spend.tolist() == redrawn.spend.unique().tolist()
    assert len(picture.merge(under(table("kapoor_choices_curves"), **ERRATUM))) == len(picture)


def test_selection_times():
    batches = table("melville_selection_time_regrown")
    regrown, speed_up = batches.groupby("policy")[["refits", "ms"]].mean(), judge(batches, "M3b").iloc[0]
    repaired, settings = table("melville_selection_time").set_index("policy"), load_dataset("vote").melville

    def saving(column):
        return column["expected_utility"] / column["sampled_eu"]

    assert speed_up.ours == pytest.approx(saving(regrown.ms))
    with Page("melville/3b_selection_time") as page:
        page.cites(
            f"on vote by {3.77e5 / 6.64e3:.0f}, which it rounds up to two orders of magnitude",
            "we grow every tree afresh",
            "the paper gives neither",
            "The paper also averages over all its batches",
            "which the authors did not have",
        )
        page.says(
            f"divides our time by {speed_up.ours:.0f} "
            f"(95% interval {speed_up.low:.0f} to {speed_up.high:.0f})",
            f"which sampling divides by {saving(regrown.refits):.0f}.",
            f"{settings.batch_size} cells a batch, starting with {settings.early_start} known",
        )
        page.holds(batches.step.max() == 10, "we time the first ten")
        page.holds(regrown.ms["sampled_eu"] > 10 * regrown.ms["random"], "Random is the quickest by far")
        page.holds(
            regrown.ms["expected_utility"] > 10 * repaired.ms["expected_utility"],
            "repairing makes exhaustive EU more than ten times as fast",
        )
        page.holds(saving(repaired.ms) < saving(repaired.refits), "saves a smaller part of the time than of")
