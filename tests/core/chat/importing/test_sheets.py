"""A persona stays in step with a sheet that is imported again."""

from dataclasses import replace

import pytest

from core.chat.effects import AddLesson, SavePersona
from core.domain.lessons import Lesson, Turn
from core.domain.text.formatting import Span
from tests.support.chats import ChatUser, refused
from tests.support.sheets import given_lessons, replies, sheet

WIFI = {"Wifi?": "hunter2", "Guest password?": "hunter2"}


@pytest.fixture
def ada(memory):
    return ChatUser(memory)


def do(user, effect):
    context = user.store._context(user.place, user.person)
    context.do(effect)
    user.store._save(context)


def reject(user, message):
    given = given_lessons(user.lessons)[message][0]
    rejection = replace(given, kind="rejection", source="chat", number=user.persona.last + 1)
    do(user, AddLesson(user.persona.id, rejection))


def numbers(user):
    return {message: given[0].answer for message, given in given_lessons(user.lessons).items()}


def test_rows_are_one_answer_by_their_text_or_because_the_file_says_so(ada):
    declared = [Lesson(question, "No.", answer=7, source="sheet") for question in ("Cats?", "Kittens?")]
    ada.imports([*sheet(WIFI | {"Dogs?": "Yes.", "Bikes?": "Yes."}), *declared])
    assert list(numbers(ada).values()) == [1, 1, 2, 3, 4, 4]


def test_a_row_with_other_line_ends_has_not_changed(ada):
    ada.imports(sheet({"Wifi?": "Off,\nthen on."}))
    assert not ada.imports(sheet({"Wifi?": "Off,\r\nthen on. "})).added


CHANGES_IN_CHAT = {
    "edit": lambda ada: ada.says("/edit 1 swordfish"),
    "correction": lambda ada: ada.teaches("Wifi?", "swordfish"),
    "rejection": lambda ada: reject(ada, "Wifi?"),
    "detachment": lambda ada: ada.says("/answer 1 detach Wifi?"),
    "retirement": lambda ada: ada.says("/retire 1"),
    "merge": lambda ada: (ada.teaches("Internet?", "swordfish"), ada.says("/answer 2 merge 1")),
}


@pytest.mark.parametrize("change", CHANGES_IN_CHAT)
def test_an_unchanged_row_keeps_a_change_made_in_chat_and_a_changed_row_wins(ada, change):
    ada.imports(sheet({"Wifi?": "hunter2"}))
    CHANGES_IN_CHAT[change](ada)
    in_chat = replies(ada.lessons).get("Wifi?", "")
    again = ada.imports(sheet({"Wifi?": "hunter2"}), sync=True)
    assert in_chat != "hunter2" and (again.added, again.report.kept_corrections) == (0, 1)
    assert ada.imports(sheet({"Wifi?": "letmein"})).report.overruled == [Turn("Wifi?", in_chat)]
    assert replies(ada.lessons)["Wifi?"] == "letmein"


@pytest.mark.parametrize("change", CHANGES_IN_CHAT)
def test_an_unchanged_row_keeps_a_change_made_in_chat_when_another_row_edits_its_answer(ada, change):
    ada.imports(sheet(WIFI))
    CHANGES_IN_CHAT[change](ada)
    in_chat, rows = replies(ada.lessons).get("Wifi?"), sheet(WIFI | {"Guest password?": "letmein"})
    ada.imports(rows)
    assert (replies(ada.lessons).get("Wifi?"), replies(ada.lessons)["Guest password?"]) == (in_chat, "letmein")
    assert ada.imports(rows).added == 0


def test_a_changed_row_edits_the_wordings_from_chat_but_not_those_of_unchanged_rows(ada):
    ada.imports(sheet(WIFI))
    ada.says("/answer 1 add Internet?")
    report = ada.imports(sheet(WIFI | {"Wifi?": "letmein"})).report
    assert replies(ada.lessons) == {"Wifi?": "letmein", "Guest password?": "hunter2", "Internet?": "letmein"}
    assert (report.changed, report.overruled, numbers(ada)["Wifi?"]) == ([Turn("Wifi?", "letmein")], [], 1)
    assert [each.kind for each in ada.lessons[3:] if each.trains] == ["teaching"]


def test_a_stale_export_changes_nothing_but_a_sheet_can_go_back_to_its_own_earlier_text(ada):
    for text in ("hunter2", "letmein", "hunter2"):
        assert ada.imports(sheet({"Wifi?": text})).added
    ada.says("/edit 1 swordfish")
    ada.says("/edit 1 opensesame")
    assert [ada.imports(sheet({"Wifi?": text})).added for text in ("swordfish", "opensesame")] == [0, 0]


def test_a_row_edits_an_answer_that_was_taught_in_chat_and_sync_leaves_that(ada):
    ada.teaches("Wifi?", "hunter2")
    ada.says("/answer 1 add Internet?")
    ada.imports(sheet({"Wifi?": "letmein"}))
    ada.imports(sheet({"Fax?": "Room 3"}), sync=True)
    assert replies(ada.lessons) == {"Wifi?": "letmein", "Internet?": "letmein", "Fax?": "Room 3"}


def test_a_new_wording_with_a_text_that_was_corrected_gets_the_correction(ada):
    ada.imports(sheet({"Wifi?": "hunter2"}))
    ada.says("/edit 1 swordfish")
    ada.imports(sheet({"Wi-Fi password?": "hunter2"}), sync=True)
    assert replies(ada.lessons) == {"Wi-Fi password?": "swordfish"}


