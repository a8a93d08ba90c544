"""Connects to Redis, and checks that tutee can work with that server."""

from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, BusyLoadingError, ReadOnlyError, RedisError, ResponseError
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.retry import Retry

from core.domain import FORMAT_VERSION
from core.errors import TuteeError
from core.store import keys

Client = Any  # redis-py types every reply as a union with the reply of its async client.


def connect(url: str) -> Client:
    """Return a client that sends a command again if its connection drops. So every write must be safe to repeat.

    It also connects anew if its server has become a replica, since after a failover the address leads to another.
    """
    retry = Retry(NoBackoff(), 2, supported_errors=(RedisConnectionError, ReadOnlyError))
    try:
        return redis.Redis.from_url(url, socket_timeout=10, socket_connect_timeout=5, retry=retry)
    except ValueError:
        raise TuteeError("TUTEE_REDIS_URL cannot be read: write it as redis://:password@host:6379/0.") from None


def check(client: Client, url: str) -> None:
    """Raise a TuteeError unless Redis answers, is no cluster, is new enough and holds a format that tutee reads."""
    parts = urlsplit(url)
    where = parts.netloc.rpartition("@")[2] or parts.path
    try:
        if _is_cluster(client):
            raise TuteeError(
                f"Redis at {where} is in cluster mode, which tutee cannot use: choose a server with cluster mode off."
            )
        is_new_enough = _has_blmove(client)
        stored = client.get(keys.FORMAT) if is_new_enough else None
    except AuthenticationError:
        raise TuteeError(f"Redis at {where} refused the password: correct it in TUTEE_REDIS_URL.") from None
    except RedisError as error:
        if is_busy(error):
            raise TuteeError(f"Redis at {where} is busy with a script or with loading: try again shortly.") from None
        raise TuteeError(
            f"Redis at {where} cannot be reached ({type(error).__name__}): "
            "start it, or point TUTEE_REDIS_URL at a running server."
        ) from None
    if not is_new_enough:
        raise TuteeError(
            f"Redis at {where} lacks the BLMOVE command, without which no worker gets a job: "
            "use Redis 6.2 or newer, and do not disable that command."
        )
    if stored and int(stored) > FORMAT_VERSION:
        raise TuteeError(f"The data in Redis is in format {int(stored)}, which is from a newer tutee: upgrade tutee.")


def run_id(client: Client) -> str:
    """Return an id that changes whenever Redis restarts, or another server takes its place."""
    return str(client.info("server").get("run_id"))


def is_busy(error: RedisError) -> bool:
    """Return whether an error means that Redis is running, but is loading its data or is in a long script."""
    return isinstance(error, BusyLoadingError) or str(error).startswith("BUSY ")


def _has_blmove(client: Client) -> bool:
    """Return whether the server knows BLMOVE, which RQ waits for jobs with.

    The command is sent without arguments, so it changes nothing. This also works where COMMAND is disabled.
    """
    try:
        client.execute_command("BLMOVE")
    except ResponseError as error:
        return "unknown command" not in str(error).lower()
    return True


def _is_cluster(client: Client) -> bool:
    try:
        return bool(client.info("cluster").get("cluster_enabled"))
    except ResponseError as error:  # An address with a database other than 0 is refused before any command.
        return "cluster mode" in str(error)
