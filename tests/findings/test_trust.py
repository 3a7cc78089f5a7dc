"""The findings of notebook beyond/2, from the published results."""

import pytest
from prose import Page, interval, number, table

from afa_lib.beyond.forecasting import WEIGHTS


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
    page.says(
        f"held the error in {found.covered.mean():.0f}% of the studies, and was {found.width.mean():.0f} "
        "points wide on average",
        f"With 15% of the cells known it needs {found.width[found.known == 0.15].mean():.0f} points",
    )
    overlap = judged("beyond_overlap_folds")
    designs = overlap.groupby(["policy", "dataset", "blanks"])[["bias", "covered"]].mean()
    assert len(designs) == 8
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


def test_the_library_ships_the_weights_that_the_full_run_fitted():
    fitted = table("beyond_forecast_weights").set_index("model")
    for model, weights in WEIGHTS.items():
        assert fitted.loc[model].to_dict() == pytest.approx(weights._asdict(), abs=0.01)
