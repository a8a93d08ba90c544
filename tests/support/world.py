"""A whole tutee in real processes, around a real Redis and the two fake platforms."""

import itertools
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from redis.exceptions import RedisError

from core.store import keys
from core.store.lessons.caches import Caches
from tests.fakes import slack, telegram
from tests.fakes.server import wait_for
from tests.support.people import SlackUser, TelegramUser
from tests.support.stores import InspectedStore
from tutee.processes.redis_binary import server_path

TUTEE = [sys.executable, "-P", "-m", "tutee"]
ROOT = Path(__file__).parents[2]


def clean_environment(**settings):
    """Without the developer's own settings or proxies. The model is the small one, unless another is named."""
    settings = {"model": "small"} | settings
    dropped = "TUTEE_", "SLACK_", "PYTHONDONTWRITEBYTECODE"  # The last would have every process compile tutee anew.
    kept = {k: v for k, v in os.environ.items() if not k.startswith(dropped) and "proxy" not in k.lower()}
    return kept | {"PYTHONPATH": str(ROOT)} | {f"TUTEE_{name.upper()}": str(value) for name, value in settings.items()}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    def __init__(self, folder, *options):
        self.folder, self.port, self.options = folder, free_port(), options
        self.url = f"redis://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        command = [server_path(), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        durable = ["--appendonly", "yes", "--appendfsync", "always"]
        self.process = subprocess.Popen([*command, *durable, *self.options], cwd=self.folder, stdout=subprocess.DEVNULL)

        def answers():
            with suppress(RedisError):
                return InspectedStore(self.url).client.ping()

        wait_for(answers)

    def kill(self):
        self.process.kill()
        self.process.wait()


class World:
    """Settings are given by their names in lower case. With `private`, tutee runs its own Redis."""

    def __init__(self, folder, *, private=False, **settings):
        self.folder, self.processes, self._ids = folder, [], itertools.count(100)
        self.telegram, self.slack = telegram.FakeTelegram(), slack.FakeSlack()
        self.redis = None if private else RedisServer(folder)
        self.settings = {
            "data_dir": folder / "data",
            "redis_url": "" if private else self.redis.url,
            "log_level": "debug",
            "pacing": False,
            "telegram_token": telegram.TOKEN,
            "telegram_api_url": self.telegram.url,
            "telegram_allowed_users": "*",
            "slack_bot_token": slack.BOT_TOKEN,
            "slack_app_token": slack.APP_TOKEN,
            "slack_api_url": f"{self.slack.url}/api/",
        } | settings
        self.store = InspectedStore(f"unix://{folder}/data/redis/socket" if private else self.redis.url)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        if self.redis:
            self.redis.kill()
        else:
            with suppress(RedisError):
                self.store.client.shutdown()
        self.telegram.close()
        self.slack.close()
        assert not (violations := self.telegram.violations + self.slack.violations), violations

    def environment(self, **settings):
        return clean_environment(**self.settings | settings)

    def run(self, *arguments, input="", **settings):
        """A command, to its end."""
        command, env = [*TUTEE, *map(str, arguments)], self.environment(**settings)
        return subprocess.run(
            command, input=input, env=env, cwd=self.folder, capture_output=True, text=True, timeout=500
        )

    def spawn(self, role, command=None, env=None, **settings):
        log = self.folder / f"{role}-{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command or [*TUTEE, role],
                env=env or self.environment(**settings),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self.processes.append(process)
        return process

    def start(self, *roles, **settings):
        """Start roles, and wait until each says that it is ready. Gives the last one's process."""
        started = [self.spawn(role, **settings) for role in roles]
        for process in started:
            self.wait_until_ready(process)
        return started[-1]

    def wait_until_ready(self, process):
        def is_ready():
            assert process.poll() is None, process.log.read_text()
            return any(word in process.log.read_text() for word in ("is ready", "is running", "is connected"))

        wait_for(is_ready, 500, pause=0.05)

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))

    def new_id(self):
        return next(self._ids)

    def telegram_user(self, **options):
        return TelegramUser(self, **options)

    def slack_user(self, **options):
        return SlackUser(self, **options)

    def persona(self, name):
        return self.store.app.operator.find(name)

    def lessons(self, name):
        return list(self.store.lessons(self.persona(name).id))

    def wait_until_learned(self):
        wait_for(lambda: not self.store.work.depth(), 300)

    def wait_until_answered(self, platform):
        def is_quiet():
            if self.store.app.tasks.any_pending(platform) or self.store.work.waiting_chats(platform):
                return False
            return not self.store.client.exists(keys.outbox_rooms(platform), keys.CLEANUPS)

        wait_for(is_quiet, 120)


def newest_checkpoint(store, learner, persona):
    caches = Caches(store.client, learner.encoder_id, learner.weights_id)
    return caches.checkpoint(persona.id, caches.latest(persona.id))


def everything_in(client):
    """Every key's name and content, as one string of bytes."""
    readers = {
        b"string": client.get,
        b"hash": client.hgetall,
        b"set": client.smembers,
        b"zset": lambda key: client.zrange(key, 0, -1),
        b"list": lambda key: client.lrange(key, 0, -1),
        b"stream": client.xrange,
        b"none": lambda key: b"",
    }
    return b"\n".join(key + repr(readers[client.type(key)](key)).encode() for key in client.scan_iter(count=1000))
