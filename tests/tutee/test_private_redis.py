"""The private Redis: one server to a folder, a program that can read the data, damaged files and full disks."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest

from core.app.server import Server, ServerState
from core.errors import TuteeError
from core.store import keys
from core.store.connection import connect
from tests.fakes.server import wait_for
from tests.support.world import RedisServer, World
from tutee.processes import disk_space, private_redis, redis_binary, redis_files, redis_repair
from tutee.processes.disk_space import MB
from tutee.processes.private_redis import PrivateRedis
from tutee.processes.redis_binary import Release, server_path


@pytest.fixture
def data(folder):
    """Give a data folder, and end any server that the test leaves in it."""
    yield folder
    for process in servers(folder):
        process.kill()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(private_redis, "WAIT_SECONDS", 0.2)
    monkeypatch.setattr(private_redis, "STOP_SECONDS", 0.2)


def servers(data):
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str((data / "redis").resolve())]


@contextmanager
def opened(data):
    with PrivateRedis(data) as private:
        yield connect(private.url)


def store_lessons(data):
    """Store a single command and then a transaction, and return the file that holds them."""
    with opened(data) as client:
        client.set("first", "one")
        client.pipeline().set("second", "two").set("third", "three").execute()
    return redis_files.data_files(data / "redis")[-1]


def stored(data):
    with opened(data) as client:
        return {key.decode(): client.get(key).decode() for key in client.scan_iter()}


LESSONS = {"first": "one", "second": "two", "third": "three"}


def start_without_lock(data):
    """Start a server as an earlier release of tutee did."""
    (data / "redis").mkdir()
    options = ["--port", "0", "--unixsocket", "socket", "--save", "", "--appendonly", "yes"]
    subprocess.Popen([server_path(), *options], cwd=data / "redis", stdout=subprocess.DEVNULL)
    wait_for(lambda: Server(PrivateRedis(data).url).state() is ServerState.READY)


@pytest.mark.parametrize("has_lock", [True, False])
def test_a_server_in_a_long_script_gets_no_second_one(data, has_lock):
    if not has_lock:
        start_without_lock(data)
    with PrivateRedis(data) as private:
        client, before = connect(private.url), servers(data)
        client.config_set("busy-reply-threshold", 10)
        script = connect(private.url).connection_pool.get_connection()
        script.send_command("EVAL", "while true do end", 0)
        wait_for(lambda: Server(private.url).state() is ServerState.BUSY)

        private.maintain()

        assert private.is_running() and servers(data) == before
        with pytest.raises(TuteeError, match="is busy"):
            Server(private.url).check()
        threading.Timer(0.1, client.script_kill).start()
        with opened(data) as second:
            assert second.info()["process_id"] == before[0].pid


def test_a_server_that_lost_its_socket_is_replaced(data):
    with PrivateRedis(data) as private:
        connect(private.url).set("first", "one")
        (before,) = servers(data)
        (data / "redis" / "socket").unlink()
        assert private.is_running()

        private.maintain()

        assert len(servers(data)) == 1 and servers(data) != [before]
        assert connect(private.url).get("first") == b"one"


def test_the_lock_alone_keeps_a_second_server_from_a_stopped_one(data, impatient, monkeypatch):
    with PrivateRedis(data):
        (first,) = servers(data)
        first.suspend()
        for name in ("socket", "users.lock", "start.lock"):
            (data / "redis" / name).unlink()
        monkeypatch.setattr(PrivateRedis, "_server_processes", lambda _: [])  # Another container's are not visible.
        with pytest.raises(TuteeError, match="does not answer"), PrivateRedis(data):
            pass
        assert servers(data) == [first]
        first.resume()


def test_a_server_without_lock_or_socket_is_named_and_left_alone(data, impatient):
    start_without_lock(data)
    (first,) = servers(data)
    (data / "redis" / "socket").unlink()
    with pytest.raises(TuteeError, match=f"process {first.pid}"), PrivateRedis(data):
        pass
    assert servers(data) == [first]


def test_a_fork_that_outlives_its_server_delays_the_next_one(data, impatient):
    with PrivateRedis(data) as private:
        client = connect(private.url)
        client.set("first", "one")
        client.config_set("rdb-key-save-delay", 60_000_000)
        (parent,) = servers(data)
        client.bgrewriteaof()
        (fork,) = parent.children()
        wait_for(lambda: list((data / "redis").glob("temp-*")))
        fork.suspend()
        parent.kill()
        wait_for(lambda: Server(private.url).state() is ServerState.UNREACHABLE)
        with pytest.raises(TuteeError, match=f"process {fork.pid}"):
            private.maintain()

        fork.kill()
        wait_for(lambda: not private.is_running())
        private.maintain()

        assert connect(private.url).get("first") == b"one"
        assert not list((data / "redis").glob("temp-*"))


def put_on_path(monkeypatch, folder, version, action="exit 1"):
    """Put a script first on the PATH that gives `version` as its own, and runs `action` when started as a server."""
    script = folder / "bin" / "redis-server"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f'#!/bin/sh\nif [ "$1" = --version ]; then echo "{version} sha=0"; exit; fi\n{action}\n')
    script.chmod(0o700)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
    return script


@pytest.fixture
def installed(folder, monkeypatch):
    """Make a cache folder in which tutee's own server is installed already, and return that program."""
    real, prefix = server_path(), folder / "cache" / "redis"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin" / "redis-server").symlink_to(real)
    (prefix / "installed").touch()
    monkeypatch.setattr(redis_binary, "user_cache_path", lambda *_, **__: prefix.parent)
    monkeypatch.setenv("PATH", str(folder / "nothing"))

    async def offline(*_):
        raise OSError

    monkeypatch.setattr(redis_binary, "_install", offline)
    return prefix / "bin" / "redis-server"


