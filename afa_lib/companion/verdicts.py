"""The scorecard, as pictures and as text."""

import pandas as pd
from matplotlib.figure import Figure

from afa_lib.canvas import PALETTE, plain
from afa_lib.claims.evidence import VERDICTS
from afa_lib.companion.scorecard import CLAIMS, STATEMENTS, evidence_for

_COLOURS = dict(zip(VERDICTS, ["#009E73", "#E69F00", "#D55E00", "#6E6E6E"], strict=True))


def plot_verdicts(claims: pd.DataFrame) -> Figure:
    """A line for each claim, with a dot in its verdict's column."""
    figure = Figure(figsize=(10.4, 0.9 + 0.26 * len(claims)), layout="constrained")
    axes, counts, verdicts = figure.subplots(), claims["verdict"].value_counts(), claims["verdict"]
    axes.scatter(verdicts.map(VERDICTS.index), range(len(claims)), c=verdicts.map(_COLOURS), s=70)
    headings = [verdict.replace("not ", "not\n").replace(" a ", "\na ") for verdict in VERDICTS]
    axes.set_xticks(range(4), [f"{h}\n({counts.get(v, 0)})" for h, v in zip(headings, VERDICTS, strict=True)])
    axes.set_yticks(range(len(claims)), [plain(f"{row.claim}  ({row.id})") for row in claims.itertuples()])
    axes.set(xlim=(-0.5, len(VERDICTS) - 0.5), ylim=(len(claims) - 0.5, -0.5))
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    return figure


def plot_leads(leads: pd.DataFrame) -> Figure:
    """A panel for each ``comparison``, with each ``case``'s lead and corrected interval in points."""
    panels = list(leads.groupby("comparison", sort=False))
    figure = Figure(figsize=(7.5, 0.5 + 0.5 * len(panels) + 0.21 * len(leads)), layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=[len(p) for _, p in panels])
    for axes, (title, rows) in zip(grid[:, 0], panels, strict=True):
        axes.axvline(0, color="0.3", linewidth=1)
        margins = 100 * (rows["high"] - rows["lead"])
        axes.errorbar(100 * rows["lead"], rows["case"], xerr=margins, fmt="o", ms=4, color=PALETTE[0])
        axes.set(title=title, ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("Lead in points of accuracy, with a 95% interval that allows for overlapping folds")
    return figure


def reasons(judged: pd.DataFrame) -> str:
    """Markdown for judged statements or claims: the source, the rule, the finding and the evidence."""
    rows, blocks = judged.set_index("id"), []
    for claim in CLAIMS:
        names = {claim["id"]: claim["title"]} | {s["id"]: s["id"] for s in claim["statement"]}
        if own := [name for name in names if name in rows.index]:
            blocks.append(f"### {claim['id']}\n\n*In the paper:* {claim['paper'].rstrip('.')}.")
        for name in own:
            row, (notebook, *files) = rows.loc[name], evidence_for(names[name])
            links = [f"[the notebook]({notebook.removeprefix('notebooks/')})"]
            links += [f"[`{file.removeprefix('figures/')}`](../{file})" for file in files]
            blocks.append(
                f"**{name}. {row.claim}: {row.verdict}.**\n\n- *Rule.* {STATEMENTS[names[name]]['rule']}\n"
                f"- *Measured.* {row.measured.rstrip('.')}.\n- *Evidence.* {', '.join(links)}."
            )
    return "\n\n".join(blocks)
