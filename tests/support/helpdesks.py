"""A workspace with a helpdesk, for tests of the rules. The test says what a worker's memory finds."""

import itertools
from dataclasses import replace

from core.chat.events import Mentioned, Proposed, Said, Shown, Slashed
from core.chat.helpdesk import inbox, notices
from core.domain.lessons import Lesson
from core.domain.lookups import Lookup, Suggestion
from core.domain.places import Capabilities, Moment, Place
from tests.support.chats import CANDIDATES, ChatUser, Told

SLACK = Capabilities("/tutee ", has_one_command=True, has_forms=True, is_workplace=True, team_kind="workspace")
GROUP = Place("telegram", "-5", team="telegram:-5", shared=True, gated=True)
FAQ = {"Where is the printer?": "On the second floor.", "What is the wifi password?": "Ask at reception."}
PRINTER, WIFI = Lookup(((1,),)), Lookup(((2,),))
_clock = itertools.count(10**6)


def unsure(message):
    return Lookup((), message, tuple(Suggestion(number, wording) for number, wording in enumerate(FAQ, 1)))


def private(name):
    return Place("slack", name, team="slack:T1", capabilities=SLACK)


def public(thread="", room="C1", **traits):
    return Place("slack", room, thread, "slack:T1", shared=True, title=f"#{room}", capabilities=SLACK, **traits)


class Colleague(ChatUser):
    """Someone in the workspace. By default they are in their direct messages with the bot."""

    def __init__(self, store, name, place=None, **traits):
        super().__init__(store, name, place or private(name), **traits)

    def at(self, place):
        other = Colleague(self.store, "", place)
        other.person = self.person
        return other

    def asks(self, message, lookup=None):
        """Send a plain message or a mention. Unless the test says otherwise, memory finds nothing."""
        is_mention = self.place.shared and self.place.capabilities.has_one_command
        return self._settle(self.does(Mentioned(message) if is_mention else self._said(message)), lookup)

    def command(self, words):
        has_one = self.place.capabilities.has_one_command
        return self._settle(self.does(Slashed(words, Moment(0, next(_clock))) if has_one else self._said(f"/{words}")))

    def presses(self, result, label):
        told = next(each for each in reversed(result.told) if each.buttons)
        return self._settle(self.taps(next(x.action for x in told.buttons if told.label(x).startswith(label))))

    def _said(self, text):
        return Said(text, Moment(0, next(_clock)), "offer" if self.place.shared else "")

    def _settle(self, result, lookup=None):
        """Play the worker, if the rules wait for one. The result holds all that was told on the way."""
        if result.refusal or not (request := result.chat.state.request):
            return result
        if request.style == "lookup":
            later = self.does(Proposed(request.id, lookup=lookup or Lookup((), request.message)))
        else:
            later = self.does(Proposed(request.id, CANDIDATES, "test-model"))
            self.does(Shown(request.id, "offer", Moment(0, next(_clock))))
        return replace(later, told=result.told + later.told)

    @property
    def waiting(self):
        """The messages of the inbox's items, in the order in which teachers get them."""
        return self.looks(lambda context: [item.message for item in inbox.waiting(context, context.persona)])

    def notices(self):
        """Look at the inbox as a bot does from time to time, and return what is sent. This needs a `MemoryStore`."""
        effects = self.store.apply(self.place, self.person, lambda context: notices.look(context, context.persona))
        return [Told(effect.message) for effect in effects if hasattr(effect, "message")]


def hands_over(user, message):
    """Ask in private what memory does not know, and agree that it goes to the teachers."""
    user.presses(user.asks(message), "Send it")


def joins(user, owner, right):
    """Bring the owner's persona to the user's chat, with a code to use or to teach it."""
    (told,) = owner.command(f"persona share {right}").told
    user.command(f"persona join {told.content.sentences[0].values['code']}")


def open_group_helpdesk(store):
    """Make a Telegram group's persona a helpdesk with one answer, and return the admin who did that."""
    admin = Colleague(store, "admin", GROUP, admin=True)
    for command in ("start", "persona kind helpdesk", "ask Printer?"):
        admin.command(command)
    admin.asks("Upstairs.")
    return admin


def open_helpdesk(store):
    """Give the workspace's default persona two answers, and return the admin who did that."""
    admin = Colleague(store, "admin", public(), admin=True)
    admin.imports([Lesson(question, answer, source="sheet") for question, answer in FAQ.items()])
    (admin := admin.at(private("admin"))).command("persona")
    return admin


def said(result):
    return "\n".join(each.text for each in result.told)


def labels(result):
    return [told.label(button) for told in result.told for button in told.buttons]


def sent_to_others(result, sender):
    """Return the room, thread and text of each message that went to someone else."""
    others = (each for each in result.told if each.message.person.id != sender.person.id)
    return [(each.message.place.room, each.message.place.thread, each.text) for each in others]
