"""Long work is queued, keeps each person's order, survives its process, and is not starved by other chats."""

import tempfile
from collections import Counter
from types import SimpleNamespace

import pytest

from core.app.chats import searches
from core.chat.events import Attached, Proposed, Said, Tapped
from core.domain.lessons import EXPORT_FORMATS, Candidate, Lesson
from core.domain.places import File, Moment
from core.formats import writing
from core.store import chats, keys
from core.store.lessons import log_pages
from core.store.transaction import Transaction
from tests.support.chats import ChatUser, channel
from tests.support.world import everything_in

FILES = {
    "wifi.csv": b"Question,Answer\nWifi?,On the fridge\n",
    "room.csv": b"Question,Answer\nRoom?,007\n",
    "quokkas.csv": b"Question,Answer\n" + b"".join(b"Question %d,quokka number %d\n" % (n, n) for n in range(5)),
}
TRANSFER = SimpleNamespace(download=lambda file: FILES[file.name])


class Killed(BaseException):
    """Stands for the death of the process, which no handler catches."""


def attaches(user, name):
    return user.does(Attached(File(name, name, len(FILES[name]))))


def sends(user, text):
    return user.does(Said(text, Moment(1)))


def questions(count):
    return [Lesson(f"Question {number}", f"Answer {number}") for number in range(count)]


def let_leases_run_out(store):
    for key in store.client.keys(keys.lease("*")):
        store.client.delete(key)


@pytest.fixture
def short_searches(monkeypatch):
    monkeypatch.setattr(searches, "QUICK_BYTES", 1000)


def test_each_export_format_has_a_writer():
    assert tuple(writing.FORMATS) == EXPORT_FORMATS


def test_a_long_search_is_queued_with_its_persons_later_events_and_nobody_elses(store, short_searches):
    ada, bob = ChatUser(store, place=channel(), admin=True), ChatUser(store, "bob", channel())
    ada.imports([Lesson("Pizza?", "On Friday"), *questions(30)])
    before = len(ada.unsent())
    assert not (sends(ada, "/lessons pizza").told or sends(ada, "/forget 2").told or ada.does(Tapped(None)).told)
    assert bob.says("/help").told and len(ada.lessons) == 31

    store.run_tasks()
    _, found, forgot, expired = ada.unsent()[before:]
    assert "1. Pizza? → On Friday" in found and forgot == "Forgot lesson 2." and "no longer works" in expired
    assert ada.says("/help").told


def test_a_file_that_had_to_wait_is_imported_before_what_was_sent_after_it(store):
    ada = ChatUser(store)
    attaches(ada, "wifi.csv")
    attaches(ada, "room.csv")
    sends(ada, "/undo import")
    store.run_tasks(transfer=TRANSFER)
    assert [each.message for each in ada.lessons] == ["Wifi?"]


def test_a_file_whose_process_died_twice_is_given_up(store):
    ada, downloads = ChatUser(store), []

    def download(file):
        downloads.append(file.name)
        if file.name == "wifi.csv":
            raise Killed
        return FILES[file.name]

    attaches(ada, "wifi.csv")
    attaches(ada, "room.csv")
    for _ in range(2):
        with pytest.raises(Killed):
            store.run_tasks(transfer=SimpleNamespace(download=download))
        let_leases_run_out(store)
    store.run_tasks(transfer=SimpleNamespace(download=download))
    assert downloads == ["wifi.csv", "wifi.csv", "room.csv"]
    assert any("went wrong with that file" in text for text in ada.unsent())
    assert [each.message for each in ada.lessons] == ["Room?"]


