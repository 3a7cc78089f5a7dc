"""The scorecard, the notebooks of the choices, and the selection times."""

import json

import numpy as np
import pytest
from prose import Page, interval, number, table

from afa_lib import load_dataset
from afa_lib.claims import KAPOOR, STATEMENTS, judge
from afa_lib.companion.scorecard import judge_folder, tally
from afa_lib.experiments.budgeted import compare_kapoor
from afa_lib.experiments.paper_settings import priced
from afa_lib.experiments.statistics import leads

OURS = {choice: answers[0] for choice, answers in KAPOOR.items()}


ERRATUM = {"loss": "the probed feature"}


FAILING = ["K5b", "K7b", "K9b", "K10c", "K11a"]


def under(frame, **changes):
    """The rows under our reading of Kapoor & Greiner, but for these changes."""
    for choice, answer in (OURS | changes).items():
        frame = frame[frame[choice].fillna(answer) == answer] if choice in frame else frame
    return frame


def found(name, **changes):
    return under(table("kapoor_readings"), **changes).set_index("id").loc[name]


def counts():
    return table("kapoor_ranked_readings").set_index(list(KAPOOR))["holds"]


def test_the_published_verdicts_follow_from_the_published_measurements():
    claims, parts, _ = judge_folder()
    for name, fresh in {"claims": claims, "claims_parts": parts}.items():
        assert table(name).fillna("").to_dict("records") == fresh.to_dict("records")
    explained = [name for name, statement in STATEMENTS.items() if "cause" in statement]
    assert parts.id[parts.verdict == "not reproduced"].tolist() == explained == FAILING


def test_the_scorecard():
    (a, b, c, d), (e, f, g, untested) = tally(table("claims_parts")).to_numpy()
    assert not untested
    with Page("99_scorecard") as page:
        page.says(
            f"of the {a + b + c + d} statements about experiments, {a} are reproduced, {b} depend on a "
            f"choice, {c} are not reproduced and {d} is not tested. The other {e + f + g} are",
            f"{e} are reproduced, {f} depends on a choice and {g} is not reproduced",
        )


def test_the_likely_causes():
    glass = table("kapoor_figure1_features").query("dataset == 'glass2'").set_index("feature")
    assert glass.entropy["K"] < glass.entropy["Mg"]
    assert glass.in_classifier[["K", "Mg"]].tolist() == [False, True]
    shares = (
        table("kapoor_figure1_shares").query("dataset == 'glass2'").set_index(["policy", "feature"]).share
    )
    for policy in ["rsfl", "biased_robin"]:
        assert glass.in_classifier[shares[policy].nlargest(3).index].all()
    assert (
        table("kapoor_readings").query("id == 'K5b'").case.str.endswith("Mg, less its share for K").mean()
        > 0.5
    )

    assert found("K7b", **ERRATUM).ours > found("K7b").ours + 20
    assert not found("K7b", **ERRATUM).case.startswith("0%")

    iris = under(table("kapoor_choices_curves").query("dataset == 'iris'"), equal_scores="a random pair")
    error = 100 * iris.pivot_table("mean", "spend", "policy")
    assert (error.rsfl < error.round_robin).loc[:25].all()
    all_data = table("kapoor_figure2").query("dataset == 'iris' and policy == 'all_data'")["mean"].iloc[0]
    assert error.round_robin[50] == pytest.approx(100 * all_data, abs=0.2)

    assert found("K10c").low < 25 < found("K10c").ours < 50

    assert table("kapoor_figure3_features").set_index("feature")["values"]["trestbps"] == 1
    for prices in KAPOOR["heart_prices"]:
        costs = priced(load_dataset("heart"), prices).costs
        assert costs["trestbps"] == costs.min()


