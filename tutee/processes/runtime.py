"""What a command sets up before it starts, and takes down however it ends."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from logging.handlers import RotatingFileHandler

from prometheus_client import start_http_server

from core import log_setup
from core.errors import TuteeError
from core.settings import Settings
from core.store import connection
from core.store.store import Store
from tutee.processes.private_redis import PrivateRedis, own_folder
from tutee.processes.supervisor import Supervisor


@contextmanager
def running(settings: Settings, roles: Sequence[str] = (), *, quiet: bool = False) -> Iterator[Store]:
    """The store, with a child for each role. A `quiet` command keeps logs off the screen, in the data folder."""
    with ExitStack() as stack:
        log_setup.configure(settings, _log_file(settings) if quiet else None)
        private = None if settings.redis_url else stack.enter_context(PrivateRedis(settings.data_dir))
        store = open_store(settings)
        connection.prepare(store.client)
        if roles or private:
            worker_log = settings.data_dir / "worker.log" if quiet else None
            stack.enter_context(Supervisor(store, settings, private, roles, worker_log))
        yield store


def open_store(settings: Settings) -> Store:
    """Connects, and starts nothing."""
    store = Store(settings.redis_url.get_secret_value() if settings.redis_url else PrivateRedis(settings.data_dir).url)
    connection.check(store.client, store.url)
    return store


def serve_metrics(settings: Settings, offset: int = 0) -> None:
    if settings.metrics_port:
        try:
            start_http_server(settings.metrics_port + offset, settings.metrics_host)
        except (OSError, OverflowError):
            port = settings.metrics_port + offset
            raise TuteeError(f"Port {port} cannot serve metrics: change TUTEE_METRICS_PORT.") from None


def _log_file(settings: Settings) -> logging.Handler:
    return RotatingFileHandler(own_folder(settings.data_dir) / "tutee.log", maxBytes=2**20, backupCount=1)
