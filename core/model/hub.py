"""Finds a model's files, and downloads them on first use. A command can call this early, since it needs no torch."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

from core.errors import TuteeError

DOWNLOADED_FILES = ["*.json", "*.safetensors", "*.model", "merges.txt", "vocab.txt"]  # nothing that would be unpickled
REQUIRED_FILES = {
    "config.json": ["config.json"],
    "its weights (model.safetensors)": ["model*.safetensors"],
    "its tokenizer (tokenizer.json)": ["tokenizer.json", "vocab.*", "*.model"],
}


def locate(name: str, setting: str) -> Path:
    """Return the folder of a model, given as a folder or a hub id, and download it unless it is cached.

    `setting` is the variable that named the model, for error messages.
    """
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached(name) or _download(name, setting)
    if piece := _missing_piece(folder):
        raise TuteeError(f"The model {name} lacks {piece}: point {setting} at a complete model.")
    return folder


def _missing_piece(folder: Path) -> str | None:
    """Name the first required file that a model's folder lacks, or return None if it is complete."""
    return next((piece for piece, globs in REQUIRED_FILES.items() if not any(any(folder.glob(g)) for g in globs)), None)


def _snapshot(name: str, *, offline: bool) -> Path:
    """Return the hub cache's folder for a model, after fetching its missing files unless `offline` is set."""
    return Path(
        snapshot_download(name, allow_patterns=DOWNLOADED_FILES, ignore_patterns="*/*", local_files_only=offline)
    )


def _cached(name: str) -> Path | None:
    """Return the folder of a model that is completely in the cache, without using the network."""
    with suppress(OSError, HFValidationError):
        folder = _snapshot(name, offline=True)
        if not _missing_piece(folder):  # an interrupted download leaves an incomplete folder
            return folder
    return None


def _download(name: str, setting: str) -> Path:
    """Download a model, and turn any failure into an error that says what to check."""
    try:
        return _snapshot(name, offline=False)
    except (RepositoryNotFoundError, HFValidationError):
        problem = "is neither a folder nor a public model on huggingface.co"
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        problem = f"could not be downloaded from huggingface.co ({type(error).__name__})"
    raise TuteeError(f"The model {name} {problem}: check {setting} and your connection.")
