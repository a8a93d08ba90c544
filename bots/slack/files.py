"""Files on Slack. Its client library uploads them, but does not download."""

from http.client import HTTPException
from urllib.parse import urlsplit

from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError

from bots.slack import blocks
from core.domain.outgoing import Outgoing
from core.domain.places import File
from core.domain.sentences import Refusal

HOSTS = (("https", "files.slack.com"), ("https", "files.slack-gov.com"))


def download(client: WebClient, file: File) -> bytes:
    """Fetch a file. The bot's token goes with the request, so the request may go only to Slack."""
    import httpx  # Nothing else in this bot needs it.

    if not file.handle:
        raise Refusal("slack.not_downloaded")
    if urlsplit(file.handle)[:2] not in (*HOSTS, urlsplit(client.base_url)[:2]):
        raise Refusal("slack.file_elsewhere")
    headers = {"Authorization": f"Bearer {client.token}"}  # httpx drops it on a redirect to another host
    try:
        response = httpx.get(file.handle, headers=headers, timeout=60, follow_redirects=True, verify=client.ssl or True)
    except httpx.HTTPError:
        raise Refusal("files.not_downloaded") from None
    is_sign_in_page = "html" in response.headers.get("Content-Type", "") and len(response.content) != file.size
    if response.status_code != 200 or is_sign_in_page:
        raise Refusal("slack.not_downloaded")
    return response.content


def upload(client: WebClient, caption: Outgoing, name: str, data: bytes) -> None:
    """Send a file to the person's own chat with the bot. An upload needs that chat's id, which the caption brings."""
    try:
        user, thread = caption.person.account, None if caption.place.shared else caption.place.written_in or None
        shown = blocks.content(caption) | blocks.NO_PREVIEWS
        posted = client.chat_postMessage(channel=user, thread_ts=thread, **shown)
        client.files_upload_v2(channel=posted["channel"], thread_ts=thread, file=data, filename=name)
    except (SlackClientError, OSError, HTTPException):
        raise Refusal("slack.not_sent") from None
