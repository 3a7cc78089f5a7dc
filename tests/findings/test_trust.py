"""The findings of notebook beyond/2, from the published results."""

import pytest
from prose import Page, interval, number, span, table

from afa_lib.beyond.own_table.forecasting import WEIGHTS

MODELS = ["partial_data", "bounded"]
OUTCOMES = ["bias", "covered", "recalls_covered", "width"]


def studies(name):
    """A row for each study, from its tidy folds."""
    folds = table(name)
    keys = [column for column in folds if column not in ("metric", "value")]
    return folds.pivot(index=keys, columns="metric", values="value").reset_index()


def judged(name):
    found = studies(name)
    covered = 100 * found.error.between(found.low, found.high)
    return found.assign(covered=covered, width=found.high - found.low, bias=found.estimate - found.error)


def overconfidence_by_set():
    found = studies("beyond_calibration_folds")
    return found.groupby(["known", "policy", "dataset"])[["uncalibrated", "calibrated"]].mean()


def of_calibration(page):
    by_set = overconfidence_by_set()
    typical, gaps = by_set.abs().mean(), by_set.calibrated.groupby(["policy", "known"]).mean()
    page.cites(
        "A classifier is *calibrated* if it is right in 80% of the cases to which it gives 80%.",
        "A dot to the right of zero is overconfidence.",
    )
    page.holds(
        typical.calibrated < typical.uncalibrated,
        f"In the full run, calibration narrows a typical set's gap from {number(typical.uncalibrated)} to "
        f"{number(typical.calibrated)} points, whichever its sign.",
    )
    page.says(
        f"Averaged over the sets, what is left runs from {span(gaps)} points, depending on the classifier "
        "and on how much is known."
    )


def of_the_stated_error(page):
    found = judged("beyond_coverage_folds")
    designs, width = found.groupby(["policy", "known", "rounds"]), found.groupby(["known", "rounds"]).width
    means = designs[OUTCOMES].mean()
    page.says(
        f"In the full run, the interval held the error in {found.covered.mean():.0f}% of the studies, and in "
        f"{means.covered.min():.0f}% under the worst design, of which each has {designs.size().min()}.",
        f"The recalls' intervals held {span(means.recalls_covered, 0)}% of the time.",
        f"The bias runs from {span(means.bias)} points.",
        f"The price is width: {width.mean()[1, 0]:.0f} points for a full table, and "
        f"{width.mean()[0.05, 0]:.0f} with 5% of the cells known.",
    )
    page.cites("Such a table can be learned from, but it can hardly also say how well.")


def of_the_overlap(page):
    found = judged("beyond_overlap_folds")
    designs = found.groupby(["policy", "dataset", "blanks"])
    means = designs[OUTCOMES].mean()
    page.says(
        f"In the full run, the stated error was {number(found.estimate.mean())}% on average, and the true "
        f"one {number(found.error.mean())}%.",
        f"Over the {len(means)} designs, with {designs.size().min()} tables each, the bias runs from "
        f"{span(means.bias)} points.",
        f"The interval held the true error in {found.covered.mean():.1f}% of the studies, and in "
        f"{means.covered.min():.0f}% under the worst design.",
    )


def list_leads():
    dev, test = table("beyond_case_budget").query("setting == 'all together'").itertuples()
    return (
        f"Its lead in accuracy is {number(dev.difference)} points ({interval(dev)}) on the `dev` sets, and "
        f"{number(test.difference)} ({interval(test)}) on the `test` sets."
    )


def of_the_lists(page):
    bought = studies("beyond_case_budget_folds")
    page.says(
        f"In the full run, the list for a case budget spends {bought.used.mean():.0f}% of the money on tests "
        f"that the classifier ends up using, and the plain list {bought.used_by_plain.mean():.0f}%."
    )
    page.holds(
        bought.used_by_plain.mean() < bought.used.mean() < 75,
        "So it raises that share, but does not reliably find the tree's tests.",
    )
    page.says(list_leads())
    page.cites(
        "Money spent on an unused test is not all wasted, since it is how the classifier learns which tests "
        "to leave out."
    )


