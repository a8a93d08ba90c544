"""Chatting in the terminal."""

import re
import sys
import time
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout
from redis.exceptions import RedisError
from rich.console import Console
from rich.text import Text

from bots import wording
from bots.terminal.session import Session
from core.chat.commands import LISTED
from core.chat.effects import Message
from core.chat.events import Moment, Said
from core.store.store import Store

YOU, BOT = "you:   ", "tutee: "
LAST_PERSONA = "terminal-persona"  # a note
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Taught text must not move the cursor or recolour the screen."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def render(message: Message) -> Text:
    lines = wording.paragraphs(message)
    hints = "   ".join(f"{button.label}: {button.command}" for button in message.buttons if button.command)
    body = printable("\n".join(filter(None, [*lines, hints]))).replace("\n", "\n" + " " * len(BOT))
    text = Text.assemble((BOT, "bold cyan"), body)
    text.highlight_regex(r"(?m)(?<=^.{7})\d+\.(?= )", "bold")
    text.highlight_regex(r"(?m)\((taught|learned)\)$", "green")
    if aside := hints or (message.offer and message.note):
        text.stylize("dim", -len(aside))
    return text


def show(message: Message) -> None:
    Console(soft_wrap=True).print(render(message))


def chat(store: Store, persona_id: str | None) -> None:
    """Without a persona, go on with the one that the last such chat ended on."""
    with Session(store, persona_id or store.note(LAST_PERSONA), show) as session:

        def say(line: str) -> None:
            before = session.persona_id
            session.tell(Said(line, Moment(time.time())))
            if not persona_id and session.persona_id != before:
                store.set_notes({LAST_PERSONA: session.persona_id})

        if not sys.stdin.isatty():
            for line in sys.stdin:
                say(line.strip())
                session.settle()
            return
        print("Say something, then pick the best reply or type a better one. /help lists commands; Ctrl-D quits.")
        prompt: PromptSession[str] = PromptSession(
            YOU,
            completer=WordCompleter([f"/{name}" for name in LISTED], sentence=True),
            complete_while_typing=False,
            bottom_toolbar=lambda: _status(store, session),
            refresh_interval=0.3,
            reserve_space_for_menu=0,
        )
        with patch_stdout(raw=True), suppress(EOFError):
            sys.stdout.sleep_between_writes = 0  # type: ignore[union-attr]  # its default holds a message for 0.2 s
            while True:
                line = prompt.prompt()
                try:
                    say(line)
                except RedisError:
                    print(f"{BOT}Redis does not answer, so that was not stored. The up arrow brings it back.")


def _status(store: Store, session: Session) -> str:
    try:
        persona, workers = session.persona, store.workers()
        loading = workers and not any(worker.device for worker in workers)
        state = "loading the model…" if loading else "thinking…" if session.is_waiting() else ""
    except RedisError:
        return " Redis does not answer"
    return f" {persona.name if persona else ''}   {state}"
