"""Each column's role and type, decided once. Where a wrong guess would change the answer, it is an error.

Every error names the column, and the option that settles it.
"""

import re
from itertools import groupby
from typing import Any, NoReturn

import numpy as np

from afa_lib.datasets.cells import MAYBE_BLANKS, conventions_of, listed, name_key, note, text_of
from afa_lib.datasets.encoding import Schema
from afa_lib.datasets.habits import FLAGS, PLAIN, Habits, Spellings
from afa_lib.own_data.columns import Column, Conventions
from afa_lib.own_data.layout import UNNAMED

MAX_CATEGORIES = 1_000
FEATURE, CLASS, ID, LEFT_OUT = "feature", "class", "id", "left out"
FEW = 8  # so many different values may be codes, as in "2, 4, more"
MANY = 20  # and more than this are hardly categories, unless they repeat

_CASE = r"(patient|subject|participant|person|respondent|response|case|sample|record)"
_NUMBER = r"(no|nr|nbr|num|number|#)"
_ID_HEADING = re.compile(rf"|unnamed: 0|mrn|(p|pt|pat|u?subj)?\W?id|{_CASE}\W?(id|code|{_NUMBER})")
_MAYBE_ID_HEADING = re.compile(
    rf"(?i:.*[\W_]id|id[\W_].*|{_CASE}|name|row|index|((s|sl|sr|serial)\W*)?{_NUMBER}\.?)|.*[a-z](ID|Id)"
)
REMARKS_HEADING = re.compile(r"notes?|comments?|remarks?")


def _stop(column: Column, doubt: str, *options: str) -> NoReturn:
    raise ValueError(f"{column.name!r} {doubt} name the column in `{'` or `'.join(options)}`")


def decide(
    columns: dict[str, Column], given: dict[str, str], prices: Any, trained: Schema | None, find_ids: bool
) -> dict[str, str]:
    """Each column's role: as ``given`` by the options, by a ``trained`` model's features, or by its cells."""
    role: dict[str, str] = {}
    for name, column in columns.items():
        is_first = set(role.values()) <= {CLASS, LEFT_OUT}
        if name in given:
            role[name] = given[name]
        elif trained:
            role[name] = _role_in_new_cases(column, trained, columns, is_first)
        else:
            role[name] = _role_of(column, prices.get(name), bool(prices), is_first)

    ids = [columns[name] for name in columns if role[name] == ID and name not in given]
    if not trained and (find_ids or ID in given.values()):
        _check_no_id_repeats(ids)
    whole = [column for column in ids if find_ids and len(column.known) == len(column.cells)]
    best = max(whole, key=lambda column: (_has_id_heading(column), bool(column.words)), default=None)
    role |= {column.name: LEFT_OUT for column in ids if column is not best}
    if not trained and (spare := [name for name in role if role[name] == LEFT_OUT and name not in given]):
        note(f"Left out as ids, remarks or unpriced dates, unless in `nominal` or `numeric`: {listed(spare)}")
    return role


def _check_no_id_repeats(ids: list[Column]) -> None:
    for column in ids:
        if column.name and column.known.total() > len(column.known):
            [(cell, count)] = column.known.most_common(1)
            doubt = f"has the id {text_of(cell)!r} in {count} rows. To join them into one case, set"
            _stop(column, f"{doubt} `id_column` to it; if each row is a case,", "ignore", "nominal")


def _role_in_new_cases(column: Column, trained: Schema, columns: dict[str, Column], is_first: bool) -> str:
    """Any column but the model's own is left out, unless it may be a test that the file lacks, renamed."""
    tests = {name_key(str(name)): name for name in trained.columns}
    if name_key(column.name) in tests:
        return FEATURE
    if _has_id_heading(column):
        return ID
    absent = [tests[key] for key in sorted(tests.keys() - map(name_key, columns))]
    if renamed := [test for test in absent if _may_be(column, test, trained)]:
        doubt = f"there is no column {listed(renamed)}, but there is {column.name!r}, which is unknown"
        raise ValueError(f"{doubt}; rename it, add those as empty columns, or set `ignore` or `id_column`")
    return ID if is_first and not column.parsed else LEFT_OUT


