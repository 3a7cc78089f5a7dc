"""Dates and durations as ordered numbers: a count of days, since 1970 for a date."""

import datetime
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser

DATE, DURATION = "date", "duration"
_EPOCH = datetime.datetime(1970, 1, 1)
_DAY = datetime.timedelta(days=1)
_NO_DAY = datetime.datetime.min  # dateutil fills in from this whatever the text leaves out
# dateutil would take "10-49" or "1,3" for a date, so it is shown only text with a sign of one.
_SIGN_OF_TIME = re.compile(
    r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\d{4}(?:[-/]|\.\d+\.)\d|\d(?:[-/]|\.\d+\.)\d{4}"
    r"|\d([/.])\d\d?\1\d\d\b|(?P<clock>^\d\d?(?:[:h]\d\d| ?[ap]\.?m\b))"
)
_DAY_AND_MONTH = re.compile(r"(?<![-/.\d])(?P<mdy>\d\d?)[-/.](?P<dmy>\d\d?)[-/.]")  # the month, by order
_DURATION = re.compile(r"(?:(-?\d+) days?,? \+?)?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


def time_kind(value: Any) -> str:
    """DATE or DURATION for such an object, and otherwise "". A time of day is a duration since midnight."""
    if isinstance(value, datetime.date | np.datetime64):
        return DATE
    return DURATION if isinstance(value, datetime.timedelta | datetime.time | np.timedelta64) else ""


def days_of(value: Any) -> float:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_EPOCH, value)
    if time_kind(value) == DURATION:
        return pd.Timedelta(value).total_seconds() / 86400
    moment = pd.Timestamp(value)
    return ((moment.tz_convert(None) if moment.tz else moment).to_pydatetime(warn=False) - _EPOCH) / _DAY


def parse_time(text: str) -> dict[str, Any]:
    """The date, duration or time of day that ``text`` spells, under each order of day and month that fits."""
    if match := _DURATION.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in match.groups())
        with suppress(OverflowError):
            span = datetime.timedelta(days, hours=hours, minutes=minutes, seconds=seconds)
            return {"dmy": span, "mdy": span}
    readings: dict[str, Any] = {}
    if sign := _SIGN_OF_TIME.search(text):
        text = re.sub(r"(?i)(?<=[a-z]{3})(\d{2,4}):", r"\1 ", text)  # SAS writes 05JAN2023:14:30
        months = _DAY_AND_MONTH.search(text)
        for order in (order for order in ("dmy", "mdy") if not months or int(months[order]) <= 12):
            with suppress(ValueError, OverflowError):
                day_first = bool(months) and order == "dmy"
                moment = parser.parse(
                    text, default=_NO_DAY, dayfirst=day_first, tzinfos=lambda _, offset: offset
                )
                if moment.year > datetime.date.today().year + 1 and str(moment.year) not in text:
                    moment = moment.replace(year=moment.year - 100)  # born in 65, not in 2065
                if moment.year >= 1000 or sign["clock"]:
                    readings[order] = moment if moment.year >= 1000 else moment.time()
    return readings


def clock_format(text: str) -> str:
    """Two parts may be minutes and seconds, so 58:10 is in another unit than 1:02:30. "" for other text."""
    match = _DURATION.fullmatch(text)
    return "" if not match else "h:mm:ss" if match[4] else "h:mm"


def written(number: float, kind: str = "") -> str:
    """A threshold as a reader would write it. A plain number keeps every digit that ``predict`` uses."""
    if kind == DATE:
        return str(_EPOCH + number * _DAY).removesuffix(" 00:00:00")
    return str(number * _DAY) if kind == DURATION else repr(float(number)).removesuffix(".0")
