"""Decides which model a command's worker runs. The first start says what it chose, and on a terminal it asks."""

from pathlib import Path

from core.app.application import Application
from core.model import hub
from core.model.setup import sizes
from core.model.setup.machine import Device, examine_device, memory_bytes
from core.model.setup.progress import gigabytes
from core.settings import MODEL_SIZES, Settings
from tutee.questions import ask_choice, has_person, say

OTHERWISE = "To choose otherwise, set TUTEE_MODEL in .env to small, medium or large."
PURPOSES = {
    "small": "Enough for a help desk. The quickest.",
    "medium": "A better character.",
    "large": "The best character, also in other languages.",
}


def settle_model(app: Application, settings: Settings) -> Settings:
    """Return the settings with a model in the place of `auto`. The first size that is used is stored as its meaning."""
    if settings.model_url or settings.learning == "paper":
        return settings.without_auto()
    if settings.model != "auto":
        if (size := size_of(settings.model)) and sizes.can_hold(size):
            app.work.model_choice.settle(size)
        return settings
    return settings.with_model(size_in_use(app) or app.work.model_choice.settle(_choose(settings)))


def size_in_use(app: Application) -> str | None:
    """Return the size that a running worker has, or else the stored one."""
    running = (_size_in_roster(worker.settings["TUTEE_MODEL"]) for worker in app.work.roster.alive())
    return next(filter(None, running), None) or app.work.model_choice.stored()


def size_of(model: str) -> str | None:
    return next((size for size, name in MODEL_SIZES.items() if model == name), None)


def _size_in_roster(model: str) -> str | None:
    """The roster has only the last part of a model's name."""
    return next((size for size, name in MODEL_SIZES.items() if model == Path(name).name), None)


def inspect_model(settings: Settings) -> hub.ModelFiles:
    files = hub.inspect(settings.model, "TUTEE_MODEL")
    if settings.learning == "paper":  # A weight takes at most four bytes. The worker counts them exactly.
        sizes.check_trainable_whole(settings.model, files.weight_bytes // 4)
    return files


def inspect_encoders(settings: Settings) -> list[hub.ModelFiles]:
    return [hub.inspect(name, "TUTEE_ENCODER") for name in settings.encoder if settings.learning == "voice"]


def check_models(settings: Settings) -> None:
    """Refuse a model that cannot be had, before a worker starts and before any weights are downloaded."""
    if not settings.model_url:
        inspect_model(settings)
    inspect_encoders(settings)


def _choose(settings: Settings) -> str:
    device = examine_device(settings.device)
    encoders = sum(files.download_bytes for files in inspect_encoders(settings))
    size = sizes.largest_that_fits(device, encoders)
    free = sizes.needs_of_size(device, size).disk(encoders)[2]
    why = f"for this machine's {gigabytes(memory_bytes())} of memory and {gigabytes(free)} of free disk"
    if has_person():
        say(f"tutee chose the model {size} {why}.\n\n{_table(device, size, encoders)}\n")
        size = ask_choice("Which model", list(MODEL_SIZES), default=size)
        say(f"tutee will use {_named(size)}, and {_download(device, size, encoders)}.\n{OTHERWISE}\n")
    else:
        say(f"tutee chose the model {_named(size)} {why}, and {_download(device, size, encoders)}.")
        say(f"{OTHERWISE} For a help desk, small is enough.")
    return size


def _download(device: Device, size: str, encoders: int) -> str:
    total = sizes.needs_of_size(device, size).download + encoders
    return f"will download {gigabytes(total)}" if total else "has it already"


def _named(size: str) -> str:
    return f"{size} ({Path(MODEL_SIZES[size]).name})"


def _table(device: Device, chosen: str, encoders: int) -> str:
    rows = [f"  {'':<8}{'Download':<10}Memory"]
    for size, purpose in PURPOSES.items():
        needs, obstacle = sizes.needs_of_size(device, size), sizes.obstacle(device, size, encoders)
        download = gigabytes(total) if (total := needs.download + encoders) else "done"
        remark = f"Not advised: it {obstacle}." if obstacle and size != chosen else purpose
        rows.append(f"  {size:<8}{download:<10}{gigabytes(needs.memory):<9}{remark}")
    return "\n".join(rows)
