"""A helpdesk in the real store: who can reach it, and what erasing, backups and time do to its inbox."""

from types import SimpleNamespace

import pytest

from core.app.chats import inboxes
from core.app.forgetting import cleanups
from core.chat.events import Attached
from core.domain.lessons import Lesson
from core.domain.places import File, Place
from core.store import access, inbox, keys, personas
from tests.support.chats import refused
from tests.support.helpdesks import FAQ, PRINTER, Colleague, hands_over, open_helpdesk, public, said, sent_to_others
from tests.support.world import everything_in

SHEET = [Lesson(question, answer, source="sheet") for question, answer in FAQ.items()]


@pytest.fixture
def admin(store):
    return open_helpdesk(store)


@pytest.fixture
def bob(store, admin):
    """Someone whose question waits in the inbox."""
    bob = Colleague(store, "bob")
    bob.presses(bob.asks("What is my xylophone allowance?"), "Send it")
    return bob


@pytest.fixture
def owner(store):
    """The bot's owner on Telegram, in a chat with a helpdesk."""
    store.transact(lambda transaction: access.set_owner_account(transaction, "telegram:1"))
    owner = Colleague(store, "1", Place("telegram", "1"))
    owner.imports(SHEET)
    return owner


@pytest.mark.parametrize("is_dismissed", [False, True])
def test_erasing_takes_a_question_out_of_the_inbox_and_out_of_a_teachers_open_offer(store, admin, bob, is_dismissed):
    Colleague(store, "cy", public("1")).asks("Alarm?")
    admin.command("inbox")
    if is_dismissed:
        for command in ("inbox", "inbox dismiss"):
            admin.at(public(room="C9")).command(command)
    bob.command("erase yes")
    assert admin.waiting == ["Alarm?"] and b"xylophone" not in everything_in(store.client)


def test_erasing_takes_a_question_out_of_a_colleagues_report_and_an_unsent_announcement(store, admin):
    admin.at(public(room="C9")).command("inbox here")
    bob, cy = (Colleague(store, name, public("1")) for name in ("bob", "cy"))
    cy.presses(bob.asks("xylophone printer?", PRINTER), "👎")
    inboxes.look_at_due(store)
    assert "xylophone" in admin.at(public(room="C9")).unsent()[-1]
    store.client.delete(keys.outbox("slack", "C1"))  # the thread's own messages have been sent
    Colleague(store, "bob").command("erase yes")
    assert admin.waiting == [] and b"xylophone" not in everything_in(store.client)


def test_an_unsent_announcement_loses_the_name_of_an_erased_asker(store, admin):
    (teachers := admin.at(public(room="C9"))).command("inbox here")
    bob = Colleague(store, "bob", public("1"))
    bob.presses(bob.asks("xylophone printer?", PRINTER), "👎")
    inboxes.look_at_due(store)
    assert "bob" in teachers.unsent()[-1]
    Colleague(store, "bob").command("erase yes")
    assert "bob" not in teachers.unsent()[-1]


def test_erasing_cancels_a_persons_tasks_in_other_rooms_and_nobody_elses(store, admin):
    other = Colleague(store, "other", public(room="C2"), admin=True)
    for sender in (admin.at(other.place), other):
        sender.does(Attached(File("id", f"{sender.person.name}.csv", 10), "import"))
    admin.command("erase yes")
    store.run_tasks(transfer=SimpleNamespace(download=lambda file: f"question,answer\n{file.name},Yes".encode()))
    assert [each.message for each in other.lessons] == ["other.csv"]


def test_erasing_leaves_a_persona_without_its_creator_and_their_chat(store, admin):
    cy = Colleague(store, "cy")
    cy.at(public(room="C2")).command("persona new hr")
    for command in ("persona hr", "inbox here", "erase yes"):
        cy.command(command)
    (persona,) = (each for each in store.personas() if each.name == "hr")
    assert "slack:cy" not in repr(persona) and persona.inbox_place is None
    assert persona.creator, "a persona without a creator would count as the workspace's default"


def test_going_back_to_the_daily_note_makes_it_due(store, admin, bob):
    admin.command("inbox here")
    store.client.zadd(keys.INBOXES, {admin.persona.id: store.client.time()[0] + 3600})
    admin.command("inbox daily")
    assert inbox.due(store.client, store.client.time()[0] + 1) == [admin.persona.id]