@pytest.mark.parametrize("version", ["Redis server v=6.2.6", "Valkey server v=99.0.0", "not a server"])
def test_data_with_no_note_opens_whatever_is_on_the_path(data, installed, monkeypatch, version):
    store_lessons(data)
    (data / "redis" / "program").unlink()
    put_on_path(monkeypatch, data, version)
    assert stored(data) == LESSONS


def test_the_last_program_is_kept_when_a_newer_one_appears(data, installed, monkeypatch):
    store_lessons(data)
    put_on_path(monkeypatch, data, "Redis server v=99.0.0")
    assert stored(data) == LESSONS


def test_a_new_folder_takes_the_server_on_the_path_unless_it_is_too_old(data, installed, monkeypatch):
    script = put_on_path(monkeypatch, data, "Redis server v=7.0.15")
    assert server_path() == str(script)
    assert server_path(Release("redis", (7, 2))) != str(script)
    put_on_path(monkeypatch, data, "Redis server v=6.0.16")
    assert server_path() == str(installed)


@pytest.mark.parametrize(
    ("header", "needed"),
    [
        (b"REDIS0099\xfa\x09redis-ver\x0699.2.1", "redis-server 99.2"),
        (b"VALKEY099\xfa\x0avalkey-ver\x0699.1.0", "valkey-server 99.1"),
    ],
)
def test_data_that_no_server_reads_is_refused_with_the_one_it_needs(data, installed, header, needed):
    store_lessons(data)
    redis_files.data_files(data / "redis")[0].write_bytes(header)
    with pytest.raises(TuteeError, match=f"needs {needed} or newer"):
        stored(data)


@pytest.mark.parametrize("pattern", ["*.manifest", "*.incr.aof", "*.base.rdb"])
def test_a_missing_file_is_refused_and_nothing_starts_empty(data, pattern):
    parts = store_lessons(data).parent
    next(parts.glob(pattern)).unlink()
    before = {path: path.read_bytes() for path in parts.iterdir()}
    with pytest.raises(TuteeError, match="is missing"):
        stored(data)
    assert {path: path.read_bytes() for path in parts.iterdir()} == before


def test_the_single_file_of_an_older_server_is_repaired_and_taken_over(data):
    commands = store_lessons(data)
    snapshot = redis_files.data_files(data / "redis")[0]
    (data / "redis" / "appendonly.aof").write_bytes(snapshot.read_bytes() + commands.read_bytes() + b"*3\r\n")
    shutil.rmtree(commands.parent)
    assert stored(data) == LESSONS


def test_a_single_file_beside_newer_data_is_pointed_out(data, capsys):
    commands = store_lessons(data)
    shutil.copy(commands, data / "redis" / "appendonly.aof")
    assert stored(data) == LESSONS
    assert "what it stored is not loaded" in capsys.readouterr().err


@pytest.mark.parametrize("missing", [["BLMOVE"], ["BLMOVE", "HELLO"]])
def test_a_named_server_without_blmove_is_refused(folder, monkeypatch, missing):
    monkeypatch.setattr("tests.support.world.wait_for", lambda _: None)
    old = RedisServer(folder, *(word for name in missing for word in ("--rename-command", name, "")))
    try:
        wait_for(lambda: Server(old.url).state() is ServerState.READY)
        with pytest.raises(TuteeError, match="lacks the BLMOVE command"):
            Server(old.url).check()
    finally:
        old.kill()


UNCONFIRMED = b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$5\r\nfirst\r\n$4\r\nlost\r\n*1\r\n$4\r\nEXEC\r\n"


@pytest.mark.parametrize(
    "tail",
    [
        bytes(4096),
        UNCONFIRMED[:30],
        UNCONFIRMED[:30] + bytes(4096),
        UNCONFIRMED.removesuffix(b"*1\r\n$4\r\nEXEC\r\n"),
        b"*3\r\n$3\r\nSET\r\n$5\r\nfirst\r\n$4\r\nlo\0\0\0\0",
    ],
    ids=["zeros", "torn", "torn, then zeros", "no EXEC", "zeros up to the end of a value"],
)
def test_an_unfinished_last_write_is_cut_off_and_a_copy_kept(data, capsys, tail):
    file = store_lessons(data)
    file.write_bytes(damaged := file.read_bytes() + tail)

    assert stored(data) == LESSONS

    (copy,) = (data / "redis").glob("*.before-repair-*")
    assert copy.read_bytes() == damaged and str(copy) in capsys.readouterr().err


