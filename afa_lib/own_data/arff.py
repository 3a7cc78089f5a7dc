"""Weka's ARFF format. The libraries for it each refuse or misread files that Weka reads."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from afa_lib.datasets.cells import Cell, spelling_key, tidy
from afa_lib.own_data.grid import Grid, check_size

_TOKEN = re.compile(r"""%.*|'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*"|[{}'"]|[^\x00- ,{}%'"]+""")
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'": ""}
_NUMERIC = ("numeric", "real", "integer")
_TYPES = (*_NUMERIC, "string", "date", "{")


def arff_grid(text: str, marks: Collection[str]) -> Grid:
    """Rows are numbered from 1. ``marks`` are the spelling keys that any column may hold."""
    names: list[Cell] = []
    kinds: list[list[str]] = []  # what follows each name
    domains: dict[str, list[str]] = {}
    lines, number = text.split("\n"), 0
    records: list[tuple[int, list[str]]] | None = None
    try:
        for number, line in enumerate(lines, start=1):
            tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
            if "'" in tokens or '"' in tokens:
                raise ValueError("a quotation mark is not closed")
            keyword = tokens[0].lower() if tokens and records is None else ""
            if keyword == "@data":
                records, tokens = [], tokens[1:]
            if records is not None:
                records += [(number, tokens)] if tokens else []
            elif keyword == "@attribute" and len(tokens) > 2 and tokens[2].lower() in _TYPES:
                names.append(_text(tokens[1]))
                kinds.append([tokens[2].lower(), *(_text(token) for token in tokens[3:] if token != "}")])
                if tokens[2] == "{":
                    domains[_text(tokens[1])] = list(dict.fromkeys(filter(None, kinds[-1][1:])))
            elif keyword not in ("", "@relation"):
                raise ValueError("expected @data, or a numeric, nominal, string or date @attribute")
        if records is None or not names:
            raise ValueError("the file ends without its @attribute or @data lines")
        check_size(len(records), len(names), len(records) * len(names))  # a sparse file can be a huge table
        rows, allowed = {0: names}, [{"", *kind[1:]} for kind in kinds]
        for number, tokens in records:  # noqa: B007 (the error below names it)
            written = _row(tokens, kinds)
            rows[len(rows)] = [_cell(*cell, marks) for cell in zip(written, kinds, allowed, strict=True)]
    except ValueError as error:
        raise ValueError(f"this is not valid ARFF: on line {number}, {error}") from None
    return Grid(rows, decimal=".", domains=domains)


def _text(token: str) -> str:
    if token[0] in "'\"":
        token = re.sub(r"\\(.)", lambda escape: " " if escape[1] in "tnr" else escape[1], token[1:-1])
    return tidy(token)


def _row(tokens: list[str], kinds: list[list[str]]) -> list[str]:
    """A token for each attribute. A sparse row leaves out zeros, and a nominal attribute's first value."""
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        if float(tokens[-2]) != 1:
            raise ValueError("the row has a weight, but each row counts once here; remove the weights")
        tokens = tokens[:-3]
    if tokens[0] != "{":
        if len(tokens) != len(kinds):
            raise ValueError(f"{len(tokens)} values are given for {len(kinds)} attributes; quote any spaces")
        return tokens
    defaults = [repr(kind[1]) if kind[0] == "{" and kind[1:] else "?" for kind in kinds]
    row = ["0" if kind[0] in _NUMERIC else default for kind, default in zip(kinds, defaults, strict=True)]
    places = tokens[1:-1:2]
    if tokens[-1] != "}" or len(tokens) % 2 or not all(p.isdecimal() and int(p) < len(row) for p in places):
        raise ValueError("a sparse row must be {position value, ...}")
    for place, token in zip(places, tokens[2::2], strict=True):
        row[int(place)] = token
    return row


def _cell(token: str, kind: list[str], allowed: set[str], marks: Collection[str]) -> Cell:
    text = "" if token == "?" else _text(token)
    with suppress(ValueError):
        if kind[0] in _NUMERIC:
            return "" if text.lower() in ("", "nan") else float(text)
        if kind[0] == "date" and kind[1:]:
            pattern = re.sub("|".join(_DATE_PARTS), lambda part: _DATE_PARTS[part[0]], kind[1])
            return str(datetime.strptime(text, pattern)).removesuffix(" 00:00:00")
    if kind[0] in ("string", "date") or text in allowed or spelling_key(text) in marks:
        return text
    raise ValueError(f"{text!r} is not {'among the declared values' if kind[0] == '{' else 'a number'}")