def _may_be(column: Column, test: Any, trained: Schema) -> bool:
    """Whether the column could hold the results of ``test``, as names, remarks and other dates could not."""
    if REMARKS_HEADING.fullmatch(name_key(column.name)):
        return False
    if not column.known or test in trained.blank:
        return True
    kinds = {number.kind for number in column.parsed.values()}
    if (domain := trained.domains[trained.columns.index(test)]) is None:
        return trained.habits.get(test, PLAIN).kind in kinds
    are_categories = len(column.known) < column.known.total() and not any(kinds)
    return are_categories or any(at is not None for at in map(Spellings(domain).position, column.known))


def _role_of(column: Column, price: float | None, has_prices: bool, is_first: bool) -> str:
    """FEATURE, ID or LEFT_OUT. A column with a ``price`` is used, or it stops."""
    if column.name.startswith(UNNAMED):
        _stop(column, "has values but no heading; give it one, or", "ignore")
    words, known = [] if column.declared else column.words, column.known.total()
    digits_lead = sum(text_of(word)[0].isdigit() for word in words) > len(words) / 2
    are_serial = len(words) > MANY and len({text_of(c).rstrip("0123456789") for c in column.known}) == 1
    are_names = len(words) == len(column.cells) >= 10 or (len(words) > MANY and _comes_in_runs(column))
    leads_rows = is_first and are_names and "/" not in text_of(words[0])
    if _has_id_heading(column) or are_serial or leads_rows or _is_running_number(column):
        if price:
            _stop(column, "has a price, but looks like an id;", "numeric", "nominal", "id_column", "ignore")
        return ID
    if len(words) > max(MANY, known / 2):
        if price is None and (has_prices or (len(words) > 0.9 * known and not digits_lead)):
            return LEFT_OUT
        doubt = f"holds text that seldom repeats, such as {listed(words[:1])}; rewrite it as numbers, or"
        _stop(column, doubt, "nominal", "ignore")
    is_time = column.is_numeric and any(number.kind for number in column.parsed.values())
    is_spare = REMARKS_HEADING.fullmatch(name_key(column.name)) or (is_time and has_prices)
    return LEFT_OUT if is_spare and price is None else FEATURE


def _has_id_heading(column: Column) -> bool:
    """So has patient_id. Not so a site_id of three sites, nor an index that is a measurement."""
    distinct, rows = len(column.known), len(column.cells)
    is_varied = distinct == rows or distinct > min(FEW, rows / 2 + 1)
    tells_apart = is_varied and column.known.total() > 0.9 * rows
    may_be = _MAYBE_ID_HEADING.fullmatch(column.name) and tells_apart and column.is_whole
    return bool(may_be or _ID_HEADING.fullmatch(name_key(column.name)))


def _comes_in_runs(column: Column) -> bool:
    """Whether each value fills a few rows on end, as a person's visits do."""
    return len(list(groupby(column.cells))) == len(column.known) <= len(column.cells) / 1.5


def _is_running_number(column: Column) -> bool:
    """True for 1, 2, 3, ... in any order, and False for a measurement. Between the two it stops."""
    numbers = np.array([n.least for n in column.parsed.values() if column.is_numeric and column.is_whole])
    never_repeats = len(numbers) == column.known.total() > 0.9 * len(column.cells)
    if len(numbers) < 10 or (numbers.min() >= 10 and numbers.max() <= 100):
        return False  # too few to tell, or they may be ages
    is_dense, rises = bool(np.ptp(numbers) < 1.2 * len(numbers)), float(np.mean(np.diff(numbers) > 0))
    if never_repeats and is_dense and numbers.min() in (0, 1):
        return True
    signs = never_repeats + is_dense + (max(rises, 1 - rises) > 0.9)
    if (signs > 1 and (never_repeats or len(numbers) > MANY)) or _comes_in_runs(column):
        _stop(column, "looks like an id or a running number;", "id_column", "ignore", "numeric")
    return False


