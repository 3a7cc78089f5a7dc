"""Kapoor & Greiner's policies at the clinic, one purchase at a time."""

import math
from collections.abc import Mapping
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from afa_lib.canvas import PALETTE, plain
from afa_lib.companion import clinic
from afa_lib.companion.sketches import canvas, draw_beliefs
from afa_lib.companion.style import label_of
from afa_lib.companion.widgets import Panel, explore
from afa_lib.kapoor import RSFL, SFL, BoundedActiveClassifier, Ledger, as_policy
from afa_lib.kapoor.robins import BiasedRobin, RoundRobin

BUDGET, CLASSIFIER_BUDGET = 40, 2
POLICIES = ("round_robin", "biased_robin", "greedy", "sfl", "rsfl", "recommended")


def _draw_spending(axes: Axes, ledger: Ledger) -> None:
    """A block for each purchase, as wide as its price, in its feature's lane and its class's colour."""
    features, costs = ledger.posterior.features, np.array([bought.cost for bought in ledger.history])
    lanes = [features.index(bought.feature) for bought in ledger.history]
    colours = [PALETTE[ledger.posterior.class_index[bought.label]] for bought in ledger.history]
    axes.barh(lanes, costs, left=costs.cumsum() - costs, color=colours, height=0.8)
    axes.set_yticks(range(len(features)), map(str, features))
    axes.set(xlim=(0, ledger.budget), ylim=(len(features) - 0.5, -0.5))
    axes.grid(visible=False)


def plot_purchases(ledgers: Mapping[str, Ledger]) -> Figure:
    """What each policy bought, in order."""
    rows = min(len(ledgers), 2)  # wide rather than tall, so that the labels stay large on a slide
    figure, columns = canvas(7.2, 0.6 + 1.45 * rows), math.ceil(len(ledgers) / rows)
    for place, (name, ledger) in enumerate(ledgers.items()):
        axes = figure.add_subplot(rows, columns, place + 1, title=plain(label_of(name)))
        _draw_spending(axes, ledger)
        axes.tick_params(labelsize=11, labelleft=place % columns == 0)
    for label, colour in zip(clinic.SHARES, PALETTE, strict=False):
        axes.barh(0, 0, color=colour, label=f"{label} patient")
    figure.supxlabel("Dollars spent", size=11)
    figure.legend(loc="outside upper right", ncols=2, fontsize=11)
    return figure


def next_purchase(policy: Any, ledger: Ledger) -> list[Any]:
    """What ``policy`` would buy next, and the numbers that decide it."""
    policy = as_policy(policy)
    # Each fork holds the same random numbers, so the explanation breaks ties as the purchase does.
    probe, state = ledger.fork(ledger.budget).choose(policy), ledger.fork(ledger.budget).state()
    if probe is None:
        return ["The budget is spent."]
    news = f"Next it buys {probe.feature} on a {probe.label} patient."
    if isinstance(policy, SFL):
        scores = policy.scores(state)
        table = {"Expected loss (Eq. 6)": [f"{score:.4f}" for score in scores]}
        tied = np.isclose(scores, scores.min(), rtol=0, atol=1e-11).sum()
        why = f"The tie rule chose it: {tied} probes share" if tied > 1 else "That probe has"
        why += " the lowest expected loss."
        if isinstance(policy, RSFL):
            chances = policy.probabilities(state)
            table["Chance (Eq. 7)"] = [f"{chance:.1%}" if chance else "0" for chance in chances]
            why = f"It drew that from the {np.count_nonzero(chances)} best probes, after breaking any ties."
        return [f"{news} {why}", pd.DataFrame(table, index=[f"{f}, {y}" for f, y in state.probes]).T]
    if isinstance(policy, BiasedRobin) and state.history:
        last = state.history[-1].feature
        before, after = policy.last_change(state)
        loss, unit = ("Eq. 9", " bits") if policy.loss is None else ("the loss", "")
        fell = "but it can afford no more" if after < before - 1e-12 else "which is no lower"
        why = "so it stays" if probe.feature == last else f"{fell}, so it moves on"
        return [
            f"{news} The last result took {loss} for {last} from {before:.4f} to {after:.4f}{unit}, {why}."
        ]
    in_turn = isinstance(policy, RoundRobin | BiasedRobin)
    return [f"{news} That is the next test in turn that it can afford." if in_turn else news]


def ledger_after(policy: Any, purchases: int | None, seed: int = 0) -> Ledger:
    """The ledger after a policy's first ``purchases``, or after all of them."""
    return clinic.shop(policy, BUDGET, classifier_budget=CLASSIFIER_BUDGET, seed=seed, purchases=purchases)


def last_purchase(ledger: Ledger) -> str:
    """The latest result, the money left, and how good a classifier the beliefs now give."""
    classifier = BoundedActiveClassifier.from_posterior(
        ledger.posterior, CLASSIFIER_BUDGET, costs=clinic.PRICES
    )
    news = "Nothing has been bought yet."
    if ledger.history:
        feature, label, value, _ = ledger.history[-1]
        news = f"Purchase {len(ledger.history)}: {feature} on a {label} patient gave “{value}”."
    return f"{news} ${ledger.remaining:g} of ${BUDGET} is left.\n{clinic.report_card(classifier)}"


def snapshot(policy: Any, purchases: int, seed: int = 0) -> list[Any]:
    """A policy after its first ``purchases``: what it saw, believes and spent, and what it buys next."""
    ledger, figure = ledger_after(policy, purchases, seed), canvas(8.6, 3.6)
    figure.set_layout_engine("none")  # a fixed layout draws in half the time
    grid = figure.add_gridspec(2, len(clinic.PRICES), hspace=0.65, height_ratios=[3, 2], left=0.07, right=0.9)
    for column, (feature, price) in enumerate(clinic.PRICES.items()):
        axes = figure.add_subplot(grid[0, column], title=plain(f"{feature} (${price})"))
        draw_beliefs(axes, ledger.posterior, feature, clinic.CHANCE_OF_YES[feature])
        if not column:
            axes.set_ylabel("Belief")
    axes.plot([], [], ":", color="0.3", label="the truth")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2, borderpad=0)
    _draw_spending(figure.add_subplot(grid[1, :], xlabel="Dollars spent"), ledger)
    return [last_purchase(ledger), figure, *next_purchase(policy, ledger)]


def policy_stepper(seed: int = 0, **own_policies: Any) -> Panel:
    """A slider through the purchases of the paper's policies, and of any given by name."""
    policies = own_policies | {label_of(name): name for name in POLICIES}
    slider = ipywidgets.IntSlider(12, min=0, max=BUDGET)
    menu = ipywidgets.Dropdown(
        options=list(policies), value=[*own_policies, "RSFL"][0], layout={"width": "auto"}
    )
    panel = explore(
        lambda policy, purchases, seed=seed: snapshot(policies[policy], purchases, seed),
        policy=menu,
        purchases=slider,
        seed=list(range(seed, seed + 10)),
    )
    step = panel.add_button("Buy one more", lambda: setattr(slider, "value", slider.value + 1))
    panel.add_button("Reset", lambda: setattr(slider, "value", 0))

    def end_with_the_money(_: Any = None) -> None:
        slider.max = len(ledger_after(policies[menu.value], None, panel.controls["seed"].value).history)
        step.disabled = slider.value == slider.max

    for control in panel.controls.values():
        control.observe(end_with_the_money, names="value")
    end_with_the_money()
    return panel
