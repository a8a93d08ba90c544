"""A loopback proxy in front of Redis, which can lose the reply to a command that Redis has carried out."""

import socket
import threading
from contextlib import suppress

from core.store import keys

COMMIT, ANY_COMMAND = keys.receipt("").encode(), b""  # what a request must hold for its reply to be lost


class LossyProxy:
    def __init__(self, redis_port):
        self._redis_port, self._listener = redis_port, socket.create_server(("127.0.0.1", 0), backlog=256)
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        self.lost = 0
        self._to_lose, self._lock = [], threading.Lock()
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_replies(self, marker, count):
        """Pass on the next `count` requests that hold `marker`, and drop each one's connection as Redis answers."""
        with self._lock:
            self._to_lose += [marker] * count

    def close(self):
        _hang_up(self._listener)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self._redis_port)) as redis:
            for each in (client, redis):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            loses_reply = threading.Event()
            replies = threading.Thread(target=self._pass_replies, args=(redis, client, loses_reply), daemon=True)
            replies.start()
            with suppress(OSError):
                while request := client.recv(2**16):
                    if self._take_loss(request):
                        loses_reply.set()
                    redis.sendall(request)
            _hang_up(redis)
            replies.join()

    def _pass_replies(self, redis, client, loses_reply):
        with suppress(OSError):
            while reply := redis.recv(2**16):
                if loses_reply.is_set():
                    self.lost += 1
                    break
                client.sendall(reply)
        _hang_up(client)

    def _take_loss(self, request):
        with self._lock:
            marker = next((each for each in self._to_lose if each in request), None)
            if marker is not None:
                self._to_lose.remove(marker)
        return marker is not None


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
