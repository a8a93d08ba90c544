"""A helpdesk in the fault run: askers on both platforms hand questions over, and one teacher answers the inbox."""

import itertools
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from core.store import inbox
from tests.support.faults.teacher import APOLOGY, STORE_FULL

RELAYED = r'You asked "(.*)", and now I have an answer:\n(.*)'


class Asker:
    def __init__(self, chat):
        self.chat, self.handed_over, self._numbers, self._tapped = chat, [], itertools.count(), set()

    def keep_asking(self, is_over):
        """Hand over one question after another, and wait for the answer to each."""
        while not (is_over() and self.handed_over):
            self.chat.say(question := f"Help {self.chat.id}x{next(self._numbers):04}")
            if self._hand_over(question):
                self.handed_over.append(question)
                self.chat.expect(f'You asked "{question}"')

    def _hand_over(self, question):
        """Decline any suggestions and agree to send the question. Return False if the bot apologised instead."""
        passed = f'I have passed "{question}"'
        while not self.chat.find(passed):
            found = self.chat.wait(lambda: self._new_button() or self.chat.find(APOLOGY), "a button")
            if isinstance(found, re.Match):
                return False
            self._tapped.add(found[1])
            self.chat.keep_doing(
                lambda x=found: self.chat.tap(*x), lambda: self._new_button() or self.chat.find(passed)
            )
        return True

    def _new_button(self):
        labels = "None of these", "Send it to my teachers"
        found = ((bubble, bubble.buttons.get(label)) for bubble in self.chat.fresh_bubbles() for label in labels)
        return next((each for each in found if each[1] and each[1] not in self._tapped), None)

    def problems(self):
        """Yield a problem for each answer that is not to this person's own question."""
        for bubble in self.chat.fake.updates_to[self.chat.id]:
            match = re.search(RELAYED, bubble.text)
            if match and (match[1] not in self.handed_over or match[2] != f"On {match[1]}"):
                yield f"{self.chat.id} was sent {bubble.text!r}"


class Desk:
    def __init__(self, chats, rng):
        """The first chat is the teacher's, and the others are askers'."""
        self.chat, self.askers, self._rng = chats[0], [Asker(each) for each in chats[1:]], rng
        self._offers_seen = set()

    def open(self):
        """Make the teacher's persona a helpdesk, and lend it to each asker."""
        self.chat.command("persona kind helpdesk")
        self.chat.expect("is a helpdesk")
        for asker in self.askers:
            self.chat.command("persona share use")
            asker.chat.command(self.chat.expect(r"persona join \S+")[0])
            asker.chat.expect("This chat now uses")

    def run(self, is_over):
        """Have the askers ask until the run is over, and the teacher answer until none of them waits."""
        with ThreadPoolExecutor(len(self.askers)) as pool:
            asking = [pool.submit(asker.keep_asking, is_over) for asker in self.askers]
            self._keep_answering(lambda: all(each.done() for each in asking))
        for each in asking:
            each.result()

    def _keep_answering(self, is_over):
        """Answer each item with a lesson or with a reply that teaches nothing. What fails comes up again."""
        while not is_over():
            self.chat.command("inbox")
            found = self.chat.wait(lambda: self._new_offer() or self.chat.find(f"inbox is empty|{APOLOGY}"), "an item")
            if isinstance(found, str) and (question := re.search(r'ago: "(.*)"', found)):
                if self._rng.random() < 0.3:
                    self.chat.command(f"inbox reply On {question[1]}")
                else:
                    self.chat.say(f"On {question[1]}")
                # The words bring an offer of their own if the bot died before it noted that the item's was shown.
                self.chat.wait(
                    lambda: self.chat.find(f"went to|{STORE_FULL}|{APOLOGY}") or self._new_offer(), "a reply"
                )
            time.sleep(0.5)

    def _new_offer(self):
        for bubble in self.chat.fresh_bubbles():
            if (action := bubble.buttons.get("Skip")) and action not in self._offers_seen:
                self._offers_seen.add(action)
                return bubble.text
        return None

    @property
    def questions(self):
        return sum(len(asker.handed_over) for asker in self.askers)

    def problems(self, store):
        """Yield what went wrong. A message may be shown twice, but the store must have relayed each answer once."""
        persona = store.app.operator.find(self.chat.user.persona_name)
        counted = sum((Counter(week.waits) for week in inbox.weeks(store.client, persona.id).values()), Counter())
        if counted.total() != self.questions or inbox.items(store.client, persona.id):
            yield f"{self.questions} questions were handed over, and {counted.total()} answers were relayed"
        yield from (problem for asker in self.askers for problem in asker.problems())
