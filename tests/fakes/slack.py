"""A loopback Slack: the Web API, response URLs and Socket Mode.

It enforces the limits of Block Kit and the scopes of the project's manifest, and hides what Slack would not show.
"""

import base64
import hashlib
import itertools
import json
import re
import struct
import threading
import time
from contextlib import suppress
from pathlib import Path

import yaml

from tests.fakes import rich_text
from tests.fakes.server import Bubble, FakeServer

BOT_TOKEN, APP_TOKEN = "xoxb-secret-bot-token", "xapp-secret-app-token"
TEAM, ORGANISATION, BOT_USER = "T1", "E1", "UBOT"
MANIFEST = yaml.safe_load((Path(__file__).parents[2] / "deploy/slack-manifest.yml").read_text(encoding="utf-8"))
METHOD_SCOPES = {
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "conversations.info": "channels:read",
    "files.completeUploadExternal": "files:write",
    "files.getUploadURLExternal": "files:write",
    "files.info": "files:read",
    "users.info": "users:read",
    "users.list": "users:read",
}
EVENT_SCOPES = {
    "app_home_opened": None,
    "app_mention": "app_mentions:read",
    "message.im": "im:history",
    "reaction_added": "reactions:read",
    "reaction_removed": "reactions:read",
}
TEXT_LIMITS = {"section": 3000, "header": 150, "button": 75}
MESSAGE_LIMIT = 11_000  # characters in all of a message's blocks


def block_problems(blocks, most):
    problems = ["too many blocks"] * (len(blocks) > most)
    for block in blocks:
        if block["type"] == "rich_text":
            problems += rich_text.problems(block)
            continue
        if isinstance(initial := block.get("element", {}).get("initial_value"), dict):
            problems += rich_text.problems(initial)
        elements = block.get("elements", []) + [block[key] for key in ("accessory", "element") if key in block]
        ids = [element["action_id"] for element in elements if "action_id" in element]
        problems += ["too many elements"] * (len(elements) > (10 if block["type"] == "context" else 25))
        problems += ["repeated action_id"] * (len(ids) != len(set(ids)))
        for part in [block, *elements]:
            text = part if part["type"] in ("plain_text", "mrkdwn") else part.get("text")
            if text and (
                text["type"] != "plain_text" or not 0 < len(text["text"]) <= TEXT_LIMITS.get(part["type"], 3000)
            ):
                problems.append(f"bad text in a {part['type']}")
            problems += ["value too long"] * (len(part.get("value", "")) > 2000)
    return problems


def read_blocks(blocks):
    """What a person sees of some blocks: the text, and the buttons."""
    texts = [text_of(block) for block in blocks if block["type"] in SHOWN]
    buttons = [element for block in blocks if block["type"] == "actions" for element in block["elements"]]
    return "\n".join(texts), {button["text"]["text"]: button["value"] for button in buttons}


def text_of(block):
    return (
        rich_text.text_of(block)
        if block["type"] == "rich_text"
        else (block.get("text") or block["elements"][0])["text"]
    )


SHOWN = ("section", "header", "context", "rich_text")


