"""Sheets in the real store: sent in a chat, tried first, and imported while teachers go on teaching."""

from types import SimpleNamespace

import pytest

from core.app.chats.imports import Importer
from core.chat.events import Attached
from core.chat.importing import planning
from core.chat.importing.planning import ImportOptions
from core.domain import actions
from core.domain.places import File
from tests.support.chats import ChatUser, refused
from tests.support.sheets import given_lessons, replies, sheet

FAQ = "question,answer\nWifi?,hunter2\nGuest password?,hunter2\nPrinter?,Secnod floor\nFax?,Room 3\n"


def send(user, text, caption=""):
    user.does(Attached(File(text, "faq.csv", len(text)), caption))
    return report(user)


def report(user):
    user.store.run_tasks(transfer=SimpleNamespace(download=lambda file: file.handle.encode()))
    return user.unsent()[-1]


def test_an_office_keeps_its_faq_in_step(store):
    ada = ChatUser(store)
    told = send(ada, FAQ)
    assert "has 4 new lessons" in told and "is now a helpdesk" in told and "/persona kind character" in told
    for command in ("/answer 1 add Internet?", "/edit 1 swordfish", "/edit 2 Second floor"):
        ada.says(command)
    assert "Kept 3 corrections made in chat" in send(ada, FAQ)
    corrected = ada.lessons

    newer = FAQ.replace("hunter2", "letmein").replace("Fax?,Room 3\n", "")
    tried = send(ada, newer, "--dry-run --sync")
    assert "Would change the answers to 2 questions" in tried and "Would retire 1 answer" in tried
    assert ada.lessons == corrected
    told = send(ada, newer)
    assert "changed in chat:\n• Wifi? → swordfish" in told and "still given:\n• Fax? → Room 3" in told
    button = actions.SyncImport(ada.persona.id, ada.persona.last)
    ada.taps(button)
    assert "Retired 1 answer" in report(ada)
    passwords = dict.fromkeys(("Wifi?", "Guest password?", "Internet?"), "letmein")
    assert replies(ada.lessons) == passwords | {"Printer?": "Second floor"}
    assert "out of date" in ada.taps(button).refusal

    ada.says("/undo import")
    ada.says("/undo import")
    assert ada.lessons == corrected


def test_the_button_never_syncs_a_file_that_was_only_tried(store):
    ada = ChatUser(store)
    send(ada, FAQ)
    send(ada, FAQ.replace("Fax?,Room 3\n", ""))
    send(ada, "question,answer\nLunch?,At noon\n", "--dry-run")
    assert "out of date" in ada.taps(actions.SyncImport(ada.persona.id, ada.persona.last)).refusal


def test_a_dry_run_makes_no_persona(store):
    plan = store.app.operator.plan_import("faq", sheet({"Wifi?": "hunter2"}), ImportOptions())
    assert plan.report.learned == 1 and store.personas() == []


@pytest.fixture(params=[(planning, "plan"), (Importer, "_write_hidden")], ids=["planned", "written"])
def meanwhile(request, monkeypatch):
    """Let something happen at each try of an import, after one of its stages. Return a list with an entry for each."""

    def interrupt(action):
        stage, tries = getattr(*request.param), []

        def interrupted(*arguments):
            result = stage(*arguments)
            tries.append(action(len(tries)))
            return result

        monkeypatch.setattr(*request.param, interrupted)
        return tries

    return interrupt


def test_teaching_other_things_does_not_hold_an_import_up(store, meanwhile):
    ada = ChatUser(store)
    ada.teaches("Old?", "Soon forgotten")
    ada.imports(sheet({"Wifi?": "hunter2"}))
    tries = meanwhile(lambda _: (ada.teaches("Lunch?", "At noon"), ada.says("/forget 1")))
    ada.imports(sheet({"Wifi?": "letmein", "Fax?": "Room 3"}))
    assert len(tries) == 1 and replies(ada.lessons) == {"Wifi?": "letmein", "Lunch?": "At noon", "Fax?": "Room 3"}
    assert sorted(each.answer for (each,) in given_lessons(ada.lessons).values()) == [2, 3, 4]


@pytest.mark.parametrize(("command", "kept"), [("/edit 1 swordfish", "swordfish"), ("/undo", "hunter2")])
def test_an_import_is_planned_again_if_its_answer_changes(store, meanwhile, command, kept):
    ada = ChatUser(store)
    ada.imports(sheet({"Wifi?": "hunter2", "Guest password?": "hunter2"}))
    ada.says("/edit 1 opensesame")
    tries = meanwhile(lambda earlier: earlier or ada.says(command))
    ada.imports(sheet({"Wifi?": "letmein", "Guest password?": "hunter2"}))
    assert len(tries) == 2 and replies(ada.lessons) == {"Wifi?": "letmein", "Guest password?": kept}


def test_an_import_that_is_always_outdated_gives_up_and_leaves_nothing(store, meanwhile):
    ada = ChatUser(store)
    meanwhile(lambda earlier: ada.teaches("Wifi?", f"Password {earlier}"))
    with refused("nothing was imported"):
        ada.imports(sheet({"Wifi?": "letmein"}))
    assert all(each.source == "chat" for each in ada.lessons) and not ada.persona.removals
