"""Chatting in the terminal."""

import re
import sys
import time
from contextlib import suppress

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from bots.links import with_addresses
from bots.terminal.session import Session
from bots.text import printable
from core.app.application import Application
from core.app.errors import StoreError
from core.chat.commands.table import summaries
from core.chat.events import Said
from core.domain.outgoing import OpenOffer, Outgoing
from core.domain.places import Moment
from core.domain.sentences import sentence
from core.domain.text.formatted_text import FormattedText
from core.formats.markup import from_markdown
from core.messages import catalogue
from core.messages.paragraphs import formatted_paragraphs, joined

YOU, BOT = "you:   ", "tutee: "
LAST_PERSONA = "terminal-persona"  # a note
_HANGING = re.compile(r" *(?:\d+\. |[•│·▸-] )?")  # what a line's wrapped rest stands clear of
_ADDRESS = re.compile(r"\S*://\S+")
_STYLES = {
    "bold": "bold",
    "italic": "italic",
    "underline": "underline",
    "strike": "strike",
    "code": "cyan",
    "code_block": "cyan",
    "quote": "dim italic",
}


def said(line: str) -> Said:
    """Return the event for a typed line, in which unmistakable Markdown is formatting."""
    text, formatting = from_markdown.parse(line)
    return Said(text, Moment(time.time()), formatting=formatting)


def render(message: Outgoing) -> Text:
    """Lay a message out under the bot's name. A button is shown as the command that does the same."""
    lines = formatted_paragraphs(message)
    hints = "   ".join(
        catalogue.render(sentence("button.as_command", label=button.label, command=button.command))
        for button in message.buttons
        if button.command
    )
    body = with_addresses(joined([each for each in (*lines, FormattedText(hints)) if each.text]))
    body = body.sub(r"\r(?=\n)", "").sub(r"(?<=\n)", " " * len(BOT))
    text = Text.assemble((BOT, "bold cyan"), printable(body.text))
    for span in body.formatting:
        text.stylize(_STYLES.get(span.kind, ""), len(BOT) + span.start, len(BOT) + span.end)
    text.highlight_regex(r"(?m)(?<=^.{7})\d+\.(?= )", "bold")
    text.highlight_regex(r"(?m)\((taught|learned)\)$", "green")
    if aside := hints or (isinstance(message.content, OpenOffer) and lines[-1].text):
        text.stylize("dim", -len(aside))
    return text


def wrapped(text: Text, console: Console) -> Text:
    """Break a rendered message's lines between words, to fit the console, and keep them all under the first."""
    rows = []
    for line in text.split(allow_blank=True):
        hanging = _HANGING.match(line.plain, len(BOT))
        indent = hanging.end() if hanging and hanging.end() < console.width / 2 else len(BOT)
        width, body = max(console.width - indent, 10), line[indent:]
        # An address that is longer than a row stays whole, so that it can still be copied or clicked.
        edges = [edge for x in _ADDRESS.finditer(body.plain) if cell_len(x[0]) > width for edge in x.span()]
        pieces: list[Text] = []
        for index, part in enumerate(body.divide(edges)):
            part = part[1:] if index and part.plain.startswith(" ") else part
            pieces += [part] if index % 2 else part.wrap(console, width) if part else []
        first, *rest = pieces or [Text()]
        rows += [line[:indent] + first, *(Text(" " * indent) + piece for piece in rest)]
    for row in rows:
        row.rstrip()
    return Text("\n").join(rows)


def show(message: Outgoing) -> None:
    """Print a message. For a pipe its lines stay whole."""
    console, text = Console(soft_wrap=True), render(message)
    console.print(wrapped(text, console) if console.is_terminal else text)


def chat(app: Application, persona_id: str | None) -> None:
    """Chat until the input ends. Without a persona, go on with the one that the last such chat ended on."""
    with Session(app, persona_id or app.note(LAST_PERSONA), show) as session:

        def say(line: str) -> None:
            before = session.persona_id
            session.tell(said(line))
            if not persona_id and session.persona_id != before:
                app.set_notes({LAST_PERSONA: session.persona_id})

        if not sys.stdin.isatty():
            for line in sys.stdin:
                say(line.strip())
                session.settle()
            return
        from prompt_toolkit import PromptSession  # only a real terminal needs this large library
        from prompt_toolkit.completion import WordCompleter
        from prompt_toolkit.patch_stdout import patch_stdout

        print(catalogue.render(sentence("terminal.welcome")))
        prompt: PromptSession[str] = PromptSession(
            YOU,
            completer=WordCompleter([f"/{name}" for name in summaries()], sentence=True),
            complete_while_typing=False,
            bottom_toolbar=lambda: _status(app, session),
            refresh_interval=0.3,
            reserve_space_for_menu=0,
        )
        with patch_stdout(raw=True), suppress(EOFError):
            sys.stdout.sleep_between_writes = 0  # type: ignore[union-attr]  # its default holds a message for 0.2 s
            while True:
                line = prompt.prompt()
                try:
                    say(line)
                except StoreError:
                    print(BOT + catalogue.render(sentence("terminal.not_stored")))


def _status(app: Application, session: Session) -> str:
    """Return the line under the prompt: the persona's name, and what the bot is busy with."""
    try:
        persona, workers, is_waiting = session.persona, app.work.roster.alive(), session.is_waiting()
    except StoreError:
        return f" {catalogue.render(sentence('terminal.no_redis'))}"
    state = catalogue.render(sentence("terminal.thinking")) if is_waiting else ""
    if workers and not any(worker.device for worker in workers):
        state = workers[0].activity or catalogue.render(sentence("terminal.loading"))
    return f" {persona.name if persona else ''}   {state}"
