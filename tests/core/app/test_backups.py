"""Backup and restore."""

import gzip
import json
import os
import re
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
from redis.exceptions import ConnectionError as RedisConnectionError

from core.app.backups import Backups
from core.domain.lessons import Lesson
from core.domain.personas import Import, Persona, Removal
from core.errors import TuteeError
from core.formats.backups import format_1, reading
from core.formats.backups.entries import LessonEntry, Totals
from core.store import keys, personas
from core.store.lessons import log_pages, logs
from core.store.maintenance import lasting, staging
from core.store.maintenance.staging import Staging
from tests.support.chats import ChatUser, channel
from tests.support.world import World, everything_in

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1.tutee"


def nothing_to_finish(persona_id):
    pytest.fail("no persona is forgetting anything")


@pytest.fixture
def backups(store):
    return Backups(store, nothing_to_finish)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backup"


def teach(store, count=1, persona_id="faq", reply="reply"):
    """Add lessons to a persona, which is made if need be."""

    def body(transaction):
        persona = personas.get(transaction, persona_id) or Persona(persona_id, "slack:ada", persona_id)
        personas.save(transaction, persona)
        numbers = range(persona.last + 1, persona.last + count + 1)
        lessons = [Lesson(f"message {n}", f"{reply} {n}.", teacher="slack:ada", number=n) for n in numbers]
        logs.insert(transaction, persona_id, lessons)
        transaction.put(keys.persona(persona_id), replace(persona, last=numbers[-1]))

    store.transact(body)


def delete(store, number):
    def body(transaction):
        persona = replace(personas.get(transaction, "faq"), removals=())
        logs.delete(transaction, "faq", list(logs.between(store.client, persona, number, number)))
        logs.mark_changed(transaction, persona, number)

    store.transact(body)


def change_record(store, **changes):
    store.transact(lambda each: each.put(keys.persona("faq"), replace(personas.get(each, "faq"), **changes)))


def numbers_in(path):
    return [entry.lesson.number for entry in reading.read(path) if isinstance(entry, LessonEntry)]


def personas_in(path):
    return [entry for entry in reading.read(path) if isinstance(entry, Persona)]


def contents(store):
    """Return every key's value and whether it expires, apart from epochs and the store's own bookkeeping."""
    client, found = store.client, {}
    readers = {
        b"string": lambda key: re.sub(rb',"epoch":\d+(,"changes":\[.*?\])?', b"", client.get(key)),
        b"hash": client.hgetall,
        b"set": client.smembers,
        b"zset": lambda key: client.zrange(key, 0, -1, withscores=True),
    }
    for key in client.keys(f"{keys.PREFIX}*"):
        if not key.decode().startswith((keys.receipt(""), keys.COMPACT, keys.FORMAT, keys.PENDING)):
            found[key.decode()] = readers[client.type(key)](key), client.ttl(key) > 0
    return found


def after_each_page(monkeypatch, action):
    """Run an action whenever a backup has read a page of lessons. Return the list of the pages that it has read."""
    read, pages = log_pages.read, []

    def read_and_act(*arguments):
        for page in read(*arguments):
            pages.append(page)
            with monkeypatch.context() as inner:
                inner.setattr(log_pages, "read", read)
                action(len(pages))
            yield page

    monkeypatch.setattr(log_pages, "read", read_and_act)
    return pages


def test_a_backup_of_format_1_opens_whole(world):
    assert world.run("restore", FORMAT_1).stdout == "Restored 2 personas and 3 lessons.\n"
    client, saved = world.store.client, json.loads(gzip.decompress(FORMAT_1.read_bytes()).splitlines()[1])
    for record in saved["personas"]:
        added = {"epoch": 0, "last_answer": 0, "offers_switch": True}
        assert json.loads(client.get(keys.persona(record["id"]))) | added == record | added
        restored = map(json.loads, client.zrange(keys.log(record["id"]), 0, -1))
        for number, (new, old) in enumerate(zip(restored, saved["logs"][record["id"]], strict=True), 1):
            assert new == old | {"answer": number}
    assert {each.name: each.record for each in lasting.rooms(client)} == saved["rooms"]
    assert (client.get(keys.OWNER_ACCOUNT), client.hgetall(keys.MEMBERS)) == (b"telegram:1", {b"telegram:2": b"Eve"})
    assert client.hget(keys.NOTES, "invite-link").decode() == saved["notes"]["invite-link"]
    mascot, (first, third) = world.persona("slack:T1/mascot"), world.lessons("slack:T1/mascot")
    assert (mascot.description, mascot.teachers, mascot.last) == ("A cat.", {"slack:bob": "bob"}, 3)
    assert len(mascot.shares) == 1
    assert (first.message, first.reply, first.teacher_name, len(first.candidates)) == ("Hello", "Miaow 🐈", "ada", 5)
    assert (third.number, third.context[0].reply) == (3, "Miaow 🐈")
    assert "1. Miaow 🐈   (taught)" in world.run("ask", "--persona", "slack:T1/mascot", "hello").stdout
    assert "Forgot lesson 3" in ChatUser(world.store, "ada", channel()).says("/undo").told[-1].text


