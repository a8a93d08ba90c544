"""Gives the text that a spreadsheet shows for a number, date or time under a format code (ECMA-376, 18.8.31).

A workbook stores 007 as the number 7 with the code "000", and 9:30 as a fraction of a day with "h:mm".
"""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import WINDOWS_EPOCH, to_excel

BUILT_IN = {
    # These two stand for the short date of whoever opens the file, so the unambiguous order is taken.
    "mm-dd-yy": "yyyy-mm-dd",
    "m/d/yy h:mm": "yyyy-mm-dd h:mm",
    # openpyxl's copy of Accounting lacks the semicolons.
    BUILTIN_FORMATS[44]: '"$"#,##0.00;"$"(#,##0.00);"$"-',
}
DIGITS = ("0", "#", "?")
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+(?:\.\d+)?)\]")
_ENGLISH = re.compile(r"\[\$-(\w*09|F[48]00|en-.*|x-sys.*)\]", re.IGNORECASE)
_TESTS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "<>": "ne"}


class UnknownFormat(Exception):
    """Raised for a format code that is not supported, since a guess could differ from what the sheet shows."""


def show(value: object, code: str) -> str:
    """Return the text that a spreadsheet shows for a value under a format code."""
    if isinstance(value, bool):
        return str(value).upper()
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(BUILT_IN.get(code, code)[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if isinstance(value, date | time | timedelta):
        return _format_date_or_time(value, sections[0])
    assert isinstance(value, int | float)
    with localcontext(prec=1000, rounding=ROUND_HALF_UP):
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
        tokens, signed = _choose_section(number, sections)
        text = _format_number(abs(number), tokens).strip()
    return "-" + text if signed and re.search("[1-9]", text) else text


def _choose_section(number: Decimal, sections: list[list[str]]) -> tuple[list[str], bool]:
    """Return the section of a code that applies to a number, and whether a minus sign goes before the text."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(conditions):
        for tokens, test in zip(sections, conditions, strict=True):
            if not test or getattr(operator, _TESTS[test[1]])(number, Decimal(test[2])):
                return tokens, number < 0
        raise UnknownFormat
    index = 1 if number < 0 else 2 if number == 0 else 0
    return (
        (sections[index], False) if index < len(sections) and "@" not in sections[index] else (sections[0], number < 0)
    )


def _format_number(number: Decimal, tokens: list[str]) -> str:
    """Write a number that is not negative as the tokens of one section say."""
    number *= 100 ** tokens.count("%")
    places = [index for index, token in enumerate(tokens) if token in DIGITS]
    if not places:
        general = f"{round(number, max(0, 10 - len(str(int(number))))).normalize() or number:f}"
        return "".join(general if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    if fraction := re.fullmatch(r"# \?+/(\?+)", "".join(tokens).replace("\\", "")):
        whole, part = divmod(Fraction(number).limit_denominator(10 ** len(fraction[1]) - 1), 1)
        return f"{whole or ''} {part or ''}".strip() or "0"
    if "/" in tokens and places[0] < tokens.index("/") and "?" in tokens:
        raise UnknownFormat

    point = tokens.index(".") if "." in tokens else len(tokens)
    wholes, decimals = [at for at in places if at < point], [at for at in places if at > point]
    shown = [token if token in (*DIGITS, ".") else "" if token == "," else _literal(token) for token in tokens]
    number /= 1000 ** tokens[places[-1] :].count(",")
    for at, token in enumerate(tokens):
        if token[:2].upper() in ("E+", "E-"):
            if len(wholes) != 1:
                raise UnknownFormat
            mantissa, _, power = f"{number:.{len(decimals)}e}".partition("e")
            exponent = int(power) if number else 0
            number, sign = Decimal(mantissa), "-" if exponent < 0 else token[1].strip("-")
            shown[at] = f"{token[0]}{sign}{abs(exponent):0{len(token) - 2}}"
    before, _, after = f"{number:.{len(decimals)}f}".partition(".")

    before = before.lstrip("0").zfill(sum(tokens[at] == "0" for at in wholes))
    if wholes and "," in tokens[wholes[0] : wholes[-1]]:
        before = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", before)
    for at in reversed(wholes):
        before, shown[at] = before[:-1], before[-1:]
    shown[[*wholes, point][0]] = before + shown[[*wholes, point][0]]
    after = after.rstrip("0").ljust(sum(tokens[at] == "0" for at in decimals), "0")
    for offset, at in enumerate(decimals):
        shown[at] = after[offset : offset + 1]
    return "".join(shown)


def _format_date_or_time(value: date | time | timedelta, tokens: list[str]) -> str:
    """Write a date, a time or a duration as the tokens of one section say."""
    seconds = round(to_excel(value) * 86400)
    moment: datetime = WINDOWS_EPOCH + timedelta(seconds=seconds)
    codes = [token.lower() for token in tokens]
    named = {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p", "y": "%y", "yy": "%y", "yyyy": "%Y"}
    is_foreign = any(token.startswith("[$-") and not _ENGLISH.fullmatch(token) for token in tokens)
    if "0" in codes or (is_foreign and {"mmm", "mmmm", "ddd", "dddd"} & set(codes)):
        raise UnknownFormat
    hour = (moment.hour % 12 or 12) if "am/pm" in codes else moment.hour
    parts = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    elapsed = {"h": seconds // 3600, "m": seconds // 60, "s": seconds}
    units = {at: unit[1] for at, code in enumerate(codes) if (unit := re.fullmatch(r"\[?([ymdhs])\1*\]?", code))}

    def shown(at: int, code: str) -> str:
        """Return the text for one token.

        An "m" means minutes after hours or before seconds, and otherwise the month.
        """
        if code in named:
            return moment.strftime(named[code])
        if at not in units:
            return _literal(tokens[at])
        if code.startswith("[") and units[at] in elapsed:
            return f"{elapsed[units[at]]:0{len(code) - 2}}"
        if len(code) > 2:
            raise UnknownFormat
        earlier = next((unit for place, unit in reversed(units.items()) if place < at), "")
        later = next((unit for place, unit in units.items() if place > at), "")
        is_minute = units[at] == "m" and (earlier == "h" or later == "s")
        return f"{moment.minute if is_minute else parts[units[at]]:0{len(code)}}"

    return "".join(shown(at, code) for at, code in enumerate(codes))


def _literal(token: str) -> str:
    """Return the text for a token that stands for no part of the value."""
    if token.startswith("[$"):  # a currency and its locale
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "[_*":  # a colour, a condition or padding
        return ""
    if token.lower() in ("a", "b", "e", "g"):  # A/P, and the years of other calendars
        raise UnknownFormat
    return token[1:-1] if token.startswith('"') else token.removeprefix("\\")
