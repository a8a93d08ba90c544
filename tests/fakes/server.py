"""What the fakes share: a loopback HTTP server that can be told to fail."""

import json
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from email import message_from_bytes
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

DROP = "drop"  # close the connection without an answer


def wait_for(condition, seconds=60, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out on line {condition.__code__.co_firstlineno}"
        time.sleep(pause)
    return result


def fields_of(body, content_type):
    """A file among them is (its name, its bytes)."""
    if "json" in content_type:
        return json.loads(body or b"{}")
    if "multipart" not in content_type:
        return dict(parse_qsl(body.decode(), keep_blank_values=True))
    fields = {}
    boundary = content_type.partition("boundary=")[2].strip('"').encode()
    for piece in body.split(b"--" + boundary)[1:-1]:  # only the headers are parsed, since a large file would take long
        headers, _, data = piece[2:-2].partition(b"\r\n\r\n")
        name = (part := message_from_bytes(headers, policy=HTTP)).get_filename()
        fields[part.get_param("name", header="Content-Disposition")] = (name, data) if name else data.decode()
    return fields


@dataclass
class Bubble:
    """A message from the bot, as it now stands on someone's screen."""

    id: str
    chat: str
    text: str
    buttons: dict[str, str]  # label -> what a tap sends
    request: dict = field(default_factory=dict)
    only_for: str = ""
    thread: str = ""
    deleted: bool = False
    formatted: list[tuple] = field(default_factory=list)  # (kind, text), or (kind, text, target), in tutee's kinds


class FakeServer:
    def __init__(self):
        self.changed = threading.Condition()
        self.violations = []  # requests that the real platform would not accept
        self.calls = []
        self.bubbles = {}  # chat -> all that were posted
        self.updates_to = {}  # chat -> each bubble whenever it was posted or edited
        self.faults = {}  # method -> statuses, or DROP, for its next calls
        self.files = {}  # id -> the bytes of one that a person sent
        self.documents = {}  # chat -> (name, bytes) of each that the bot sent
        self.closed = False
        fake = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True
            wbufsize = -1

            def do_POST(self):
                body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
                if len(body) < length:
                    return  # the bot was killed between its headers and its body
                url = urlsplit(self.path)
                method = fake.method_of(url.path)
                fields = {"file": body} if method == "upload" else fields_of(body, self.headers.get("Content-Type", ""))
                fault = fake.faults[method].popleft() if fake.faults.get(method) else None
                if fault == DROP:
                    self.close_connection = True
                    return
                fields |= dict(parse_qsl(url.query))
                status, answer = fake.failure(fault) if fault else fake.answer(url.path, fields, self.headers)
                self.reply(status, json.dumps(answer).encode(), "application/json")

            def reply(self, status, data, content_type="application/octet-stream"):
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(data)))
                if status == 429:
                    self.send_header("Retry-After", "1")
                for name, value in fake.headers().items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            def do_GET(self):
                fake.get(self)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, request, address):
                if not isinstance(error := sys.exception(), OSError):  # a bot that was killed
                    fake.violations.append(repr(error))

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def headers(self):
        return {}

    def fail(self, method, *faults):
        self.faults.setdefault(method, deque()).extend(faults)

    def called(self, method):
        return [fields for name, fields in self.calls if name == method]

    def show(self, bubble, new=True):
        with self.changed:
            if new:
                self.bubbles.setdefault(bubble.chat, []).append(bubble)
            self.updates_to.setdefault(bubble.chat, []).append(bubble)
            self.changed.notify_all()

    def find(self, chat, bubble_id):
        return next((each for each in reversed(self.bubbles.get(chat, [])) if each.id == bubble_id), None)

    def close(self):
        with self.changed:
            self.closed = True
            self.changed.notify_all()
        self._server.shutdown()
        self._server.server_close()
