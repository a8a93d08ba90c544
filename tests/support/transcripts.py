"""Plays the conversations that the guide shows, against the fake platforms.

A conversation is a fenced block of the kind `chat`, with these lines:

    Ada: text                       Ada types the text.
    Ada attaches faq.csv: caption   She sends that file of examples/.
    Ada taps: Label                 She taps the newest button with that label.
    Ada writes her own: text        She taps "Write my own" on Slack, and fills in the form.
    tutee: text                     The bot posts a message, or changes one. Further lines are indented, and the last
                                    lists any buttons as [Label].

In the bot's lines, an ellipsis stands for any text, such as a reply that the model wrote.
"""

import re
import textwrap

from tests.support.people import Screen, SlackUser
from tests.support.world import ROOT

INDENT = " " * len("tutee: ")


def blocks_of(page, kind):
    """Return the text of a page's fenced blocks of one kind."""
    return "".join(re.findall(rf"(?ms)^```{kind}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8")))


def steps_of(page):
    """Return each act in a page's conversations, with the lines that the page shows after it."""
    return re.findall(r"(?m)^(?!tutee:)(\S.*)\n((?:(?:tutee:| ).*\n)*)", blocks_of(page, "chat"))


def as_pattern(shown):
    """Return an expression for what a page shows. A page may break its lines elsewhere."""
    return "(?s:.+?)".join(r"\s+".join(map(re.escape, re.split(r"\s+", piece))) for piece in shown.strip().split("…"))


def as_lines(bubble):
    buttons = " ".join(f"[{label}]" for label in bubble.buttons)
    return "tutee: " + textwrap.indent(f"{bubble.text}\n{buttons}".strip(), INDENT).lstrip() + "\n"


def matches(shown, actual):
    return actual.count("tutee: ") == shown.count("tutee: ") and re.fullmatch(as_pattern(shown), actual.strip())


class Conversation:
    """People in one chat, by their names in the page."""

    def __init__(self, **people):
        self.people, self.bubbles = people, []

    def play(self, line):
        """Act as the line says, and return the messages that the bot then posted or changed."""
        name, verb, file, text = re.fullmatch(r"(\w+)(?: (taps|attaches|writes her own) ?(\S*))?: +(.*)", line).groups()
        person = self.people[name]
        if verb == "taps":
            screen = person.presses(Screen(self.bubbles), text)
        elif verb == "writes her own":
            screen = person.writes(Screen(self.bubbles), text)
        elif verb == "attaches":
            screen = person.attaches(file, (ROOT / "examples" / file).read_bytes(), text.replace("@tutee", "<@UBOT>"))
        elif isinstance(person, SlackUser):
            addressee, _, words = text.partition(" ")
            screen = {"@tutee": person.mentions, "/tutee": person.command}[addressee](words)
        else:
            screen = person.says(text)
        self.bubbles += screen.bubbles
        return screen.bubbles
