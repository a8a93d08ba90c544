"""Sets up what a command needs before it starts, and takes that down however the command ends."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import RotatingFileHandler

from prometheus_client import start_http_server

from core import log_setup
from core.app.application import Application
from core.app.errors import StoreError
from core.app.server import Server
from core.errors import TuteeError
from core.settings import Settings
from tutee.processes.folders import make_private_folder
from tutee.processes.private_redis import PrivateRedis
from tutee.processes.supervisor import Supervisor


@contextmanager
def running(
    settings: Settings, roles: Sequence[str] = (), *, quiet: bool = False, only_reads: bool = False
) -> Iterator[Application]:
    """Open the store and keep a child process running for each role, until the block ends.

    A `quiet` command writes its logs to the data folder instead of the screen. One that `only_reads` lessons leaves the
    server's settings as they are.
    """
    with ExitStack() as stack:
        log_setup.configure(settings, _log_file_handler(settings) if quiet else None)
        private = None if settings.redis_url else stack.enter_context(PrivateRedis(settings.data_dir))
        app = connect(settings)
        if not only_reads:
            Server(_url(settings)).prepare(may_lose_lessons=settings.redis_may_lose_lessons and not private)
        app.migrate()
        if "worker" in roles:
            settings = with_settled_model(app, settings)
        if roles or private:
            worker_log = settings.data_dir / "worker.log" if quiet and roles else None
            stack.enter_context(Supervisor(app.work.roster, settings, private, roles, worker_log))
        if "worker" in roles:
            app.set_learning(settings.learning)
        yield app
        with suppress(StoreError):
            app.finish_forgetting()


def with_settled_model(app: Application, settings: Settings) -> Settings:
    # The hub's client reads its variables when it is imported, so that waits until the settings have been loaded.
    from tutee.processes.model_choice import settle_model

    return settle_model(app, settings)


def connect(settings: Settings) -> Application:
    """Connect to the store and check its server, without starting anything."""
    Server(_url(settings)).check()
    return Application(_url(settings))


def _url(settings: Settings) -> str:
    return settings.redis_url.get_secret_value() if settings.redis_url else PrivateRedis(settings.data_dir).url


def serve_metrics(settings: Settings, offset: int = 0) -> None:
    """Serve Prometheus metrics at `offset` ports after the configured one, if a port is configured."""
    if settings.metrics_port:
        try:
            start_http_server(settings.metrics_port + offset, settings.metrics_host)
        except (OSError, OverflowError):
            port = settings.metrics_port + offset
            raise TuteeError(f"Port {port} cannot serve metrics: change TUTEE_METRICS_PORT.") from None


def _log_file_handler(settings: Settings) -> logging.Handler:
    return RotatingFileHandler(make_private_folder(settings.data_dir) / "tutee.log", maxBytes=2**20, backupCount=1)