def test_reactions_and_imports_of_format_1_open_whole(store, backups):
    backups.restore(FORMAT_1.with_stem("format-1-reactions"))
    ada = ChatUser(store)
    assert ada.says("/undo import").told[-1].text == "Undid the import of 2 lessons."
    assert [(each.reward, each.feedback, each.hint) for each in ada.lessons] == [
        (1, "👍", ""),
        (-1, "no, it moved to Thursday", "it moved to Thursday"),
    ]


def test_a_lesson_of_format_1_gains_its_kind_and_loses_its_failure():
    record = {"message": "a", "reply": "b", "candidates": ["c"], "feedback": "say b", "failed": True}
    assert format_1.Converter().lesson(record) == Lesson(
        "a", "b", candidates=("c",), feedback="say b", kind="correction", answer=1
    )
    assert format_1.Converter().lesson({"message": "a", "reply": "b", "feedback": "no", "kind": "rejection"}).rejected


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
    assert logs.tallies(world.store.client, world.persona("faq").id)["owner"].count == 1


def test_a_restore_brings_back_every_lasting_key_and_removes_the_rest(store, backups, path, monkeypatch):
    monkeypatch.setitem(lasting.PERSONA_TABLES, "answers", lambda persona_id: f"tutee:answers:{persona_id}")
    client, group = store.client, keys.room("telegram", "-1")
    teach(store, 600, reply="Line\n\u2028 \0 🐈")
    teach(store, 2, "other")
    delete(store, 5)
    store.transact(lambda transaction: personas.save(transaction, Persona("empty", "slack:bob", "empty")))
    client.mset({group: '{"enabled":true,"later":[1,"é"]}', keys.room("slack", "C1"): "{}", keys.OWNER_ACCOUNT: "t:1"})
    client.sadd(keys.GROUPS, group)
    for key in (keys.MEMBERS, keys.NOTES, "tutee:answers:faq"):
        client.hset(key, "name", key)
    before = contents(store)
    client.set(keys.room("terminal", "1"), "{}", ex=100)
    assert backups.back_up(path) == Totals(3, 601)

    teach(store, 3, reply="quokka")
    teach(store, 1, "newer", reply="quokka")
    client.hset(keys.vectors("faq"), "1", "quokka")
    client.mset({keys.room("slack", "C2"): "{}", keys.seen("1"): 1, "another-program": 1})
    epoch = store.persona("faq").epoch
    assert backups.restore(path, overwrite=True) == Totals(3, 601)
    assert contents(store) == before | {keys.seen("1"): (b"1", False)}
    assert client.exists("another-program", keys.COMPACT) == 2 and client.get(keys.FORMAT) == b"2"
    assert store.persona("faq").first_change_since(epoch) == 0
    assert store.work.is_learning("faq") and client.ttl(keys.PENDING) == -1


def test_replaced_text_leaves_the_disk(folder):
    def on_disk():
        return b"".join(path.read_bytes() for path in (folder / "data").rglob("*") if path.is_file())

    with World(folder, private=True) as laptop:
        laptop.run("restore", FORMAT_1)
        assert b"Miaow" in on_disk()
        laptop.run("restore", FORMAT_1.with_stem("format-1-reactions"), "--overwrite")
        assert b"Miaow" not in on_disk()
        assert "On the fridge" in laptop.run("export").stdout


def test_what_is_taught_during_a_backup_is_left_out(store, backups, path, monkeypatch):
    teach(store, 100)
    teach(store, 100, "other")
    after_each_page(monkeypatch, lambda _: [teach(store, 1, each) for each in ("faq", "other", "newer")])
    assert backups.back_up(path) == Totals(2, 200)
    assert [each.last for each in personas_in(path)] == [100, 100]


def test_a_backup_goes_back_to_a_lesson_that_is_forgotten_meanwhile(store, backups, path, monkeypatch):
    teach(store, 400)
    pages = after_each_page(monkeypatch, lambda count: count == 3 and (delete(store, 50), teach(store)))
    assert backups.back_up(path) == Totals(1, 400)
    assert numbers_in(path) == [number for number in range(1, 402) if number != 50]
    assert b"reply 50." not in gzip.decompress(path.read_bytes())
    assert sum(b"reply 1." in page for page in pages) == 1


