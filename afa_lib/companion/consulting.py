"""Two widgets for a bounded active classifier: change its prices, and take a patient through it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import ipywidgets

from afa_lib.companion import clinic
from afa_lib.companion.widgets import Panel, explore, render
from afa_lib.kapoor import BoundedActiveClassifier, Posterior


def priced_tree(learning_budget: int, classifier_budget: int, seed: int = 0, **prices: int) -> list[Any]:
    """The clinic's best classifier at these prices, learned by Round Robin with this much money."""
    costs = clinic.PRICES | prices
    posterior = clinic.shop("round_robin", learning_budget, seed=seed, prices=costs).posterior
    classifier = BoundedActiveClassifier.from_posterior(posterior, classifier_budget, costs=costs)
    return [clinic.report_card(classifier), classifier.draw()]


def tree_explorer(seed: int = 0) -> Panel:
    """Sliders for both budgets and for each test's price."""
    prices = {
        feature: ipywidgets.IntSlider(price, min=1, max=6, description=f"{feature} price")
        for feature, price in clinic.PRICES.items()
    }
    return explore(
        partial(priced_tree, seed=seed),
        learning_budget=ipywidgets.SelectionSlider(options=[0, 6, 12, 24, 60, 120, 300, 1200], value=1200),
        classifier_budget=ipywidgets.IntSlider(4, min=0, max=8),
        **prices,
    )


def consultation(classifier: BoundedActiveClassifier, known: Mapping[Any, Any]) -> list[Any]:
    """Where a case stands after these results: in words, and as a path through the tree."""
    decision, test = classifier.decide(known), classifier.next_test(known)
    results = "; ".join(f"{feature}: {value}" for feature, value in known.items()) or "none yet"
    news = f"Results: {results}. Spent {decision.spend:g} of {classifier.budget:g}.\n"
    belief = f"{decision.label}, with probability {decision.probability:.0%}"
    news += (
        f"The answer is {belief}." if test is None else f"So far it leans to {belief}. It asks for {test}."
    )
    return [news, classifier.draw(known=known)]


def patient_walk(classifier: BoundedActiveClassifier) -> Panel:
    """A button for each result of the test that the classifier asks for next."""
    posterior: Posterior = classifier.posterior_
    choices, view = ipywidgets.HBox(layout={"flex_flow": "row wrap"}), ipywidgets.HTML()

    def button(text: str, known: dict[Any, Any], style: str) -> ipywidgets.Button:
        made = ipywidgets.Button(description=text, button_style=style, layout={"width": "auto"})
        made.on_click(lambda _: show(known))
        return made

    def show(known: dict[Any, Any]) -> None:
        test = classifier.next_test(known)
        values = () if test is None else posterior.domains[test].values
        answers = [button(f"{test}: {value}", known | {test: value}, "primary") for value in values]
        choices.children = [*answers, button("New patient", {}, "")]
        view.value = render(consultation(classifier, known))

    show({})
    return Panel([choices, view], view)