class FakeSlack(FakeServer):
    def __init__(self):
        self.sockets, self.acks, self.sent_at = [], {}, {}
        self.users, self.not_in = {}, set()  # user -> what users.info adds; channels without the bot
        self.private, self.scopes = set(), set(MANIFEST["oauth_config"]["scopes"]["bot"])  # channels; what it may do
        self.threads = set()  # (channel, ts) of each that has a reply
        self.edits_command_responses = True  # or else an edit through a command's response URL is posted anew
        self.refuses_sockets = False
        self.described_files = {}
        self.refuses_rich_text = False
        self.response_urls, self.forms, self.homes, self._uploads = {}, {}, {}, {}
        self._ids, self._last_ts, self._writing = itertools.count(1), 0.0, threading.Lock()
        super().__init__()

    def ts(self):
        with self.changed:
            self._last_ts = max(time.time(), self._last_ts + 2e-6)
            return f"{self._last_ts:.6f}"

    # What people do. Each gives an envelope, which `deliver` sends.

    def envelope(self, kind, payload):
        return {"envelope_id": str(next(self._ids)), "type": kind, "payload": payload}

    def event(self, **event):
        if "thread_ts" in event:
            self.threads.add((event["channel"], event["thread_ts"]))
        authorizations = [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}]
        payload = {"type": "event_callback", "team_id": TEAM, "authorizations": authorizations}
        return self.envelope("events_api", payload | {"event": {"ts": self.ts()} | event})

    def response_url(self, channel, user, bubble=None):
        key = str(next(self._ids))
        self.response_urls[key] = {
            "channel": channel,
            "user": user,
            "bubble": bubble,
            "is_tap": bool(bubble),
            "uses": 0,
        }
        return f"{self.url}/respond/{key}"

    def command(self, user, channel, text):
        payload = {"command": "/tutee", "text": text, "user_id": user, "channel_id": channel, "team_id": TEAM}
        ids = {"response_url": self.response_url(channel, user), "trigger_id": f"{user}.{next(self._ids)}"}
        return self.envelope("slash_commands", payload | ids)

    def interaction(self, kind, user, **payload):
        who = {"user": {"id": user}, "team": {"id": TEAM}, "trigger_id": f"{user}.{next(self._ids)}"}
        return self.envelope("interactive", {"type": kind} | who | payload)

    def tap(self, user, bubble, value):
        """Without a bubble, the tap is in App Home."""
        where = {"container": {"type": "view"}}
        if bubble:
            where = {
                "container": {"type": "message", "message_ts": bubble.id, "is_ephemeral": bool(bubble.only_for)},
                "channel": {"id": bubble.chat},
                "response_url": self.response_url(bubble.chat, user, bubble),
            }
        actions = [{"type": "button", "action_id": "tutee:0", "block_id": "b", "value": value}]
        return self.interaction("block_actions", user, actions=actions, **where)

    def shortcut(self, user, channel, message):
        """Use the app's shortcut on a message."""
        where = {"channel": {"id": channel}, "response_url": self.response_url(channel, user)}
        return self.interaction("message_action", user, callback_id="teach", message=message, **where)

    def file(self, name, data, **more):
        self.files[file_id := f"F{next(self._ids)}"] = data
        url = f"{self.url}/files-pri/{file_id}"
        described = {"id": file_id, "name": name, "size": len(data), "url_private": url, "url_private_download": url}
        return self.described_files.setdefault(file_id, described | more)

    def submit(self, user, text):
        """Submit the open form with a text or a rich_text block in its first field, and any other as it was opened."""
        view, values = self.forms[user], {}
        for block in (block for block in view["blocks"] if block["type"] == "input"):
            field = block["element"]
            value = field.get("initial_value") if values or text is None else text
            if field["type"] == "rich_text_input":
                value = {
                    "rich_text_value": rich_text.block(rich_text.section(value)) if isinstance(value, str) else value
                }
            else:
                value = {"value": value}
            values[block["block_id"]] = {field["action_id"]: value}
        return self.interaction("view_submission", user, view=view | {"id": "V1", "state": {"values": values}})

    def deliver(self, envelope, socket=-1):
        """A repeat of an envelope has a new id, as Slack's retries do."""
        envelope_id = str(next(self._ids))
        self.sent_at[envelope_id] = time.perf_counter()
        with suppress(IndexError, OSError):
            self._frame(self.sockets[socket], 1, json.dumps(envelope | {"envelope_id": envelope_id}).encode())
        return envelope_id

    def acknowledgement(self, envelope_id, seconds=60):
        with self.changed:
            self.changed.wait_for(lambda: envelope_id in self.acks, seconds)
        return self.acks.get(envelope_id)

    def get(self, request):
        if request.path.startswith("/link"):
            return request.reply(503, b"") if self.refuses_sockets else self.serve_socket(request)
        data = self.files.get(request.path.removeprefix("/files-pri/"))
        if data is None or request.headers["Authorization"] != f"Bearer {BOT_TOKEN}":
            return request.reply(200, b"<html>Sign in</html>", "text/html")
        return request.reply(200, data)

    # The WebSocket.

    def serve_socket(self, request):
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        request.send_response(101)
        request.send_header("Upgrade", "websocket")
        request.send_header("Connection", "Upgrade")
        request.send_header("Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        request.end_headers()
        request.wfile.flush()
        request.close_connection = True
        self.sockets.append(request.connection)
        try:
            while len(head := request.rfile.read(2)) == 2 and (opcode := head[0] & 15) != 8:
                size = head[1] & 127
                size = int.from_bytes(request.rfile.read({126: 2, 127: 8}[size])) if size > 125 else size
                mask = request.rfile.read(4)
                data = bytes(byte ^ mask[index % 4] for index, byte in enumerate(request.rfile.read(size)))
                if opcode == 9:
                    self._frame(request.connection, 10, data)
                elif opcode == 1:
                    ack = json.loads(data)
                    with self.changed:
                        self.acks[ack["envelope_id"]] = (ack.get("payload") or {}) | {"at": time.perf_counter()}
                        self.changed.notify_all()
        finally:
            self.sockets.remove(request.connection)

    def drop_sockets(self):
        for socket in list(self.sockets):
            self._frame(socket, 8, struct.pack(">H", 1001))

    def _frame(self, socket, opcode, data):
        size = bytes([len(data)]) if len(data) < 126 else struct.pack(">BH", 126, len(data))
        with self._writing:
            socket.sendall(bytes([128 | opcode]) + size + data)

    # What the bot calls.

    def headers(self):
        return {"x-oauth-scopes": ",".join(sorted(self.scopes))}

    def method_of(self, path):
        return path.split("/")[1] if path.startswith(("/respond/", "/upload/")) else path.removeprefix("/api/")

    def failure(self, status, error=""):
        return status, {"ok": False, "error": error or ("ratelimited" if status == 429 else "internal_error")}

    def answer(self, path, fields, headers):
        method = self.method_of(path)
        self.calls.append((method, fields))
        view = fields.get("view", {})
        problems = block_problems(fields.get("blocks", []), 50) + block_problems(view.get("blocks", []), 100)
        problems += ["title too long"] * (len(view.get("title", {}).get("text", "")) > 24)
        problems += ["metadata too long"] * (len(view.get("private_metadata", "")) > 3000)
        if len(text := fields.get("text", "")) > 4000 or re.search(r"[<>]|&(?!amp;|lt;|gt;)", text):
            problems.append("the fallback text is too long, or not escaped")
        if method == "chat.postMessage" and (fields.get("unfurl_links"), fields.get("unfurl_media")) != (False, False):
            problems.append("links would unfurl")
        problems += ["delete_original is not alone"] * ("delete_original" in fields and len(fields) > 1)
        if problems:
            self.violations += problems
            return self.failure(200, "invalid_blocks")
        shown = fields.get("blocks", [])
        if (
            len(read_blocks(shown)[0] + "".join(each[-1] for each in rich_text.formatted(shown) if each[0] == "link"))
            > MESSAGE_LIMIT
        ):
            return self.failure(200, "msg_blocks_too_long")
        if self.refuses_rich_text and any(block["type"] == "rich_text" for block in shown):
            return self.failure(500 if method == "respond" else 200, "invalid_blocks")
        if method == "respond":
            return self.respond(self.response_urls[path.rpartition("/")[2]], fields)
        if method == "upload":
            self._uploads[path.rpartition("/")[2]].append(fields["file"])
            return 200, {"ok": True}
        if headers["Authorization"] != f"Bearer {APP_TOKEN if method == 'apps.connections.open' else BOT_TOKEN}":
            return self.failure(200, "invalid_auth")
        is_private = method == "conversations.info" and fields["channel"] in self.private
        if (needed := "groups:read" if is_private else METHOD_SCOPES.get(method)) and needed not in self.scopes:
            return 200, {"ok": False, "error": "missing_scope", "needed": needed, "provided": ",".join(self.scopes)}
        if method != "conversations.info" and fields.get("channel") in self.not_in:
            return self.failure(200, "channel_not_found")
        return 200, {"ok": True} | (self.api(method, fields) or {})

    def api(self, method, fields):
        match method:
            case "auth.test":
                return {"team_id": TEAM, "enterprise_id": ORGANISATION, "user_id": BOT_USER, "bot_id": "B1"}
            case "apps.connections.open":
                return {"url": self.url.replace("http", "ws") + "/link"}
            case "users.info":
                user = fields["user"]
                known = {"id": user, "team_id": TEAM, "real_name": f"Name{user}"} | self.users.get(user, {})
                return {"user": known if fields.get("include_locale") else known | {"locale": None}}
            case "users.list":
                return {"members": [{"id": user, "team_id": TEAM} | more for user, more in self.users.items()]}
            case "conversations.info":
                return {
                    "channel": {
                        "id": fields["channel"],
                        "name": f"name-{fields['channel'].lower()}",
                        "is_private": False,
                    }
                }
            case "chat.postMessage" | "chat.postEphemeral":
                channel = re.sub("^U", "DU", fields["channel"])
                return {"channel": channel, "ts": self.post(channel, fields, fields.get("user", "")).id}
            case "chat.update":
                self.edit(self.find(fields["channel"], fields["ts"]), fields)
            case "files.info":
                return {"file": self.described_files[fields["file"]]}
            case "files.getUploadURLExternal":
                self._uploads[file_id := f"F{next(self._ids)}"] = [fields["filename"]]
                return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}
            case "files.completeUploadExternal" if fields["channel_id"][0] in "CGD":
                (file,) = json.loads(fields["files"])
                self.documents.setdefault(fields["channel_id"], []).append(tuple(self._uploads.pop(file["id"])))
                return {"files": [file]}
            case "views.open":
                self.forms[fields["trigger_id"].partition(".")[0]] = fields["view"]
            case "views.publish":
                self.homes[fields["user_id"]] = fields["view"]
            case _:
                self.violations.append(f"unknown method {method}")
        return None

    def respond(self, url, fields):
        url["uses"] += 1
        if url["uses"] > 5:
            return self.failure(404, "used_url")
        original = url["bubble"] if url["is_tap"] or self.edits_command_responses else None
        if fields.get("delete_original") and original:
            original.deleted = True
        if fields.get("replace_original") and original:
            self.edit(original, fields)
        elif "blocks" in fields:
            only_for = "" if fields.get("response_type") == "in_channel" else url["user"]
            posted = self.post(url["channel"], fields, only_for)
            url["bubble"] = original or posted
        return 200, {"ok": True}

    def post(self, channel, fields, only_for):
        with self.changed:
            shown = read_blocks(fields["blocks"])
            bubble = Bubble(self.ts(), channel, *shown, fields, only_for, fields.get("thread_ts") or "")
            bubble.formatted = rich_text.formatted(fields["blocks"])
            if bubble.thread and not only_for:
                self.threads.add((channel, bubble.thread))
            if not bubble.thread or (channel, bubble.thread) in self.threads:  # or else Slack shows it to nobody
                self.show(bubble)
        return bubble

    def edit(self, bubble, fields):
        bubble.text, bubble.buttons = read_blocks(fields["blocks"])
        bubble.formatted = rich_text.formatted(fields["blocks"])
        self.show(bubble, new=False)
