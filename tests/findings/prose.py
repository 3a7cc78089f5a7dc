"""Holding a page's prose to the published results.

A test opens a ``Page``, works each statement out from figures/, and asks that the page says so. On leaving
the block, any number, count or direction that no such quotation covered is an error, in digits or in words.
So a new statement needs a test too, and a changed one fails.
"""

import re
from functools import cache

import nbformat

from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.runner.manifest import read_result

_MEASUREMENT = re.compile(r"(?<![\w.§])(\d+\.\d+(?![.\d]\d)|\d+(?=%| points| times| of \d))")
_COUNTS = """two three four five six seven eight nine ten eleven twelve twenty hundred thousand million half
twice quarter zero both neither none no not never nothing every always all only most few"""
_DIRECTIONS = """ahead behind leads? lags? beats? wins? loses? better worse best worst more less fewer higher
lower larger smaller largest smallest faster slower fast slow cheaper above below rises? falls? too same"""
_WORDS = "|".join([*_COUNTS.split(), *_DIRECTIONS.split(), "significant(?:ly)?", "cannot"])
_STATEMENT = re.compile(rf"(?i)(?<![\w.§-])(\d+|(?:{_WORDS})\b)")
_NO_STATEMENT = re.compile(
    r"```.*?```|`[^`]*`|\]\([^)]*\)|(?:95|80)% intervals?|All Data|Run All|0/1|2005"
    r"|(?:[Ss]ections?|Python|Weka|§|Eqs?\.|Figures?|Table|Algorithm|Proposition) ?\d[\d.]*"
    r"(?: (?:and|to) \d+)?",
    re.S,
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


def in_words(count):
    words = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    return words[count]


def interval(row):
    """A row of ``leads`` as "−0.2 to 8.5"."""
    return f"{number(row.low)} to {number(row.high)}"


def points(row):
    return f"{number(row.lead)} points (95% interval {interval(row)})"


def bracketed(row):
    return f"{number(row.lead)} ({interval(row)})"


def turned_round(row):
    """The other side's lead and interval."""
    turned = row.copy()
    turned[["lead", "low", "high"]] = [-row.lead, -row.high, -row.low]
    return turned


def percent(results, rows, columns=None):
    return 100 * results.pivot_table("value", rows, columns)


def span(values, digits=1):
    return f"{number(values.min(), digits)} to {number(values.max(), digits)}"


def _flat(text):
    return " ".join(text.replace("**", "").split())


class Page:
    """A notebook by its name, whose cells tagged ``finding`` must be covered, or a whole Markdown file.

    A page of settings, whose words are no findings, is opened with ``words=False``.
    """

    def __init__(self, name, *, section=None, words=True):
        self.name, self.pattern = name, _STATEMENT if words else _MEASUREMENT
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

    cites = says  # for what is the paper's, a setting of ours, or an explanation

    def holds(self, condition, text):
        """The page says ``text``, and the published results bear it out."""
        assert condition, f"the results no longer bear out what {self.name} says: {text}"
        self.says(text)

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
        for first, last in spans + [found.span() for found in _NO_STATEMENT.finditer(self.findings)]:
            rest[first:last] = " " * (last - first)
        loose = [
            self.findings[max(m.start() - 30, 0) : m.end() + 20] for m in self.pattern.finditer("".join(rest))
        ]
        assert not loose, f"no test covers these statements of {self.name}:\n" + "\n".join(loose)
