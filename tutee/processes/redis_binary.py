"""Chooses the server program for the private Redis, and installs one if none of those at hand will do."""

import asyncio
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from core.errors import TuteeError
from tutee.processes.folders import lock_file

# An older server does not see the folder of append-only files that version 7 introduced, and starts empty.
OLDEST_VERSION = (7, 0)


@dataclass(frozen=True, slots=True)
class Release:
    product: str  # This is "redis" or "valkey", whose file formats have diverged.
    version: tuple[int, int]

    def can_read(self, writer: "Release | None") -> bool:
        """Return whether this release is sure to read what `writer` stored. None stands for no known writer."""
        if self.version < OLDEST_VERSION:
            return False
        return writer is None or (self.product == writer.product and self.version >= writer.version)


def server_path(writer: Release | None = None, last_used: str = "") -> str:
    """Return the path of a server program that can read what `writer` stored.

    The program that was last used comes first, then those on the PATH, and then the one that tutee installs.
    """
    for name in (last_used, "redis-server", "valkey-server"):
        if (path := shutil.which(name)) and _can_read(path, writer):
            return str(Path(path).absolute())
    return _installed_server(writer)


def _can_read(path: str, writer: Release | None) -> bool:
    """Return whether the program at `path` runs, and is a release that can read what `writer` stored."""
    try:
        output = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    if not (found := re.search(rb"erver v=(\d+)\.(\d+)", output)):
        return False
    product = "redis" if output.startswith(b"Redis") else "valkey"
    return Release(product, (int(found[1]), int(found[2]))).can_read(writer)


def _installed_server(writer: Release | None) -> str:
    """Return conda-forge's server from the cache folder, installing it first if it is missing or too old."""
    product = writer.product if writer else "redis"
    major, minor = max(writer.version, OLDEST_VERSION) if writer else OLDEST_VERSION
    prefix = user_cache_path("tutee", ensure_exists=True) / product
    path, finished = str(prefix / "bin" / f"{product}-server"), prefix / "installed"
    with lock_file(prefix.with_suffix(".lock")):
        if finished.exists() and _can_read(path, writer):
            return path
        print(f"Installing {product}-server from conda-forge. This happens once.", file=sys.stderr)
        try:
            asyncio.run(_install(f"{product}-server >={major}.{minor}", prefix))
        except Exception as error:  # py-rattler's errors have no base class of their own.
            problem = type(error).__name__
        else:
            finished.touch()
            if _can_read(path, writer):
                return path
            problem = f"{path} does not run"
    raise TuteeError(
        f"{'Your data' if writer else 'tutee'} needs {product}-server {major}.{minor} or newer, which is not on the "
        f"PATH and could not be installed from conda-forge ({problem}): "
        "check your connection, install it yourself, or set TUTEE_REDIS_URL."
    )


async def _install(requirement: str, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    packages = await solve(["conda-forge"], [requirement], virtual_packages=VirtualPackage.detect())
    await install(packages, prefix, show_progress=False)
