"""Finds the files in which the private Redis keeps its data, and tells which release wrote them.

Since Redis 7 a manifest lists the files: a snapshot, and then files of the commands that came after it. Earlier
releases keep a single file, which a later one takes over as it starts.
"""

import re
from pathlib import Path

from core.errors import TuteeError
from tutee.processes.redis_binary import Release

SINGLE_FILE = "appendonly.aof"
PARTS_FOLDER = "appendonlydir"
MANIFEST = "appendonly.aof.manifest"
FIRST_SNAPSHOT = "appendonly.aof.1.base.rdb"  # A new server writes this, with no data in it, before its manifest.
SNAPSHOT_SIGNATURES = (b"REDIS", b"VALKEY")


def data_files(folder: Path) -> list[Path]:
    """Return the files that Redis will load, in order. Raise a TuteeError if some are missing or would be ignored."""
    parts = folder / PARTS_FOLDER
    manifest = parts / MANIFEST
    text = manifest.read_text(errors="replace") if manifest.exists() else ""
    files = [parts / name for name in re.findall(r"(?m)^file ([\w.]+) seq \d+ type [bi]\b", text)]
    if not files:
        if any(path.name != FIRST_SNAPSHOT and path.stat().st_size for path in parts.glob(f"{SINGLE_FILE}*")):
            raise damage_error(folder, f"{manifest}, which lists its files, is missing or unreadable")
        return _single_file(folder)
    if files == [parts / SINGLE_FILE] and not files[0].exists():
        return _single_file(folder)  # A server was interrupted while taking the file over, and the next will finish.
    for path in files:
        if not path.exists():
            raise damage_error(folder, f"{path} is missing")
    return files


def _single_file(folder: Path) -> list[Path]:
    return [folder / SINGLE_FILE] if (folder / SINGLE_FILE).exists() else []


def ignored_file(folder: Path) -> Path | None:
    """Return the file of a server older than Redis 7 that once started beside newer data, if there is such a file."""
    path = folder / SINGLE_FILE
    return path if path.exists() and path.stat().st_size and path not in data_files(folder) else None


def writer(folder: Path) -> Release | None:
    """Return the release that wrote the data's snapshot, or None if there is no snapshot that names one."""
    if not (files := data_files(folder)):
        return None
    with files[0].open("rb") as file:
        header = file.read(128)
    if header.startswith(SNAPSHOT_SIGNATURES):
        for product in ("valkey", "redis"):  # Some releases of Valkey give a version of Redis too.
            if found := re.search(product.encode() + rb"-ver.(\d+)\.(\d+)", header, re.DOTALL):
                return Release(product, (int(found[1]), int(found[2])))
    return None


def remove_unfinished_rewrites(folder: Path) -> None:
    """Delete the temporary files that a crash during a rewrite leaves. No server may be running in the folder."""
    for path in folder.glob("temp-rewriteaof-*.aof"):
        path.unlink()


def damage_error(folder: Path, problem: str, other_fix: str = "") -> TuteeError:
    return TuteeError(
        f"The private Redis's data is damaged: {problem}. Nothing was changed. "
        f"Move {folder} elsewhere, and load a backup with `tutee restore`. {other_fix}".strip()
    )
