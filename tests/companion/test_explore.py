import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from afa_lib.companion import widgets
from afa_lib.companion.widgets import explore, render
from afa_lib.experiments.runs import run_folds


def test_moving_a_control_redraws_and_an_error_is_shown_until_the_next_success():
    panel = explore(lambda unit, n=2: f"{12 // n} {unit}", unit=["m", "s"], n=(0, 6))
    controls, status, view = panel.children
    assert "6 m" in view.value
    controls.children[1].value = 0
    assert "ZeroDivisionError" in view.value
    controls.children[1].value = 3
    assert "4 m" in view.value and status.value == ""


def test_a_button_can_move_a_control():
    panel = explore(lambda n=2: f"{n} bought", n=(0, 6))
    button = panel.add_button("Reset", lambda: setattr(panel.controls["n"], "value", 0))
    button.click()
    assert "0 bought" in panel.view.value and button in panel.children[0].children


def test_ordinary_outputs_follow_the_view_as_pictures_come_and_go(monkeypatch):
    outputs = []

    def display(bundle, **options):
        outputs.append(bundle)
        return SimpleNamespace(update=lambda new, raw: (bundle.clear(), bundle.update(new)))

    monkeypatch.setattr(widgets, "display", display)
    panel = explore(lambda n: [*(plt.figure(figsize=(1, 1)) for _ in range(n)), f"<{n}>"], n=[1, 0, 2])
    panel._ipython_display_()
    for n in (1, 0, 2):
        panel.controls["n"].value = n
        page = "".join(output.get("text/html", "") for output in outputs)
        assert sum("image/png" in output for output in outputs) + page.count("<img") == n
        assert f"Shown here with n = {n}." in page and f"&lt;{n}&gt;" in page


@pytest.mark.parametrize("front_end", ["Colab", "VS Code", "VS Code on a server"])
def test_a_panel_has_no_copy_where_nothing_would_hide_it(monkeypatch, front_end):
    if front_end == "Colab":
        monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    elif front_end == "VS Code":
        shell = SimpleNamespace(user_ns={"__vsc_ipynb_file__": "a.ipynb"})
        monkeypatch.setattr(widgets, "get_ipython", lambda: shell)
    else:
        monkeypatch.setenv("JPY_SESSION_NAME", "a-jvsc-0f3a.ipynb")
    outputs = []
    monkeypatch.setattr(widgets, "display", lambda bundle, **_: outputs.append(bundle))
    explore(lambda n: f"{n} bought", n=[1, 2])._ipython_display_()
    [only] = outputs
    assert widgets.saved_panels.WIDGET in only and "1 bought" in only["text/html"]


def test_an_error_in_the_first_state_fails_the_notebook():
    with pytest.raises(ZeroDivisionError):
        explore(lambda n: 1 / n, n=[0, 1])


def test_folds_report_their_progress_in_the_panel():
    panel = explore(lambda n: str(run_folds(abs, [(n,)], label="toy")), n=[1, 2])
    controls, status, _ = panel.children
    seen = []
    status.observe(lambda change: seen.append(change["new"]), "value")
    controls.children[0].value = 2
    assert "working" in seen[0] and "toy: 0% done" in seen[1]


def test_a_users_text_stays_text_and_figures_are_closed():
    figure = plt.figure(figsize=(1, 1))
    page = render(["<script>", pd.DataFrame({"<b>": ["<i>"]}), figure])
    assert not any(tag in page for tag in ("<script>", "<b>", "<i>"))
    assert "&lt;script&gt;" in page and "data:image/png" in page
    assert not plt.fignum_exists(figure.number)
