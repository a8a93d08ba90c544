"""Microsoft's Personality Chat: groups of wordings of one question, each with one reply in a persona's voice."""

import re
from dataclasses import dataclass
from pathlib import Path

PERSONAS = ("witty", "enthusiastic", "professional")


@dataclass(frozen=True, slots=True)
class Group:
    wordings: tuple[str, ...]
    reply: str


def read_groups(data: Path, persona: str, language: str = "english") -> list[Group]:
    text = (data / "personality-chat" / language / f"qna_chitchat_{persona}.qna").read_text(encoding="utf-8")
    blocks = re.findall(r"^# \? (.*?)\*\*Filters:\*\*.*?```markdown\n(.*?)```", text, re.MULTILINE | re.DOTALL)
    return [Group(tuple(wordings.strip().split("\n- ")), " ".join(reply.split())) for wordings, reply in blocks]
