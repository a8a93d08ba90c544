"""Estimates what a model needs of a machine, and finds the largest of the default models that fits."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import TuteeError
from core.model import hub
from core.model.setup import downloads
from core.model.setup.machine import Device, fullest_disk, memory_bytes
from core.settings import MODEL_SIZES

WEIGHT_BYTES = {"small": 723_674_912, "medium": 3_422_777_952, "large": 6_150_235_008}  # at 16 bits for a weight
# These three are fitted to the default models: to a worker's peak memory with the default encoders, and to the disk.
BASE_BYTES, RESIDENT_SHARE, PACKED_SHARE = 1.45e9, 0.44, 0.48
# A model fits comfortably if it takes at most these shares of the memory and of a card's, and leaves this much disk.
MEMORY_SHARE, CARD_SHARE, SPARE_DISK_BYTES = 0.45, 0.8, 3e9
MAX_PARAMETERS_TRAINED_WHOLE = 50_000_000


@dataclass(frozen=True, slots=True)
class Needs:
    memory: float
    card: float
    download: float
    packed: float  # for the packed weights, unless they are there already

    def disk(self, other_downloads: float = 0) -> tuple[Path, float, int]:
        """Return the folder, the bytes needed and the bytes free of the disk that would be fullest."""
        return fullest_disk({downloads.cache_folder(): self.download + other_downloads, hub.packed_root(): self.packed})


def needs_of(device: Device, weight_bytes: int, download_bytes: int, folder: Path | None) -> Needs:
    """Estimate a model's needs from the size of its weights. Its folder is None if nothing has been downloaded."""
    unpacked = weight_bytes / 2 * device.bytes_per_weight
    is_packed = folder and any(hub.packed_folder(folder).glob("*.weights"))
    return Needs(
        memory=BASE_BYTES + (RESIDENT_SHARE * weight_bytes if device.is_compiled or device.card_bytes else unpacked),
        card=BASE_BYTES + unpacked if device.card_bytes else 0,
        download=download_bytes,
        packed=PACKED_SHARE * weight_bytes if device.is_compiled and not is_packed else 0,
    )


def needs_of_size(device: Device, size: str) -> Needs:
    folder = hub.cached(MODEL_SIZES[size])
    return needs_of(device, WEIGHT_BYTES[size], 0 if folder else WEIGHT_BYTES[size], folder)


def check_trainable_whole(name: str, parameters: int) -> None:
    """Refuse a model that is too large for each persona to train a copy of it."""
    if parameters > MAX_PARAMETERS_TRAINED_WHOLE:
        raise TuteeError(
            f"TUTEE_LEARNING=paper trains a whole model per persona, and {name} is too large for that: "
            f"choose one under {MAX_PARAMETERS_TRAINED_WHOLE / 1e6:.0f}M parameters, or TUTEE_LEARNING=voice."
        )


def can_hold(size: str) -> bool:
    """Say whether the memory could hold a size at all."""
    return BASE_BYTES + RESIDENT_SHARE * WEIGHT_BYTES[size] < memory_bytes()


def obstacle(device: Device, size: str, other_downloads: float) -> str | None:
    """Say why a size does not suit this machine, or return None if it fits comfortably and runs on a fast path."""
    needs = needs_of_size(device, size)
    _, disk_needed, disk_free = needs.disk(other_downloads)
    obstacles = {
        "would be slow here": not (device.is_compiled or device.card_bytes),
        "needs more memory": needs.memory > MEMORY_SHARE * memory_bytes(),
        "needs a larger graphics card": needs.card > CARD_SHARE * device.card_bytes,
        "needs more free disk": disk_needed and disk_needed + SPARE_DISK_BYTES > disk_free,
    }
    return next((why for why, applies in obstacles.items() if applies), None)


def largest_that_fits(device: Device, other_downloads: float) -> str:
    """Return the largest size without an obstacle, or else the smallest."""
    return next((size for size in reversed(MODEL_SIZES) if not obstacle(device, size, other_downloads)), "small")
