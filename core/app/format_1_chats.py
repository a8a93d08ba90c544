"""Converts the open conversations and unsent messages of format 1."""

import json
from typing import Any

from core.app.chats.rule_run import Task
from core.chat.effects import ExportFile, ImportFile
from core.domain import actions, outgoing
from core.domain.chats import PersonState
from core.domain.lessons import Candidate, Turn
from core.domain.outgoing import Button, Content, Outgoing
from core.domain.places import File, Person, Place
from core.domain.sentences import sentence
from core.store.codec import decode, encode
from core.store.queues import outbox, tasks
from core.store.transaction import Transaction

Json = dict[str, Any]
# Format 1 went by a platform's name, where a place now says what its platform can do.
_CAPABILITIES = {
    "telegram": {"shows_typing": True},
    "slack": {"command_prefix": "/tutee ", "has_one_command": True, "has_forms": True, "team_kind": "workspace"},
    "terminal": {"is_local": True},
}


def convert_state(old: Json) -> PersonState:
    activity: Json = {"Idle": {}}
    if offer := old.get("offer"):
        activity = {"Choosing": {"offer": offer | {"request": _request(offer["request"])}}}
    elif request := old.get("request"):
        activity = {"Waiting": {"request": _request(request), "told_of_delay": request.get("told_to_wait", False)}}
    renamed = {"last_message_at": old.get("heard"), "typed_lesson": old.get("typed"), "last_turn": old.get("turn", "")}
    return decode(PersonState, json.dumps(old | renamed | {"place": _place(old["place"]), "activity": activity}))


def requeue(transaction: Transaction, entry: Json) -> None:
    """Put an outbox entry of format 1 where it now belongs: a message into the outbox, and a file among the tasks."""
    old = entry["message"]
    place, person = decode(Place, json.dumps(_place(old["place"]))), Person(**old["person"])
    if fetch := old.get("fetch"):
        task = Task(ImportFile(place, person, fetch["persona"], File(**fetch["file"]), fetch["caption"]))
        tasks.add(transaction, place, person, encode(task))
    elif export := old.get("export"):
        tasks.add(transaction, place, person, encode(Task(ExportFile(place, person, **export))))
    elif not old.get("typing"):
        prefix = place.capabilities.command_prefix
        buttons = tuple(
            Button(sentence("verbatim", text=each["label"]), action, each.get("command", "").removeprefix(prefix))
            for each in old.get("buttons", ())
            if (action := actions.from_text(each["action"]))
        )
        message = Outgoing(
            place, person, _content(old), buttons, old.get("replaces", ""), old.get("audience", "person")
        )
        outbox.post(transaction, message, entry["persona"])


def _place(old: Json) -> Json:
    renamed = {"reply_handle": old.get("via", ""), "conversation_id": old.get("pane", "")}
    return old | renamed | {"capabilities": _CAPABILITIES[old["platform"].partition(":")[0]]}


def _request(old: Json) -> Json:
    renamed = {"maybe_feedback_on": old.get("about", ""), "replaces_rejected": old.get("helps", "")}
    return old | renamed | {"place": _place(old["place"])}


def _content(old: Json) -> Content:
    """Tell from the fields that a message has which kind it is."""
    turn, note = Turn(old.get("quote", ""), old.get("reply", "")), sentence("verbatim", text=old.get("note", ""))
    candidates = tuple(Candidate(**each) for each in old.get("candidates", ()))
    if old.get("echo"):
        return outgoing.ClosedOffer(answered=bool(turn.reply), skipped=old.get("note") == "(skipped)")
    if old.get("offer"):
        return outgoing.OpenOffer(old["offer"], turn.message, candidates, note, is_drill="asker" in old)
    if candidates:
        return outgoing.CandidateList(candidates)
    if turn.reply:
        return outgoing.Learned(turn, is_correction="asker" in old) if "note" in old else outgoing.Reply(turn)
    if "asker" in old:
        return outgoing.Notice((sentence("text.quote", who=old["asker"], text=turn.message), note), one_per_line=True)
    return outgoing.Notice((note,))
