"""A message as plain paragraphs, for each platform to dress."""

from core.chat.effects import Message
from core.domain.lessons import Candidate
from core.domain.text import shorten

TAUGHT = "(taught)"


def numbered(number: int, candidate: Candidate) -> str:
    return f"{number}. {candidate.text}" + f"   {TAUGHT}" * candidate.taught


def paragraphs(message: Message) -> list[str]:
    """Where several people talk, a message opens with what it answers, and whose that was."""
    quote = shorten(message.quote, 500) if message.place.shared or message.asker else ""
    asked = f"{message.asker or message.person.name}: {quote}" if quote else ""
    candidates = [numbered(number, candidate) for number, candidate in enumerate(message.candidates, 1)]
    if message.reply and message.note:
        return [*filter(None, [asked]), f"{message.reply}   {message.note}"]
    return list(filter(None, [asked, message.reply, *candidates, message.note]))


def cut(text: str, limit: int) -> list[str]:
    """Pieces of at most `limit` UTF-16 units, which is how platforms count. Nothing is left out."""
    pieces, start, size = [], 0, 0
    for index, char in enumerate(text):
        size += 1 + (char > "\uffff")
        if size > limit:
            pieces.append(text[start:index])
            start, size = index, 1 + (char > "\uffff")
    return [*pieces, text[start:]]
