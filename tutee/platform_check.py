"""Says whether the pinned torch can be installed for this Python and this system.

The Makefile runs this file before anything is installed, perhaps with an old Python. So it needs only the standard
library and the syntax of Python 3.6.
"""

import importlib.util
import platform
import shutil
import sys

OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
OLDEST_MACOS, OLDEST_GLIBC = (14, 0), (2, 28)


def problem() -> str:
    """Return one sentence with what is wrong and its fix, or ""."""
    return _python_problem() or _system_problem()


def _system_problem() -> str:
    system, processor = platform.system(), platform.machine()
    if system == "Darwin":
        if processor != "arm64":
            return "torch has no build for Intel Macs: use Docker, or on Apple silicon a Python for arm64."
        release = platform.mac_ver()[0]  # A Python that was built with old tools reports 10.16 for any newer macOS.
        if release != "10.16" and _numbers(release) < OLDEST_MACOS:
            return f"torch needs macOS {OLDEST_MACOS[0]} or newer, and this is {release}: upgrade it, or use Docker."
        return ""
    if system != "Linux":
        return f"tutee runs on Linux and macOS, and this is {system}: use Docker, or on Windows use WSL."
    if processor not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
        return "torch needs a 64-bit x86 or ARM system: use one of those, with a 64-bit Python."
    library, version = platform.libc_ver()
    if library != "glibc" or _numbers(version) < OLDEST_GLIBC:
        return f"torch needs glibc {_dotted(OLDEST_GLIBC)} or newer, which this Linux lacks: use Debian, or Docker."
    return ""


def _python_problem() -> str:
    if OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        return ""
    names = [f"python3.{minor}" for minor in range(NEWEST_PYTHON[1], OLDEST_PYTHON[1] - 1, -1)]
    found = next(filter(shutil.which, names), None)
    return (
        f"tutee needs Python {_dotted(OLDEST_PYTHON)} to {_dotted(NEWEST_PYTHON)}, and this is "
        f"{_dotted(sys.version_info[:2])}: {'' if found else 'install one, and '}"
        f"run make again with PYTHON={found or names[0]}."
    )


def _venv_problem() -> str:
    if importlib.util.find_spec("ensurepip"):
        return ""
    return f"This Python cannot make a virtual environment: install python{_dotted(sys.version_info[:2])}-venv."


def _numbers(version: str) -> "tuple[int, ...]":
    return (*(int(part) for part in version.split(".") if part.isdigit()), 0)


def _dotted(version: "tuple[int, ...]") -> str:
    return ".".join(map(str, version))


if __name__ == "__main__":
    sys.exit(problem() or _venv_problem() or None)
