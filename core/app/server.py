"""What the command line needs of a Redis server in order to check it, keep it running and stop it."""

import logging
from contextlib import suppress

from redis.exceptions import RedisError

from core.store import connection
from core.store.maintenance import capacity, durability, server
from core.store.maintenance.capacity import Shortage
from core.store.maintenance.durability import DURABLE_SETTINGS
from core.store.maintenance.server import ServerState

__all__ = ["DURABLE_SETTINGS", "Server", "ServerState"]

log = logging.getLogger(__name__)


class Server:
    def __init__(self, url: str) -> None:
        self._url = url
        self._client = connection.connect(url)

    def state(self) -> ServerState:
        return server.state(self._client)

    def check(self) -> None:
        """Raise a TuteeError unless the server answers, is new enough and holds data that this release reads."""
        connection.check(self._client, self._url)

    def prepare(self, *, may_lose_lessons: bool) -> None:
        """Configure the server to keep all that it confirms, or raise a TuteeError if it is not safe enough."""
        durability.prepare(self._client, may_lose_lessons=may_lose_lessons)

    def preview_preparing(self, *, may_lose_lessons: bool) -> str | None:
        """Raise what `prepare` would, or return a warning if there is one, and change nothing."""
        return durability.preview(self._client, may_lose_lessons=may_lose_lessons)

    def version(self) -> str:
        return str(self._client.info("server")["redis_version"])

    def shortage(self) -> Shortage | None:
        """Return what the server lacks to store more, or None if it has room."""
        return capacity.shortage(self._client)

    def set_disk_full(self, is_full: bool) -> None:
        """Tell the store whether to refuse writes that grow it. A server that does not answer is skipped."""
        with suppress(RedisError):
            server.set_disk_full(self._client, is_full)

    def clear_workers(self) -> None:
        """Empty the list of workers. A worker that is alive adds itself again with its next heartbeat."""
        with suppress(RedisError):
            server.clear_workers(self._client)

    def shut_down(self) -> None:
        """Remove erased text from the disk, then ask the server to end. A server that does not answer is skipped."""
        with suppress(RedisError):
            if not server.finish_rewrite(self._client):
                log.warning("Redis could not rewrite its file, so erased text is still in it. Free some disk space.")
            server.shut_down(self._client)
