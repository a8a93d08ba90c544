"""Connects to Redis, and checks that lessons will be safe there."""

import logging
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from core.domain.format_version import FORMAT_VERSION
from core.errors import TuteeError
from core.store import keys

log = logging.getLogger(__name__)
Client = Any  # redis-py types every reply as a union with its async client's
SAFE = {"maxmemory-policy": "noeviction", "appendonly": "yes", "appendfsync": "always"}


def connect(url: str) -> Client:
    """A client that never repeats a command by itself: its first try may have been carried out."""
    try:
        return redis.Redis.from_url(url, socket_timeout=10, socket_connect_timeout=5)
    except ValueError:
        raise TuteeError("TUTEE_REDIS_URL cannot be read: write it as redis://:password@host:6379/0.") from None


def check(client: Client, url: str) -> None:
    """Redis answers, and its data is in a format that this release reads. Changes nothing."""
    parts = urlsplit(url)
    where = parts.netloc.rpartition("@")[2] or parts.path
    try:
        stored = client.get(keys.FORMAT)
    except AuthenticationError:
        raise TuteeError(f"Redis at {where} refused the password: correct it in TUTEE_REDIS_URL.") from None
    except RedisError as error:
        raise TuteeError(
            f"Redis at {where} cannot be reached ({type(error).__name__}): "
            "start it, or point TUTEE_REDIS_URL at a running server."
        ) from None
    if stored and int(stored) > FORMAT_VERSION:
        raise TuteeError(f"The data in Redis is in format {int(stored)}, which is from a newer tutee: upgrade tutee.")


def prepare(client: Client) -> None:
    """Make sure that Redis neither evicts nor loses what it has confirmed, and mark the data's format."""
    try:
        for name, value in SAFE.items():
            if client.config_get(name).get(name) != value:
                client.config_set(name, value)
                log.warning("Set Redis's %s to %s, so that no lesson is lost. Put that in its redis.conf.", name, value)
    except ResponseError:  # hosted servers often disable CONFIG
        info = client.info()
        if info.get("maxmemory_policy") != "noeviction" or not info.get("aof_enabled"):
            raise TuteeError(
                "This Redis could evict or lose lessons, and tutee may not change that: "
                "give it `maxmemory-policy noeviction` and `appendonly yes`."
            ) from None
    if not client.exists(keys.FORMAT):
        client.set(keys.FORMAT, FORMAT_VERSION, nx=True)
