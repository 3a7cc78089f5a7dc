"""Buy cells of the clinic's table yourself, against Melville et al.'s Expected Utility."""

from functools import partial
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from afa_lib.c45 import C45Classifier
from afa_lib.canvas import PALETTE
from afa_lib.companion import clinic
from afa_lib.companion.sketches import canvas
from afa_lib.companion.style import style_of
from afa_lib.companion.widgets import Panel, render
from afa_lib.datasets.prices import fits
from afa_lib.melville import FeatureAcquirer, expected_utilities

ROWS, BUDGET = 15, 18
KNOWN_PER_FEATURE = 4
TREE_CAPTION = "Each leaf of your tree gives its answer, and then (rows that reach it/rows it gets wrong)."
GIVEN, BOUGHT = "#E4E4E4", "#FFD98A"
# A disabled button is drawn faint. The table as text is for a saved notebook, which has no buttons.
_STYLE = "<style>.afa-panel .afa-cell:disabled{opacity:1} .afa-panel .afa-sheet{display:none}</style>"


class Game:
    """One deal. Both players start from the same cells and have the same money."""

    def __init__(self, seed: int) -> None:
        self.spent = 0
        self._deal(np.random.default_rng(seed))
        self.given = self.F.notna()
        self.yours = {0: self._accuracy(self.F)}
        self.rivals = dict(self.yours)
        self.rivals_cells: list[tuple[int, str]] = []
        self.remark = (
            "Click a price to buy that cell. Grey cells were given, and the ones you buy turn yellow."
        )
        self._play_rival(seed)

    def _deal(self, rng: np.random.Generator) -> None:
        """Draw tables until one starts from a single leaf, with a cell that Eq. 1 scores above zero."""
        while True:
            self.hidden, self.y = clinic.patients(ROWS, rng)
            # Each column's cells in a random order, of which the first few are given.
            self.order = rng.random(self.hidden.shape).argsort(axis=0)
            self.F = self.hidden.where(self.order < KNOWN_PER_FEATURE)
            is_leaf = len(C45Classifier().fit(self.F, self.y).export_text().splitlines()) == 1
            if is_leaf and expected_utilities(self.F, self.y, self.offers()).max() > 0:
                return

    def _accuracy(self, F: pd.DataFrame) -> float:
        return 1 - clinic.true_error(C45Classifier().fit(F, self.y))

    def _play_rival(self, seed: int) -> None:
        rival, F, spent = (
            FeatureAcquirer("expected_utility", costs=clinic.PRICES, random_state=seed),
            self.F.copy(),
            0,
        )
        while len(pick := rival.ask(F, self.y, n=1, budget=BUDGET - spent)):
            row, feature = pick.loc[0, ["row", "feature"]]
            F.loc[row, feature] = self.hidden.loc[row, feature]
            spent += clinic.PRICES[feature]
            self.rivals[spent] = self._accuracy(F)
            self.rivals_cells.append((int(row), feature))

    def offers(self) -> list[tuple[int, str]]:
        """The unknown cells that you can still afford."""
        affordable = [name for name, price in clinic.PRICES.items() if fits(self.spent + price, BUDGET)]
        return [(row, name) for row in self.F.index for name in affordable if pd.isna(self.F.at[row, name])]

    def buy(self, row: int, feature: str) -> None:
        offers = self.offers()
        if (row, feature) not in offers:
            raise ValueError(f"{feature} in row {row} is already known, or costs more than is left")
        scores = expected_utilities(self.F, self.y, offers, costs=clinic.PRICES)
        own, (best_row, best_feature) = scores[offers.index((row, feature))], offers[scores.argmax()]
        if scores.max() <= 0:
            verdict = "It expected no cell to help."
        elif own >= scores.max() - 1e-12:
            verdict = "No cell scored higher."
        else:
            verdict = f"It preferred {best_feature} in row {best_row}, at {scores.max():.3f}."
        self.remark = f"The algorithm scored your cell {own:.3f}. {verdict}"
        self.F.loc[row, feature] = self.hidden.loc[row, feature]
        self.spent += clinic.PRICES[feature]
        self.yours[self.spent] = self._accuracy(self.F)

    def standing(self) -> str:
        rival = self.rivals[max(spend for spend in self.rivals if spend <= self.spent)]
        money = f"${BUDGET - self.spent} left." if self.offers() else "Game over."
        yours = self.yours[self.spent]
        return f"{money} Your accuracy is {yours:.0%}; for this money the algorithm's is {rival:.0%}."

    def chart(self) -> Figure:
        figure = canvas(5.2, 2.9)
        axes = figure.subplots()
        for curve, label, style in (
            (self.rivals, "Expected Utility (the curve to beat)", style_of("expected_utility")),
            (self.yours, "You", {"color": PALETTE[0], "marker": "o"}),
        ):
            (line,) = axes.step(list(curve), list(curve.values()), where="post", label=label)
            line.set(**style)
        axes.set(xlabel="Dollars spent", ylabel="Accuracy on new patients", xticks=range(0, BUDGET + 1, 3))
        axes.set(xlim=(-0.5, BUDGET + 0.5), ylim=(min(0.5, axes.get_ylim()[0]), 1))
        figure.legend(loc="outside upper center", ncols=2)
        return figure

    def sheet(self) -> pd.DataFrame:
        """Your table, with the cells that you bought marked."""
        marked = self.hidden.astype(str) + np.where(self.given, "", " (bought)")
        return clinic.sheet(marked.where(self.F.notna()), self.y).rename_axis("row").reset_index()

    def view(self) -> list[Any]:
        tree = C45Classifier().fit(self.F, self.y).export_text().replace("\n", "\n ")
        return [self.standing(), self.remark, self.chart(), f"Your tree:\n {tree}", TREE_CAPTION]


