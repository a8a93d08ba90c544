"""The two stores that tests run the rules against: the real one, and one in memory that needs no Redis."""

import random
import time
from collections import Counter, defaultdict
from dataclasses import replace

from core.app.application import Application
from core.app.chats.imports import Importer
from core.app.chats.rule_run import Outcome
from core.app.forgetting.cleanups import Cleanups
from core.chat import effects, rules
from core.chat.context import EventContext
from core.chat.importing import imports, planning
from core.chat.importing.planning import ImportOptions
from core.domain.answers import Answers, LogInMemory
from core.domain.chats import History, PersonState, Room
from core.domain.inbox import Week, week_of
from core.domain.lessons import Tally
from core.domain.places import Place
from core.domain.text.plain import normalized
from core.store import chats, personas
from core.store.lessons import logs
from core.store.queues import roster
from core.store.queues.work import Work
from core.store.store import Store


class InspectedStore(Store):
    """The real store with its application, and shortcuts for looking at what it holds."""

    def __init__(self, url):
        super().__init__(url)
        self.app, self.work = Application(url), Work(self.client)
        self.handle, self.look = self.app.events.handle, self.app.events.look
        self.apply = self.app.events.apply
        self.persona, self.personas = self.app.personas.get, self.app.personas.all

    def lessons(self, persona_id):
        persona = personas.read(self.client, persona_id)
        return logs.between(self.client, persona) if persona else iter(())

    def state(self, key):
        return chats.read_state(self.client, key)

    def workers(self):
        return roster.alive(self.client)

    def import_as(self, place, person, persona_id, lessons, description="", **options):
        return Importer(self, Cleanups(self), place, person, persona_id).add(
            lessons, description, ImportOptions(**options)
        )

    def run_tasks(self, platform="slack", transfer=None):
        while self.app.tasks.run_next(platform, transfer):
            pass


