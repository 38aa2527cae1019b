"""Numbers and dates as people and spreadsheets write them. A text with two meanings gets both."""

import calendar
import re
from contextlib import suppress
from datetime import date
from typing import Literal

DateOrder = Literal["day-first", "month-first", "year-first"]
DATE_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first", "year-first")

_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d{1,2}|[eE]-\d{3})?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_TIME = re.compile(r"(?:T|,? )\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M|Z|UTC|[+-]\d\d:?\d*)?$")
_MONTHS = {
    name.upper(): number
    for number in range(1, 13)
    for name in (calendar.month_name[number], calendar.month_abbr[number])
} | {"SEPT": 9}


def number_readings(text: str) -> dict[str, float]:
    """Parse a number under each decimal mark that fits: `1,234` has two values, `1,23` one."""
    text = text.replace("−", "-")
    return {
        mark: float(re.sub(rf"[^\deE+{mark}-]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBERS.items()
        if len(text) < 100 and pattern.fullmatch(text)
    }


def uncensored(text: str) -> str:
    """Drop the signs of a censored value, so that `<0.1` and `89+` read as their limits."""
    return text.lstrip("<>=≤≥ ").rstrip("+")


def date_readings(text: str) -> dict[DateOrder, date]:
    """Parse a date under each order that fits. An unambiguous one fits every order."""
    text = re.sub(r"(?<=\d)(?:ST|ND|RD|TH)\b", "", _TIME.sub("", text.upper()))
    if re.fullmatch(r"[0-9]{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = re.findall(r"[0-9]+|[^0-9\s,./-]+", text)
    numbers = [part for part in parts if part.isascii() and part.isdigit() and len(part) <= 4]
    months = [str(_MONTHS[part]) for part in parts if part in _MONTHS]
    if len(parts) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        return {}
    if months:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        candidates = dict.fromkeys(DATE_ORDERS, (year, months[0], day))
    elif len(numbers[0]) == 4:
        candidates = dict.fromkeys(DATE_ORDERS, (numbers[0], numbers[1], numbers[2]))
    else:
        first, second, third = numbers
        candidates = {
            "day-first": (third, second, first),
            "month-first": (third, first, second),
            "year-first": (first, second, third),
        }
    readings = {}
    for order, (year, month, day) in candidates.items():
        with suppress(ValueError):
            readings[order] = date(_year(year), int(month), int(day))
    return readings


def _year(text: str) -> int:
    if len(text) == 2:
        return int(text) + (1900 if int(text) >= 69 else 2000)  # as POSIX reads %y
    if not 1800 <= int(text) <= 2200:
        raise ValueError(text)
    return int(text)
