"""The file in the cache folder that holds a model's packed weights. Workers map it, and so share its memory.

It holds named arrays, each starting on a cache line, then their index as JSON, and last the index's offset in 8 bytes.
"""

import hashlib
import json
import math
import mmap
import os
import shutil
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from core.errors import TuteeError
from core.model.backbones.compiled.packer import Write
from core.model.hub import packed_folder, packed_root
from core.model.kernels.compiling import SOURCE_HASH, source_hash
from core.model.kernels.linear import Linear
from core.model.kernels.tile import COLUMNS
from core.model.setup.progress import activity
from core.model.setup.sizes import PACKED_SHARE

CODE_VERSION = SOURCE_HASH, source_hash(Path(__file__).parent), COLUMNS


class PackedFile:
    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._memory = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ)
        with suppress(AttributeError, OSError):  # Only Linux has huge pages for files. They save a step about 7%.
            self._memory.madvise(mmap.MADV_HUGEPAGE)
        self._index = json.loads(self._memory[int.from_bytes(self._memory[-8:]) : -8])

    def __contains__(self, name: str) -> bool:
        return name in self._index

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Return an array, which lies in the mapped file and is read-only."""
        offset, dtype, shape = self._index[name]
        return np.frombuffer(self._memory, dtype, math.prod(shape), offset).reshape(shape)

    def rows(self, name: str, indices: Iterable[int]) -> NDArray[Any]:
        """Read some rows of a table. They are copied from the file, so that the table never takes up memory."""
        offset, dtype, (_, width) = self._index[name]
        size = width * np.dtype(dtype).itemsize
        data = b"".join(os.pread(self._descriptor, size, offset + index * size) for index in indices)
        return np.frombuffer(data, dtype).reshape(-1, width)

    def product(self, modules: Sequence[str]) -> Linear:
        """Return the linear modules that were packed together."""
        return Linear(*(self[f"{modules[0]}.packed.{field.name}"] for field in fields(Linear)))


def open_packed(model: Path, pack: Callable[[Write], None]) -> PackedFile:
    """Open the packed weights of the model in a folder. They are written first if the model or the code has changed."""
    model, root = model.resolve(), packed_root()
    files = [(path.name, path.stat()) for path in (model / "config.json", *sorted(model.glob("model*.safetensors")))]
    version = _hash((CODE_VERSION, [(name, stat.st_size, stat.st_ctime_ns) for name, stat in files]))
    folder = packed_folder(model)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):  # A second worker waits here for the first one's result.
            (folder / "source").write_bytes(bytes(model))
            with suppress(FileNotFoundError, ValueError):  # The second means that the file was cut short.
                return PackedFile(folder / f"{version}.weights")
            _delete_outdated(folder)
            expected = round(PACKED_SHARE * sum(stat.st_size for _, stat in files))
            with activity("packing the model's weights, which happens once", expected) as report:
                _write(folder / f"{version}.weights", pack, report)
            return PackedFile(folder / f"{version}.weights")
    except OSError as error:
        raise TuteeError(
            f"The model's packed weights cannot be kept in {root} ({error.strerror}): make room there, or point "
            "XDG_CACHE_HOME at another folder."
        ) from error


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _delete_outdated(folder: Path) -> None:
    """Delete a model's earlier packings, and those of all models that no longer exist. Mapped files stay usable."""
    for path in folder.glob("*.weights"):
        path.unlink()
    for source in folder.parent.glob("*/source"):
        with suppress(OSError):  # Another worker may be deleting it too.
            if not Path(os.fsdecode(source.read_bytes())).exists():
                shutil.rmtree(source.parent)


def _write(path: Path, pack: Callable[[Write], None], report: Callable[[int], None]) -> None:
    """Have `pack` write arrays into a file, which gets its name only when all of it is on the disk."""
    index, partial = {}, path.with_name("partial.weights")
    try:
        with partial.open("wb") as file:

            def write(name: str, array: NDArray[Any]) -> None:
                file.write(bytes(-file.tell() % 64))
                index[name] = file.tell(), array.dtype.name, array.shape
                file.write(np.ascontiguousarray(array).data)
                report(file.tell())

            pack(write)
            start = file.tell()
            file.write(json.dumps(index).encode() + start.to_bytes(8))
            file.flush()
            os.fsync(file.fileno())
            with suppress(AttributeError):  # Linux then reads the file back in huge pages.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