def test_an_askers_message_reads_neither_other_peoples_questions_nor_the_list_of_personas(store, bob, monkeypatch):
    cy, read, decode_list = Colleague(store, "cy"), [], inbox.decode_list
    cy.asks("printer?", PRINTER)
    monkeypatch.setattr(inbox, "decode_list", lambda kind, data: read.append(data) or decode_list(kind, data))
    monkeypatch.delattr(personas, "owned_by")
    hands_over(cy, "Alarm?")
    assert read == [b"[]"]


def test_someone_with_many_chats_is_erased_by_a_task(store, admin, bob, monkeypatch):
    monkeypatch.setattr(cleanups, "QUICK_RECORDS", 0)
    assert not bob.command("erase yes").told and admin.waiting
    store.run_tasks()
    assert not admin.waiting and bob.unsent()[-1].startswith("Everything of yours is erased")


def test_deleting_a_persona_deletes_its_inbox(store, admin, bob):
    admin.command("persona delete team/team yes")
    store.run_tasks()
    assert not store.client.keys(keys.inbox("*")) and not store.client.exists(keys.INBOXES)


def test_a_backup_holds_the_inbox_and_the_way_back(store, admin, bob, tmp_path):
    store.app.backups.back_up(tmp_path / "backup")
    store.client.flushall()
    store.app.backups.restore(tmp_path / "backup", overwrite=False)
    assert inbox.personas_with_items(store.client) == [admin.persona.id]
    assert "1 handed over (1 still waiting)" in said(admin.command("stats"))
    admin.command("inbox")
    assert [room for room, _, _ in sent_to_others(admin.asks("Ten a year."), admin)] == ["bob"]


def test_an_inbox_is_looked_at_only_when_something_is_due(store, admin, bob):
    inboxes.look_at_due(store)
    assert not inbox.due(store.client, store.client.time()[0] + 290)
    assert inbox.due(store.client, store.client.time()[0] + 310) == [admin.persona.id]


def test_an_imported_persona_is_put_to_use_by_the_command_that_the_refusal_names(store):
    store.app.operator.import_lessons("faq", SHEET)
    admin, bob = Colleague(store, "admin", public(), admin=True), Colleague(store, "bob")
    assert admin.command("persona faq").refusal.endswith("tutee assign --persona faq --to slack:T1")
    store.app.operator.assign("faq", "slack:T1")
    for user in (bob, bob.at(public("1"))):
        assert said(user.asks("printer?", PRINTER)).endswith("On the second floor.")
    assert not admin.command("inbox").refusal
    store.app.operator.assign("faq", "slack:T1", undo=True)
    assert [each.persona.name for each in (admin, bob)] == ["team", "slack"]
    with refused("is not assigned"):
        store.app.operator.assign("faq", "slack:T1", undo=True)


def test_an_open_persona_answers_strangers_who_can_do_nothing_else(store, owner):
    stranger = Colleague(store, "7", Place("telegram", "7"), allowed=False)
    assert "private" in stranger.asks("printer?", PRINTER).refusal
    owner.command("persona open")
    assert said(stranger.command("start")).startswith("Hi! Ask me a question.")
    assert said(stranger.asks("printer?", PRINTER)).endswith("On the second floor.")
    for command in ("teach", "answers", "persona new mine", "export", "inbox", "lessons", "invite"):
        assert stranger.command(command).refusal == "Here you can only ask me questions."
    assert stranger.does(Attached(File("id", "faq.csv", 10))).refusal
    owner.command("persona close")
    assert "private" in stranger.asks("printer?", PRINTER).refusal and len(store.personas()) == 1


def test_an_open_helpdesk_does_not_begin_to_improvise_when_its_import_is_undone(store, owner):
    for command in ("persona open", "undo import"):
        owner.command(command)
    assert "I don't know" in said(Colleague(store, "7", Place("telegram", "7"), allowed=False).asks("Alarm?"))


def test_blocking_shuts_someone_out_and_drops_their_questions(store, owner):
    owner.command("persona open")
    stranger = Colleague(store, "7", Place("telegram", "7"), allowed=False)
    stranger.presses(stranger.asks("Buy my coins?"), "Send it")
    assert "(id 7)" in said(owner.command("inbox"))
    owner.command("block 7")
    assert stranger.asks("printer?", PRINTER).refusal and owner.waiting == []
    owner.command("unblock 7")
    assert not stranger.asks("printer?", PRINTER).refusal
