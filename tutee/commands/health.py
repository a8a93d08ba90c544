"""`tutee status`. It starts nothing, and changes nothing."""

import json
import socket
import time
from dataclasses import asdict
from typing import Any

from core.domain.text import counted
from core.errors import TuteeError
from core.settings import Settings, load_settings
from core.store.outbox import Outbox
from tutee.processes.private_redis import PrivateRedis
from tutee.processes.runtime import open_store

STUCK_SECONDS = 120


def status(as_json: bool, role: str | None) -> bool:
    """Print the report. True if a message sent now would be answered, or else if the one role is at work."""
    report = _report(load_settings())
    print(json.dumps(report) if as_json else _as_text(report))
    if role == "worker":
        return any(each["device"] and each["host"] == socket.gethostname() for each in report.get("workers", []))
    return role in report.get("bots", []) if role else bool(report["healthy"])


def _report(settings: Settings) -> dict[str, Any]:
    if not settings.redis_url and not PrivateRedis(settings.data_dir).is_running():
        stopped = "The private Redis is not running: `tutee chat` or `tutee up` starts it."
        return {"healthy": False, "problem": stopped, "redis": None}
    try:
        store = open_store(settings)
    except TuteeError as error:
        return {"healthy": False, "problem": str(error), "redis": None}
    info, workers, personas = store.client.info(), store.workers(), store.personas()
    oldest = time.time() - min(store.work.waiting_desks().values(), default=time.time())
    problem = None
    if not any(worker.device for worker in workers):
        problem = "No worker is ready yet." if workers else "No worker is running: start one with `tutee worker`."
    elif oldest > STUCK_SECONDS:
        problem = f"A message has waited for {oldest:.0f} s: add workers, or read their logs."
    return {
        "healthy": not problem,
        "problem": problem,
        "redis": {"version": info["redis_version"], "bytes": info["used_memory"], "private": not settings.redis_url},
        "workers": [
            {"id": each.id, "host": each.host, "device": each.device or None, "model": each.settings["TUTEE_MODEL"]}
            for each in workers
        ],
        "bots": [platform for platform in ("telegram", "slack") if Outbox(store.client, platform).has_courier()],
        "queue": {"depth": store.work.depth(), "oldest_wait": round(max(oldest, 0), 1)},
        "set_aside": [asdict(each) for each in store.work.failures()],
        "personas": [
            {"name": each.qualified_name, "lessons": count}
            for each, count in zip(personas, store.counts(personas), strict=True)
        ],
    }


def _as_text(report: dict[str, Any]) -> str:
    if not (redis := report["redis"]):
        return str(report["problem"])
    queue = report["queue"]
    rows = {
        "Redis": [f"{redis['version']}, {redis['bytes'] / 2**20:.0f} MB{', private' * redis['private']}"],
        "Workers": [f"{w['id']} on {w['host']}: {w['model']}, {w['device'] or 'loading'}" for w in report["workers"]],
        "Bots": report["bots"],
        "Queue": [f"{queue['depth']} pending, the oldest message for {queue['oldest_wait']} s"],
        "Set aside": [f"{time.ctime(each['at'])}: {each['what']}" for each in report["set_aside"]],
        "Personas": [f"{each['name']}: {counted(each['lessons'])}" for each in report["personas"]],
    }
    lines = [f"{title:<11}" + f"\n{'':<11}".join(items or ["none"]) for title, items in rows.items()]
    return "\n".join([*lines, report["problem"] or "Healthy."])