def values_of(column: Column, by: Conventions) -> tuple[Any, Habits]:
    """A training column's numbers or categories, and how they were written."""
    if not column.is_numeric:
        if not column.asked and column.declared is None:
            _check_categories(column)
        if len(column.known) > MAX_CATEGORIES:
            _stop(column, f"is over the limit of {MAX_CATEGORIES:,} different values;", "ignore")
        return column.as_categories(), column.habits
    numbers = column.as_numbers(habits := column.shown(by), by.usual)
    if not column.asked:
        _check_commas(column, by)
        habits = habits.spanning(numbers)
        if habits.has_codes_in(numbers):
            column.as_numbers(habits, by.usual)  # which now stops at a code such as -999
        _check_scale(column, habits.unit, numbers)
    return numbers, habits


def _check_scale(column: Column, unit: str, numbers: np.ndarray) -> None:
    """A number without the column's ``unit`` must be of the others' size: 0.45 among 40% and 60% is not."""
    own = {cell for cell, n in column.parsed.items() if n.unit == unit and not n.is_money}
    sizes = dict(zip(column.cells, np.abs(numbers), strict=True))
    if unit not in ("", *FLAGS) and (usual := [sizes[cell] for cell in own if sizes[cell]]):
        low, high = min(usual) / 5, max(usual) * 5
        for cell in (c for c in column.parsed if sizes[c] and not low < sizes[c] < high):
            doubt = f"is in {unit}, but {text_of(cell)!r} seems to be on another scale; give it a unit, or"
            _stop(column, doubt, "numeric")


def _check_categories(column: Column) -> None:
    """Stop at measurements that would each become a category, and at a word that may mean a blank."""
    numbers, words = [n for n in column.parsed.values() if not n.is_limit], list(map(text_of, column.words))
    if words and len(numbers) > min(FEW, len(column.known) / 2):
        are_codes = all(n.kind == "duration" or n.least in range(13) for n in numbers)  # 1:40 is a titre
        is_stray = sum(column.known[word] for word in column.words) < column.known.total() / 20
        if len(numbers) > FEW or not are_codes or is_stray:
            kind = numbers[0].kind or "number"
            doubt = f"{column.where(column.words[0])}: {listed(words[:1])} is not a {kind} like the others"
            raise ValueError(f"{doubt}; correct it, or name it in `missing`, or the column in `nominal`")
    for pair in (word for word in words if re.fullmatch(r"\d{2,3} ?/ ?\d{2,3}( ?mm ?Hg)?", word)):
        _stop(column, f"holds pairs such as {pair!r}; split it into two columns, or", "nominal", "ignore")
    doubtful = MAYBE_BLANKS - {"-", "--", "–"} if any("+" in word for word in words) else MAYBE_BLANKS
    for text in (t for t in map(text_of, column.known) if t.lower() in doubtful or re.fullmatch("-99+", t)):
        _stop(column, f"holds {text!r}. If that means unknown, set `missing` to it; if not,", "nominal")


def _check_commas(column: Column, by: Conventions) -> None:
    """Stop at "1,3" where it may list ticked boxes: the file has decimal points, or every pair rises."""
    texts = list(map(text_of, column.parsed))
    if by.decimal == "," or conventions_of(column.parsed.values()) != {","} or any("." in t for t in texts):
        return
    pairs = [text for text in texts if "," in text]
    all_rise = all(re.fullmatch(r"[1-9],[1-9]", pair) and pair[0] < pair[2] for pair in pairs)
    if pairs and ("." in by.marks or (all_rise and len(pairs) > (1 if by.usual == "." else 3))):
        _stop(column, f"holds {pairs[0]!r}, which may be a list of codes or a number;", "nominal", "numeric")
