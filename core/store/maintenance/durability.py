"""Makes sure that Redis neither evicts nor loses what it has confirmed."""

import logging

from redis.exceptions import ResponseError

from core.errors import TuteeError
from core.store.connection import Client

log = logging.getLogger(__name__)
NO_EVICTION = {"maxmemory-policy": "noeviction"}
DURABLE_SETTINGS = NO_EVICTION | {"appendonly": "yes", "appendfsync": "always"}
RISK = (
    "Redis keeps no append-only file, so a crash or a failover loses the lessons since its last snapshot or replica's "
    "update: run `tutee backup` regularly."
)


def prepare(client: Client, *, may_lose_lessons: bool) -> None:
    """Give the server the settings that it lacks, and refuse it if it is still not safe.

    With `may_lose_lessons`, its operator has accepted that it may keep no append-only file.
    """
    try:
        for name, value in _missing_settings(client, may_lose_lessons).items():
            client.config_set(name, value)
            log.warning("Set Redis's %s to %s, so that no lesson is lost. Put that in its redis.conf.", name, value)
    except ResponseError:  # Managed servers often disable CONFIG.
        pass
    if risk := _check_as_it_is(client, may_lose_lessons):
        log.warning(risk)


def preview(client: Client, *, may_lose_lessons: bool) -> str | None:
    """Refuse a server that `prepare` could not make safe, and return any warning about it. Nothing is changed."""
    try:
        missing = _missing_settings(client, may_lose_lessons)
    except ResponseError:
        missing = {}
    if not missing:
        return _check_as_it_is(client, may_lose_lessons)
    settings = ", ".join(f"`{name} {value}`" for name, value in missing.items())
    return f"Redis lacks {settings}, which tutee will try to set: put that in its redis.conf."


def _missing_settings(client: Client, may_lose_lessons: bool) -> dict[str, str]:
    """Return the settings to change. One that the server does not show cannot be changed either."""
    wanted = NO_EVICTION if may_lose_lessons else DURABLE_SETTINGS
    return {name: value for name, value in wanted.items() if client.config_get(name).get(name, value) != value}


def _check_as_it_is(client: Client, may_lose_lessons: bool) -> str | None:
    """Raise a TuteeError unless the server is safe enough to write to, and return the risk that remains."""
    info = client.info()
    if info.get("role") == "slave":
        raise TuteeError("This Redis is a replica, which takes no writes: point TUTEE_REDIS_URL at the primary.")
    if info.get("maxmemory_policy") != "noeviction":
        raise TuteeError(
            "This Redis could evict lessons when it is full, and tutee may not change that: give it "
            "`maxmemory-policy noeviction`, which a managed service has among its parameters."
        )
    if info.get("aof_enabled"):
        return None
    if not may_lose_lessons:
        raise TuteeError(
            "This Redis keeps no append-only file, so a crash or a failover could lose lessons, and tutee may not "
            "change that: give it `appendonly yes`, or accept that risk with TUTEE_REDIS_MAY_LOSE_LESSONS=true."
        )
    return RISK
