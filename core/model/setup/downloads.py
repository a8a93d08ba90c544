"""Lists and fetches a model's files on the Hugging Face hub, and says what to do if that fails.

The hub's client is imported only where it is used, since a start that finds the default models needs none of it.
"""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from core.errors import TuteeError
from core.model.setup.progress import activity
from core.settings import DEFAULT_ENCODERS, MODEL_SIZES

# The default models are taken at these commits, so that a change on the hub changes no installation.
REVISIONS = {
    MODEL_SIZES["small"]: "a10cc1512eabd3dde888204e902eca88bddb4951",
    MODEL_SIZES["medium"]: "31b70e2e869a7173562077fd711b654946d38674",
    MODEL_SIZES["large"]: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    DEFAULT_ENCODERS[0]: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DEFAULT_ENCODERS[1]: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
}
# None of these files would be unpickled or run.
WANTED_FILES = ["*.json", "*.jinja", "model*.safetensors", "*.model", "merges.txt", "vocab.txt"]
ABANDONED_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Listing:
    """The files of a model on the hub. `setting` is the variable that named the model, for error messages."""

    name: str
    setting: str
    sizes: dict[str, int]
    missing: dict[str, int]  # the sizes of those that are not in the cache yet

    def fetch_file(self, file: str, report: Callable[[int], None] = lambda done: None) -> Path:
        from huggingface_hub import hf_hub_download

        counter = type("Counter", (_ByteCounter,), {"report": staticmethod(report)})
        with _explain_errors(self.name, self.setting):
            return Path(hf_hub_download(filename=file, tqdm_class=cast(Any, counter), **_address(self.name)))

    def fetch(self, folder: Path) -> None:
        """Download the missing files into the model's folder.

        The weights come last, so that a folder which has them is complete. The files are fetched in the calling
        thread, so that a signal stops the download and removes the unfinished file.
        """
        _delete_abandoned_files(folder.parent.parent / "blobs")
        done = 0
        with activity(f"downloading {Path(self.name).name}", sum(self.missing.values())) as report:
            for file in sorted(self.sizes, key=lambda file: file.endswith(".safetensors")):
                self.fetch_file(file, partial(lambda before, count: report(before + count), done))
                done += self.missing.get(file, 0)


def list_files(name: str, setting: str) -> Listing:
    """Ask the hub for a model's files. This also finds out whether they may be downloaded."""
    from huggingface_hub import snapshot_download

    with _explain_errors(name, setting):
        files = snapshot_download(**_selection(name), tqdm_class=cast(Any, _ByteCounter), dry_run=True)
    sizes = {file.filename: file.file_size or 0 for file in files}
    return Listing(name, setting, sizes, {file.filename: sizes[file.filename] for file in files if file.will_download})


def cached_folder(name: str) -> Path | None:
    """Return a model's folder in the cache, which may be incomplete, without using the network."""
    if name in REVISIONS:
        folder = cache_folder() / f"models--{name.replace('/', '--')}" / "snapshots" / REVISIONS[name]
        return folder if folder.is_dir() else None
    from huggingface_hub import errors, snapshot_download

    with suppress(OSError, errors.HFValidationError):
        return Path(snapshot_download(**_selection(name), local_files_only=True))
    return None


def cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _address(name: str) -> dict[str, Any]:
    # The client reads HF_ENDPOINT when it is imported, which can be before .env has been read.
    return {"repo_id": name, "revision": REVISIONS.get(name), "endpoint": _endpoint()}


def _selection(name: str) -> dict[str, Any]:
    return _address(name) | {"allow_patterns": WANTED_FILES, "ignore_patterns": "*/*"}


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _delete_abandoned_files(blobs: Path) -> None:
    """Delete what a killed download left. The hub's client neither resumes nor removes it."""
    for path in blobs.glob("*.incomplete"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                path.unlink()


class _ByteCounter:
    """Takes the place of the hub client's progress bar, and shows nothing."""

    report = staticmethod(lambda done: None)

    def __init__(self, **_: object) -> None:
        self._written = self._received = 0

    def update(self, count: int) -> None:
        self._written += count
        self.report(max(self._written, self._received))

    def update_transfer(self, count: int) -> None:
        """Count bytes that have arrived. With the hub's Xet protocol, they can be written much later."""
        self._received += count
        self.update(0)

    def __enter__(self) -> "_ByteCounter":
        return self

    def _ignore(self, *_: object, **__: object) -> None:
        pass

    __exit__ = close = refresh = set_description = set_description_str = _ignore
    set_postfix_str = set_transfer_postfix_str = _ignore
    total = None


@contextmanager
def _explain_errors(name: str, setting: str) -> Iterator[None]:
    """Silence the hub's client, and turn any failure into an error that says what to do."""
    from huggingface_hub import errors, logging

    logging.set_verbosity_error()
    try:
        yield
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        is_wrapper = isinstance(error, errors.DryRunError | errors.LocalEntryNotFoundError)
        cause = error.__cause__ if is_wrapper and error.__cause__ else error
        raise TuteeError(f"The model {name} {_problem(cause, setting)}.") from None


def _problem(error: BaseException, setting: str) -> str:
    from huggingface_hub import errors

    hub = urlsplit(_endpoint()).netloc.rpartition("@")[2]
    if not hub:
        return "cannot be downloaded: HF_ENDPOINT should start with http:// or https://"
    if isinstance(error, errors.GatedRepoError):
        return (
            f"is gated: accept its terms on its page at {hub} and set HF_TOKEN in .env to a token of that account, "
            f"or point {setting} at another model"
        )
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return f"is neither a folder nor a model at {hub}: check {setting}, and for a private model HF_TOKEN"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"is not at {hub} in the revision that tutee needs: check HF_ENDPOINT, or point {setting} at a folder"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"has not been downloaded, and HF_HUB_OFFLINE is set: unset it, or point {setting} at a folder"
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        fix = f"check {setting} and HF_TOKEN" if status in (401, 403, 404) else "try again later"
        return f"was refused by {hub} with HTTP {status}: {fix}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        return f"cannot be kept in {cache_folder()} ({error.strerror}): fix that, or point HF_HOME at another folder"
    return f"could not be downloaded from {hub} ({type(error).__name__}): check your connection and HF_ENDPOINT"
