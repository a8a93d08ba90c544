"""Microsoft's Personality Chat: groups of wordings of one question, each with one reply in a persona's voice."""

from pathlib import Path

from core.formats.files.source import Source
from core.formats.old_bots.qna import Group, groups

PERSONAS = ("witty", "enthusiastic", "professional")


def read_groups(data: Path, persona: str, language: str = "english") -> list[Group]:
    """Read one persona's groups of wordings from the data folder."""
    return list(groups(Source.at(data / "personality-chat" / language / f"qna_chitchat_{persona}.qna")))
