"""Finds a model's files, and downloads them on first use. A command can call this early, since it needs no torch."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from core.errors import TuteeError
from core.model.setup import downloads

WEIGHTS = "model*.safetensors"
REQUIRED_FILES = {
    "config.json": ["config.json"],
    "its weights (model.safetensors)": [WEIGHTS],
    "its tokenizer (tokenizer.json)": ["tokenizer.json", "vocab.*", "*.model"],
}


@dataclass(frozen=True, slots=True)
class ModelFiles:
    folder: Path  # It holds at least config.json.
    weight_bytes: int
    listing: downloads.Listing | None = None  # only while files are missing

    @property
    def download_bytes(self) -> int:
        return sum(self.listing.missing.values()) if self.listing else 0


def locate(name: str, setting: str) -> Path:
    """Return the folder of a model, given as a folder or a hub id, and download it unless it is cached.

    `setting` is the variable that named the model, for error messages.
    """
    files = inspect(name, setting)
    if files.listing:
        files.listing.fetch(files.folder)
    return files.folder


def inspect(name: str, setting: str) -> ModelFiles:
    """Find out what a model consists of, and refuse one that cannot be used. Only its config.json is downloaded."""
    folder, listing = Path(name).expanduser(), None
    if not folder.is_dir() and not (folder := cached(name) or folder).is_dir():
        listing = downloads.list_files(name, setting)
    sizes = listing.sizes if listing else _file_sizes(folder)
    if piece := _missing_piece(sizes) or (not listing and _missing_shard(folder)):
        raise TuteeError(f"The model {name} lacks {piece}: point {setting} at a complete model.")
    if listing:
        folder = listing.fetch_file("config.json").parent
    if _needs_own_code(folder):
        raise TuteeError(
            f"The model {name} needs code of its own, which tutee never runs: point {setting} at another model."
        )
    return ModelFiles(folder, sum(size for file, size in sizes.items() if fnmatch(file, WEIGHTS)), listing)


def cached(name: str) -> Path | None:
    """Return the folder of a hub model that is completely in the cache, without using the network."""
    folder = downloads.cached_folder(name)
    return folder if folder and not (_missing_piece(_file_sizes(folder)) or _missing_shard(folder)) else None


def packed_root() -> Path:
    return user_cache_path("tutee") / "packed"


def packed_folder(model: Path) -> Path:
    """Return the folder for the packed weights of the model in a folder."""
    return packed_root() / hashlib.sha256(repr(str(model.resolve())).encode()).hexdigest()[:16]


def _file_sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.glob("*") if path.is_file()}


def _missing_piece(files: Iterable[str]) -> str | None:
    """Name the first required file that is not among a model's files."""
    lacking = (piece for piece, globs in REQUIRED_FILES.items() if not any(fnmatch(f, g) for f in files for g in globs))
    return next(lacking, None)


def _missing_shard(folder: Path) -> str | None:
    """Name a file that the index of a model's weights lists, and that its folder lacks."""
    if (folder / "model.safetensors").exists():  # transformers then reads no index
        return None
    shards = _read_json(folder / "model.safetensors.index.json").get("weight_map", {}).values()
    return next((shard for shard in sorted(set(shards)) if not (folder / shard).exists()), None)


def _needs_own_code(folder: Path) -> bool:
    """Say whether a model brings Python code for an architecture that transformers does not have."""
    config = _read_json(folder / "config.json")
    if "auto_map" not in config:
        return False
    from transformers import CONFIG_MAPPING

    return config.get("model_type") not in CONFIG_MAPPING


def _read_json(path: Path) -> dict[str, Any]:
    """Return the object in a file. For a missing or damaged one it is empty, since loading the model reports that."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}