def buying_game(seed: int = 0) -> Panel:
    """The table as buttons, beside the two learning curves."""
    game, view = Game(seed), ipywidgets.HTML()
    size = {"width": "58px", "height": "23px", "margin": "0", "padding": "0"}
    buttons = {(row, name): ipywidgets.Button(layout=size) for row in range(ROWS) for name in clinic.PRICES}
    again = ipywidgets.Button(description="New patients")

    def show() -> None:
        offers = game.offers()
        for (row, feature), button in buttons.items():
            known = pd.notna(value := game.F.at[row, feature])
            button.description = value if known else f"${clinic.PRICES[feature]}"
            button.style.button_color = (GIVEN if game.given.at[row, feature] else BOUGHT) if known else None
            button.style.text_color = "black" if known else None if (row, feature) in offers else "#999999"
            button.button_style = "primary" if (row, feature) in offers else ""
            button.disabled = (row, feature) not in offers
        view.value = f'{render(game.view())}<div class="afa-sheet">{render(game.sheet())}</div>'

    def buy(cell: tuple[int, str], _: Any) -> None:
        if cell in game.offers():  # a second click can arrive before the button is disabled
            game.buy(*cell)
            show()

    def deal(_: Any) -> None:
        nonlocal game, seed
        view.value = render("dealing…")
        seed += 1
        game = Game(seed)
        show()

    def label(text: Any) -> ipywidgets.Label:
        return ipywidgets.Label(str(text), layout=size | {"display": "flex", "justify_content": "center"})

    grid = [label(text) for text in ("row", *clinic.PRICES, "class")]
    for row in range(ROWS):
        grid += [label(row), *(buttons[row, feature] for feature in clinic.PRICES), label(game.y[row])]
    for cell, button in buttons.items():
        button.add_class("afa-cell").on_click(partial(buy, cell))
    again.on_click(deal)
    show()
    layout = {"grid_template_columns": "repeat(6, 58px)", "grid_gap": "2px", "overflow": "hidden"}
    left = ipywidgets.VBox([ipywidgets.GridBox(grid, layout=layout), again], layout={"margin": "0 16px 0 0"})
    view.layout.flex = "1 1 380px"
    return Panel([left, view, ipywidgets.HTML(_STYLE)], view, layout={"flex_flow": "row wrap"})
