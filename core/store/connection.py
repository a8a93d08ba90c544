"""Connects to Redis, and checks that lessons will be safe there."""

import logging
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, BusyLoadingError, RedisError, ResponseError
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.retry import Retry

from core.domain import FORMAT_VERSION
from core.errors import TuteeError
from core.store import keys

log = logging.getLogger(__name__)
Client = Any  # redis-py types every reply as a union with the reply of its async client.
DURABLE_SETTINGS = {"maxmemory-policy": "noeviction", "appendonly": "yes", "appendfsync": "always"}


def connect(url: str) -> Client:
    """Return a client that sends a command again if its connection drops. So every write must be safe to repeat."""
    retry = Retry(NoBackoff(), 2, supported_errors=(RedisConnectionError,))
    try:
        return redis.Redis.from_url(url, socket_timeout=10, socket_connect_timeout=5, retry=retry)
    except ValueError:
        raise TuteeError("TUTEE_REDIS_URL cannot be read: write it as redis://:password@host:6379/0.") from None


def check(client: Client, url: str) -> None:
    """Raise a TuteeError unless Redis answers, is new enough and holds a format that this release reads."""
    parts = urlsplit(url)
    where = parts.netloc.rpartition("@")[2] or parts.path
    try:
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


def prepare(client: Client) -> None:
    """Make sure that Redis neither evicts nor loses what it has confirmed."""
    try:
        for name, value in DURABLE_SETTINGS.items():
            if client.config_get(name).get(name) != value:
                client.config_set(name, value)
                log.warning("Set Redis's %s to %s, so that no lesson is lost. Put that in its redis.conf.", name, value)
    except ResponseError:  # Hosted servers often disable CONFIG.
        info = client.info()
        if info.get("maxmemory_policy") != "noeviction" or not info.get("aof_enabled"):
            raise TuteeError(
                "This Redis could evict or lose lessons, and tutee may not change that: "
                "give it `maxmemory-policy noeviction` and `appendonly yes`."
            ) from None
