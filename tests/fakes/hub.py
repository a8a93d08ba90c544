"""A loopback Hugging Face hub, which serves folders as models."""

import hashlib
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from core.model.setup.downloads import REVISIONS

TOKEN = "hf_secret-hub-token"
MAIN = "f" * 40  # the commit of every main branch, which has moved on from the pinned ones
_API = re.compile(r"/api/models/(?P<name>[^/]+/[^/]+)(?:/(?P<verb>revision|tree)/(?P<revision>[^/]+))?")
_FILE = re.compile(r"/(?P<name>[^/]+/[^/]+)/resolve/(?P<revision>[^/]+)/(?P<file>.+)")


class FakeHub:
    def __init__(self):
        self.models = {}  # name -> folder
        self.gated = set()  # the names of those whose files need TOKEN
        self.held = {}  # (name, file) -> an event; that file stops halfway until it is set
        self.downloads = []  # (name, revision, file) of each that was started
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(OSError):  # a worker that was stopped
                    hub.answer(self)

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def hold(self, name, file="model.safetensors"):
        return self.held.setdefault((name, file), threading.Event())

    def weights_downloaded(self):
        return [name for name, _, file in self.downloads if file.endswith(".safetensors")]

    def answer(self, request):
        path = unquote(urlsplit(request.path).path)
        asked = found.groupdict() if (found := _API.fullmatch(path) or _FILE.fullmatch(path)) else {}
        if not (folder := self.models.get(name := asked.get("name"))):
            return _reply(request, 404, {"X-Error-Code": "RepoNotFound"})
        commit = MAIN if asked["revision"] in (None, "main") else asked["revision"]
        if commit not in (MAIN, REVISIONS.get(name)):
            return _reply(request, 404, {"X-Error-Code": "RevisionNotFound"})
        if asked.get("verb") == "tree":
            files = [{"type": "file", "path": x.name, "size": x.stat().st_size, "oid": "0"} for x in folder.iterdir()]
            return _reply(request, 200, {}, json.dumps(files).encode())
        if "file" not in asked:
            return _reply(request, 200, {}, json.dumps({"id": name, "sha": commit}).encode())
        if name in self.gated and request.headers["Authorization"] != f"Bearer {TOKEN}":
            return _reply(request, 401, {"X-Error-Code": "GatedRepo"})
        if not (folder / asked["file"]).exists():
            return _reply(request, 404, {"X-Error-Code": "EntryNotFound"})
        data = (folder / asked["file"]).read_bytes()
        if request.command == "GET":
            self.downloads.append((name, commit, asked["file"]))
        headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(data).hexdigest()}"'}
        headers["X-HF-Warning"] = "unauthenticated; You are sending unauthenticated requests."
        return _reply(request, 200, headers, data, self.held.get((name, asked["file"])))

    def close(self):
        for event in self.held.values():
            event.set()
        self._server.shutdown()
        self._server.server_close()


def _reply(request, status, headers, data=b"{}", pause=None):
    request.send_response(status)
    for name, value in (headers | {"Content-Length": str(len(data))}).items():
        request.send_header(name, value)
    request.end_headers()
    if request.command == "GET":
        request.wfile.write(data[: len(data) // 2])
        if pause:
            pause.wait()
        request.wfile.write(data[len(data) // 2 :])