class MemoryStore:
    """A `StoreReader` over dictionaries. Forgetting only removes lessons, as cleaning up copies is no rule."""

    def __init__(self):
        self.rooms, self.histories, self.states, self.records = {}, {}, {}, {}
        self.logs, self.kept_doubts = defaultdict(list), {}
        self.invitations, self.invited, self.owner, self.link = {}, {}, "", "https://example.org/"
        self.given, self.disliked = defaultdict(list), Counter()
        self.items, self.kept_weeks = (
            defaultdict(dict),
            defaultdict(lambda: defaultdict(lambda: Week(Counter(), Counter()))),
        )
        self.defaults, self.blocked, self.team_admins = {}, set(), {}
        self.seconds_ahead = 0
        self._rng = random.Random(0)

    def handle(self, event):
        context = self._context(event.place, event.person)
        refusal = rules.decide(context, event)
        chat = context.chat
        self._save(context)
        return Outcome(chat, context.effects, refusal, [], False)

    def look(self, place, person, query):
        return query(self._context(place, person))

    def apply(self, place, person, rule):
        rule(context := self._context(place, person))
        self._save(context)
        return context.effects

    def lessons(self, persona_id):
        return iter(self.logs[persona_id])

    def import_as(self, place, person, persona_id, lessons, description="", **options):
        context = self._context(place, person)
        target, options = imports.target(context, persona_id), ImportOptions(**options)
        plan = planning.plan(target, list(self.logs[persona_id]), lessons, options)
        for lesson in plan.numbered(target.persona, context.now):
            context.do(effects.AddLesson(persona_id, lesson))
        result = imports.record(context, plan, target.persona.last + 1, description, options)
        self._save(context)
        return result

    def _context(self, place, person):
        return EventContext(place, person, self, time.time() + self.seconds_ahead, self._rng)

    def _save(self, context):
        for place, chat in context.changed_chats():
            self.rooms[place.platform, place.room] = chat.room
            self.histories[place.address, place.thread] = chat.history
            self.states[place.address, place.thread, chat.state.person.id] = chat.state
        for effect in context.effects:
            match effect:
                case effects.SavePersona(persona):
                    stored = self.records.get(persona.id, persona)
                    self.records[persona.id] = replace(persona, last=stored.last, last_answer=stored.last_answer)
                case effects.DeletePersona(persona_id):
                    del self.records[persona_id]
                case effects.AddLesson(persona_id, lesson):
                    self.logs[persona_id].append(lesson)
                    stored = self.records[persona_id]
                    self.records[persona_id] = replace(
                        stored, last=lesson.number, last_answer=max(stored.last_answer, lesson.answer)
                    )
                case effects.Forget(persona_id, first, last):
                    self.logs[persona_id] = [x for x in self.logs[persona_id] if not first <= x.number <= last]
                case effects.ForgetAll(persona_id):
                    self.logs[persona_id] = []
                case effects.NoteGiven(persona_id, answer):
                    self.given[persona_id, answer].append(context.now)
                case effects.NoteDisliked(persona_id, answer):
                    self.disliked[persona_id, answer] += 1
                case effects.CountOutcome(persona_id, outcome, asked_at, change):
                    self.kept_weeks[persona_id][week_of(asked_at)].outcomes[outcome] += change
                case effects.CountWait(persona_id, asked_at):
                    self.kept_weeks[persona_id][week_of(asked_at)].waits[round(context.now - asked_at)] += 1
                case effects.SaveItem(persona_id, item_id, item):
                    self.items[persona_id][item_id] = item
                case effects.SetDefault(team, persona_id):
                    self.defaults[team] = persona_id
                case effects.SetBlocked(person_id, is_blocked):
                    (self.blocked.add if is_blocked else self.blocked.discard)(person_id)
                case effects.SaveDoubts(persona_id, doubts):
                    self.kept_doubts[persona_id] = doubts
                case effects.Invite(digest, role):
                    self.invitations[digest] = role
                case effects.Admit(digest, person, role):
                    del self.invitations[digest]
                    if role == "owner":
                        self.owner = person.id
                    else:
                        self.invited[person.id] = person
                case effects.Dismiss(person_id):
                    del self.invited[person_id]

    def room(self, place):
        return self.rooms.get((place.platform, place.room), Room())

    def history(self, place):
        return self.histories.get((place.address, place.thread), History())

    def state(self, place, person):
        return self.states.get((place.address, place.thread, person.id), PersonState(place, person))

    def posted(self, platform, ref):
        return None

    def groups(self):
        listed = (key for key, room in self.rooms.items() if room.enabled or room.disabled_by_owner)
        return [Place(*key, shared=True, gated=True) for key in listed]

    def persona(self, persona_id):
        return self.records.get(persona_id)

    def personas(self, owner):
        return [persona for persona in self.records.values() if persona.owner == owner]

    def count(self, persona, first=1, last=None):
        return sum(first <= each.number <= (last or persona.last) for each in self.logs[persona.id])

    def lesson(self, persona, number):
        return next((each for each in self.logs[persona.id] if each.number == number), None)

    def newest(self, persona, count, skip=0):
        return self.logs[persona.id][::-1][skip : skip + count]

    def search(self, persona, where, count, *, words="", first=1):
        return [each for each in reversed(self.logs[persona.id]) if each.number >= first and where(each)][:count]

    def lessons_for(self, persona, message):
        return [each for each in self.logs[persona.id] if normalized(each.message) == normalized(message)]

    def answers(self, persona):
        return Answers(LogInMemory(self.logs[persona.id]))

    def answer_numbers(self, persona, first):
        return (number for number in LogInMemory(self.logs[persona.id]).numbers() if number >= first)

    def times_given(self, persona, answer):
        times = self.given[persona.id, answer]
        return len(times), max(times, default=0)

    def usage(self, persona):
        given = {answer: len(times) for (whose, answer), times in self.given.items() if whose == persona.id and times}
        return given, {answer: count for (whose, answer), count in self.disliked.items() if whose == persona.id}

    def inbox(self, persona, asker=""):
        items = filter(None, self.items[persona.id].values())
        return [item for item in items if not asker or any(each.person.id == asker for each in item.askings)]

    def inbox_size(self, persona):
        return len(self.inbox(persona))

    def item(self, persona, item_id):
        return self.items[persona.id].get(item_id)

    def weeks(self, persona):
        return dict(self.kept_weeks[persona.id])

    def default_for(self, team):
        return self.defaults.get(team, "")

    def admins(self, team):
        return self.team_admins.get(team, [])

    def is_blocked(self, person_id):
        return person_id in self.blocked

    def tallies(self, persona):
        counts = Counter(each.teacher for each in self.logs[persona.id])
        return {teacher: Tally(teacher, count) for teacher, count in counts.items()}

    def doubts(self, persona):
        return self.kept_doubts.get(persona.id, ())

    def members(self):
        return list(self.invited.values())

    def is_member(self, person_id):
        return person_id in self.invited

    def owner_account(self):
        return self.owner

    def invitation(self, digest):
        return self.invitations.get(digest)

    def invite_link(self):
        return self.link

    def has_workers(self):
        return True

    def has_memory(self):
        return True

    def waiting(self):
        return sum(bool(state.request) for state in self.states.values())

    def recent_acts(self, person_id):
        return 0
