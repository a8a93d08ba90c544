"""`tutee status`, which starts nothing and changes nothing."""

import json
import socket
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from bots.registry import PLATFORMS
from core.app.health import HealthReport
from core.domain.text.plain import counted
from core.errors import TuteeError
from core.settings import Settings, load_settings
from tutee.processes.private_redis import PrivateRedis
from tutee.processes.runtime import connect

STUCK_SECONDS = 120
SHORTAGES = {
    "memory": "Redis has reached its maxmemory, so nothing new can be learned: raise that limit, or delete lessons.",
    "disk": "The disk that holds Redis's data is full, so nothing new can be learned: free some space on it.",
}
WORKER_FAULTS = {"hung": "it hung", "broken device": "its device stopped working"}


def status(as_json: bool, role: str | None) -> bool:
    """Print the report, and say whether all is well. With a `role`, say only whether that role is at work."""
    settings = load_settings()
    try:
        report = _gather(settings)
    except TuteeError as error:
        print(json.dumps({"healthy": False, "problem": str(error), "redis": None}) if as_json else error)
        return False
    problem, is_private = next(problems(report), None), not settings.redis_url
    print(json.dumps(_as_json(report, problem, is_private)) if as_json else _as_text(report, is_private))
    if role == "worker":
        return any(worker.device and worker.host == socket.gethostname() for worker in report.workers)
    return role in report.bots if role else not problem


def problems(report: HealthReport) -> Iterator[str]:
    """Yield a sentence for each thing that is wrong, with causes before their effects."""
    if report.shortage:
        yield SHORTAGES[report.shortage]
    yield from report.bot_faults.values()
    if not any(worker.device for worker in report.workers):
        yield _why_no_worker_is_ready(report)
    elif report.oldest_wait > STUCK_SECONDS:
        yield f"A message has waited for {report.oldest_wait:.0f} s: add workers, or read their logs."
    for persona in report.personas:
        if persona.apologises:
            yield f'"{persona.name}" could not answer its latest message: the worker\'s log says why.'
    for persona in report.personas:
        if failure := persona.learning_failure:
            what = f"The step for lesson {failure.lesson} of" if failure.lesson else "Learning for"
            yield f'{what} "{persona.name}" keeps failing, and will be tried again: the worker\'s log says why.'


def _why_no_worker_is_ready(report: HealthReport) -> str:
    state = "No worker is ready yet." if report.workers else "No worker is running: start one with `tutee worker`."
    if fault := report.recent_fault:
        return f"Worker {fault.worker} on {fault.host} exited because {WORKER_FAULTS[fault.kind]}. {state}"
    return state


def _gather(settings: Settings) -> HealthReport:
    if not settings.redis_url and not PrivateRedis(settings.data_dir).is_running():
        raise TuteeError("The private Redis is not running: `tutee chat` or `tutee up` starts it.")
    return connect(settings).health.report([platform.name for platform in PLATFORMS])


def _as_json(report: HealthReport, problem: str | None, is_private: bool) -> dict[str, Any]:
    return {
        "healthy": not problem,
        "problem": problem,
        "redis": {"version": report.redis_version, "bytes": report.redis_bytes, "private": is_private},
        "workers": [
            {"id": each.id, "host": each.host, "device": each.device or None, "model": each.settings["TUTEE_MODEL"]}
            for each in report.workers
        ],
        "bots": report.bots,
        "advice": report.advice,
        "queue": {"depth": report.queue_depth, "oldest_wait": round(report.oldest_wait, 1)},
        "set_aside": [asdict(each) for each in report.set_aside],
        "personas": [{"name": each.name, "lessons": each.lessons} for each in report.personas],
    }


def _as_text(report: HealthReport, is_private: bool) -> str:
    redis = f"{report.redis_version}, {report.redis_bytes / 2**20:.0f} MB"
    rows = {
        "Redis": [f"{redis}, private" if is_private else redis],
        "Workers": [
            f"{each.id} on {each.host}: {each.settings['TUTEE_MODEL']}, {each.device or each.activity or 'loading'}"
            for each in report.workers
        ],
        "Bots": report.bots,
        "Queue": [f"{report.queue_depth} pending, the oldest message for {round(report.oldest_wait, 1)} s"],
        "Set aside": [f"{time.ctime(each.at)}: {each.what}" for each in report.set_aside],
        "Personas": [f"{each.name}: {counted(each.lessons)}" for each in report.personas],
    }
    lines = [f"{title:<11}" + f"\n{'':<11}".join(items or ["none"]) for title, items in rows.items()]
    return "\n".join([*lines, *report.advice, *(list(problems(report)) or ["Healthy."])])