def test_a_file_from_a_chat_never_touches_the_temporary_folder(store, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    ada = ChatUser(store)
    attaches(ada, "wifi.csv")
    store.run_tasks(transfer=TRANSFER)
    assert len(ada.lessons) == 1


def kill_at_each_commit(store, monkeypatch, prepare, work):
    """Run `work` on a fresh store again and again, killed one commit later each time, and yield what was prepared."""
    commit, left = Transaction.commit, 0

    def mortal(transaction):
        nonlocal left
        if (left := left - 1) < 0:
            raise Killed
        return commit(transaction)

    monkeypatch.setattr(log_pages, "MAX_PAGE", 2)
    for commits in range(1, 100):
        store.client.flushall()
        prepared, left = prepare(), commits
        try:
            with monkeypatch.context() as patch:
                patch.setattr(Transaction, "commit", mortal)
                work(prepared)
        except Killed:
            let_leases_run_out(store)
            yield prepared
        else:
            assert commits > 4
            return
    pytest.fail("the work never ends")


def test_an_import_that_is_killed_shows_all_or_nothing_and_is_then_done_once(store, monkeypatch):
    def prepare():
        attaches(ada := ChatUser(store), "quokkas.csv")
        return ada

    for ada in kill_at_each_commit(store, monkeypatch, prepare, lambda _: store.run_tasks(transfer=TRANSFER)):
        assert len(ada.lessons) in (0, 5)
        store.run_tasks(transfer=TRANSFER)
        assert len(ada.lessons) == store.client.zcard(keys.log(ada.persona.id)) == 5
        assert [text.splitlines()[0] for text in ada.unsent() if "new lesson" in text] == ['"slack" has 5 new lessons.']


def test_an_import_that_is_killed_and_not_repeated_leaves_all_or_nothing(store, monkeypatch):
    def work(_):
        store.app.operator.import_lessons("faq", [Lesson(f"Question {number}", "quokka") for number in range(5)])

    for persona in kill_at_each_commit(store, monkeypatch, lambda: store.app.operator.find("faq", create=True), work):
        store.app.finish_forgetting()
        assert len(list(store.lessons(persona.id))) == everything_in(store.client).count(b"quokka") in (0, 5)


@pytest.mark.parametrize("command", ["/undo import", "/erase yes"])
def test_a_clean_up_that_is_killed_is_finished_by_the_next_process(store, monkeypatch, command):
    def prepare():
        ada, bob = ChatUser(store, place=channel(), admin=True), ChatUser(store, "bob", channel("C2"))
        ada.imports([Lesson(f"Question {number}", f"quokka number {number}") for number in range(5)])
        bob.says("/ask Hello", (Candidate("Hi"), Candidate("quokka number 3")))
        bob.says("1")
        return bob, ada if command == "/undo import" else ChatUser(store)

    for bob, _ in kill_at_each_commit(store, monkeypatch, prepare, lambda people: sends(people[1], command)):
        assert [each.reply for each in store.app.personas.lessons(bob.persona.id)] == ["Hi"]
        assert b"quokka" not in everything_in(store.client)


def interrupt(monkeypatch, module, name, interruption, when=lambda *_: True):
    """Run `interruption` after each page that a function yields, except within itself. Return the calls' count."""
    read, counts = getattr(module, name), Counter()

    def interrupted(*arguments, **options):
        if counts["depth"] or not when(*arguments):
            yield from read(*arguments, **options)
            return
        counts["calls"] += 1
        assert counts["calls"] < 20, "it is starved"
        for page in read(*arguments, **options):
            counts["depth"] += 1
            interruption()
            counts["depth"] -= 1
            yield page

    monkeypatch.setattr(module, name, interrupted)
    return counts


def test_an_import_reads_the_log_once_while_a_colleague_teaches(store, monkeypatch):
    ada, bob = ChatUser(store, place=channel(), admin=True), ChatUser(store, "bob", channel())
    ada.imports(questions(100))

    def reads_whole_log(_client, _persona_id, ranges):
        return ranges and ranges[0][0] == 1

    counts = interrupt(monkeypatch, log_pages, "read", lambda: bob.teaches("Hello", "Hi"), reads_whole_log)
    assert ada.imports([Lesson("Wifi?", "On the fridge")]).added == 1
    assert counts["calls"] == 1
    monkeypatch.undo()
    assert {"Wifi?", "Hello"} <= {each.message for each in ada.lessons}


def test_a_long_search_ends_while_a_colleague_teaches(store, monkeypatch):
    ada, bob = ChatUser(store, place=channel(), admin=True), ChatUser(store, "bob", channel("C2"))
    ada.imports([Lesson("Pizza?", "On Friday"), *questions(100)])
    monkeypatch.setattr(searches, "QUICK_BYTES", 5000)
    finish, finished = searches.Searches.finish, []

    def finish_slowly(*arguments):
        finished.append(finish(*arguments))
        assert len(finished) == 1, "it is starved"
        bob.teaches("More pizza?", "On Monday")

    monkeypatch.setattr(searches.Searches, "finish", finish_slowly)
    sends(ada, "/lessons pizza")
    store.run_tasks()
    assert "On Friday" in ada.unsent()[-1] and "On Monday" in ada.unsent()[-1]


def test_an_undo_never_starts_again_for_talk_in_other_chats(store, monkeypatch):
    ada, others = ChatUser(store, place=channel()), [ChatUser(store, f"u{n}", channel(f"C{n}")) for n in range(2, 5)]
    ada.teaches("Password?", "quokka-1234")
    commit, results, is_talking = Transaction.commit, [], False

    def talk():
        for other in others:
            other.does(Proposed(sends(other, "/ask Hello").chat.state.request.id, (Candidate("Hi"),)))

    def commit_after_talk(transaction):
        nonlocal is_talking
        if is_talking:
            return commit(transaction)
        is_talking = True
        talk()
        is_talking = False
        results.append(commit(transaction))
        assert all(results), "it had to start again"
        return True

    talk()
    assert len(chats.tracked(store.client, ada.persona.id)) == 8
    monkeypatch.setattr(Transaction, "commit", commit_after_talk)
    assert sends(ada, "/undo").told[-1].text == "Forgot lesson 1."
    assert b"quokka" not in everything_in(store.client)
