"""A forecast as a picture, and as one HTML page that needs no other file."""

import base64
import io

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from afa_lib.beyond.forecasting import forecast_cells, forecast_in_words
from afa_lib.canvas import PALETTE, Drawing
from afa_lib.datasets.dataset import Dataset
from afa_lib.own_data.shopping_list import totals

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Forecast for {{ data.name }}</title>
<style>
body { font: 17px/1.5 system-ui, sans-serif; max-width: 44em; margin: 2em auto; padding: 0 1em; }
img { max-width: 100%; } table { border-collapse: collapse; } .answer { font-size: 1.15em; }
td, th { padding: .2em .9em; text-align: right; border-bottom: 1px solid #ccc; overflow-wrap: anywhere; }
</style>
<h1>Is more data worth buying?</h1>
<p>The table <b>{{ data.name }}</b> has {{ data.X | length }} rows and {{ data.X.shape[1] }} features, with
{{ data.for_sale().sum() }} blank cells to fill. The class is <b>{{ data.y.name }}</b>.</p>
<p class="answer">{{ sentence }}</p>
<img src="data:image/png;base64,{{ picture }}"
alt="The expected gain in accuracy against spend. {{ sentence }}">
<table><tr><th>Spend<th>Expected gain (points)<th>80% interval</tr>
{% for row in gains.itertuples() %}<tr><td>{{ "%.6g" % row.spend }}<td>{{ "%+.1f" % (100 * row.gain) }}
<td>{{ "%+.1f to %+.1f" % (100 * row.low, 100 * row.high) }}</tr>{% endfor %}
</table>
<h2>Where the money would go</h2>
<table><tr><th>Test<th>Cells<th>Cost</tr>
{% for row in tests.itertuples() %}<tr><td>{{ row.feature }}<td>{{ row.cells }}
<td>{{ "%.12g" % row.cost }}</tr>{% endfor %}</table>
<h2>How far to trust it</h2>
<p>The gain is in the accuracy of <code>PartialDataClassifier</code> on new cases that have all their values,
if you buy what <code>afa suggest</code> lists. A point is one case in a hundred. The forecast rehearses the
purchases on tables drawn from a model of yours (seed {{ seed }}), and was calibrated on public data sets. It
takes a blank to say nothing about the class, and it cannot foresee features that matter only together. Expect
the truth to fall outside the interval about one time in five.</p>
</html>
"""


def plot_forecast(gains: pd.DataFrame) -> Figure:
    """The frame that ``forecast`` returns, as a curve with its band."""
    figure = Drawing(figsize=(6.4, 3.6), layout="constrained")
    axes, points = figure.subplots(), 100 * gains[["gain", "low", "high"]]
    axes.fill_between(
        gains.spend, points.low, points.high, color=PALETTE[0], alpha=0.18, lw=0, label="80% interval"
    )
    axes.plot(gains.spend, points.gain, color=PALETTE[0], label="Expected gain")
    axes.axhline(0, color="0.3", linewidth=0.8)
    axes.set(xlabel="Further spend", ylabel="Gain in accuracy (points)")
    axes.set_ylim(min(axes.get_ylim()[0], -0.5), max(axes.get_ylim()[1], 2))
    axes.legend(loc="upper left", frameon=False)
    return figure


def png_of(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return picture.getvalue()


def report_of(gains: pd.DataFrame, data: Dataset, seed: int) -> str:
    return jinja2.Template(_PAGE, autoescape=True).render(
        data=data,
        gains=gains.iloc[::-4][::-1],
        tests=totals(forecast_cells(data, gains.spend.iloc[-1], seed)),
        sentence=forecast_in_words(gains, data),
        picture=base64.b64encode(png_of(plot_forecast(gains))).decode(),
        seed=seed,
    )