def test_kapoors_choices():
    gains = table("kapoor_choices").drop_duplicates(["dataset", "loss", "equal_scores", "depth"])
    assert (gains.lead[gains.dataset != "iris"] > 0).all() and (gains.dataset.value_counts() == 8).all()
    iris, vote = (gains[gains.dataset == name].groupby("equal_scores").lead for name in ("iris", "vote"))
    assert iris.max()["the first pair"] < 0 < iris.min()["a random pair"]
    assert vote.min()["the first pair"] > vote.max()["a random pair"]

    findings = table("kapoor_readings")
    truth = truth_table(findings[~findings.depth.isin(["depth 50", "depth 100"])])
    fits = truth.sum(axis=1)
    assert fits.sort_index().tolist() == counts().sort_index().tolist()
    ours, erratum = (truth.loc[tuple(reading.values())] for reading in (OURS, OURS | ERRATUM))
    assert list(truth.columns[ours != erratum]) == ["K6a", "K6b"]
    assert (fits["the probed feature"] > fits["all features"]).all() and (~truth.any()).sum() == 5
    held_out = table("kapoor_erratum_support").iloc[-1, -1]
    assert held_out == pytest.approx(held_out_fit(truth))
    assert 0.4 < (fits.max() - held_out) / (fits.max() - ours.sum()) < 0.6
    for changes in ({}, ERRATUM):
        assert (found("K6a", **changes).case, found("K6b", **changes).case) == ("SFL", "Biased Robin")
    by_depth = {depth: found("K7b", **ERRATUM, depth=f"depth {depth}").ours for depth in (10, 25, 50, 100)}

    cuts = table("kapoor_choices_cuts").query("spend == 50")
    at_50 = 100 * cuts.pivot_table("mean", ["policy", "dataset"], "discretise")
    saved = (at_50.bought - at_50.whole)["rsfl"]
    assert saved.idxmax() == "glass2" and saved.max() > 3 * under(gains).set_index("dataset").lead["glass2"]
    assert np.ptp(at_50.bought.xs("glass2", level="dataset").drop("all_data")) < 3

    hearts = table("kapoor_choices_heart_folds")
    before, after = leads(hearts, "round_robin").query("policy == 'rsfl'").lead
    error = hearts.query("costs == 'prices swapped'").groupby(["policy", "spend"]).value.mean()
    assert error["rsfl", 100] > error["round_robin", 500]

    with Page("kapoor/4d_choices") as page:
        page.cites("RSFL gives 73% of its money", "the paper's 73%")
        page.says(
            f"`reading = {json.dumps(ERRATUM)}`",
            f"SFL puts {found('K6a').ours:.0f}% into two features and is "
            f"{number(-found('K6b').ours)} points *better*",
            f"it puts {found('K6a', **ERRATUM).ours:.0f}% into two, and is "
            f"{number(found('K6b', **ERRATUM).ours)} points worse",
            f"rises from {found('K7b').ours:.0f}% to {by_depth[25]:.0f}%",
            f"{ours.sum()} of the {len(ours)} statements are true under our reading, and "
            f"{erratum.sum()} when",
            f"The best of the {len(fits)} readings makes {fits.max()} true",
            f"scores only {number(held_out)}",
            f"get {by_depth[10]:.0f}% of the money at depth 10, {by_depth[25]:.0f}% at depth 25, "
            f"{by_depth[50]:.0f}% at depth 50 and {by_depth[100]:.0f}% at depth 100",
            f"they save RSFL {saved['glass2']:.0f} points",
            f"from {number(before)} to {number(after)} points",
        )


@pytest.mark.parametrize("name", ["glass2", "breast", "iris", "vote", "heart"])
def test_one_parameter_redraws_a_figure_as_the_choices_notebook_shows_it(name):
    """The figures' notebooks pass ``reading`` to ``compare_kapoor``, with the set's own budgets."""
    redrawn = compare_kapoor(load_dataset(name), ["rsfl"], repeats=1, cache=False, **ERRATUM)
    keys = ["dataset", "policy", "repeat", "fold", "spend", "metric"]
    both = redrawn.merge(under(table("kapoor_choices_folds"), **ERRATUM), on=keys, validate="1:1")
    assert len(both) == len(redrawn) and np.allclose(both.value_x, both.value_y)
    picture = table("kapoor_erratum").query("dataset == @name and policy == 'rsfl'")
    assert picture.spend.tolist() == redrawn.spend.unique().tolist()
    assert len(picture.merge(under(table("kapoor_choices_curves"), **ERRATUM))) == len(picture)


def test_melvilles_choices():
    gains = table("melville_starts")
    assert (gains.lead[gains.dataset != "vote"] > 0).all()
    assert (gains.query("dataset == 'vote' and start == 'later'").lead.abs() < 0.5).all()
    significant, cheaper, ahead, loss = (own for _, own in table("melville_readings").groupby("id"))
    by_start = significant.groupby("start").holds.mean()
    assert by_start["early"] == 1 and by_start["later"] <= 0.25
    dip, saving, lost = ahead.iloc[0], cheaper.iloc[0], loss.iloc[0]
    assert not dip.holds and dip.high > 0 and saving.holds and saving.low < 0 and not lost.holds
    assert (loss.ours[loss.start == "later"] <= 0).all()
    with Page("melville/3d_choices") as page:
        page.says(
            f"ahead in {(gains.lead > 0).sum()} of the {len(gains)} combinations",
            f"true under {significant.holds.sum()} of the {len(significant)} readings",
            f"at every point under {ahead.holds.sum()} of the {len(ahead)} readings",
            f"is {number(dip.ours)} points (95% interval {interval(dip)}), on {dip.case}",
            f"always cheaper under {cheaper.holds.sum()} of the {len(cheaper)} readings",
            f"is {number(saving.ours)} cells (95% interval {interval(saving)})",
            f"leads by {number(lost.ours)} points "
            f"(95% interval {number(lost.low, 2)} to {number(lost.high)})",
        )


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
            f"divides our time by {speed_up.ours:.0f} (95% interval {speed_up.low:.0f} to {speed_up.high:.0f})",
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
