"""`tutee chat` and `tutee ask`."""

import json
import sys
from dataclasses import asdict

from bots.terminal.session import Session
from bots.text import printable
from core.chat.events import Queried
from core.domain.outgoing import CandidateList, Outgoing
from core.errors import TuteeError
from core.messages.paragraphs import paragraphs
from core.settings import load_settings
from tutee.processes.runtime import running


def chat(name: str | None) -> None:
    with running(load_settings(), ["worker"], quiet=True) as app:
        from bots.terminal import screen  # by now a worker is starting, which takes longest

        screen.chat(app, app.operator.find(name, create=True).id if name else None)


def ask(name: str, message: str | None, as_json: bool) -> None:
    answers: list[Outgoing] = []
    with (
        running(load_settings(), ["worker"], quiet=True, only_reads=True) as app,
        Session(app, app.operator.find(name).id, answers.append) as session,
    ):
        for line in filter(str.strip, sys.stdin) if message is None else [message]:
            text = line.rstrip("\r\n").encode().decode()  # a command line can hold bytes that are not text
            answers.clear()
            session.tell(Queried(text))
            session.settle()
            answer, lines = answers[-1].content, paragraphs(answers[-1])
            if not isinstance(answer, CandidateList):
                raise TuteeError(" ".join(lines))
            if as_json:
                print(json.dumps(_as_json(text, answer)), flush=True)
            else:
                print(printable("\n".join(lines if message else [text, *lines, ""])), flush=True)


def _as_json(message: str, found: CandidateList) -> dict[str, object]:
    return {
        "message": message,
        "candidates": [{"text": each.text, "taught": each.taught} for each in found.candidates],
        "outcome": found.outcome,
        "answers": found.answers,
        "suggestions": [asdict(each) for each in found.suggestions],
    }
