"""Measures the memory, the disk and the device that a model would get."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from core.errors import TuteeError


@dataclass(frozen=True, slots=True)
class Device:
    name: str  # as torch writes it
    torch_version: str
    is_compiled: bool = False  # the model runs on the compiled kernels
    why_slow: str = ""  # why it does not, on a CPU
    bytes_per_weight: int = 4  # without the kernels
    card_bytes: int = 0  # the memory of a graphics card


def examine_device(wanted: str, model: Path | None = None) -> Device:
    """Return the device that TUTEE_DEVICE gives, and how the model in a folder would run there.

    That takes torch, and so another process, which gives its memory back and may crash.
    """
    command = [sys.executable, "-P", "-m", "core.model.setup.device_probe", wanted, str(model or "")]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = "".join(result.stderr.splitlines()[-1:])[:200] or f"exit code {result.returncode}"
        raise TuteeError(f"torch or numba does not start ({cause}): install tutee again, in a new environment.")
    answer = json.loads(result.stdout.splitlines()[-1])
    if "error" in answer:
        raise TuteeError(answer["error"])
    return Device(**answer)


def memory_bytes(root: Path = Path("/")) -> int:
    """Return the machine's memory, or the lowest limit on this process's control group and those above it."""
    limits = [int(psutil.virtual_memory().total)]
    groups, mounts = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 1 has a folder for each controller. In a container, the top of the tree is the container's own group.
        names = ["memory.limit_in_bytes"] if controllers else ["memory.max", "memory.high"]
        group = Path(path.lstrip("/"))
        for file in (mounts / controllers / each / name for each in (group, *group.parents) for name in names):
            with suppress(OSError, ValueError):  # A group without a limit has no such file, or "max" in it.
                limits.append(int(file.read_text()))
    return min(limits)


def fullest_disk(needs: dict[Path, float]) -> tuple[Path, float, int]:
    """Return the folder, the bytes needed and the bytes free of the disk where new files leave least room."""
    disks: dict[int, tuple[Path, float, int]] = {}
    for folder, size in needs.items():
        if size or not any(needs.values()):
            existing = next(each for each in (folder, *folder.parents) if each.exists())
            first, before, free = disks.get(
                disk := existing.stat().st_dev, (folder, 0, shutil.disk_usage(existing).free)
            )
            disks[disk] = first, before + size, free
    return min(disks.values(), key=lambda disk: disk[2] - disk[1])
