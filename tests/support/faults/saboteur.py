"""Injects the faults, and restarts what has died, as Compose would."""

import signal
import sys
import time
from contextlib import suppress
from functools import partial

from redis.exceptions import RedisError

from tests.fakes.server import DROP
from tests.support.faults.proxy import ANY_COMMAND, COMMIT
from tests.support.faulty_worker import FAULTY_WORKER, HANG_FILE

API_METHODS = {
    "telegram": ("sendMessage", "editMessageText", "getUpdates", "getFile"),
    "slack": ("chat.postMessage", "chat.update", "respond"),
}


def without_deduplication(bot):
    """Return the command for a bot that takes every event for a new one."""
    code = (
        "import secrets; from core.store import keys; from tutee.cli import main;"
        "keys.seen = lambda _: 'tutee:seen:' + secrets.token_hex(); main()"
    )
    return [sys.executable, "-c", code, bot]


class Saboteur:
    """A process stays stopped, and the store stays full, for up to `longest_pause` seconds."""

    def __init__(self, world, proxy, rng, *, workers, longest_pause, deduplicate):
        self._world, self._proxy, self._rng, self._longest_pause = world, proxy, rng, longest_pause
        self._commands = {"worker": FAULTY_WORKER}
        if not deduplicate:
            self._commands |= {bot: without_deduplication(bot) for bot in API_METHODS}
        self._roles = ["worker"] * workers + list(API_METHODS)
        self._processes = [self._spawn(role) for role in self._roles]
        self._resume_at, self._full_until, self._deck = {}, None, []
        self.faults = {
            **{
                f"{role} {kind.name}": partial(self._signal, role, kind)
                for role in ("worker", *API_METHODS, "redis")
                for kind in (signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP)
            },
            **{
                f"{platform} API {kind}": partial(self._fail_api, platform, kind)
                for platform in API_METHODS
                for kind in (429, 500, DROP)
            },
            "lost replies to commits": partial(proxy.lose_replies, COMMIT, 10),
            "lost replies to any command": partial(proxy.lose_replies, ANY_COMMAND, 10),
            "hung worker": (world.folder / HANG_FILE).touch,
            "full store": self._fill_store,
        }
        for process in self._processes:
            world.wait_until_ready(process)

    def strike(self):
        """Inject one fault, and return its name. Every kind comes once before any comes again."""
        self._deck = self._deck or self._rng.sample(list(self.faults), len(self.faults))
        self.faults[name := self._deck.pop()]()
        return name

    def mend(self):
        """End the faults whose time is over and restart what has died. Return whether no fault still lasts."""
        now = time.monotonic()
        for process in [process for process, at in self._resume_at.items() if at < now]:
            process.send_signal(signal.SIGCONT)
            del self._resume_at[process]
        if self._world.redis.process.poll() is not None:
            self._world.redis.start()
        for index, process in enumerate(self._processes):
            if process.poll() is not None:
                self._processes[index] = self._spawn(self._roles[index])
        if self._full_until and self._world.redis.process not in self._resume_at:
            self._keep_store_full(now)
        return not (self._resume_at or self._full_until)

    def _spawn(self, role):
        return self._world.spawn(role, self._commands.get(role), redis_url=self._proxy.url)

    def _pause_end(self):
        return time.monotonic() + self._rng.uniform(1, self._longest_pause)

    def _signal(self, role, kind):
        ours = [process for each, process in zip(self._roles, self._processes, strict=True) if each == role]
        process = self._rng.choice(ours or [self._world.redis.process])
        process.send_signal(kind)
        if kind == signal.SIGSTOP:
            self._resume_at[process] = self._pause_end()

    def _fail_api(self, platform, kind):
        for method in API_METHODS[platform]:
            getattr(self._world, platform).fail(method, kind, kind)

    def _fill_store(self):
        self._full_until = self._pause_end()

    def _keep_store_full(self, now):
        """Set Redis's memory limit, which a restart drops, or lift it once its time is over."""
        with suppress(RedisError):
            self._world.store.client.config_set("maxmemory", 1 if now < self._full_until else 0)
            if now >= self._full_until:
                self._full_until = None
