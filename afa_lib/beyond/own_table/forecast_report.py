"""A forecast as a picture, and as one HTML page that needs no other file."""

import base64
import io

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from afa_lib.beyond.own_table.forecasting import forecast_in_words
from afa_lib.beyond.own_table.job import Job
from afa_lib.beyond.own_table.shopping_list import totals
from afa_lib.canvas import PALETTE, Drawing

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
<h1>What would more data gain?</h1>
<p>The table <b>{{ data.name }}</b> has {{ data.X | length }} rows and {{ data.X.shape[1] }} features, with
{{ data.for_sale().sum() }} blank cells to fill. The class is <b>{{ data.y.name }}</b>.</p>
<p class="answer">{{ sentence }}</p>
<img src="data:image/png;base64,{{ picture }}"
alt="The expected gain against spend. {{ sentence }}">
<table><tr><th>Spend<th>{{ measure }}<th>80% interval</tr>
{% for row in gains.itertuples() %}<tr><td>{{ "%.6g" % row.spend }}<td>{{ digits % row.gain }}
<td>{{ digits % row.low }} to {{ digits % row.high }}</tr>{% endfor %}
</table>
<h2>Where the money would go</h2>
<table><tr><th>Test<th>Cells<th>Cost</tr>
{% for row in tests.itertuples() %}<tr><td>{{ row.feature }}<td>{{ row.cells }}
<td>{{ "%.12g" % row.cost }}</tr>{% endfor %}</table>
<h2>How far to trust it</h2>
<p>The gain is that of the classifier which <code>afa train{% if job.case_budget is not none %} --budget
{{ "%.12g" % job.case_budget }}{% endif %}</code> builds, on new cases whose tests can be done, if you buy
what <code>afa suggest</code> lists. The forecast rehearses the purchases on tables drawn from a model of
yours (seed {{ job.seed }}), and was calibrated on public data sets. It takes a blank to say nothing about
the class, and it cannot foresee features that matter only together. Expect the truth to fall outside the
interval about one time in five.</p>
</html>
"""


def _as_shown(gains: pd.DataFrame, job: Job) -> tuple[str, pd.DataFrame]:
    """The name of what is gained, and the forecast in that measure."""
    if job.data.loss_matrix is not None:
        return "Fall in a case's mean penalty", gains
    return "Gain in accuracy (points)", (100 * gains).assign(spend=gains.spend)


def plot_forecast(gains: pd.DataFrame, job: Job) -> Figure:
    """The frame that ``forecast`` returns, as a curve with its band."""
    figure, (measure, points) = Drawing(figsize=(6.4, 3.6), layout="constrained"), _as_shown(gains, job)
    axes = figure.subplots()
    axes.fill_between(
        gains.spend, points.low, points.high, color=PALETTE[0], alpha=0.18, lw=0, label="80% interval"
    )
    axes.plot(gains.spend, points.gain, color=PALETTE[0], label="Expected gain")
    axes.axhline(0, color="0.3", linewidth=0.8)
    axes.set(xlabel="Further spend", ylabel=measure)
    point = 1 if job.data.loss_matrix is None else 0.01  # so that a negligible gain looks it
    axes.set_ylim(min(axes.get_ylim()[0], -point / 2), max(axes.get_ylim()[1], 2 * point))
    axes.legend(loc="upper left", frameon=False)
    return figure


def png_of(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return picture.getvalue()


def report_of(gains: pd.DataFrame, job: Job) -> str:
    measure, shown = _as_shown(gains, job)
    return jinja2.Template(_PAGE, autoescape=True).render(
        job=job,
        data=job.data,
        measure=measure,
        digits="%+.1f" if job.data.loss_matrix is None else "%+.3f",
        gains=shown.iloc[::-4][::-1],
        tests=totals(job.cells(budget=gains.spend.iloc[-1])),
        sentence=forecast_in_words(gains, job),
        picture=base64.b64encode(png_of(plot_forecast(gains, job))).decode(),
    )
