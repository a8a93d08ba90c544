"""Reads the date and time that start each message of a WhatsApp export, which are spelled as the phone spells them."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from itertools import pairwise

DAY = 24 * 3600
_MONTHS = """
    jan ene янв, feb fév fev фев, mar mär мар, apr abr avr апр, may mai мая май, jun juin июн, jul juil июл,
    aug ago aoû авг, sep set сен, oct okt out окт, nov ноя, dec dez dic déc дек
"""
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS.split(","), 1) for name in names.split()}
_MONTH = rf"(?:{'|'.join(_MONTH_NUMBERS)})[^\W\d]*\.?"
# The words beside the time of a 12-hour clock, without dots and spaces, by the first of the hours they can mean.
_PARTS_OF_DAY = {
    0: "am vorm vormittags morgens damanhã delamañana утра дп 上午 早上 清晨 午前 오전 ص öö πμ fm de ap pg sa",
    6: "mittags delmediodía 中午",
    12: "pm nachm nachmittags abends datarde delatarde дня вечера пп 下午 傍晚 午後 오후 م ös μμ em du ip ptg ch",
    18: "nachts danoite damadrugada delanoche delamadrugada ночи 凌晨 晚上",
}
_FIRST_HOUR = {word: hour for hour, words in _PARTS_OF_DAY.items() for word in words.split()}

_DATE = (
    r"\d{1,4}(?:[./-] ?|年)\d\d?(?:[./-] ?|月)\d{1,4}[.日]?"
    rf"|\d\d?\.?[ /-](?:de )?{_MONTH},?[ /-](?:de )?\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_TIME = r"(?P<hour>\d\d?)(?:[:.]| ?h ?)(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_WORDS = r"[^\d\[\]:,;|\t\"\-–—]{0,17}?"  # such as " klo " or " p. m."
_STAMPS = (
    rf"(?P<date>{_DATE})(?P<before>[ ,،T]{_WORDS},? ?){_TIME}(?P<after>{_WORDS})",
    rf"(?P<before>){_TIME}(?P<after>{_WORDS}),? (?P<date>{_DATE})",
)
# An export keeps to one of these: an iPhone's brackets, Android's dash, or the colon that older iPhones wrote.
LINE_STARTS = tuple(
    re.compile(rf"{start}{stamp}{end}(?: |$)", re.IGNORECASE)
    for start, end in ((r"\[", r"\]"), ("", " [-–—]"), ("", ":"))
    for stamp in _STAMPS
)
_ORDERS = ((2, 1, 0), (2, 0, 1), (0, 1, 2))  # where the year, the month and the day stand


def day_starts(dates: Iterable[str]) -> dict[str, int]:
    """Return the time in seconds at which each of an export's dates starts. Raise ValueError if they are no dates.

    A file does not say whether 3/9 is in March or in September. Of the orders that fit all of its dates, the one that
    goes back in time least often is taken, and then the one that spans the fewest days.
    """
    spelled = list(dict.fromkeys(dates))
    readings = [days for order in _ORDERS if (days := _days(spelled, order))]
    best = min(readings, key=lambda days: (sum(b < a for a, b in pairwise(days)), max(days) - min(days)))
    return {text: day * DAY for text, day in zip(spelled, best, strict=True)}


def _days(dates: list[str], order: tuple[int, int, int]) -> list[int]:
    """Return the number of each date's day, or an empty list if one of the dates is impossible in that order."""
    days = []
    for text in dates:
        parts = re.findall(rf"\d+|{_MONTH}", text.lower())
        year, month, day = (parts[at] for at in order)
        try:
            number = int(month) if month.isdecimal() else _MONTH_NUMBERS.get(month[:4]) or _MONTH_NUMBERS[month[:3]]
            days.append(date(int(year) + (2000 if int(year) < 100 else 0), number, int(day)).toordinal())
        except ValueError:
            return []
    return days


def seconds(stamp: re.Match[str]) -> int:
    """Return the time of day in a line's start, as seconds since midnight."""
    hour, first = int(stamp["hour"]), _first_hour(stamp["before"], stamp["after"])
    if first is not None and hour <= 12:
        hour = (first + (hour - first) % 12) % 24
    return 3600 * hour + 60 * int(stamp["minute"]) + int(stamp["second"] or 0)


def unknown_words(stamp: re.Match[str]) -> str:
    """Return the words around a time, unless they are known to name a part of the day."""
    around = stamp["before"], stamp["after"]
    return "".join(map(_bare, around)) if _first_hour(*around) is None else ""


@lru_cache(maxsize=256)
def _first_hour(before: str, after: str) -> int | None:
    return _FIRST_HOUR.get(_bare(after), _FIRST_HOUR.get(_bare(before)))


@lru_cache(maxsize=256)
def _bare(words: str) -> str:
    return re.sub(r"[ .,،]", "", words).lower()
