"""Decides which addresses may be links, and writes the others into the text so that none is lost."""

import re
from collections.abc import Callable

from core.domain.text.formatted_text import FormattedText
from core.domain.text.formatting import Span

_WEB_ADDRESS = re.compile(r"(?i)https?://[^\s/?#@<>|]+([/?#][^\s<>]*)?")
_MAIL_OR_PHONE = re.compile(r"(?i)(mailto|tel):[^\s<>|]+")
_SCHEME = re.compile(r"(?i)^(https?://|mailto:|tel:)")
MAX_ADDRESS = 2000


def is_web_address(address: str) -> bool:
    return len(address) <= MAX_ADDRESS and address.isprintable() and bool(_WEB_ADDRESS.fullmatch(address))


def is_safe_address(address: str) -> bool:
    """Say whether an address only opens a page, a mail or a call. Other schemes can mention people or run code."""
    return is_web_address(address) or (len(address) <= MAX_ADDRESS and bool(_MAIL_OR_PHONE.fullmatch(address)))


def with_addresses(formatted: FormattedText, stays_link: Callable[[Span], bool] = lambda _: False) -> FormattedText:
    """Turn links into plain text that is followed by its address, except for those that may stay links."""
    links = [span for span in formatted.formatting if span.kind == "link" and not stays_link(span)]
    result = FormattedText(formatted.text, tuple(span for span in formatted.formatting if span not in links))
    for link in sorted(links, key=lambda span: -span.end):
        if formatted.text[link.start : link.end] not in (link.target, _SCHEME.sub("", link.target)):
            result = result.replaced(link.end, link.end, f" ({link.target.removeprefix('mailto:')})")
    return result


def as_plain_text(formatted: FormattedText) -> FormattedText:
    """Drop all formatting but keep the addresses, for when a platform refuses the formatting."""
    return FormattedText(with_addresses(formatted).text)
