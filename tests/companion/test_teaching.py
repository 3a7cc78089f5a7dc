"""The clinic and the teaching widgets, driven as a reader would drive them."""

import math
import re
import time

import ipywidgets
import nbformat
import numpy as np
import pandas as pd
import pytest

from afa_lib import C45Classifier, expected_utilities
from afa_lib.companion import buying_game, clinic, consulting, stepping
from afa_lib.companion.exercises import NOT_YET, PASSED, check
from afa_lib.experiments import clock
from afa_lib.kapoor import BoundedActiveClassifier, optimal
from afa_lib.resources import NOTEBOOKS

POLICIES = ["round_robin", "biased_robin", "greedy", "sfl", "rsfl", "recommended"]


def parts(widget, kind):
    found = [widget] if isinstance(widget, kind) else []
    return found + [part for child in getattr(widget, "children", ()) for part in parts(child, kind)]


def shown(widget):
    return "".join(part.value for part in parts(widget, ipywidgets.HTML))


def button(widget, text):
    return next(part for part in parts(widget, ipywidgets.Button) if part.description == text)


def doctor(budget):
    return BoundedActiveClassifier.from_posterior(clinic.informed(), budget, costs=clinic.PRICES)


@pytest.mark.parametrize(
    ("budget", "by_hand"), [(0, 0.4), (1, 0.2), (2, 0.6 * 0.2 * 0.3 + 0.4 * (1 - 0.8 * 0.9)), (3, 0.1)]
)
def test_true_error_is_exact_and_the_patients_follow_it(budget, by_hand):
    assert clinic.true_error(doctor(budget)) == pytest.approx(by_hand)
    assert 1 - doctor(budget).score(*clinic.patients(5000, 0)) == pytest.approx(by_hand, abs=0.02)


def test_policies_keep_to_the_budget_and_see_the_same_patients():
    ledgers = [clinic.shop(name, 31, seed=3) for name in POLICIES]
    assert [ledger.spent for ledger in ledgers] == [31] * len(POLICIES)
    seen = [[p.value for p in ledger.history if p[:2] == ("aches", "cold")] for ledger in ledgers]
    assert all(values == max(seen, key=len)[: len(values)] for values in seen)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_step_only_adds_to_the_steps_before(policy):
    whole = clinic.shop(policy, 40).history
    assert clinic.shop(policy, 40, purchases=7).history == whole[:7]
    assert stepping.snapshot(policy, 7)[0].startswith(f"Purchase 7: {whole[6].feature} on a {whole[6].label}")


def test_the_stepper_buys_one_more_stops_with_the_money_and_resets():
    panel = stepping.policy_stepper(
        swabs=lambda state: max(state.probes, key=lambda p: state.costs[p.feature])
    )
    step = button(panel, "Buy one more")
    step.click()
    assert "Purchase 13: swab on a cold" in shown(panel) and not step.disabled
    step.click()
    step.click()
    assert panel.controls["purchases"].value == 14 and step.disabled  # 13 swabs, and a dollar left over
    assert "$0 of $40 is left" in shown(panel) and "The budget is spent" in shown(panel)
    button(panel, "Reset").click()
    assert "Nothing has been bought" in shown(panel) and not step.disabled


@pytest.mark.parametrize("policy", ["round_robin", "biased_robin", "greedy", "sfl", "rsfl"])
def test_the_stepper_explains_the_purchase_that_really_follows(policy):
    for count, bought in enumerate(clinic.shop(policy, 20).history):
        words, *table = stepping.next_purchase(policy, clinic.shop(policy, 20, purchases=count))
        assert words.startswith(f"Next it buys {bought.feature} on a {bought.label}")
        if policy == "rsfl":
            assert float(table[0].at["Chance (Eq. 7)", ", ".join(bought[:2])].rstrip("%")) > 0
        elif policy in ("greedy", "sfl"):
            assert table[0].iloc[0][", ".join(bought[:2])] == table[0].iloc[0].min()
        elif policy == "biased_robin" and count:
            before, after = map(float, re.findall(r"\d\.\d+", words))
            assert (after < before) == ("no lower" not in words)


def test_a_game_is_fair_and_ends_with_the_money():
    game = buying_game.Game(0)
    assert game.yours[0] == game.rivals[0] == pytest.approx(0.6)
    while offers := game.offers():
        game.buy(*offers[-1])
    assert game.spent == max(game.rivals) == buying_game.BUDGET
    assert game.F.equals(game.hidden.where(game.F.notna()))
    assert game.standing().startswith("Game over")
    with pytest.raises(ValueError, match="already known, or costs more"):
        game.buy(0, "swab")


