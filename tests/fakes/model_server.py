"""An OpenAI-compatible server on loopback, which can behave like any of the real ones."""

import itertools
import json
import threading

from tests.fakes.server import FakeServer

MODEL = "fake-model"
NAMES = [
    "apples",
    "bread",
    "cheese",
    "dates",
    "eggs",
    "figs",
    "grapes",
    "honey",
    "jam",
    "kale",
    "lemons",
    "mangoes",
    "nuts",
    "olives",
    "pears",
    "rice",
]


def choice(content, finish_reason="stop", **fields):
    return {"message": {"role": "assistant", "content": content, **fields}, "finish_reason": finish_reason}


class FakeModelServer(FakeServer):
    def __init__(self):
        super().__init__()
        self.root, self.models, self.key = f"{self.url}/v1", [MODEL], None
        self.honours_n = True
        self.refusals = {}  # parameter -> the status and the message for a request that has it
        self.is_answering = threading.Event()  # While it is clear, requests hang.
        self.is_answering.set()
        self.headers_seen = []
        texts = (f"I would have {name}." for name in itertools.cycle(NAMES))
        self.write = lambda request: choice(next(texts))

    @property
    def requests(self):
        return self.called("completions")

    def method_of(self, path):
        return path.rpartition("/")[2]

    def failure(self, status, message=None):
        """Real servers quote the key or the prompt in their errors."""
        return status, {"error": {"message": message or f"Failed with the key {self.key}."}}

    def answer(self, path, fields, headers):
        self.headers_seen.append(dict(headers))
        self.calls.append((self.method_of(path), fields))
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return self.failure(401, f"Incorrect key: {headers['Authorization']}")
        if path != "/v1/chat/completions" or fields["model"] not in self.models:
            return self.failure(404)
        if refused := self.refusals.keys() & fields.keys():
            return self.failure(*self.refusals[min(refused)])
        self.is_answering.wait()
        with self.changed:
            return 200, {"choices": [self.write(fields) for _ in range(fields.get("n", 1) if self.honours_n else 1)]}

    def get(self, handler):
        listing = {"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]}
        handler.reply(200 if handler.path == "/v1/models" else 404, json.dumps(listing).encode(), "application/json")

    def close(self):
        self.is_answering.set()
        super().close()
