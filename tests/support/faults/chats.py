"""A person's private chat on each platform, for use while the bot may be away and may say things twice."""

import re
import time

from tests.fakes.server import wait_for

TAP_AGAIN_SECONDS = 2


class Chat:
    """Sends without waiting for the bot to be idle, and reads what has appeared since the last thing sent."""

    def __init__(self, user, chat_id, patience):
        self.user, self.fake, self.id, self._patience = user, user.fake, chat_id, patience
        self._sent, self._seen = [], 0

    def say(self, text):
        self._send(self._message(text))

    def command(self, words):
        self._send(self._command(words))

    def attach(self, name, data):
        self._send(self._file(name, data))

    def repeat_something(self, rng):
        """Deliver an earlier event again, as a platform does when an acknowledgement is lost."""
        self._deliver(rng.choice(self._sent))

    def fresh_bubbles(self):
        return self.fake.updates_to.get(self.id, [])[self._seen :]

    def find(self, pattern):
        """Return the first match of a pattern in what has appeared, or None."""
        return next(filter(None, (re.search(pattern, each.text) for each in self.fresh_bubbles())), None)

    def expect(self, pattern):
        return self.wait(lambda: self.find(pattern), pattern)

    def wait(self, look, what):
        try:
            return wait_for(look, self._patience, pause=0.02)
        except AssertionError:
            shown = [each.text for each in self.fresh_bubbles()[-3:]]
            raise AssertionError(f"{self.id} waited for {what!r} and saw {shown}") from None

    def keep_doing(self, act, is_confirmed):
        """Tap or react until that is confirmed. People do that again when nothing happens, and it must count once."""
        again = 0

        def look():
            nonlocal again
            if not (found := is_confirmed()) and time.monotonic() > again:
                act()
                again = time.monotonic() + TAP_AGAIN_SECONDS
            return found

        self.wait(look, "a tap to be confirmed")

    def _send(self, event):
        self._seen += len(self.fresh_bubbles())
        self._sent.append(self._deliver(event))


class TelegramChat(Chat):
    def __init__(self, user, patience):
        super().__init__(user, str(user.chat), patience)

    def tap(self, bubble, action):
        self.fake.tap(self.user.id, bubble, action)

    def react(self, bubble, emoji):
        self.fake.react(self.user.id, bubble, [], [emoji])

    def _message(self, text):
        return {"text": text}

    def _command(self, words):
        return {"text": f"/{words}"}

    def _file(self, name, data):
        with self.fake.changed:
            return {"document": self.fake.document(name, data)}

    def _deliver(self, event):
        """Deliver a new message's content or an earlier update, and return the update."""
        with self.fake.changed:
            if "update_id" in event:
                self.fake.pending.append(event)
                self.fake.changed.notify_all()
            else:
                self.user.sends(**event)
            return self.fake.pending[-1]


class SlackChat(Chat):
    def __init__(self, user, patience):
        super().__init__(user, user.channel, patience)

    def tap(self, bubble, action):
        self._deliver(self.fake.tap(self.user.id, bubble, action))

    def react(self, bubble, emoji):
        item = {"type": "message", "channel": self.id, "ts": bubble.id}
        fields = {"reaction": {"👍": "+1", "👎": "-1"}[emoji], "event_ts": self.fake.ts()}
        self._deliver(self.fake.event(type="reaction_added", user=self.user.id, item=item, **fields))

    def _message(self, text):
        return self.user.message(text)

    def _command(self, words):
        return self.fake.command(self.user.id, self.id, words)

    def _file(self, name, data):
        return self.user.message("", subtype="file_share", files=[self.fake.file(name, data)])

    def _deliver(self, envelope):
        """Deliver an envelope until the bot acknowledges that it has stored it, and return the envelope."""

        def is_stored():
            acknowledgement = self.fake.acknowledgement(self.fake.deliver(envelope), 1)
            return acknowledgement and "try again" not in str(acknowledgement)

        self.wait(is_stored, "an acknowledgement")
        return envelope
