"""Compiles the kernels, and keeps the machine code for as long as their source stays the same."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path


def source_hash(folder: Path) -> str:
    """Return a short hash of the Python files in a folder."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:16]


SOURCE_HASH = source_hash(Path(__file__).parent)
CACHE_FOLDER = Path(numba.config.CACHE_DIR or user_cache_path("tutee") / "kernels") / SOURCE_HASH


def has_machine_code() -> bool:
    """Say whether an earlier start has compiled any kernel of this version."""
    return any(CACHE_FOLDER.rglob("*.nbi"))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function when it is first called, or load it from the cache. It runs without the interpreter's lock.

    numba notices only a change to the function's own file, so each version of this folder gets a cache of its own.
    Fast math stays off. It would let each copy of a function round differently, and freshly compiled code does not
    always call the same copy as cached code.
    """
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(CACHE_FOLDER)
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    finally:
        numba.config.CACHE_DIR = usual


def helper(function: Callable[..., Any]) -> Any:
    """Compile a small function into each kernel that calls it."""
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
