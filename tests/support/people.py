"""People on each platform, behind one interface, so that a conversation is written once.

Each act waits until the bot has dealt with it, and gives what then appeared or changed on the person's screen.
"""

import re
from dataclasses import dataclass

from bots.terminal import screen
from bots.terminal.session import Session
from core.messages.catalogue import render
from tests.fakes import rich_text, slack, telegram
from tests.fakes.server import Bubble, wait_for


@dataclass
class Screen:
    bubbles: list[Bubble]
    aside: str = ""  # a toast, or what came with an acknowledgement

    def __post_init__(self):
        self.text = "\n".join([*(bubble.text for bubble in self.bubbles), self.aside]).strip()
        self.buttons = {label: (each, value) for each in self.bubbles for label, value in each.buttons.items()}

    @property
    def formatted(self):
        return [each for bubble in self.bubbles for each in bubble.formatted]

    def __contains__(self, text):
        return text in self.text

    @property
    def candidates(self):
        return re.findall(r"(?m)^\d\. (.*?)(?:   \(taught\))?$", self.text)

    @property
    def taught(self):
        return re.findall(r"(?m)^\d\. (.*?)   \(taught\)$", self.text)


class User:
    def teaches(self, message, reply):
        self.asks(message)
        return self.says(reply)

    def asks(self, message):
        """Send a message, though an offer may be open."""
        return self.command(f"ask {message}")

    def command(self, words):
        return self.says(f"/{words}")

    def taught(self):
        """The messages and replies in the log of the persona that this chat starts with, or that is named after it."""
        return [(lesson.message, lesson.reply) for lesson in self.world.lessons(self.chats_persona)]

    def watch(self, fake, platform, chat, act, viewer=""):
        seen = len(fake.updates_to.get(chat, []))
        aside = act()
        self.world.wait_until_answered(platform)
        fresh = {each.id: each for each in fake.updates_to.get(chat, [])[seen:]}.values()
        return Screen([each for each in fresh if each.only_for in ("", viewer) and not each.deleted], aside or "")


class TerminalUser(User):
    def __init__(self, world):
        self.world, self.shown, self.persona_name = world, [], f"person{world.new_id()}"
        self.session = Session(world.store.app, "", self.shown.append).__enter__()
        self.command(f"persona new {self.persona_name}")

    def says(self, text):
        self.shown.clear()
        self.session.tell(screen.said(text))
        self.session.settle()
        bubbles = []
        for message in self.shown:
            text = re.sub(r"(?m)^.{7}", "", screen.render(message).plain)
            bubbles.append(
                Bubble(
                    "",
                    "",
                    text,
                    {render(x.label): f"/{x.command}" if x.command else render(x.label) for x in message.buttons},
                )
            )
        return Screen(bubbles)

    def presses(self, screen, label):
        return self.says({"Skip": ""}.get(label, screen.buttons[label][1]))


class TelegramUser(User):
    def __init__(self, world, user_id=None, chat=None, topic=None):
        self.world, self.fake, self.id = world, world.telegram, user_id or world.new_id()
        self.chat, self.persona_name = chat or self.id, f"telegram:{self.id}/telegram"
        self.chats_persona = f"telegram:{chat}/team" if chat else self.persona_name
        self.topic = {"message_thread_id": topic, "is_topic_message": True} if topic else {}

    def sends(self, **content):
        """Without waiting."""
        with self.fake.changed:
            return self.fake.push(message=self.fake.message(self.chat, telegram.user(self.id), **self.topic, **content))

    def does(self, push, toast=False):
        def act():
            update = push()
            wait_for(lambda: self.fake.is_confirmed(update) and (not toast or update in self.fake.toasts))
            return self.fake.toasts.get(update)

        return self.watch(self.fake, "telegram", str(self.chat), act)

    def says(self, text, replying_to=None):
        reply = {"reply_to_message": self.fake.as_message(replying_to.bubbles[-1])} if replying_to else {}
        return self.does(lambda: self.sends(text=text, **reply))

    def presses(self, screen, label):
        return self.does(lambda: self.fake.tap(self.id, *screen.buttons[label]), toast=True)

    def reacts(self, screen, emoji, withdrawn=False):
        old, new = ([emoji], []) if withdrawn else ([], [emoji])
        return self.does(lambda: self.fake.react(self.id, screen.bubbles[-1], old, new))

    def attaches(self, name, data, caption="", **more):
        return self.does(lambda: self.sends(document=self.fake.document(name, data), caption=caption, **more))

    @property
    def documents(self):
        return self.fake.documents.get(str(self.id), [])


class SlackUser(User):
    def __init__(self, world, channel=None, user_id=None, **profile):
        self.world, self.fake, self.id = world, world.slack, user_id or f"U{world.new_id()}"
        self.channel, self.persona_name = channel or f"D{self.id}", f"slack:{self.id}/slack"
        self.chats_persona = f"slack:{slack.TEAM}/{channel}" if channel else self.persona_name
        self.fake.users.setdefault(self.id, profile)

    def does(self, envelope):
        def act():
            ack = self.fake.acknowledgement(self.fake.deliver(envelope))
            assert ack, "it was not acknowledged"
            return " ".join(ack.get("errors", {}).values())

        return self.watch(self.fake, "slack", self.channel, act, self.id)

    def message(self, text, kind="message", **more):
        return self.fake.event(type=kind, channel=self.channel, user=self.id, text=text, **more)

    def says(self, text):
        markup = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return self.does(self.message(markup, blocks=[rich_text.block(rich_text.section(text))]))

    def asks(self, message):
        return self.command(message)

    def command(self, words):
        return self.does(self.fake.command(self.id, self.channel, words))

    def mentions(self, text, **thread):
        return self.does(self.message(f"<@{slack.BOT_USER}> {text}", "app_mention", **thread))

    def presses(self, screen, label):
        return self.does(self.fake.tap(self.id, *screen.buttons[label]))

    def reacts(self, screen, emoji, withdrawn=False):
        item = {"type": "message", "channel": self.channel, "ts": screen.bubbles[-1].id}
        fields = {"reaction": {"👍": "+1::skin-tone-3", "👎": "-1"}.get(emoji, "tada"), "event_ts": self.fake.ts()}
        kind = "reaction_removed" if withdrawn else "reaction_added"
        return self.does(self.fake.event(type=kind, user=self.id, item=item, **fields))

    def attaches(self, name, data, caption="", **more):
        return self.does(self.message(caption, subtype="file_share", files=[self.fake.file(name, data, **more)]))

    @property
    def documents(self):
        return self.fake.documents.get(f"D{self.id}", [])

    def writes(self, screen, text):
        self.fake.forms.pop(self.id, None)
        self.presses(screen, "Write my own")
        wait_for(lambda: self.id in self.fake.forms)
        return self.does(self.fake.submit(self.id, text))

    def home(self):
        self.fake.homes.pop(self.id, None)
        self.does(self.fake.event(type="app_home_opened", user=self.id, tab="home"))
        return wait_for(lambda: self.fake.homes.get(self.id))["blocks"]
