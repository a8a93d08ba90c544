"""`tutee chat` and `tutee ask`."""

import json
import sys
from dataclasses import asdict

from bots import wording
from bots.terminal import screen
from bots.terminal.session import Session
from core.chat.effects import Message
from core.chat.events import Queried
from core.errors import TuteeError
from core.settings import load_settings
from core.store import naming
from core.store.store import Store
from tutee.processes.runtime import running


def chat(name: str | None) -> None:
    with running(load_settings(), ["worker"], quiet=True) as store:
        screen.chat(store, _persona_id(store, name, create=True) if name else None)


def ask(name: str, message: str | None, as_json: bool) -> None:
    answers: list[Message] = []
    with (
        running(load_settings(), ["worker"], quiet=True) as store,
        Session(store, _persona_id(store, name, create=False), answers.append) as session,
    ):
        for line in filter(str.strip, sys.stdin) if message is None else [message]:
            text = line.rstrip("\r\n").encode().decode()  # a command line can hold bytes that are not text
            session.tell(Queried(text))
            session.settle()
            if not (candidates := answers[-1].candidates):
                raise TuteeError(answers[-1].note)
            answers.clear()
            if as_json:
                print(json.dumps({"message": text, "candidates": [asdict(each) for each in candidates]}), flush=True)
            else:
                lines = [wording.numbered(number, each) for number, each in enumerate(candidates, 1)]
                print(screen.printable("\n".join(lines if message else [text, *lines, ""])), flush=True)


def _persona_id(store: Store, name: str, *, create: bool) -> str:
    return store.transact(lambda transaction: naming.find(transaction, name, create=create)).id
