"""The lectures' slides, from docs/slides/*.md. Each deck is one file that holds its own pictures.

A line of ``---`` ends a slide, and ``Notes:`` begins its speaker's notes.
"""

import base64
import html
import io
import re
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from afa_lib import plot_curves
from afa_lib.companion.style import set_style
from afa_lib.resources import PUBLISHED, ROOT
from docs.book import stored
from docs.book.mathml import to_mathml

_CURVES_INCHES = (7.5, 3.65)  # enlarged to a slide's width, a label is two thirds of the text's size
_MARKDOWN = MarkdownIt().enable("table")
_MARKDOWN.use(
    dollarmath_plugin,
    allow_space=False,
    allow_digits=False,
    renderer=lambda tex, options: to_mathml(tex, block=options["display_mode"]),
)


def write_decks(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    frame = Path(__file__).with_name("deck.html").read_text("utf-8")
    helpers = (shown, curves, formula)
    for source in sorted(ROOT.glob("docs/slides/*.md")):
        text = stored.filled_in(source.read_text("utf-8"), **{each.__name__: each for each in helpers})
        slides = []
        for slide in re.split(r"(?m)^---$", text):
            body, _, notes = slide.partition("\nNotes:")
            if not notes.strip():
                raise ValueError(f"a slide of {source.name} has no notes: {body.strip()[:60]}")
            slides.append((_MARKDOWN.render(body), _MARKDOWN.render(notes.strip())))
        title = re.findall(r"(?m)^# (.+)", text)[0]
        (folder / f"{source.stem}.html").write_text(
            stored.filled_in(frame, title=title, slides=slides), "utf-8"
        )


def shown(notebook: str, text: str, only: int | None = None) -> str:
    """The stored outputs of the cell that contains ``text``, or the one numbered ``only``, as Markdown."""
    cell, parts = stored.cell_with(notebook, text), []
    saved = re.search(r'save_figure\(.*?"(\w+)"', cell.source, re.S)
    for output in cell.outputs if only is None else [cell.outputs[only]]:
        data = output.get("data", {})
        if "image/png" in data:
            sharper = PUBLISHED / f"{saved[1]}.png" if saved else None
            encoded = (
                base64.b64encode(sharper.read_bytes()).decode()
                if sharper and sharper.exists()
                else data["image/png"]
            )
            parts.append(_picture(encoded, stored.alt_text(notebook, cell)))
        elif "text/markdown" in data:  # its links lead to other notebooks
            parts.append(re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", data["text/markdown"]))
        elif "text/html" in data:
            parts.append(
                re.sub(r"\n\s*", "", re.sub(r"<style.*?</style>", "", data["text/html"], flags=re.S))
            )
        else:
            parts.append(f"```\n{(output.get('text') or data['text/plain']).strip()}\n```")
    return "\n\n".join(parts)


def curves(name: str, alt: str, **options: Any) -> str:
    """A published figure's table, drawn again in a slide's shape. ``options`` are those of plot_curves."""
    set_style()
    table, picture = stored.result(name), io.BytesIO()
    figure = plot_curves(table, columns=table["dataset"].nunique(), figsize=_CURVES_INCHES, **options)
    for axes in figure.axes[1:]:
        axes.set_ylabel("")
    figure.legends[0].get_title().set_fontsize(10)
    figure.savefig(picture, format="png", dpi=240)
    return _picture(base64.b64encode(picture.getvalue()).decode(), alt)


def _picture(encoded: str, alt: str) -> str:
    return f'<figure><img alt="{html.escape(alt)}" src="data:image/png;base64,{encoded.strip()}"></figure>'


def formula(notebook: str, text: str) -> str:
    """The displayed formula of the notebook that contains ``text``."""
    prose = "\n".join(cell.source for cell in stored.notebook(notebook).cells if cell.cell_type == "markdown")
    found = [each for each in re.findall(r"\$\$.*?\$\$", prose, re.S) if text in each]
    if len(found) != 1:
        raise ValueError(f"{len(found)} formulas of {notebook} contain {text!r}; there should be one")
    return str(found[0])
