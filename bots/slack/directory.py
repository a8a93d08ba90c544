"""Asks Slack who a user is, what a channel is called and whether it is public, and where a file is."""

from collections.abc import Callable
from http.client import HTTPException
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from bots.lookups import Lookups
from bots.slack.scopes import Scopes
from bots.text import well_formed
from core.domain.places import Person


class Unknown(Exception):
    """Slack did not say who someone is, so what they may do cannot be decided."""


class Directory:
    def __init__(self, client: WebClient, me: dict[str, Any], scopes: Scopes) -> None:
        """`me` is Slack's answer to auth.test."""
        self._client, self.scopes = client, scopes
        self.team_id: str = me["team_id"]
        self._organisation = me.get("enterprise_id")  # on Enterprise Grid, which joins several workspaces
        self._people: Lookups[Person] = Lookups()
        self._public_names: Lookups[str] = Lookups()

    def person(self, user_id: str) -> Person:
        if person := self._people.get(user_id, lambda: self._fetch_person(user_id)):
            return person
        raise Unknown

    def known(self, user_id: str) -> Person:
        """Return what Slack last said of a person, without asking it."""
        return self._people.get(user_id, lambda: None) or Person(f"slack:{user_id}")

    def admins(self) -> list[str]:
        """Return the ids of the workspace's admins. This reads all of its people, so it is slow in a large one."""
        users = (user for page in self._client.users_list(limit=1000) for user in page["members"])
        people = (self._as_person(well_formed(user)) for user in users if not user.get("deleted"))
        return [person.id for person in people if person.admin]

    def is_public(self, channel: str) -> bool:
        """Say whether the whole workspace can read a channel. Unless Slack says so, it counts as private."""
        return bool(self._public_name(channel))

    def channel_name(self, channel: str) -> str:
        """Return a public channel's name. Any other is known only by its id."""
        return self._public_name(channel) or channel

    def file(self, described: dict[str, Any]) -> dict[str, Any]:
        """Return a file's description. In Slack Connect, an event brings only the file's id."""
        if "url_private" in described or "id" not in described:
            return described
        found: dict[str, Any] = self._ask(self._client.files_info, file=described["id"]).get("file", described)
        return found

    def _ask(self, method: Callable[..., Any], **arguments: object) -> dict[str, Any]:
        """Return Slack's answer, which may be a refusal, or nothing if Slack did not answer."""
        try:
            response = method(**arguments)
        except SlackApiError as error:
            response = error.response
        except (SlackClientError, OSError, HTTPException):
            return {}
        if not isinstance(getattr(response, "data", None), dict):
            return {}
        self.scopes.observe(response)
        return well_formed(dict(response.data))

    def _public_name(self, channel: str) -> str | None:
        if not channel.startswith("C"):
            return None
        return self._public_names.get(channel, lambda: self._fetch_public_name(channel))

    def _fetch_person(self, user_id: str) -> Person | None:
        user = self._ask(self._client.users_info, user=user_id, include_locale=True).get("user")
        return self._as_person(user) if user else None

    def _as_person(self, user: dict[str, Any]) -> Person:
        """Everyone in the organisation is a member. The admin of another of its workspaces is no admin here."""
        in_grid = user.get("enterprise_user") or {}
        is_here = self.team_id in (user.get("team_id"), *in_grid.get("teams", ())) and not user.get("is_stranger")
        organisations = (in_grid.get("enterprise_id"), user.get("enterprise_id"))
        is_colleague = is_here or bool(self._organisation and self._organisation in organisations)
        guest = not is_colleague or bool(user.get("is_restricted") or user.get("is_ultra_restricted"))
        admin = is_here and not guest and bool(user.get("is_admin") or user.get("is_owner"))
        name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or user.get("name")
        language = user.get("locale") or ""
        return Person(f"slack:{user['id']}", name or user["id"], admin=admin, guest=guest, language=language)

    def _fetch_public_name(self, channel: str) -> str | None:
        """Return a channel's name, "" if it is private, or None if Slack did not answer.

        The scope channels:read shows public channels only, so Slack refuses to describe a private one.
        """
        answer = self._ask(self._client.conversations_info, channel=channel)
        if not (found := answer.get("channel")):
            return "" if answer.get("error") in ("missing_scope", "channel_not_found") else None
        return "" if found.get("is_private") or found.get("is_mpim") else str(found.get("name") or channel)