def test_a_teacher_who_keeps_undoing_does_not_hold_up_a_backup(store, backups, path, monkeypatch):
    def teach_and_undo(count):
        assert count < 20, "the backup makes no progress"
        for _ in range(logs.KEPT_CHANGES // 2):
            teach(store)
            delete(store, store.persona("faq").last)

    teach(store, 400)
    after_each_page(monkeypatch, teach_and_undo)
    backups.back_up(path)
    assert numbers_in(path) == list(range(1, 401))


def test_a_persona_that_is_deleted_meanwhile_is_left_out(store, backups, path, monkeypatch):
    def delete_persona(count):
        if count == 2:
            store.transact(lambda transaction: personas.delete(transaction, personas.get(transaction, "faq")))

    teach(store, 100)
    after_each_page(monkeypatch, delete_persona)
    assert backups.back_up(path) == Totals(0, 0)
    assert list(reading.read(path)) == []


def test_an_unfinished_import_is_left_out(store, backups, path):
    teach(store, 10)
    change_record(store, removals=(Removal(3, 9, "unfinished import"),))
    backups.back_up(path)
    assert numbers_in(path) == [1, 2, 10] and personas_in(path)[0].removals == ()


@pytest.mark.parametrize("removal", [Removal(2, 2, "forgotten"), Removal(1, 3, "teacher erased", ("slack:bob",))])
@pytest.mark.parametrize("begins_meanwhile", [False, True])
def test_forgetting_is_finished_before_a_persona_is_saved(store, path, monkeypatch, removal, begins_meanwhile):
    teach(store, 3)
    if begins_meanwhile:
        after_each_page(monkeypatch, lambda count: count == 1 and change_record(store, removals=(removal,)))
    else:
        change_record(store, removals=(removal,))
    finished = []
    Backups(store, lambda persona_id: (finished.append(persona_id), delete(store, 2))).back_up(path)
    assert finished == ["faq"] and numbers_in(path) == [1, 3]


def test_a_backup_does_not_wait_for_newer_lessons_to_be_forgotten(store, path):
    def finish_while_more_is_undone(_):
        assert store.persona("faq").last == 3, "the backup makes no progress"
        delete(store, 3)
        teach(store, 4)
        change_record(store, removals=(Removal(5, 5, "forgotten"),), imports=(Import(6, 7, "slack:ada"),))

    teach(store, 3)
    change_record(store, removals=(Removal(3, 3, "forgotten"),))
    Backups(store, finish_while_more_is_undone).back_up(path)
    assert numbers_in(path) == [1, 2, 4]
    assert [(each.last, each.imports) for each in personas_in(path)] == [(4, ())]


def test_a_backup_that_fails_spares_the_earlier_one(store, backups, path):
    teach(store, 3)
    backups.back_up(path)
    change_record(store, removals=(Removal(3, 3, "forgotten"),))
    with pytest.raises(ZeroDivisionError):
        Backups(store, lambda _: 1 / 0).back_up(path)
    assert numbers_in(path) == [1, 2, 3] and list(path.parent.iterdir()) == [path]


def unpacked(change):
    return lambda data: gzip.compress(change(gzip.decompress(data)))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:-6] + bytes([data[-6] ^ 1]) + data[-5:], "damaged"),
        (lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:], "damaged"),
        (lambda data: b'{"message": "a", "reply": "b"}', "damaged"),
        (unpacked(lambda text: text.replace(b'"number":3', b'"number":1')), "damaged"),
        (unpacked(lambda text: text.replace(b'"number":3', b'"number":4')), "damaged"),
        (unpacked(lambda text: text.replace(b'"reply":"Fish"', b'"reply":7')), "damaged"),
        (unpacked(lambda text: text.replace(b'"id":"8s2zb2kkks"', b'"id":"another"')), "damaged"),
        (unpacked(lambda text: text.replace(b'"members"', b'"strangers"')), "damaged"),
        (unpacked(lambda text: b"".join(text.splitlines(keepends=True)[:-1])), "damaged"),
        (unpacked(lambda text: re.sub(rb'.*"Fish".*\n', b"", text)), "damaged"),
        (unpacked(lambda text: text + text), "damaged"),
        (unpacked(lambda text: re.sub(rb"\d}", b"3}", text, count=1)), "newer tutee"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(store, backups, path, monkeypatch, version, damage, cause):
    monkeypatch.setattr(staging, "BATCH_ENTRIES", 1)
    backups.restore(FORMAT_1)
    backups.back_up(path)
    path.write_bytes(damage((FORMAT_1 if version == 1 else path).read_bytes()))
    teach(store)
    before = contents(store)
    with pytest.raises(TuteeError, match=cause):
        backups.restore(path, overwrite=True)
    assert contents(store) == before


def test_a_backup_can_be_read_from_a_pipe(backups):
    reader, writer = os.pipe()
    os.write(writer, FORMAT_1.read_bytes())
    os.close(writer)
    assert backups.restore(Path(f"/dev/fd/{reader}")) == Totals(2, 3)
    os.close(reader)


def test_a_full_redis_can_be_backed_up_and_keeps_its_data_if_a_restore_does_not_fit(store, backups, path):
    for _ in range(4):
        teach(store, 500, reply="x" * 4000)
    before, client = contents(store), store.client
    try:
        client.config_set("maxmemory", 1)
        assert backups.back_up(path) == Totals(1, 2000)
        client.config_set("maxmemory", client.info("memory")["used_memory"] + 3 * 2**20)
        with pytest.raises(TuteeError, match="too little memory"):
            backups.restore(path, overwrite=True)
    finally:
        client.config_set("maxmemory", 0)
    assert contents(store) == before


def stage(store, *, overwrite=True):
    """Stage all of a backup without switching to it, as a restore has done just before it ends."""
    staged = Staging(store.client, overwrite=overwrite)
    staged.begin()
    for entry in reading.read(FORMAT_1):
        staged.add(entry)
    return staged


def test_what_a_killed_restore_leaves_expires_and_the_next_restore_removes_it(store, backups, monkeypatch):
    monkeypatch.setattr(staging, "BATCH_ENTRIES", 1)
    teach(store)
    before, killed = contents(store), stage(store)
    assert {key: value for key, value in contents(store).items() if not value[1]} == before
    assert list(lasting.rooms(store.client)) == [] and b"Miaow" in everything_in(store.client)
    Staging(store.client, overwrite=True).begin()
    assert b"Miaow" not in everything_in(store.client)
    with pytest.raises(TuteeError, match="another one began"):
        killed.switch()


def test_a_long_restore_keeps_its_keys_from_expiring(store, monkeypatch):
    monkeypatch.setattr(staging, "BATCH_ENTRIES", 1)
    staged = stage(store)
    monkeypatch.setattr(staging, "RENEW_SECONDS", 0)
    monkeypatch.setattr(staging, "STAGED_SECONDS", 5000)
    staged.add(Persona("late", "owner", "late"))
    assert min(map(store.client.ttl, contents(store))) > 4000


def test_data_that_arrives_during_a_restore_is_overwritten_only_on_request(store):
    staged = stage(store, overwrite=False)
    teach(store)
    with pytest.raises(TuteeError, match="--overwrite"):
        staged.switch()
    assert [each.id for each in store.personas()] == ["faq"]


def test_a_restore_counts_once_if_replies_are_lost(store, backups, monkeypatch):
    evalsha, answered = store.client.evalsha, set()

    def lose_each_first_reply(*arguments):
        reply = evalsha(*arguments)
        if reply != b"done" or arguments in answered:  # The client itself repeats a read, below this method.
            return reply
        answered.add(arguments)
        raise RedisConnectionError

    with monkeypatch.context() as patch:
        patch.setattr(store.client, "evalsha", lose_each_first_reply)
        assert backups.restore(FORMAT_1) == Totals(2, 3)
    assert logs.tallies(store.client, "yfrvyfx3ta")["slack:ada"].count == 2
    assert sorted(logs.counts(store.client, store.personas())) == [1, 2]


def test_neither_command_holds_the_whole_store_in_memory(store, backups, path):
    for _ in range(8):
        teach(store, 500, reply="x" * 4000)
    saved = json.loads(gzip.decompress(FORMAT_1.read_bytes()).splitlines()[1])
    saved["logs"]["8s2zb2kkks"] = list(map(json.loads, store.client.zrange(keys.log("faq"), 0, -1)))
    saved["personas"][1]["last"] = 4000
    (old := path.with_name("old")).write_bytes(gzip.compress(b'{"tutee_backup": 1}\n' + json.dumps(saved).encode(), 1))
    tracemalloc.start()
    try:
        assert backups.back_up(path) == backups.restore(path, overwrite=True) == Totals(1, 4000)
        assert backups.restore(old, overwrite=True) == Totals(2, 4002)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20  # the lessons have 16 MB
    finally:
        tracemalloc.stop()
