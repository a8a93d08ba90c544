"""Checks that the models can be had, and that they fit the device, the memory and the disk."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from core.findings import Finding
from core.model import hub
from core.model.setup import sizes
from core.model.setup.machine import Device, examine_device, memory_bytes
from core.model.setup.progress import gigabytes
from core.settings import Settings
from tutee.processes.model_choice import inspect_encoders, inspect_model, size_of

SMALLER = "set TUTEE_MODEL to a smaller model"
TIGHT_SHARE = 0.75  # of the memory


def check_model_server(settings: Settings) -> Iterator[Finding]:
    from core.model.server.client import check_server

    yield Finding(f"The model server answers, with {check_server(settings)}.")


class ModelChecks:
    """Run the checks in this order. Each uses what the earlier ones found, and says nothing if that is missing."""

    def __init__(self, settings: Settings, size_in_use: str | None) -> None:
        self._settings, self._size_in_use = settings, size_in_use
        self._device: Device | None = None
        self._encoder_downloads = 0
        self._needs = sizes.Needs(sizes.BASE_BYTES, 0, 0, 0) if settings.model_url else None
        self._can_be_smaller = False

    def check_device(self) -> Iterator[Finding]:
        self._device = device = examine_device(self._settings.device)
        memory = f", which has {gigabytes(device.card_bytes)}" if device.card_bytes else ""
        yield Finding(f"torch {device.torch_version} computes on {device.name}{memory}.")

    def check_encoders(self) -> Iterator[Finding]:
        if encoders := inspect_encoders(self._settings):
            self._encoder_downloads = sum(files.download_bytes for files in encoders)
            names = " and ".join(Path(name).name for name in self._settings.encoder)
            yield Finding(f"{names}: {_to_download(self._encoder_downloads)}.")

    def check_model(self) -> Iterator[Finding]:
        settings, why = self._settings, ""
        if settings.model == "auto" and settings.learning == "voice":
            size = self._size_in_use or (
                self._device and sizes.largest_that_fits(self._device, self._encoder_downloads)
            )
            if not size:
                return
            why = ", which this installation keeps" if self._size_in_use else ", which the first start would choose"
            settings = settings.with_model(size)
        settings = settings.without_auto()
        files, name, size_name = inspect_model(settings), settings.model, size_of(settings.model)
        title = f"{size_name} ({Path(name).name})" if size_name else name
        yield Finding(f"{title}{why}: {_to_download(files.download_bytes)}.")
        if self._device:
            self._can_be_smaller = size_name != "small"
            # What the device's check found holds for the default models.
            device = self._device if size_name else examine_device(settings.device, files.folder)
            yield from self._check_speed(files, device)

    def check_memory(self) -> Iterator[Finding]:
        if not (needs := self._needs):
            return
        total, fix = memory_bytes(), f"{SMALLER}, or give it more" if self._can_be_smaller else "give it more"
        facts = f"A worker needs about {gigabytes(needs.memory)} of the {gigabytes(total)} here"
        if needs.memory > total:
            yield Finding(f"{facts}: {fix}.", "failed")
        elif needs.memory > TIGHT_SHARE * total:
            yield Finding(f"{facts}, which leaves little for other programs: {fix}.", "warning")
        else:
            yield Finding(f"{facts}.")
        if self._device and needs.card > self._device.card_bytes:
            yield Finding(
                f"The model needs about {gigabytes(needs.card)} on the graphics card, which has less: {SMALLER}, "
                "or TUTEE_DEVICE to cpu.",
                "failed",
            )

    def check_disk(self) -> Iterator[Finding]:
        if not self._needs:
            return
        folder, needed, free = self._needs.disk(self._encoder_downloads)
        amount = f"{gigabytes(needed)} more" if needed else "no more room"
        facts = f"The models need {amount}, and the disk of {folder} has {gigabytes(free)} free"
        if needed > free:
            fix = f", or {SMALLER}" if self._can_be_smaller else ""
            yield Finding(f"{facts}: free some, point HF_HOME and XDG_CACHE_HOME at another disk{fix}.", "failed")
        else:
            yield Finding(f"{facts}.")

    def _check_speed(self, files: hub.ModelFiles, device: Device) -> Iterator[Finding]:
        """Say whether the model runs on a fast path, and work out its needs on the path that it takes."""
        if self._settings.learning == "paper":  # This trains all weights, and so cannot use the kernels.
            device = replace(device, is_compiled=False, why_slow="", bytes_per_weight=4)
        self._needs = sizes.needs_of(device, files.weight_bytes, files.download_bytes, files.folder)
        if device.why_slow:
            fix = "use a graphics card" if self._device and self._device.why_slow else "use small, medium or large"
            yield Finding(
                f"It runs several times slower, because {device.why_slow}: {fix}, or set TUTEE_MODEL_URL.",
                "warning",
            )
        else:
            yield Finding(f"It runs on {device.name}{', on the fast path' if device.is_compiled else ''}.")


def _to_download(size: int) -> str:
    return f"{gigabytes(size)} to download" if size else "on the disk"
