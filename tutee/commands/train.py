"""`tutee train`: offline training of the paper's Seq2Seq."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from core.errors import TuteeError
from core.formats.options import Options
from tutee.commands.file_options import Encoding, KeepSecrets, MessageColumn, ReplyColumn, Sheet, Speaker

UNITS, BATCH_SIZE = 300, 64


def train(
    corpus: Annotated[
        Path | None,
        typer.Argument(help="Phase 1: the Cornell zip or folder, or a file to import. Left out, Cornell is fetched."),
    ] = None,
    chat: Annotated[Path | None, typer.Option(help="Phase 2: a smaller set of short chat, of the same kinds.")] = None,
    out: Annotated[Path | None, typer.Option(help="The model's folder. Left out, seq2seq in the data folder.")] = None,
    minutes: Annotated[float, typer.Option(help="The most to train for, counting earlier runs into --out.")] = 20,
    batch_size: Annotated[int, typer.Option(min=1, max=4096, help="Pairs per step. The paper has 10.")] = BATCH_SIZE,
    units: Annotated[int, typer.Option(min=8, max=4096, help="LSTM units in each of the two layers.")] = UNITS,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides the split and every random draw.")] = 0,
    speaker: Speaker = "",
    message_column: MessageColumn = "",
    reply_column: ReplyColumn = "",
    sheet: Sheet = "",
    encoding: Encoding = "",
    keep_secrets: KeepSecrets = False,
) -> None:
    """Train the paper's Seq2Seq. Run the same command again to resume."""
    from core.formats import dialogue
    from core.settings import load_settings

    if not 0 < minutes < 1e6:
        raise TuteeError(f"--minutes {minutes:g} is out of range: give a number above 0 and below a million.")
    settings = load_settings()
    out = (out or settings.data_dir / "seq2seq").absolute()
    options = Options(speaker, message_column, reply_column, sheet, encoding, keep_secrets)
    short_chat = dialogue.read(chat, options, typer.echo) if chat else None
    conversations = dialogue.read(corpus or _fetch_cornell(settings.data_dir), options, typer.echo)

    import torch

    from core.model.device import choose_device, usable_cores
    from core.model.seq2seq.training_run import TrainingRun
    from tutee.commands.train_display import TrainingDisplay

    torch.set_num_threads(settings.threads or usable_cores())
    device = choose_device(settings.device)
    typer.echo(f"Training on {device}. After an interruption, the same command resumes.")
    display = TrainingDisplay()
    try:
        with display.bar:
            TrainingRun(out, units, batch_size, seed, device, display).run(conversations, short_chat, 60 * minutes)
    except OSError as error:
        raise TuteeError(f"{out} cannot be written ({error.strerror}): choose another --out.") from None
    typer.echo(f"Chat with it: TUTEE_MODEL={shlex.quote(str(out))} TUTEE_LEARNING=paper tutee chat")


def _fetch_cornell(data_dir: Path) -> Path:
    from core.formats import cornell

    path = data_dir / "cornell_movie_dialogs_corpus.zip"
    if not path.exists():
        typer.echo(f"Downloading {cornell.URL}")
        cornell.download(path)
    return path
