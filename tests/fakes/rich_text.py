"""Slack's rich_text blocks: how a client builds them, what a person sees of them, and what a bot may send."""

import re

CONTAINERS = {"rich_text_section": None, "rich_text_preformatted": "code_block", "rich_text_quote": "quote"}
FIELDS = {"text": {"text"}, "link": {"url", "text"}, "channel": {"channel_id"}, "emoji": {"name"}}  # no mentions
STYLES = {"bold", "italic", "underline", "strike", "code"}


def block(*containers):
    return {"type": "rich_text", "elements": list(containers)}


def section(*elements, kind="section"):
    elements = [{"type": "text", "text": each} if isinstance(each, str) else each for each in elements]
    return {"type": f"rich_text_{kind}", "elements": elements}


def problems(rich):
    found = [] if rich["elements"] else ["an empty rich_text block"]
    for container in rich["elements"]:
        if container["type"] not in CONTAINERS or not container["elements"]:
            found.append(f"an empty or unknown {container['type']}")
        for each in container["elements"]:
            if each.keys() - {"type", "style"} != FIELDS.get(each["type"]) or not all(each.values()):
                found.append(f"a bad {each['type']} element")
            if each.get("style", {}).keys() - (STYLES if each["type"] in ("text", "link") else STYLES - {"code"}):
                found.append(f"a bad style on a {each['type']} element")
            if container["type"] == "rich_text_preformatted" and each["type"] not in ("text", "link"):
                found.append(f"a {each['type']} element in a code block")
            if each["type"] == "link" and not re.match(r"(?i)(https?://|mailto:|tel:)\S+$", each["url"]):
                found.append("a link with an unsafe address")
    return found


def text_of(rich):
    """A code block or a quote stands on lines of its own."""
    text = ""
    for container in rich["elements"]:
        text += "\n" if text and not text.endswith("\n") else ""
        text += _shown(*container["elements"])
    return text


def formatted(blocks):
    """Return what a person sees formatted."""
    found = []
    for container in (each for rich in blocks if rich["type"] == "rich_text" for each in rich["elements"]):
        if kind := CONTAINERS[container["type"]]:
            found.append((kind, _shown(*container["elements"])))
        for each in container["elements"]:
            if each["type"] in ("link", "channel"):
                found.append((each["type"], _shown(each), each.get("url") or each["channel_id"]))
            found += [(style, _shown(each)) for style in each.get("style", ())]
    return found


def _shown(*elements):
    return "".join(
        each.get("text") or (f":{each['name']}:" if "name" in each else f"#name-{each['channel_id'].lower()}")
        for each in elements
    )
