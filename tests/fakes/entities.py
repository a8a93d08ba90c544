"""Telegram's rules for the entities of a message, whose offsets count UTF-16 units."""

import re
from itertools import combinations

STYLES = {"bold": "bold", "italic": "italic", "underline": "underline", "strikethrough": "strike"}
KINDS = STYLES | {"code": "code", "pre": "code_block", "blockquote": "quote", "text_link": "link"}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def entity(text, part, kind, **more):
    """Make the entity that a client sends for a part of a text."""
    return {"type": kind, "offset": units(text[: text.index(part)]), "length": units(part), **more}


def formatted(text, entities):
    """Return what a person sees formatted."""
    data = text.encode("utf-16-le")
    return [
        (
            KINDS[each["type"]],
            data[2 * each["offset"] : 2 * _end(each)].decode("utf-16-le"),
            *(each[name] for name in ("url", "language") if name in each),
        )
        for each in entities
    ]


def problems(text, entities, is_group):
    """List what Telegram would refuse or drop, and what would notify somebody."""
    edges, found = [0], []
    for char in text:
        edges.append(edges[-1] + units(char))
    if len(entities) > 100:
        found.append("too many entities")
    for each in entities:
        if each["type"] not in KINDS:
            found.append(f"an entity of type {each['type']}")
        if each["length"] <= 0 or each["offset"] not in edges or _end(each) not in edges:
            found.append("an entity is empty, outside the text, or inside a character")
        if each["type"] == "text_link" and not re.match(r"(?i)https?://[^/\s]+\.\S+$", each.get("url", "")):
            found.append("a link is not to a web address")
    for outer, inner in combinations(sorted(entities, key=lambda each: (each["offset"], -each["length"])), 2):
        if inner["offset"] < _end(outer) and (_end(inner) > _end(outer) or not _may_hold(outer["type"], inner["type"])):
            found.append(f"{outer['type']} overlaps {inner['type']}")
    for name in re.finditer(r"(?<![\w/])@[A-Za-z0-9_]{2,}", text) if is_group else ():
        at = edges[name.start()]
        if not any(each["type"] in ("code", "pre") and each["offset"] <= at < _end(each) for each in entities):
            found.append("a name would be notified")
    return found


def _end(each):
    return each["offset"] + each["length"]


def _may_hold(outer, inner):
    if outer == inner or outer in ("code", "pre"):
        return False
    return outer == "blockquote" or inner in STYLES or (outer in STYLES and inner not in ("code", "pre"))
