"""Walks every cell of the table of roles in docs/reference/roles.md."""

import re

import pytest

from core.chat.events import Attached, Mentioned, Proposed
from core.chat.personas import reachable
from core.domain.lessons import Lesson
from core.domain.outgoing import OpenOffer, Reply
from core.domain.places import File, Person
from core.domain.sentences import Refusal
from tests.support.chats import CANDIDATES, ChatUser, channel
from tests.support.world import ROOT

TABLE = (ROOT / "docs/reference/roles.md").read_text().partition("## Roles\n\n")[2].partition("\n\n")[0]
HEADER, _, *ROWS = (re.split(r"\s*\|\s*", line)[1:-1] for line in TABLE.splitlines())
CELLS = [(row[0], role, cell) for row in ROWS for role, cell in zip(HEADER[1:], row[1:], strict=True)]


def forgets(user, whose):
    number = next(lesson.number for lesson in user.lessons if lesson.teacher == whose)
    return not user.says(f"/forget {number}").refusal


def commands(*lines):
    def all_or_none(user):
        (worked,) = {not user.says(line).refusal for line in lines}
        return worked

    return all_or_none


def teaches(user):
    before = len(user.lessons)
    user.teaches("Another message", "Another reply")
    return len(user.lessons) > before


def reacts(user):
    before = len(user.lessons)
    user.does(Proposed(user.does(Mentioned("Another message")).chat.state.request.id, CANDIDATES))
    user.says("/good")
    return len(user.lessons) > before


def transfers(user):
    def imports():
        try:
            user.imports([Lesson("Wifi?", "On the fridge")])
        except Refusal:
            return False
        return True

    sent = not user.does(Attached(File("1", "faq.csv", 9))).refusal
    (worked,) = {sent, imports(), commands("/export", "/undo import")(user)}
    return worked


ACTIONS = {
    "Get a reply": lambda user: isinstance(user.says("Hello").told[-1].content, Reply | OpenOffer),
    "Teach": teaches,
    "React to a reply": reacts,
    "Read and search the lessons": commands("/lessons", "/lessons hello"),
    "Undo their own lesson": lambda user: forgets(user, user.person.id),
    "Forget anyone's lesson": lambda user: forgets(user, "slack:colleague"),
    "Forget all, or delete the persona": commands("/forget all yes", "/persona delete mascot yes"),
    "Describe, rename, lock or share it": commands(
        "/persona describe Kind", "/persona rename cat", "/persona lock", "/persona share use", "/persona unshare"
    ),
    "Import a file, undo an import, or export": transfers,
    "Choose its teachers": commands("/persona teachers owners"),
    "Change the chat's persona or mode": commands("/talk", "/persona new dog"),
    "Teach or undo while it is locked": None,
}


def in_role(memory, role):
    """Someone in a role, who gave a lesson while they still could."""
    creator = ChatUser(memory, "creator", channel())
    creator.says("/persona new mascot")
    ChatUser(memory, "colleague", channel()).teaches("Hello", "Hi")
    if role == "Creator":
        creator.teaches("Mine", "Mine too")
        return creator, creator
    ChatUser(memory, "user", channel()).teaches("Mine", "Mine too")
    user = ChatUser(memory, "user", channel(), admin=role == "Admin", guest="guest" in role.lower())
    if role == "Listed guest":
        creator.says("/persona teachers everyone @user", mentioned=(Person("slack:user", "user"),))
    if role == "Unlisted member":
        creator.says("/persona teachers @colleague", mentioned=(Person("slack:colleague", "colleague"),))
    if role.startswith("Code"):
        creator.says(f"/persona share {role.split()[-1]}")
        user = ChatUser(memory, "user")
        user.says(re.search(r"/persona join \S+", creator.told[-1].text)[0])
    return creator, user


def test_the_table_and_the_test_name_the_same_actions():
    assert [row[0] for row in ROWS] == list(ACTIONS)


@pytest.mark.parametrize(("action", "role", "cell"), CELLS)
def test_cell(memory, action, role, cell):
    creator, user = in_role(memory, role)
    if act := ACTIONS[action]:
        allowed = {True: "yes", False: "no"}[act(user)]
    else:
        creator.says("/persona lock")
        allowed = {(False, True): "undo", (False, False): "no"}[teaches(user), forgets(user, user.person.id)]
    assert allowed == cell
    if cell == "no" and action != "Teach":  # who may not teach is not refused, but gets a plain reply
        assert re.search("Only .* may|owners may", user.told[-1].text)


def test_a_private_persona_cannot_be_reached_by_name_or_button(memory):
    ada, eve = ChatUser(memory, "ada"), ChatUser(memory, "eve", admin=True)
    ada.says("/persona new diary")
    ada.teaches("Secret?", "Yes")
    target = ada.persona.id
    for intruder in (eve, eve.at(channel()), ada.at(channel())):
        for verb in ("undo", "forget", "unimport", "next", "wipe", "delete", "page"):
            assert intruder.taps(f"{verb}:{target}:1").refusal == "That button no longer works."
        for line in (
            "/persona diary",
            "/persona shared/diary",
            f"/persona join {target}-x",
            "/persona delete diary yes",
        ):
            assert intruder.says(line).refusal
        assert target not in [persona.id for persona in intruder.looks(reachable)]
    assert len(ada.lessons) == 1


def test_a_channel_never_falls_back_on_a_persona_that_was_made_for_another(memory):
    general, private = (ChatUser(memory, "ada", channel(room), admin=True) for room in ("general", "private"))
    general.says("/persona")
    private.says("/persona new hr")
    general.says("/persona delete team yes")
    assert general.persona.name == ChatUser(memory, "bob", channel("new")).persona.name == "team"


def test_a_teacher_can_improve_the_reply_that_a_guest_got(memory):
    guest, ada = ChatUser(memory, "guest", channel(), guest=True), ChatUser(memory, "ada", channel())
    guest.says("Hello")
    assert ada.taps(guest.told[-1].buttons[-1].action).chat.state.request.message == "Hello"
