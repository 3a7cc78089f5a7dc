"""The two lead examples as numbers, which static/playable.js draws to fit the screen."""

import itertools
import re
from typing import Any

import numpy as np

from afa_lib import C45Classifier
from afa_lib.c45.tree import CodedTable, fit_tree
from afa_lib.canvas import PALETTE
from afa_lib.companion import buying_game, clinic, stepping
from afa_lib.companion.style import label_of
from afa_lib.companion.widgets import render


def game(seed: int = 0) -> dict[str, Any]:
    """Every game in which each test's blanks come on sale one at a time, in the deal's order.

    A state is then the number bought of each test. With every blank on sale there would be trillions.
    """
    deal, prices = buying_game.Game(seed), list(clinic.PRICES.values())
    model = C45Classifier().fit(deal.F, deal.y)
    codes, labels = model.schema_.encode(deal.hidden), np.searchsorted(model.classes_, deal.y)
    places = deal.order - buying_game.KNOWN_PER_FEATURE
    outcomes, accuracies = {}, {}
    for counts in itertools.product(range(places.max() + 2), repeat=len(prices)):
        if np.dot(counts, prices) <= buying_game.BUDGET:
            # Encoding each table afresh would take longer than growing its tree.
            known = np.where(places < counts, codes, np.nan)
            model.model_ = fit_tree(CodedTable(known, labels, model.schema_.sizes, len(model.classes_)))
            tree = model.export_text()
            if (answers := re.sub(r"\(.*\)", "", tree)) not in accuracies:
                accuracies[answers] = round(1 - clinic.true_error(model), 6)
            outcomes[",".join(map(str, counts))] = [accuracies[answers], tree]
    return {
        "kind": "game",
        "budget": buying_game.BUDGET,
        "prices": clinic.PRICES,
        "values": deal.hidden.to_numpy().tolist(),
        "labels": deal.y.tolist(),
        "places": places.tolist(),
        "outcomes": outcomes,
        "treeCaption": buying_game.TREE_CAPTION,
        "rival": list(deal.rivals.items()),
        "rivalCells": deal.rivals_cells,
    }


def stepper(seed: int = 0) -> dict[str, Any]:
    """Each policy's purchases, and what the notebook's stepper says after each of them."""
    runs = {}
    for policy in stepping.POLICIES:
        history = stepping.ledger_after(policy, None, seed).history
        steps = []
        for purchases in range(len(history) + 1):
            ledger = stepping.ledger_after(policy, purchases, seed)
            words, *tables = stepping.next_purchase(policy, ledger)
            beliefs = {
                feature: [ledger.posterior.dirichlet((feature, label)).tolist() for label in clinic.SHARES]
                for feature in clinic.PRICES
            }
            upcoming = render([words, *(table.T for table in tables)])  # upright, for a narrow screen
            steps.append(
                {"news": render(stepping.last_purchase(ledger)), "beliefs": beliefs, "next": upcoming}
            )
        runs[label_of(policy)] = {"history": [bought[:2] for bought in history], "steps": steps}
    return {
        "kind": "stepper",
        "budget": stepping.BUDGET,
        "prices": clinic.PRICES,
        "truth": clinic.CHANCE_OF_YES,
        "colours": dict(zip(clinic.SHARES, PALETTE, strict=False)),
        "runs": runs,
    }
