"""One person in the fault run, who teaches in every way and notes what the bot has confirmed."""

import itertools
import re
import time
from collections import Counter
from typing import NamedTuple

from core.app.forgetting.copies import FORGOTTEN
from tests.support.people import Screen

FILE_ROWS = 3
STORE_FULL = "reached its memory limit"
NOT_IMPORTED = f"{STORE_FULL}|went wrong with that file|could not download"
APOLOGY = "Sorry, I could not come up"


class Entry(NamedTuple):
    """A lesson as its teacher knows it."""

    message: str
    reply: str
    kind: str = "teaching"


class State(NamedTuple):
    """What a persona must hold, and must not hold, after one confirmation."""

    log: tuple[Entry, ...] = ()
    forgotten: frozenset[str] = frozenset()


class Teacher:
    def __init__(self, chat, rng):
        self.chat, self._rng = chat, rng
        self.states = [State()]  # one more for each confirmation
        self.counts = Counter()  # of what was confirmed or refused, by its kind
        self._numbers, self._written, self._offers_seen = itertools.count(), set(), set()

    def give(self, lessons):
        """Go on until that many lessons have been confirmed. Each kind of act comes once before any comes again."""
        acts = [self._type, self._type, self._pick, self._pick, self._react, self._import, self._undo, self._forget]
        self._command("persona kind character", "is a character")
        self._type()
        while self.counts["lessons"] < lessons:
            self._rng.shuffle(acts)
            for act in itertools.takewhile(lambda _: self.counts["lessons"] < lessons, acts):
                act()
                if self._rng.random() < 0.25:
                    self.chat.repeat_something(self._rng)

    def _pick(self):
        self._pick_from(*self._get_offer())

    def _type(self):
        message, _ = self._get_offer()
        reply = self._write("Answer")
        while True:
            self.chat.say(reply)
            pattern = rf"{reply}   \(learned\)|{STORE_FULL}|{APOLOGY}"
            found = self.chat.wait(lambda pattern=pattern: self.chat.find(pattern) or self._new_offer(), reply)
            if isinstance(found, Screen):  # The bot died before it noted that the offer was shown.
                return self._pick_from(reply, found)
            if reply in found[0]:
                return self._learned(Entry(message, reply))
            self._note_refusal(found[0])
            if found[0] == APOLOGY:
                return None

    def _react(self):
        """Get a plain reply, give it a thumb with a button or with the platform's own reaction, and at times undo."""
        self._command("talk", "I will just answer")
        self.chat.say(message := self._write("Question"))
        self.chat.wait(lambda: self._newest_reply() or self.chat.find(APOLOGY), "a reply")
        if reply := self._newest_reply():
            thumb, has_button = self._rng.choice("👍👎"), self._rng.random() < 0.5

            def give_thumb():
                if has_button:
                    self.chat.tap(reply, reply.buttons[thumb])
                else:
                    self.chat.react(self._newest_reply(), thumb)

            self.chat.keep_doing(give_thumb, lambda: self.chat.find("Kept as lesson|keeps me from saying"))
            self._learned(
                entry := Entry(
                    message, reply.text.removesuffix("   (improvised)"), "praise" if thumb == "👍" else "rejection"
                )
            )
            self.counts["reactions"] += 1
            if thumb == "👎" and (offer := self._next_offer()):
                self._pick_from(message, offer)
            elif self._rng.random() < 0.5:
                self._command("undo", r"Forgot lesson \d+")
                self._forgot("undos", [entry])
        else:
            self._note_refusal(APOLOGY)
        self._command("teach", "I will offer replies")

    def _import(self):
        entries = [Entry(self._write("Question"), self._write("Answer")) for _ in range(FILE_ROWS)]
        data = "\n".join(["question,answer", *(f"{each.message},{each.reply}" for each in entries)]).encode()
        while True:
            self.chat.attach("faq.csv", data)
            if (found := self.chat.expect(rf"has {FILE_ROWS} new lessons\.|{NOT_IMPORTED}")[0]).startswith("has"):
                break
            self._note_refusal(found)
        self._learned(*entries)
        self.counts["imports"] += 1
        if self._rng.random() < 0.5:
            self._command("undo import", f"Undid the import of {FILE_ROWS} lessons")
            self._forgot("undos", entries)
        else:
            self._let_repeats_pass()

    def _undo(self):
        before = len(self.states)
        self._rng.choice([self._type, self._pick])()
        if len(self.states) > before:
            self._command("undo", r"Forgot lesson \d+")
            self._forgot("undos", self.states[-1].log[-1:])

    def _forget(self):
        """Look up any lesson that was no reaction, and forget it by its number."""
        if taught := [each for each in self.states[-1].log if each.kind == "teaching"]:
            entry = self._rng.choice(taught)
            number = self._command(f"lessons search {entry.message}", rf"(\d+)\. {entry.message} → (?!👎)")[1]
            self._command(f"forget {number}", rf"Forgot lesson {number}\.")
            self._forgot("forgets", [entry])

    def _get_offer(self):
        while True:
            self.chat.say(message := self._write("Question"))
            if offer := self._next_offer():
                return message, offer

    def _next_offer(self):
        """Wait for an offer that is new, and return None if an apology comes in its place."""
        found = self.chat.wait(lambda: self._new_offer() or self.chat.find(APOLOGY), "an offer")
        return found if isinstance(found, Screen) else self._note_refusal(APOLOGY)

    def _new_offer(self):
        for bubble in self.chat.fresh_bubbles():
            if (action := bubble.buttons.get("1")) and action not in self._offers_seen:
                self._offers_seen.add(action)
                return Screen([bubble])
        return None

    def _newest_reply(self):
        return next((each for each in reversed(self.chat.fresh_bubbles()) if "👍" in each.buttons), None)

    def _pick_from(self, message, offer):
        index = self._rng.randrange(len(offer.candidates))
        bubble, action = offer.buttons[str(index + 1)]
        reply = offer.candidates[index]
        self.chat.keep_doing(lambda: self.chat.tap(bubble, action), lambda: "(learned)" in bubble.text)
        self._learned(Entry(message, reply))

    def _command(self, words, pattern):
        self.chat.command(words)
        return self.chat.expect(pattern)

    def _note_refusal(self, words):
        self.counts["refusals of a full store" if words == STORE_FULL else "apologies"] += 1
        time.sleep(0.5)
        self._let_repeats_pass()

    def _let_repeats_pass(self):
        """Wait for an answer that is like no other, so that a repeat of the last is not taken for the next one."""
        self._command(f"lessons search {(word := self._write('Nothing'))}", re.escape(f'no lessons with "{word}"'))

    def _write(self, word):
        """Return a text that stands inside no other."""
        self._written.add(text := f"{word} {self.chat.id}x{next(self._numbers):04}")
        return text

    def _learned(self, *entries):
        self.counts["lessons"] += len(entries)
        self.states.append(self.states[-1]._replace(log=(*self.states[-1].log, *entries)))

    def _forgot(self, how, entries):
        """Note that lessons are gone. So are their texts, unless another lesson has them or they were reacted to."""
        self.counts[how] += 1
        log = [each for each in self.states[-1].log if each not in entries]
        texts = {text for each in entries if each.kind == "teaching" for text in (each.message, each.reply)}
        untaught = texts - {each.reply for each in log if each.kind != "rejection"}
        first = self.states[-1].log.index(entries[0])
        log[first:] = [each._replace(reply=FORGOTTEN) if each.reply in untaught else each for each in log[first:]]
        gone = (texts & self._written) - {text for each in log for text in (each.message, each.reply)}
        self.states.append(State(tuple(log), self.states[-1].forgotten | gone))
