"""Backup, restore and erasure."""

import gzip
import re
from dataclasses import replace
from pathlib import Path

import pytest

from core.errors import TuteeError
from core.formats import archive
from core.store import snapshots
from tests.support.chats import ChatUser, channel
from tests.support.world import World, everything_in

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1.tutee"


def without_epochs(snapshot):
    return replace(
        snapshot,
        personas=sorted((replace(each, epoch=0, changes=()) for each in snapshot.personas), key=lambda p: p.id),
    )


def test_a_backup_of_format_1_opens_whole(world):
    assert world.run("restore", FORMAT_1).stdout == "Restored 2 personas and 3 lessons.\n"
    assert without_epochs(snapshots.take(world.store.client)) == without_epochs(archive.read(FORMAT_1))
    mascot, (first, third) = world.persona("slack:T1/mascot"), world.lessons("slack:T1/mascot")
    assert (mascot.description, mascot.teachers, mascot.last, len(mascot.shares)) == (
        "A cat.",
        {"slack:bob": "bob"},
        3,
        1,
    )
    assert (first.message, first.reply, first.teacher_name, len(first.candidates)) == ("Hello", "Miaow 🐈", "ada", 5)
    assert (third.number, third.context[0].reply) == (3, "Miaow 🐈")
    assert "1. Miaow 🐈   (taught)" in world.run("ask", "--persona", "slack:T1/mascot", "hello").stdout
    assert "Forgot lesson 3" in ChatUser(world.store, "ada", channel()).says("/undo").effects[-1].note


def test_reactions_and_imports_of_format_1_open_whole(store):
    snapshot = archive.read(FORMAT_1.with_stem("format-1-reactions"))
    store.transact(lambda transaction: snapshots.restore(transaction, snapshot, overwrite=False))
    ada = ChatUser(store)
    assert ada.says("/undo import").effects[-1].note == "Undid the import of 2 lessons."
    assert [(each.reward, each.feedback, each.hint) for each in ada.lessons] == [
        (1, "👍", ""),
        (-1, "no, it moved to Thursday", "it moved to Thursday"),
    ]


def test_the_private_redis_moves_to_a_server_and_data_is_overwritten_only_on_request(world, tiny):
    (home := world.folder / "home").mkdir()
    with World(home, private=True, **tiny) as laptop:
        laptop.run("chat", "--persona", "faq", input="Wifi?\nhunter2\n")
        assert "1 persona and 1 lesson" in laptop.run("backup", home / "backup").stdout
    assert (home / "backup").stat().st_mode & 0o077 == 0

    world.start("worker")
    world.run("restore", home / "backup")
    world.run("chat", "--persona", "faq", input="Wifi?\nchanged\nwifi\n")
    assert "--overwrite" in world.run("restore", home / "backup").stderr
    assert len(world.lessons("faq")) == 2
    world.run("restore", home / "backup", "--overwrite")
    assert world.run("ask", "--persona", "faq", "Wifi?").stdout.startswith("1. hunter2")
    assert world.store.read(lambda library: library.tallies(world.persona("faq").id))["owner"].count == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:], "damaged"),
        (lambda data: b'{"message": "a", "reply": "b"}', "damaged"),
        (lambda data: gzip.compress(gzip.decompress(data).replace(b'"number":3', b'"number":1')), "damaged"),
        (lambda data: gzip.compress(re.sub(b"1}", b"2}", gzip.decompress(data), count=1)), "newer tutee"),
    ],
)
def test_a_bad_backup_is_refused(tmp_path, damage, cause):
    (tmp_path / "backup").write_bytes(damage(FORMAT_1.read_bytes()))
    with pytest.raises(TuteeError, match=cause):
        archive.read(tmp_path / "backup")


def test_erasing_a_person_spares_their_colleagues(store):
    ada, bob = ChatUser(store, "ada", channel()), ChatUser(store, "bob", channel())
    ada.teaches("Hello", "quokka in the team")
    bob.teaches("Bye", "See you")
    alone = ChatUser(store, "ada")
    alone.teaches("Hello", "quokka in private")
    alone.says("/erase yes")
    assert b"quokka" not in everything_in(store.client)
    assert [lesson.reply for lesson in bob.lessons] == ["See you"]


def test_erased_text_leaves_the_disk(folder, tiny):
    def on_disk():
        return b"".join(path.read_bytes() for path in (folder / "data").rglob("*") if path.is_file())

    with World(folder, private=True, **tiny) as laptop:
        laptop.run("chat", input="Password?\nquokka\n")
        assert b"quokka" in on_disk()
        laptop.run("chat", input="/erase yes\n")
        assert b"quokka" not in on_disk()
        assert laptop.run("export").stdout == ""
