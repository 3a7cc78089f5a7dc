import io

import matplotlib
import numpy as np
import pandas as pd
import pytest

from afa_lib import published
from afa_lib.companion.plots import plot_curves, plot_intervals, plot_shares
from afa_lib.companion.style import in_points, style_of, styles_of


def test_curves_have_a_panel_a_set_a_style_a_policy_and_a_95_percent_band():
    summary = pd.DataFrame(
        [
            (d, p, s, "error", 0.5, 0.1, 10)
            for d in ["iris", r"$\bad$"]
            for p in ["rsfl", "_mine"]
            for s in (1, 2)
        ],
        columns=["dataset", "policy", "spend", "metric", "mean", "sem", "folds"],
    )
    figure = plot_curves(summary, xlabel="Budget ($)", ylabel="Error")
    figure.savefig(io.BytesIO())  # fails if a user's name is taken for a formula
    assert [axes.lines[0].get_color() for axes in figure.axes] == [style_of("rsfl")["color"]] * 2
    assert [text.get_text() for text in figure.legends[0].texts] == ["RSFL", "_mine"]
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert np.allclose([band.min(), band.max()], [0.5 - 0.2262, 0.5 + 0.2262], atol=1e-4)  # t(9) is 2.262


def test_shares_are_percentages_in_the_order_given():
    shares = pd.DataFrame({"dataset": "toy", "policy": "sfl", "feature": ["z", "a"], "share": [0.25, 0.75]})
    [axes] = plot_shares(shares).axes
    assert [text.get_text() for text in [*axes.get_xticklabels(), *axes.texts]] == ["z", "a", "25", "75"]


def test_no_two_policies_in_a_figure_look_alike():
    papers = [
        "random",
        "sampled_eu",
        "round_robin",
        "biased_robin",
        "greedy",
        "sfl",
        "rsfl",
        "all_data",
        "recommended",
    ]
    styles = styles_of([*papers, *(f"mine {number}" for number in range(8))])
    assert len({style["color"] for style in styles.values()}) == 17
    assert all(styles[policy] == style_of(policy) for policy in papers)
    assert style_of("Sampled EU") == style_of("sampled_eu")


def test_tidy_results_are_averaged_within_each_panel_of_a_grid():
    rows = [
        (dataset, "sfl", 0, fold, 10, "error", level + fold / 10, ties)
        for ties, level in [("first", 0.2), ("random", 0.6)]
        for dataset in ["iris", "vote"]
        for fold in range(3)
    ]
    columns = ["dataset", "policy", "repeat", "fold", "spend", "metric", "value", "ties"]
    figure = plot_curves(pd.DataFrame(rows, columns=columns), titles={"random": "by lot"})
    panels = sorted(figure.axes, key=lambda axes: axes.get_subplotspec().num1)
    assert [a.get_title() for a in panels] == ["iris, first", "iris, by lot", "vote, first", "vote, by lot"]
    assert np.allclose([axes.lines[0].get_ydata()[0] for axes in panels], [0.3, 0.7, 0.3, 0.7])
    assert panels[0].get_ylim() == panels[1].get_ylim() and panels[0].get_ylabel() == "Test error"
    assert "95% intervals" in figure.legends[0].get_title().get_text()


def test_intervals_get_a_line_each_and_are_never_drawn_over_one_another():
    table = pd.DataFrame({"policy": "rsfl", "alpha": [2, 5], "lead": [1, -2], "low": [0, -3], "high": [4, 1]})
    [axes] = plot_intervals(table, rows=["policy", "alpha"]).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["RSFL, alpha = 2", "RSFL, alpha = 5"]
    assert [line[:, 0].tolist() for line in axes.collections[0].get_segments()] == [[0, 4], [-3, 1]]
    with pytest.raises(ValueError, match="name a further column"):
        plot_intervals(table)
    assert in_points(table.iloc[1]) == "−2.0 points (95% interval −3.0 to 1.0)"
    assert in_points(table.assign(low=np.nan, high=np.nan).iloc[0]) == "1.0 points"


@pytest.mark.parametrize("name", ["kapoor_figure2", "melville_figure1"])
def test_a_figure_fits_a_papers_column_with_its_legend_and_no_type_3_font(name, tmp_path):
    results = published(name).query("repeat == 0").replace({"sfl": "a policy with a very long name " * 2})
    figure = plot_curves(results, figsize=(3.3, 6))
    with matplotlib.rc_context({"pdf.fonttype": 3}):
        figure.savefig(tmp_path / "figure.pdf")
    figure.draw_without_rendering()
    [legend] = figure.legends
    box = legend.get_window_extent()
    assert figure.get_figwidth() == 3.3 and 0 <= box.x0 < box.x1 <= figure.bbox.width and box.y0 >= 0
    assert len(legend.texts) == results.policy.nunique()
    assert b"/Type3" not in (tmp_path / "figure.pdf").read_bytes()


def test_curves_are_drawn_over_the_shared_folds_and_the_legend_counts_them():
    folds = published("melville_figure1").query("dataset == 'lymph'")
    figure = plot_curves(folds.query("policy == 'random' or repeat == 0"))
    first_run = folds.query("policy == 'random' and repeat == 0").groupby("spend").value.mean()
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx(first_run.to_numpy())
    assert "over 10 folds" in figure.legends[0].get_title().get_text()
