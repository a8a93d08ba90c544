"""The `tutee` command. Each command imports what it needs, so that --help is quick and no bot loads torch."""

import atexit
import gc
import os
import signal
import sys
import traceback
from enum import StrEnum
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from bots.adapter import Platform
from bots.registry import PLATFORMS
from core.domain.lessons import EXPORT_FORMATS
from core.domain.personas import Kind
from core.domain.sentences import Refusal
from core.errors import StoreFull, TuteeError
from core.formats.options import Options
from tutee.commands.file_options import Encoding, KeepSecrets, MessageColumn, ReplyColumn, Sheet, Speaker
from tutee.commands.train import train
from tutee.processes.children import REFUSED

app = typer.Typer(
    help="A chat bot that anyone teaches by talking to it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PERSONA_HELP = "A persona's name, as `tutee status` lists it."
Persona = Annotated[str, typer.Option(help=PERSONA_HELP, show_default=False)]
AnyPersona = Annotated[str | None, typer.Option(help=PERSONA_HELP)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsChild = Annotated[bool, typer.Option("--child", hidden=True)]


Role = StrEnum("Role", ["worker", *(platform.name for platform in PLATFORMS)])  # type: ignore[misc]
Format = StrEnum("Format", list(EXPORT_FORMATS))  # type: ignore[misc]


@app.command()
def chat(persona: AnyPersona = None) -> None:
    """Chat and teach in the terminal. Piped input is read one line per turn."""
    from tutee.commands import talking

    talking.chat(persona)


@app.command()
def ask(
    persona: Persona,
    message: Annotated[str | None, typer.Argument(help="Without it, each line of standard input.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the candidates for a message, with no history and no learning."""
    from tutee.commands import talking

    talking.ask(persona, message, as_json)


@app.command()
def up() -> None:
    """Run a worker and every bot that has a token, until stopped. On a terminal, this helps to get a first token."""
    from tutee.commands import serving

    serving.up()


def _add_bot_command(platform: Platform) -> None:
    @app.command(platform.name, help=f"Run the {platform.name.title()} bot alone.")
    def run_bot(child: AsChild = False) -> None:
        from tutee.commands import serving

        serving.bot(platform, child)


for each in PLATFORMS:
    _add_bot_command(each)


@app.command()
def worker(child: AsChild = False, worker_id: Annotated[str, typer.Option("--id", hidden=True)] = "") -> None:
    """Run one worker alone."""
    from tutee.commands import serving

    serving.worker(child, worker_id)


@app.command()
def invite() -> None:
    """Print a one-time Telegram link: the owner's, until there is one."""
    from tutee.commands import serving

    serving.invite()


@app.command("import")
def import_(
    file: Annotated[
        Path | None,
        typer.Argument(help="CSV, TSV, xlsx, JSON, JSON Lines, YAML, .qna, or a Telegram, Slack or WhatsApp export."),
    ] = None,
    persona: AnyPersona = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the file, and what it would change.")] = False,
    sync: Annotated[bool, typer.Option("--sync", help="Also retire the imported answers that a sheet lacks.")] = False,
    kind: Annotated[
        Kind | None, typer.Option(help="A helpdesk says only what it was taught, and a character also improvises.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Forget the persona's latest import, with no FILE.")] = False,
    speaker: Speaker = "",
    message_column: MessageColumn = "",
    reply_column: ReplyColumn = "",
    sheet: Sheet = "",
    encoding: Encoding = "",
    keep_secrets: KeepSecrets = False,
) -> None:
    """Add lessons from a file, making the persona if need be, and wait until they are learned."""
    from core.chat.importing.planning import ImportOptions
    from tutee.commands import transfer

    options = Options(speaker, message_column, reply_column, sheet, encoding, keep_secrets)
    import_options = ImportOptions(sync, kind)
    if undo:
        if file or dry_run or sync or kind or not persona:
            raise TuteeError("--undo forgets a persona's latest import: give it --persona, and no file or other flag.")
        transfer.undo_import(persona)
    elif not file:
        raise TuteeError("Name the file to import: tutee import FILE --persona P.")
    elif dry_run and persona:
        transfer.preview_import(file, persona, options, import_options)
    elif dry_run and not (sync or kind):
        transfer.preview(file, options)
    elif not persona:
        raise TuteeError("Name the persona that is to learn with --persona, or look at the file with --dry-run.")
    else:
        transfer.import_file(file, persona, options, import_options)


@app.command()
def assign(
    persona: Persona,
    to: Annotated[
        str, typer.Option(help="A workspace or group, as `/persona NAME` there names it.", show_default=False)
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Take the persona away from there again.")] = False,
) -> None:
    """Put a persona to use in a Slack workspace or a Telegram group, as the default of its chats."""
    from tutee.commands import serving

    serving.assign(persona, to, undo)


@app.command()
def export(
    persona: AnyPersona = None,
    format: Annotated[
        Format, typer.Option(help="tutee's own, OpenAI's messages, chosen and rejected pairs, or a table.")
    ] = Format["jsonl"],
) -> None:
    """Write lessons to standard output, oldest first. Without --persona, those of all personas."""
    from tutee.commands import transfer

    transfer.export(persona, format)


@app.command()
def status(
    as_json: AsJson = False,
    role: Annotated[Role | None, typer.Option(help="Let the exit code speak of this role alone.")] = None,
) -> None:
    """Show Redis, the workers, the queue and the personas. The exit code is 0 if messages can be answered."""
    from tutee.commands import health

    raise typer.Exit(0 if health.status(as_json, role) else 1)


@app.command()
def doctor() -> None:
    """Check the set-up, and say how to fix what is wrong. The output holds no secret."""
    from tutee.doctor import report

    raise typer.Exit(0 if report.run() else 1)


@app.command()
def backup(file: Path) -> None:
    """Save all personas, lessons and permissions to one file, also while tutee runs."""
    from tutee.commands import backups

    backups.backup(file)


@app.command()
def restore(
    file: Path, overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the data that is there.")] = False
) -> None:
    """Load a backup, after checking all of it."""
    from tutee.commands import backups

    backups.restore(file, overwrite)


app.command()(train)


def main() -> None:
    """Run the command, and turn any failure into one sentence and an exit code."""
    # By default an idle OpenMP thread spins for milliseconds, on the core that its busy partner needs on a laptop.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # httpx would import its own command line, and with it rich and pygments: 4 MB that no bot or worker needs.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    atexit.register(gc.freeze)  # Python would otherwise look through every object for garbage as it exits.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:  # as nohup leaves it
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8")):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if stream.isatty() else encoding)
    try:
        app()
    except TuteeError as error:
        _fail(str(error), REFUSED)
    except Refusal as refusal:
        from core.messages.catalogue import render

        _fail(render(refusal.sentence), REFUSED)
    except StoreFull as full:
        remedy = "raise its maxmemory" if full.lacks == "memory" else "free some space on its disk"
        _fail(f"Redis is full, so nothing was stored: {remedy}, or make room with `tutee import --undo`.", REFUSED)
    except UnicodeError:
        _fail("The input is not UTF-8 text: convert it to UTF-8.", REFUSED)
    except Exception as error:  # its message may quote a user, so only its kind and place are told
        if type(error).__module__.startswith("redis."):
            _fail(f"Redis failed ({type(error).__name__}): check that it is running.", 1)
        traceback.print_tb(error.__traceback__)
        _fail(f"tutee failed unexpectedly, with {type(error).__name__}.", 1)


def _fail(sentence: str, code: int) -> NoReturn:
    if sentence:  # or a child has said it already
        from bots.text import printable

        print(printable(sentence), file=sys.stderr)  # it may quote a file
    sys.exit(code)