@pytest.mark.parametrize("seed", range(3))
def test_a_deal_opens_with_one_leaf_and_a_cell_that_would_improve_it(seed):
    game = buying_game.Game(seed)
    assert "cold (15.00/6.00)" in game.view()[3]  # as melville/1 explains it
    row, feature = game.rivals_cells[0]
    filled = (game.F.fillna({feature: pd.Series({row: value})}) for value in clinic.VALUES)
    assert max(C45Classifier().fit(F, game.y).score(game.F, game.y) for F in filled) > 9 / 15


def test_the_small_tables_scores_are_those_worked_by_hand_in_the_notebook():
    F, y = clinic.small_table()
    cells = [(0, "swab"), (6, "fever"), (9, "fever"), (5, "fever"), (3, "aches")]
    scores = expected_utilities(F, y, cells, costs={"aches": 1, "fever": 1, "swab": 3})
    assert scores == pytest.approx(0.1 * np.array([6 / 7 / 3, 1 / 4, 1 / 4, 1 / 7, 0]))


def test_a_double_click_pays_once_and_a_new_deal_refunds():
    panel = buying_game.buying_game()
    swab = button(panel, "$3")
    swab.click()
    swab.click()
    assert swab.description in clinic.VALUES and f"${buying_game.BUDGET - 3} left" in shown(panel)
    assert swab.style.button_color == buying_game.BOUGHT and panel.view.value.count("(bought)") == 1
    button(panel, "New patients").click()
    assert f"${buying_game.BUDGET} left" in shown(panel) and "(bought)" not in shown(panel)


def test_a_cheap_swab_reaches_a_poor_classifier():
    assert consulting.priced_tree(1200, 1, aches=2)[0].endswith("0.200.")
    assert consulting.priced_tree(1200, 1, swab=1)[0].endswith("0.100.")
    assert consulting.priced_tree(0, 8)[0].endswith("0.400.")


def test_a_patient_reaches_the_answer_that_bayes_rule_gives():
    panel = consulting.patient_walk(doctor(3))
    button(panel, "swab: yes").click()
    assert f"The answer is flu, with probability {np.divide(0.36, 0.36 + 0.06):.0%}" in shown(panel)
    button(panel, "New patient").click()
    assert "It asks for swab" in shown(panel)


def blank_function(x):
    """A docstring is no attempt."""


@pytest.mark.parametrize("blank", [..., (..., ...), {"a": [...]}, blank_function, lambda x: ...])
def test_an_untouched_exercise_says_so_and_is_not_tested(blank, capsys):
    check(lambda: pytest.fail("the test ran"), answer=blank, hint="think")
    assert capsys.readouterr().out.startswith(f"{NOT_YET} You have not attempted")


def factorial(n):
    return np.float64(n * factorial(n - 1) if n > 1 else 1 / n)


@pytest.mark.parametrize(
    ("test", "answer", "ending"),
    [
        (lambda: np.True_, np.False_, PASSED),
        (lambda: False, np.float64(0.5), "Hint: think\n  Your answer is 0.5."),
        (lambda: pd.Series([1, 1]) == 1, 1, PASSED),
        (lambda: pd.Series([1, 2]) == 1, 1, "Your answer is 1."),
        (lambda: ..., 1, "Your answer is 1."),
        (lambda: False, [], "Your answer is []."),
        (lambda: factorial(2) + factorial(3) == 0, factorial, "Your function returned 2.0, then 6.0."),
        (
            lambda: factorial(0),
            factorial,
            "think\n  Checking your answer raised ZeroDivisionError: division by zero",
        ),
    ],
)
def test_a_wrong_answer_is_shown_back(test, answer, ending, capsys):
    check(test, answer=answer, hint="think")
    assert capsys.readouterr().out.endswith(ending + "\n")


def test_table_1_survives_a_coarse_clock_and_a_budget_out_of_reach(tmp_path, monkeypatch):
    fine, tick = time.process_time, 1 / 64  # as on Windows
    monkeypatch.setattr(time, "process_time", lambda: fine() // tick * tick)
    monkeypatch.setattr(clock, "_FINE", clock._tick() < 1e-3)
    monkeypatch.setattr(optimal, "STATE_LIMIT", 30_000)  # enough for Table 1, and quickly passed after it
    names = {"display": print}
    for cell in nbformat.read(NOTEBOOKS / "kapoor/3b_table1.ipynb", 4).cells:
        exec(cell.source if cell.cell_type == "code" else "", names)
        if "parameters" in cell.metadata.get("tags", []):
            names |= {"profile": "smoke", "out_dir": str(tmp_path), "largest_budget": 14}
    assert (pd.read_csv(tmp_path / "figures/kapoor_table1.csv").filter(regex="^seconds") > 0).all(axis=None)
    assert list(pd.read_csv(tmp_path / "figures/kapoor_optimal_growth.csv")["b_L"]) == [2, 4, 6, 8]
    assert list(names["states"](25, 16, 6).iloc[0])[0] == f"about {math.comb(25 + 192, 25):.2e}"
