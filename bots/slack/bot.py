"""The Slack bot's life: sign in, open the socket, and keep it open."""

import logging
import os
import ssl
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPException

import certifi
from pydantic import SecretStr
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler
from slack_sdk.socket_mode import SocketModeClient

from bots.adapter import Later
from bots.delivery.pacing import Pacer
from bots.delivery.service import ChatService
from bots.reception import Reception
from bots.retrying import keep_trying
from bots.slack.directory import Directory
from bots.slack.inbound import Inbound
from bots.slack.messages import Messages
from bots.slack.outbound import PASSING_ERRORS, SlackAdapter
from bots.slack.scopes import Scopes
from core.app.application import Application
from core.app.errors import StoreError
from core.errors import TuteeError
from core.settings import Settings

log = logging.getLogger(__name__)
BOT_TOKEN = "TUTEE_SLACK_BOT_TOKEN (xoxb-…, under the app's OAuth & Permissions)"
APP_TOKEN = "TUTEE_SLACK_APP_TOKEN (xapp-…, with connections:write, under the app's Basic Information)"
SOCKET_DOWN = "The Slack bot's socket is down, so it receives nothing: its log says why."
LISTENERS = 10
ADMINS_SECONDS, RETRY_SECONDS = 6 * 60 * 60, 10 * 60


def check_settings(settings: Settings) -> tuple[str, str]:
    """Return the bot token and the app token, or say which one is missing or malformed."""
    bot_token = need_token(settings.slack_bot_token, BOT_TOKEN, "xoxb-")
    return bot_token, need_token(settings.slack_app_token, APP_TOKEN, "xapp-")


def need_token(token: SecretStr | None, name: str, prefix: str) -> str:
    value = token.get_secret_value().strip() if token else ""
    if not (value.startswith(prefix) and value.isascii() and value.isprintable()):
        raise TuteeError(f"Slack needs {name}: set it in .env.")
    return value


def refusal(error: SlackApiError, token_name: str) -> TuteeError | None:
    """Return the error for a token that Slack has refused, or None if Slack's failure may pass."""
    if error.response.status_code == 200 and (code := error.response.get("error")) not in PASSING_ERRORS:
        return TuteeError(f"Slack answered {code} to {token_name}: copy the token again.")
    return None


def tls_context() -> ssl.SSLContext:
    """Trust the system's certificates and certifi's, as python.org's Python on macOS has none of the former."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def run(app: Application, settings: Settings, *, prints_to_log: bool) -> None:
    bot_token, app_token = check_settings(settings)
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_BOT_TOKEN"):  # Bolt would act on these
        os.environ.pop(name, None)

    tls, reception, scopes = tls_context(), Reception(app, "slack"), Scopes(partial(app.set_advice, "slack"))

    def client(timeout: int) -> WebClient:
        # Its default handler repeats a request after a dropped connection, unasked. The sender decides that.
        return WebClient(bot_token, f"{settings.slack_api_url}/", timeout, tls, retry_handlers=[])

    web = client(15)
    signed_in = keep_trying(_retry_passing_errors(BOT_TOKEN)(web.auth_test))
    me = signed_in.data
    assert isinstance(me, dict)
    identity = AuthorizeResult.from_auth_test_response(bot_token=bot_token, auth_test_response=me)
    bolt = App(
        client=WebClient(base_url=web.base_url, ssl=tls),
        authorize=lambda: identity,
        process_before_response=True,  # store first, and only then acknowledge
        request_verification_enabled=False,  # the socket is already authenticated
    )
    with (
        ChatService(app, "slack", SlackAdapter(web, Pacer(settings.pacing)), settings) as service,
        ThreadPoolExecutor(4) as background,
        closing(SocketModeHandler(bolt, app_token, web_client=web, concurrency=LISTENERS)) as handler,
    ):
        # What is looked up for an event gets one second, as its acknowledgement is due in three.
        directory = Directory(client(1), me, scopes)
        messages = Messages(app, service, directory, me["user_id"])
        Inbound(web, app, service, background, directory).listen(bolt, messages)
        handler.client.on_message_listeners.append(messages.pieces.note_frame)
        patient = client(15)
        patient.retry_handlers.append(RateLimitErrorRetryHandler(max_retry_count=5))
        threading.Thread(target=_keep_admins, args=(app, Directory(patient, me, scopes)), daemon=True).start()
        keep_trying(connect := partial(_connect, handler.client, reception))
        scopes.observe(signed_in)
        log.info("Slack bot is connected to workspace %s.", me["team_id"])
        while True:
            time.sleep(0.5)
            keep_trying(connect)


def _connect(socket: SocketModeClient, reception: Reception) -> None:
    """Open the socket unless it is open, or raise `Later`."""
    if not socket.is_connected():
        reception.fails(SOCKET_DOWN)
        with _retry_passing_errors(APP_TOKEN):
            socket.connect_to_new_endpoint()
    if not socket.is_connected():  # a failed handshake is only logged by the library
        raise Later
    reception.works()


def _keep_admins(app: Application, directory: Directory) -> None:
    """Store the workspace's admins a few times a day, as a helpdesk without named teachers sends them its note."""
    while True:
        try:
            app.set_admins(f"slack:{directory.team_id}", directory.admins())
        except (SlackClientError, OSError, HTTPException, StoreError) as error:
            log.warning("The workspace's admins could not be listed (%s). Trying again later.", type(error).__name__)
            time.sleep(RETRY_SECONDS)
        else:
            time.sleep(ADMINS_SECONDS)


@contextmanager
def _retry_passing_errors(token_name: str) -> Iterator[None]:
    """Log an error that may pass, and raise `Later` in its place."""
    try:
        yield
        return
    except SlackApiError as error:
        if refused := refusal(error, token_name):
            raise refused from None
        log.warning("Slack answered with status %s. Trying again.", error.response.status_code)
    except (OSError, HTTPException) as error:
        log.warning("Slack cannot be reached (%s). Trying again.", type(error).__name__)
    raise Later(2)
