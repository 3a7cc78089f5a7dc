"""The findings of notebook beyond/2, from the published results."""

import pytest
from prose import Page, interval, number, table

from afa_lib.beyond.own_table.forecasting import WEIGHTS


def studies(name):
    """A row for each study, from its tidy folds."""
    folds = table(name)
    keys = [column for column in folds if column not in ("metric", "value")]
    return folds.pivot(index=keys, columns="metric", values="value").reset_index()


def judged(name):
    found = studies(name)
    covered = 100 * found.error.between(found.low, found.high)
    return found.assign(covered=covered, width=found.high - found.low, bias=found.estimate - found.error)


def of_calibration(page):
    found = studies("beyond_calibration_folds")
    by_set = found.groupby(["policy", "known", "dataset"])[["uncalibrated", "calibrated"]].mean()
    typical, gaps = by_set.abs().mean(), by_set.calibrated.groupby(["policy", "known"]).mean()
    assert typical.calibrated < typical.uncalibrated
    page.cites("right in 80% of the cases to which it gives 80%")
    page.says(
        f"narrows a typical set's gap from {number(typical.uncalibrated)} to "
        f"{number(typical.calibrated)} points",
        f"runs from {number(gaps.min())} to {number(gaps.max())} points",
    )


def of_the_stated_error(page):
    found = judged("beyond_calibration_folds")
    sparse = found[found.known == 0.15]
    held = sparse.groupby("policy").covered.mean()
    page.says(
        f"held the error in {found.covered.mean():.0f}% of the studies, and was {found.width.mean():.0f} "
        "points wide on average",
        f"With 15% of the cells known it needs {sparse.width.mean():.0f} points, and even then holds the "
        f"partial-data classifier's error in only {held['partial_data']:.0f}%",
    )
    overlap = judged("beyond_overlap_folds")
    designs = overlap.groupby(["policy", "dataset", "blanks"])[["bias", "covered"]].mean()
    assert len(designs) == 8 and (designs.bias.abs() < 2).all() and (designs.covered >= 85).all()
    page.says(
        f"{number(overlap.estimate.mean())}% on average, and the true one {number(overlap.error.mean())}%",
        f"the bias runs from {number(designs.bias.min())} to {number(designs.bias.max())} points",
        f"in {overlap.covered.mean():.0f}% of the studies, and in {designs.covered.min():.0f}% under "
        "the worst",
    )


def of_the_lists(page):
    bought, leads = studies("beyond_case_budget_folds"), table("beyond_case_budget")
    overall = leads[leads.setting == "all together"].set_index("split")
    dev, test = overall.loc["dev sets"], overall.loc["test sets"]
    assert (overall.low < 0).all() and (overall.high > 0).all()
    assert bought.used_by_plain.mean() < bought.used.mean() < 75
    page.says(
        f"spends {bought.used.mean():.0f}% of the money on tests that the classifier ends up using, and the "
        f"plain list {bought.used_by_plain.mean():.0f}%",
        f"{number(dev.difference)} points ({interval(dev)}) on the `dev` sets, and "
        f"{number(test.difference)} ({interval(test)}) on the `test` sets",
    )


def of_the_forecast(page):
    scores, checks = table("beyond_forecast_scores"), table("beyond_forecast")
    assert (scores["forecast's error"] < scores["rival's error"]).all()
    page.says(
        f"held the true gain in {checks.covered.mean():.0%} of the purchases",
        f"promised {number(100 * checks.gain.mean())} points on average, and buying gave "
        f"{number(100 * checks.true.mean())}",
    )


def test_the_notebook_on_trust_says_what_was_found():
    with Page("beyond/2_trust") as page:
        for part in (of_calibration, of_the_stated_error, of_the_lists, of_the_forecast):
            part(page)


def test_the_page_of_results_on_the_stated_error():
    found = judged("beyond_calibration_folds")
    means = found.groupby(["known", "policy"])[["calibrated", "bias", "covered", "width"]].mean()
    designs = (
        judged("beyond_overlap_folds").groupby(["policy", "dataset", "blanks"])[["bias", "covered"]].mean()
    )
    bought = studies("beyond_case_budget_folds")
    dev, test = table("beyond_case_budget").query("setting == 'all together'").itertuples()
    with Page("docs/results.md", section="Probabilities and the stated error") as page:
        for known in found.known.unique():
            pair = means.loc[known].loc[["partial_data", "bounded"]]
            columns = [pair.calibrated.map(number), pair.bias.map(number)]
            columns += [pair.covered.map("{:.0f}%".format), pair.width.map("{:.0f}".format)]
            page.says(f"| {known:.0%} | {' | '.join(map(', '.join, columns))} |")
        page.says(
            f"over {len(found) // len(means)} studies",
            f"off by {table('beyond_coverage').miscalibration.mean():.0f} points",
            f"runs from {number(designs.bias.min())} to {number(designs.bias.max())} points",
            f"at least {designs.covered.min():.0f}% of the time",
            f"spends {bought.used.mean():.0f}% of the money",
            f"the plain list {bought.used_by_plain.mean():.0f}%",
            f"{number(dev.difference)} ({interval(dev)}) on `dev`, and "
            f"{number(test.difference)} ({interval(test)}) on `test`",
        )


def test_the_page_of_results_on_the_forecast():
    scores = table("beyond_forecast_scores").set_index("policy").loc[["partial_data", "bounded"]]
    forms = {"forecast's error": "{:.1f}", "rival's error": "{:.1f}", "covered": "{:.0f}%", "width": "{:.0f}"}
    with Page("docs/results.md", section="The forecast") as page:
        page.says(*(f"| {' | '.join(scores[name].map(form.format))} |" for name, form in forms.items()))


def test_the_library_ships_the_weights_that_the_full_run_fitted():
    fitted = table("beyond_forecast_weights").set_index("model")
    for model, weights in WEIGHTS.items():
        assert fitted.loc[model].to_dict() == pytest.approx(weights._asdict(), abs=0.01)
