"""Files on Slack. Its client library uploads them, but does not download."""

from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError

from bots.delivery.file_jobs import NOT_FETCHED, NOT_SENT
from bots.slack import blocks
from core.chat.effects import Message
from core.chat.events import File
from core.errors import TuteeError

HOSTS = (("https", "files.slack.com"), ("https", "files.slack-gov.com"))
SCOPES = "If that happens again, the Slack app may lack the scope {}: compare it with tutee's manifest."


def download(client: WebClient, file: File) -> bytes:
    """The bot's token goes with the request, so the request goes to Slack and nowhere else."""
    if urlsplit(file.handle)[:2] not in (*HOSTS, urlsplit(client.base_url)[:2]):
        raise TuteeError("That is a link to a file outside Slack. Please upload the file itself.")
    headers = {"Authorization": f"Bearer {client.token}"}  # httpx drops it on a redirect to another host
    try:
        response = httpx.get(file.handle, headers=headers, timeout=60, follow_redirects=True)
    except httpx.HTTPError:
        raise TuteeError(NOT_FETCHED) from None
    is_sign_in_page = "html" in response.headers.get("Content-Type", "") and len(response.content) != file.size
    if response.status_code != 200 or is_sign_in_page:
        raise TuteeError(f"{NOT_FETCHED} {SCOPES.format('files:read')}")
    return response.content


def upload(client: WebClient, message: Message, path: Path) -> None:
    """To the person's own chat with the bot. An upload needs that chat's id, which a first message brings."""
    try:
        user = message.person.account
        posted = client.chat_postMessage(channel=user, **blocks.content(message), **blocks.NO_PREVIEWS)
        client.files_upload_v2(channel=posted["channel"], file=str(path), filename=path.name)
    except (SlackClientError, OSError, HTTPException):
        raise TuteeError(f"{NOT_SENT}. {SCOPES.format('files:write')}") from None