def of_the_forecast(page):
    scores, checks = table("beyond_forecast_scores"), table("beyond_forecast")
    page.holds(
        (scores["forecast's error"] < scores["rival's error"]).all(),
        "In the full run, the forecast beats that guess for both classifiers.",
    )
    page.says(
        f"Its 80% interval held the true gain in {checks.covered.mean():.0%} of the purchases.",
        f"It promised {number(100 * checks.gain.mean())} points on average, and buying gave "
        f"{number(100 * checks.true.mean())}.",
    )
    page.cites(
        "The intervals are wide, and they have to be: with few values known, much of the gain is the luck of "
        "which come next. So use the forecast to tell a large gain from a negligible one. It cannot foresee "
        "features that matter only together, nor tell from a handful of values that a table is pure noise. "
        "Spend in stages, and forecast after each."
    )


FINDINGS = of_calibration, of_the_stated_error, of_the_overlap, of_the_lists, of_the_forecast


def test_the_notebook_on_trust_says_what_was_found():
    with Page("beyond/2_trust") as page:
        for part in FINDINGS:
            part(page)


def coverage_rows():
    means = judged("beyond_coverage_folds").groupby(["rounds", "known", "policy"])[OUTCOMES].mean()
    forms = [number, "{:.0f}%".format, "{:.0f}%".format, "{:.0f}".format]
    for rounds, known in means.index.droplevel("policy").unique():
        pair = means.loc[rounds, known].loc[MODELS]
        cells = [", ".join(pair[name].map(form)) for name, form in zip(OUTCOMES, forms, strict=True)]
        then = f", then {rounds} rounds of our lists" if rounds else ""
        yield f"| {known:.0%}{then} | {' | '.join(cells)} |"


def sentences_on_the_stated_error():
    gaps, found = overconfidence_by_set().calibrated, judged("beyond_coverage_folds")
    overlap = judged("beyond_overlap_folds").groupby(["policy", "dataset", "blanks"])[OUTCOMES].mean()
    bought, means = studies("beyond_case_budget_folds"), gaps.groupby(["known", "policy"]).mean()
    return [
        f"over {found.groupby(['policy', 'known', 'rounds']).size().min()} studies",
        f"the stated probability less the accuracy runs from {span(means)}",
        f"off by {gaps.abs().mean():.0f} points on average",
        f"runs from {span(overlap.bias)} points over the {len(overlap)} designs",
        f"at least {overlap.covered.min():.3g}% of the time in each",
        f"spends {bought.used.mean():.0f}% of the money",
        f"the plain list {bought.used_by_plain.mean():.0f}%",
        list_leads(),
    ]


def test_the_page_of_results_on_the_stated_error():
    with Page("docs/results.md", section="Probabilities and the stated error") as page:
        page.says(*coverage_rows(), *sentences_on_the_stated_error())
        page.cites(
            "at most 500 rows",
            "a budget of two tests",
            "error less the true one",
            "With 15, 50 or 100% of the cells known",
            "On seven columns",
        )


def forecast_rows():
    scores = table("beyond_forecast_scores").set_index("policy").loc[MODELS]
    forms = {"forecast's error": "{:.1f}", "rival's error": "{:.1f}", "covered": "{:.0f}%", "width": "{:.0f}"}
    return [f"| {' | '.join(scores[name].map(form.format))} |" for name, form in forms.items()]


def test_the_page_of_results_on_the_forecast():
    with Page("docs/results.md", section="The forecast") as page:
        page.says(*forecast_rows())
        page.cites("The same notebook", "always guessing", "tells only a large gain", "it cannot tell")


def test_the_library_ships_the_weights_that_the_full_run_fitted():
    fitted = table("beyond_forecast_weights").set_index("model")
    for model, weights in WEIGHTS.items():
        assert fitted.loc[model].to_dict() == pytest.approx(weights._asdict(), abs=0.01)