def test_a_write_that_is_torn_at_any_byte_is_cut_off_whole(data):
    file = store_lessons(data)
    whole = file.read_bytes()
    for length in range(1, len(UNCONFIRMED)):
        for zeros in (0, 1, 100):
            file.write_bytes(whole + UNCONFIRMED[:length] + bytes(zeros))
            assert redis_repair.repair(data / "redis") and file.read_bytes() == whole


@pytest.mark.parametrize("tail", [b"", bytes(100)], ids=["alone", "with zeros at the end"])
@pytest.mark.parametrize(
    ("old", "new"),
    [(b"$5\r\nfirst", bytes(9)), (b"$3\r\none", b"$3000\r\none"), (b"*3", b"?3")],
    ids=["zeros", "a length past the end", "a stray byte"],
)
def test_damage_in_the_middle_is_refused_and_the_fix_that_it_names_works(data, old, new, tail):
    file = store_lessons(data)
    file.write_bytes(damaged := file.read_bytes().replace(old, new, 1) + tail)

    with pytest.raises(TuteeError, match=r"damaged.*tutee restore") as refusal:
        stored(data)

    assert file.read_bytes() == damaged
    os.truncate(file, int(str(refusal.value).partition("truncate -s ")[2].partition("`")[0]))
    assert stored(data) == {}


def test_a_damaged_snapshot_is_refused(data):
    store_lessons(data)
    snapshot = redis_files.data_files(data / "redis")[0]
    snapshot.write_bytes(snapshot.read_bytes()[:-12])
    with pytest.raises(TuteeError, match=r"damaged.*tutee restore"):
        stored(data)


def test_the_mark_and_the_reserve_follow_the_free_space(data, monkeypatch):
    with PrivateRedis(data) as private:
        client = connect(private.url)

        def with_free(megabytes):
            monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=megabytes * MB))
            private.maintain()
            return client.ttl(keys.DISK_FULL) > 0, (data / "redis" / "reserve").exists()

        assert with_free(500) == (False, True)
        assert with_free(50) == (True, True)
        assert with_free(2) == (True, False)
        size = client.info()["aof_current_size"]
        assert with_free(70) == (True, False)
        assert client.info()["aof_current_size"] == size
        assert with_free(100) == (False, True)


@pytest.fixture
def small_disk(folder):
    """Give a folder on a file system of 128 MB."""
    disk = folder / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", disk]
    if sys.platform != "linux" or not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a file system is not allowed here.")
    yield disk
    for process in servers(disk):
        process.kill()
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk, leaving=0):
    with (disk / "filler").open("ab") as file:
        os.posix_fallocate(file.fileno(), file.tell(), shutil.disk_usage(disk).free - leaving)


def test_a_server_that_a_full_disk_ended_comes_back_and_can_delete(small_disk):
    with PrivateRedis(small_disk) as private:
        client = connect(private.url)
        client.set("first", "one")
        fill(small_disk)
        with pytest.raises(private_redis.StoreError):
            client.set("second", bytes(MB))
        wait_for(lambda: not private.is_running())

        private.maintain()

        assert client.exists(keys.DISK_FULL) and not client.exists("second")
        assert client.delete("first") == 1
        (small_disk / "filler").unlink()
        private.maintain()
        assert not client.exists(keys.DISK_FULL)


def test_a_write_that_does_not_fit_names_the_disk(small_disk):
    with pytest.raises(TuteeError, match=r"disk .* is full"), opened(small_disk) as client:
        fill(small_disk, leaving=2 * MB)
        client.set("first", bytes(4 * MB))


def test_a_rewrite_that_does_not_fit_does_not_keep_the_command_from_ending(small_disk, caplog):
    with opened(small_disk) as client:
        client.set("first", os.urandom(4 * MB))
        client.set(keys.COMPACT, "owed")
        fill(small_disk, leaving=2 * MB)
    assert "erased text is still in it" in caplog.text and not servers(small_disk)


def test_erasing_works_on_a_full_disk_and_a_disk_that_stays_full_is_named(folder, small_disk, tiny):
    with World(folder, private=True, data_dir=small_disk, **tiny) as laptop:
        laptop.run("chat", input="Password?\nquokka\n")
        assert "quokka" in laptop.run("export").stdout
        fill(small_disk)
        assert laptop.run("chat", input="/erase yes\n").returncode == 0
        assert laptop.run("export").stdout == ""

        fill(small_disk)
        refused = laptop.run("up")
        assert (refused.returncode, refused.stderr) == (2, f"{disk_space.full_disk_error(small_disk / 'redis')}\n")
