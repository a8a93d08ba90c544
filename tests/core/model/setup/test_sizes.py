"""Which size a machine gets, and how its memory is measured."""

import shutil
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.model import hub
from core.model.setup import machine, progress, sizes
from core.model.setup.machine import Device, memory_bytes
from core.settings import MODEL_SIZES

GB, ENCODERS = 1e9, 0.9e9
FAST, SLOW = Device("cpu", "2", is_compiled=True), Device("cpu", "2", why_slow="this processor has no AVX2")


def card(gigabytes, bytes_per_weight=2):
    return Device("cuda", "2", bytes_per_weight=bytes_per_weight, card_bytes=gigabytes * GB)


def size_for(device, memory, disk, downloaded=lambda name: None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sizes, "memory_bytes", lambda: memory * GB)
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=disk * GB))
        patch.setattr(hub, "cached", downloaded)
        return sizes.largest_that_fits(device, ENCODERS)


@pytest.mark.parametrize(
    ("device", "memory", "disk", "size"),
    [
        (FAST, 16, 100, "large"),
        (FAST, 8.6, 100, "medium"),
        (FAST, 4.3, 100, "small"),
        (FAST, 1, 1, "small"),
        (FAST, 16, 11, "medium"),
        (FAST, 16, 7, "small"),
        (SLOW, 64, 100, "small"),
        (Device("mps", "2"), 64, 100, "small"),
        (card(12), 16, 100, "large"),
        (card(8), 16, 100, "medium"),
        (card(8, bytes_per_weight=4), 16, 100, "small"),
    ],
)
def test_the_largest_size_that_fits_is_chosen(device, memory, disk, size):
    assert size_for(device, memory, disk) == size


def test_what_is_downloaded_already_needs_no_more_disk(tmp_path):
    assert size_for(FAST, 16, 7, lambda name: tmp_path if name == MODEL_SIZES["large"] else None) == "large"


@given(*[st.floats(0, 32)] * 4)
def test_a_larger_machine_never_gets_a_smaller_model(memory, disk, more_memory, more_disk):
    before, after = size_for(FAST, memory, disk), size_for(FAST, memory + more_memory, disk + more_disk)
    assert list(MODEL_SIZES).index(before) <= list(MODEL_SIZES).index(after)


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        (None, {}, None),  # macOS
        ("0::/", {"memory.max": "max"}, None),
        ("0::/", {"memory.max": "4000"}, 4000),  # a container
        ("0::/a.slice/b", {"a.slice/b/memory.max": "max", "a.slice/memory.max": "3000"}, 3000),  # a parent's limit
        ("0::/a:b", {"a:b/memory.max": "3000", "a:b/memory.high": "2000", "c/memory.max": "1"}, 2000),
        ("4:memory:/docker/1\n1:cpu:/", {"memory/memory.limit_in_bytes": "5000"}, 5000),  # a container, in version 1
        ("4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": "9223372036854771712"}, None),
    ],
)
def test_a_control_group_limits_the_memory(tmp_path, groups, files, limit):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_bytes(tmp_path) == (limit or psutil.virtual_memory().total)


def test_folders_on_one_disk_share_its_room(tmp_path):
    assert machine.fullest_disk({tmp_path / "not/yet": 3, tmp_path / "other": 4})[:2] == (tmp_path / "not/yet", 7)


@pytest.mark.parametrize(
    ("done", "seconds", "words"),
    [
        (0, 60, "0.0 of 6.0 GB"),
        (1 * GB, 0.1, "1.0 of 6.0 GB"),
        (1 * GB, 60, "1.0 of 6.0 GB, about 5 min left"),
        (5 * GB, 60, "5.0 of 6.0 GB, about 12 s left"),
        (7 * GB, 60, "6.0 of 6.0 GB, about 1 s left"),
    ],
)
def test_progress_says_how_long_is_left(done, seconds, words):
    assert progress.how_far(done, 6 * GB, seconds) == words
