"""The scorecard, the notebooks of the choices, and what the start page and the README say of them."""

import json

import numpy as np
import pytest
from prose import Page, interval, number, table

from afa_lib import load_dataset
from afa_lib.claims import KAPOOR, STATEMENTS, held_out_fit, truth_table
from afa_lib.companion.scorecard import judge_folder, tally
from afa_lib.experiments.acquisition import schedule_for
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


@pytest.mark.parametrize(("name", "section"), [("00_start_here", None), ("README.md", "What replicates")])
def test_what_replicates(name, section):
    parts, findings = table("claims_parts").set_index("id"), table("kapoor_readings")
    (a, b, c, d), (e, f, g, _) = tally(parts).to_numpy()
    assert parts.index[parts.verdict == "not reproduced"].tolist() == FAILING
    assert parts.deciding_choice["M1a"] == "How many cells are known at the start?"
    melville = table("melville_tests").query("policy == 'sampled_eu'").lead
    errors = under(table("kapoor_choices_curves")).pivot_table("mean", "dataset", "policy")
    assert errors.index[errors.rsfl >= errors.round_robin].tolist() == ["iris"]
    assert (errors.biased_robin < errors.round_robin).drop("iris").all()
    assert (findings.query("id == 'K9b'").ours < 0).all() and found("K11a").ours == 0
    others = table("kapoor_other_sets").query("dataset != 'Mean of the sets'")
    assert (others.lead > 0).groupby(others.policy).agg(["sum", "size"]).to_numpy().tolist() == [[8, 9]] * 2
    assert (table("melville_other_sets").low_uncorrected > 0).sum() == 2
    ours, erratum = (counts()[tuple(reading.values())] for reading in (OURS, OURS | ERRATUM))
    most = findings.query("id == 'K7b'").ours.max()
    with Page(name, section=section) as page:
        page.cites("RSFL spends 73% of its money")
        page.says(
            f"by {number(melville.min())} to {number(melville.max())} points",
            f"Of the {a + b + c + d} statements about experiments, {a} hold under all the settings, "
            f"{b} under some and {c} under none, and {d} needs data",
            f"Of the {e + f + g} about mathematics or the data, {e} hold under all, {f} under some "
            f"and {g} under none",
            f"Ours spends {found('K7b').ours:.0f}%, and at most {most:.0f}%",
            f"makes {erratum} of their {findings.id.nunique()} statements about these five sets true, "
            f"and not {ours}",
        )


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


def test_the_page_of_choices():
    audiology, vote = (len(load_dataset(name).X.dropna()) for name in ("audiology", "vote"))
    assert (table("melville_ties").zeros > 0.5).all()
    with Page("docs/choices.md") as page:
        page.says(f"only {audiology} rows of audiology and {vote} of vote are complete")
        for name in ["car", "audiology", "lymph", "vote"]:
            early, later = (schedule_for(load_dataset(name), start=start) for start in ("early", "later"))
            page.says(
                f"| {name} | {early.initial:,} | {later.initial:,} | {early.batch_size} × {early.steps} |"
            )
