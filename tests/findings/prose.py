"""Holding a page's prose to the published results.

A test opens a ``Page``, works each number out from figures/, and asks that the page says so. On leaving the
block, any measurement that no such sentence covered is an error, so a new number needs a test too.
"""

import re
from functools import cache

import nbformat

from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.runner.manifest import read_result

_MEASUREMENT = re.compile(r"(?<![\w.§])(\d+\.\d+(?![.\d]\d)|\d+(?=%| points| times| of \d))")
_NO_MEASUREMENT = re.compile(
    r"```.*?```|`[^`]*`|\]\([^)]*\)|(?:[Ss]ections?|Python|Weka|§) ?\d[\d.]*|(?:95|80)% intervals?", re.S
)


@cache
def _table(name):
    return read_result(PUBLISHED, name)


def table(name):
    """A published table, checked against the manifest."""
    return _table(name).copy()


def number(value, digits=1):
    """As the prose writes it, with a true minus sign."""
    return f"{value:z.{digits}f}".replace("-", "−")


def interval(row):
    """A row of ``leads`` as "−0.2 to 8.5"."""
    return f"{number(row.low)} to {number(row.high)}"


def _flat(text):
    return " ".join(text.replace("**", "").split())


class Page:
    """A notebook by its name, whose cells tagged ``finding`` must be covered, or a whole Markdown file."""

    def __init__(self, name, *, section=None):
        self.name = name
        if name.endswith(".md"):
            whole = findings = (ROOT / name).read_text("utf-8")
            if section:
                findings = re.search(rf"(?ms)^## {section}\n(.*?)(?=^## |\Z)", whole)[1]
        else:
            cells = [
                c for c in nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells if c.cell_type == "markdown"
            ]
            whole = "\n".join(cell.source for cell in cells)
            findings = "\n".join(cell.source for cell in cells if "finding" in cell.metadata.get("tags", []))
        self.text, self.findings, self.quoted = _flat(whole), _flat(findings), []

    def says(self, *texts):
        """Each text, made from the published results, stands in the page."""
        self.quoted += map(_flat, texts)

    cites = says  # for a number that is the paper's, or a setting of ours

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind:
            return
        missing = [text for text in self.quoted if text not in self.text]
        assert not missing, f"{self.name} should say:\n" + "\n".join(missing)
        rest = list(self.findings)
        spans = [
            found.span() for text in self.quoted for found in re.finditer(re.escape(text), self.findings)
        ]
        for first, last in spans + [found.span() for found in _NO_MEASUREMENT.finditer(self.findings)]:
            rest[first:last] = " " * (last - first)
        loose = [
            self.findings[max(m.start() - 30, 0) : m.end() + 20] for m in _MEASUREMENT.finditer("".join(rest))
        ]
        assert not loose, f"no test recomputes these numbers of {self.name}:\n" + "\n".join(loose)
