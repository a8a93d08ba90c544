"""How to get Slack's two tokens, and how to check them without opening a socket, which would take events."""

from collections.abc import Callable, Iterator
from http.client import HTTPException

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from bots.adapter import Token
from bots.slack import scopes
from bots.slack.bot import APP_TOKEN, BOT_TOKEN, need_token, refusal, tls_context
from core.errors import TuteeError
from core.findings import Finding
from core.settings import Settings


def _check_app_token(settings: Settings) -> Iterator[Finding]:
    token = need_token(settings.slack_app_token, APP_TOKEN, "xapp-")
    _ask(settings, APP_TOKEN, lambda web: web.apps_connections_open(app_token=token))
    yield Finding("The app token can open a socket.")


def _check_bot_token(settings: Settings) -> Iterator[Finding]:
    token = need_token(settings.slack_bot_token, BOT_TOKEN, "xoxb-")
    signed_in = _ask(settings, BOT_TOKEN, lambda web: web.auth_test(token=token))
    yield Finding(f"The bot token is for the workspace {signed_in['team_id']}.")
    for scope in scopes.missing(signed_in) or ():
        yield Finding(scopes.advice_on(scope), "warning" if scope in scopes.OPTIONAL else "failed")


def _ask(settings: Settings, token_name: str, request: Callable[[WebClient], SlackResponse]) -> SlackResponse:
    try:
        return request(WebClient(base_url=f"{settings.slack_api_url}/", timeout=15, ssl=tls_context()))
    except (SlackClientError, OSError, HTTPException) as error:
        if isinstance(error, SlackApiError) and (refused := refusal(error, token_name)):
            raise refused from None
        raise TuteeError(
            f"Slack cannot be reached ({type(error).__name__}): check your connection, any proxy, "
            "and TUTEE_SLACK_API_URL."
        ) from None


TOKENS = (
    Token(
        "slack_app_token",
        (
            "At https://api.slack.com/apps choose Create New App, From a manifest, and your workspace.",
            "Paste the file deploy/slack-manifest.yml from tutee's source, and create the app.",
            "Under Basic Information, App-Level Tokens, generate a token with the scope connections:write (xapp-…).",
        ),
        _check_app_token,
    ),
    Token(
        "slack_bot_token",
        ("Under Install App, install the app, and copy the Bot User OAuth Token (xoxb-…).",),
        _check_bot_token,
    ),
)
