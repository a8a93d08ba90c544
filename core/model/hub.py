"""Finds a model's files, downloading them on first use. Needs no torch, so a command can do it up front."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

from core.errors import TuteeError

WANTED = ["*.json", "*.safetensors", "*.model", "merges.txt", "vocab.txt"]  # nothing that would be unpickled
PIECES = {
    "config.json": ["config.json"],
    "its weights (model.safetensors)": ["model*.safetensors"],
    "its tokenizer (tokenizer.json)": ["tokenizer.json", "vocab.*", "*.model"],
}


def locate(name: str, setting: str) -> Path:
    """The folder of the model that `setting` names. A model that is cached needs no network."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached(name) or _download(name, setting)
    if piece := _missing_piece(folder):
        raise TuteeError(f"The model {name} lacks {piece}: point {setting} at a complete model.")
    return folder


def _missing_piece(folder: Path) -> str | None:
    return next((piece for piece, globs in PIECES.items() if not any(any(folder.glob(g)) for g in globs)), None)


def _snapshot(name: str, *, offline: bool) -> Path:
    return Path(snapshot_download(name, allow_patterns=WANTED, ignore_patterns="*/*", local_files_only=offline))


def _cached(name: str) -> Path | None:
    with suppress(OSError, HFValidationError):
        folder = _snapshot(name, offline=True)
        if not _missing_piece(folder):  # or a download was interrupted
            return folder
    return None


def _download(name: str, setting: str) -> Path:
    try:
        return _snapshot(name, offline=False)
    except (RepositoryNotFoundError, HFValidationError):
        problem = "is neither a folder nor a public model on huggingface.co"
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        problem = f"could not be downloaded from huggingface.co ({type(error).__name__})"
    raise TuteeError(f"The model {name} {problem}: check {setting} and your connection.")
