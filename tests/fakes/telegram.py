"""A loopback Bot API. It checks each request against the facts in `bot_api`."""

import json
import time
from collections import Counter
from urllib.parse import unquote

from tests.fakes import bot_api, entities
from tests.fakes.server import Bubble, FakeServer

TOKEN = "123456:secret-telegram-token"
BOT = {"id": 123456, "is_bot": True, "first_name": "tutee", "username": "tutee_bot"}


def user(user_id):
    return {"id": user_id, "is_bot": False, "first_name": f"User{user_id}"}


def chat(chat_id):
    return {"id": chat_id, "type": "private" if chat_id > 0 else "supergroup"}


class FakeTelegram(FakeServer):
    def __init__(self):
        self.pending, self.next_update = [], 1000
        self.message_ids = Counter()  # one sequence for each chat, shared by people and the bot
        self.admins, self.moved, self.blocked = set(), {}, set()
        self.webhook, self.has_other_poller = "", False  # either makes every poll fail
        self.is_self_hosted = False  # then it names a file by a path on its own disk, and serves none
        self.languages = {}  # user -> the language of their client
        self.clock_shift = 0
        self.toasts = {}
        self.refuses_entities = False
        super().__init__()

    # What people do.

    def push(self, **update):
        with self.changed:
            self.next_update += 1
            self.pending.append({"update_id": self.next_update, **update})
            self.changed.notify_all()
            return self.next_update

    def message(self, chat_id, sender, **content):
        with self.changed:
            self.message_ids[chat_id] += 1
            fields = {"message_id": self.message_ids[chat_id], "date": int(time.time()) + self.clock_shift}
            sender = sender | (
                {"language_code": self.languages[sender["id"]]} if sender["id"] in self.languages else {}
            )
            return fields | {"chat": chat(chat_id), "from": sender} | content

    def membership(self, chat_id, by, old, new):
        """Someone changes the bot's own status in a group."""
        members = {f"{when}_chat_member": {"user": BOT, "status": to} for when, to in (("old", old), ("new", new))}
        return self.push(my_chat_member={"chat": chat(chat_id), "from": by, "date": int(time.time())} | members)

    def as_message(self, bubble):
        topic = {"message_thread_id": int(bubble.thread), "is_topic_message": True} if bubble.thread else {}
        return {"message_id": int(bubble.id), "date": 1, "chat": chat(int(bubble.chat)), "from": BOT} | topic

    def tap(self, user_id, bubble, data):
        with self.changed:
            query = {"id": str(self.next_update + 1), "from": user(user_id), "chat_instance": "1", "data": data}
            return self.push(callback_query=query | {"message": self.as_message(bubble)})

    def react(self, user_id, bubble, old, new):
        where = {"chat": chat(int(bubble.chat)), "message_id": int(bubble.id), "user": user(user_id), "date": 1}
        old, new = ([{"type": "emoji", "emoji": emoji} for emoji in emojis] for emojis in (old, new))
        return self.push(message_reaction=where | {"old_reaction": old, "new_reaction": new})

    def document(self, name, data, **more):
        self.files[file_id := f"file{len(self.files)}"] = data
        return {"file_id": file_id, "file_unique_id": file_id, "file_name": name, "file_size": len(data)} | more

    def is_confirmed(self, update_id):
        return all(update["update_id"] != update_id for update in self.pending)

    # What the bot calls.

    def method_of(self, path):
        return path.rpartition("/")[2]

    def get(self, request):
        data = self.files.get(unquote(request.path).removeprefix(f"/file/bot{TOKEN}/documents/"))
        if data is None or self.is_self_hosted:
            request.reply(404, json.dumps(self.failure(404, "Not Found")[1]).encode(), "application/json")
        else:
            request.reply(200, data)

    def failure(self, status, description="failure", **parameters):
        parameters |= {"retry_after": 1} if status == 429 else {}
        return status, {"ok": False, "error_code": status, "description": description, "parameters": parameters}

    def answer(self, path, form, _headers):
        method = self.method_of(path)
        if path != f"/bot{TOKEN}/{method}":
            return self.failure(401, "Unauthorized")
        texts = ("text", "callback_query_id", "action", "file_id", "caption", "document")
        fields = {name: value if name in texts else json.loads(value) for name, value in form.items()}
        self.calls.append((method, fields))
        if wrong := bot_api.faults(method, fields):
            return self.refuse(f"{method}: {wrong}")
        if fields.get("chat_id") in self.moved:
            return self.failure(400, "group chat was upgraded", migrate_to_chat_id=self.moved[fields["chat_id"]])
        if fields.get("chat_id") in self.blocked:
            return self.failure(403, "Forbidden: bot was blocked by the user")
        if method == "getUpdates" and (self.webhook or self.has_other_poller):
            return self.failure(409, "Conflict")
        if method in ("sendMessage", "editMessageText"):
            return self.write(fields, new=method == "sendMessage")
        if method == "answerCallbackQuery":
            self.toasts[int(fields["callback_query_id"])] = fields.get("text", "")
        folder = "/nonexistent/telegram-bot-api/documents" if self.is_self_hosted else "documents"
        results = {
            "getMe": lambda: BOT,
            "getWebhookInfo": lambda: {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": 0},
            "getUpdates": lambda: self.poll(fields),
            "getFile": lambda: fields | {"file_unique_id": "1", "file_path": f"{folder}/{fields['file_id']}"},
            "sendDocument": lambda: self.receive(fields),
            "getChatAdministrators": lambda: self.admins_of(fields["chat_id"]),
        }
        return 200, {"ok": True, "result": results.get(method, lambda: True)()}

    def refuse(self, why):
        self.violations.append(why)
        return self.failure(400, f"Bad Request: {why}")

    def admins_of(self, chat_id):
        ids = [user_id for where, user_id in self.admins.copy() if where == chat_id]
        return [{"user": user(user_id), "status": "creator", "is_anonymous": False} for user_id in ids]

    def receive(self, fields):
        self.documents.setdefault(str(fields["chat_id"]), []).append(fields["document"])
        return self.message(fields["chat_id"], BOT, caption=fields["caption"])

    def poll(self, fields):
        with self.changed:
            offset = fields.get("offset", 0)
            if self.pending and offset <= self.pending[-1]["update_id"] + 1:  # one far ahead confirms nothing
                self.pending = [update for update in self.pending if update["update_id"] >= offset]
            self.changed.wait_for(lambda: self.pending or self.closed, fields["timeout"])
            self.pending = [update for update in self.pending if update.keys() & set(fields["allowed_updates"])]
            return self.pending[:100]

    def write(self, fields, new):
        chat_id, text = fields["chat_id"], fields["text"]
        keys = [key for row in fields.get("reply_markup", {}).get("inline_keyboard", []) for key in row]
        if not text.strip() or len(text.encode("utf-16-le")) > 2 * 4096:
            return self.refuse("the text is empty or too long")
        if not fields["link_preview_options"]["is_disabled"]:
            return self.refuse("the text is not plain")
        if any(len(key["callback_data"].encode()) > 64 for key in keys):
            return self.refuse("BUTTON_DATA_INVALID")
        if wrong := entities.problems(text, marks := fields.get("entities", []), is_group=chat_id < 0):
            return self.refuse(f"can't parse entities: {wrong}")
        if marks and self.refuses_entities:
            return self.failure(400, "Bad Request: can't parse entities")
        buttons = {key["text"]: key["callback_data"] for key in keys}
        with self.changed:
            message = self.message(chat_id, BOT, text=text)
            if new:
                thread = str(fields.get("message_thread_id") or fields.get("direct_messages_topic_id", ""))
                bubble = Bubble(str(message["message_id"]), str(chat_id), text, buttons, fields, thread=thread)
            elif bubble := self.find(str(chat_id), str(fields["message_id"])):
                bubble.text, bubble.buttons = text, buttons
            else:
                return self.refuse("message to edit not found")
            bubble.formatted = entities.formatted(text, marks)
            self.show(bubble, new)
        return 200, {"ok": True, "result": message}