def test_what_a_sheet_lacks_is_listed_then_synced_and_can_come_back(ada):
    whole = sheet(WIFI | {"Fax?": "Room 3"})
    ada.imports(whole)
    ada.says("/answer 1 add Internet?")
    listed = ada.imports(whole[:1])
    assert (listed.added, listed.report.missing_answers) == (0, [Turn("Fax?", "Room 3")])
    assert listed.report.missing_wordings == [Turn("Guest password?", "hunter2")]
    ada.imports(whole[:1], sync=True)
    assert replies(ada.lessons) == {"Wifi?": "hunter2", "Internet?": "hunter2"}
    assert ada.imports(whole).report.learned == 2 and len(replies(ada.lessons)) == 4


def test_each_variant_is_kept_in_step_by_itself(ada):
    def jokes(*texts):
        return [Lesson("Joke?", text, is_variant=index > 0, source="sheet") for index, text in enumerate(texts)]

    ada.imports(jokes("Ants", "Bees", "Cows"))
    ada.says("/retire 3")
    ada.imports(jokes("Apes", "Bees", "Cows", "Dogs"))
    assert replies(ada.lessons) == {"Joke?": "Apes/Bees/Dogs"}
    assert ada.imports(jokes("Apes", "Bees", "Cows", "Dogs")).added == 0
    ada.imports(jokes("Apes", "Dogs"), sync=True)
    assert replies(ada.lessons) == {"Joke?": "Apes/Dogs"}


def test_the_last_row_for_a_question_counts(ada):
    rows = [*sheet({"Wifi?": "hunter2"}), *sheet({"Wifi?": "letmein"})]
    assert [ada.imports(rows, sync=True).added for _ in range(2)] == [2, 0]
    assert replies(ada.lessons) == {"Wifi?": "letmein"}


def test_a_changed_link_is_a_change_and_a_row_without_formatting_is_not(ada):
    def row(*targets):
        return [Lesson("VPN?", "Guide", formatting=tuple(Span("link", 0, 5, x) for x in targets), source="sheet")]

    rows = row("https://example.org/a"), row("https://example.org/b"), row()
    assert [ada.imports(each).report.learned for each in rows] == [1, 1, 0]
    assert given_lessons(ada.lessons)["VPN?"][0].formatting == rows[1][0].formatting


def test_an_export_gives_the_same_answers_once(ada, memory):
    ada.imports(sheet(WIFI | {"Fax?": "Room 3", "Desk?": "Room 4", "Lunch?": "At noon"}))
    ada.teaches("Gone?", "Soon")
    for command in ("/undo", "/edit 1 swordfish", "/answer 2 merge 3", "/retire 4", "/answer 1 detach Wifi?"):
        ada.says(command)
    ada.teaches("Fax?", "We have none")
    export, bob, cy = ada.lessons, ChatUser(memory, "bob"), ChatUser(memory, "cy")
    cy.teaches("Hello", "Hi")
    assert [user.imports(export).added for user in (ada, bob, cy, bob, cy)] == [0, len(export), len(export), 0, 0]
    assert numbers(bob) == numbers(ada) and replies(bob.lessons) == replies(export)
    assert replies(cy.lessons) == replies(export) | {"Hello": "Hi"}
    ada.teaches("Fax?", "Ask Bob")
    assert ada.imports(export).added == 0


def test_an_export_cannot_merge_answers_in_a_circle_or_use_up_the_numbers(ada):
    wordings = [Lesson("Wifi?", "hunter2", answer=1), Lesson("Fax?", "Room 3", answer=10**9)]
    merges = [Lesson("", "hunter2", kind="merge", answer=a, merged=b) for a, b in ((1, 10**9), (10**9, 1), (1, 1))]
    ada.imports([replace(each, number=number) for number, each in enumerate((*wordings, *merges), 1)])
    assert replies(ada.lessons) == {"Wifi?": "hunter2", "Fax?": "hunter2"} and ada.persona.last_answer == 2


def test_only_a_sheet_can_be_synced(ada):
    with refused("without --sync"):
        ada.imports([Lesson("Hi", "Yo", source="file")], sync=True)


def test_a_first_sheet_makes_a_helpdesk_until_it_is_undone(ada):
    assert ada.imports(sheet(WIFI)).report.new_kind == ada.persona.kind == "helpdesk"
    ada.says("/undo import")
    assert ada.persona.kind == "character"
    ada.imports([Lesson("Hi", "Yo", source="file")])
    assert ada.imports(sheet(WIFI)).persona.kind == "character"
    assert ada.imports(sheet(WIFI), kind="helpdesk").persona.kind == ada.persona.kind == "helpdesk"


def test_a_kind_that_was_chosen_stays(ada):
    ada.says("/persona")
    do(ada, SavePersona(replace(ada.persona, kind_is_chosen=True)))
    assert ada.imports(sheet(WIFI)).persona.kind == "character"


def test_without_memory_there_is_no_helpdesk(ada, memory):
    memory.has_memory = lambda: False
    with refused("TUTEE_LEARNING"):
        ada.imports(sheet(WIFI), kind="helpdesk")
    assert ada.imports(sheet(WIFI)).persona.kind == "character"
