"""The Slack bot's life: sign in, open the socket, and keep it open."""

import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException
from typing import Any

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bots.delivery.pacing import Pacer
from bots.delivery.sender import OutboxSender
from bots.slack.inbound import Inbound
from bots.slack.outbound import PASSING, Outbound
from core.errors import TuteeError
from core.settings import Settings
from core.store.store import Store

log = logging.getLogger(__name__)
BOT_TOKEN = "TUTEE_SLACK_BOT_TOKEN (xoxb-…, under the app's OAuth & Permissions)"
APP_TOKEN = "TUTEE_SLACK_APP_TOKEN (xapp-…, with connections:write, under the app's Basic Information)"
LISTENERS = 10


def need_tokens(settings: Settings) -> tuple[str, str]:
    bot, app = settings.slack_bot_token, settings.slack_app_token
    for token, name, prefix in ((bot, BOT_TOKEN, "xoxb-"), (app, APP_TOKEN, "xapp-")):
        value = token.get_secret_value().strip() if token else ""
        if not (value.startswith(prefix) and value.isascii() and value.isprintable()):
            raise TuteeError(f"Slack needs {name}: set it in .env.")
    assert bot and app
    return bot.get_secret_value().strip(), app.get_secret_value().strip()


def run(store: Store, settings: Settings) -> None:
    bot_token, app_token = need_tokens(settings)
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_BOT_TOKEN"):  # Bolt would act on these
        os.environ.pop(name, None)

    def client(timeout: int) -> WebClient:
        # Its default handler repeats a request after a dropped connection, unasked. The courier decides that.
        return WebClient(bot_token, f"{settings.slack_api_url}/", timeout, retry_handlers=[])

    patient = client(15)
    me = _persevere(patient.auth_test, BOT_TOKEN).data
    identity = AuthorizeResult.from_auth_test_response(bot_token=bot_token, auth_test_response=me)
    app = App(
        client=WebClient(base_url=patient.base_url),
        authorize=lambda: identity,
        process_before_response=True,  # store first, and only then acknowledge
        request_verification_enabled=False,  # the socket is already authenticated
    )
    with (
        OutboxSender(store, "slack", Outbound(patient, store, Pacer(settings.pacing)).send) as courier,
        ThreadPoolExecutor(4) as background,
        closing(SocketModeHandler(app, app_token, web_client=patient, concurrency=LISTENERS)) as handler,
    ):
        Inbound(patient, client(1), store, courier, background, me).listen(app)  # an acknowledgement has three seconds
        socket, announced = handler.client, False
        while True:
            if not socket.is_connected():  # a failed handshake is only logged by the library
                _persevere(socket.connect_to_new_endpoint, APP_TOKEN)
            elif not announced:
                log.info("Slack bot is connected to workspace %s.", me["team_id"])
                announced = True
            time.sleep(0.5)


def _persevere(action: Callable[[], Any], token_name: str) -> Any:
    while True:
        try:
            return action()
        except SlackApiError as error:
            response = error.response
            if response.status_code == 200 and (code := response.get("error")) not in PASSING:
                raise TuteeError(f"Slack answered {code} to {token_name}: copy the token again.") from None
            log.warning("Slack answered with status %s. Trying again.", response.status_code)
        except (OSError, HTTPException) as error:
            log.warning("Slack cannot be reached (%s). Trying again.", type(error).__name__)
        time.sleep(2)
