"""Asks Slack who a user is, what a channel is called, and whether it is public."""

import logging
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from bots.lookups import Lookups
from bots.text import well_formed
from core.domain.places import Person

log = logging.getLogger(__name__)


class Unknown(Exception):
    """Slack did not say who someone is, so what they may do cannot be decided."""


class Directory:
    def __init__(self, client: WebClient, team_id: str) -> None:
        self._client, self._team_id = client, team_id
        self._people: Lookups[Person] = Lookups()
        self._public_names: Lookups[str] = Lookups()
        self._has_warned_of_scope = False

    def person(self, user_id: str) -> Person:
        if person := self._people.get(user_id, lambda: self._fetch_person(user_id)):
            return person
        raise Unknown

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

    def _public_name(self, channel: str) -> str | None:
        if not channel.startswith("C"):
            return None
        return self._public_names.get(channel, lambda: self._fetch_public_name(channel))

    def _fetch_person(self, user_id: str) -> Person | None:
        try:
            user = well_formed(self._client.users_info(user=user_id, include_locale=True)["user"])
        except (SlackClientError, OSError):
            return None
        return self._as_person(user)

    def _as_person(self, user: dict[str, Any]) -> Person:
        teams = [user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", ())]
        outsider = bool(user.get("is_stranger")) or self._team_id not in teams
        guest = outsider or bool(user.get("is_restricted") or user.get("is_ultra_restricted"))
        admin = not guest and bool(user.get("is_admin") or user.get("is_owner"))
        name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or user.get("name")
        language = user.get("locale") or ""
        return Person(f"slack:{user['id']}", name or user["id"], admin=admin, guest=guest, language=language)

    def _fetch_public_name(self, channel: str) -> str | None:
        """Return a channel's name, "" if it is private, or None if Slack did not answer.

        The scope channels:read shows public channels only, so Slack refuses to describe a private one.
        """
        try:
            found = self._client.conversations_info(channel=channel)["channel"]
        except SlackApiError as error:
            answer = error.response.data if isinstance(error.response.data, dict) else {}
            lacks_scope = answer.get("error") == "missing_scope"
            if lacks_scope and "channels:read" not in answer.get("provided", "") and not self._has_warned_of_scope:
                self._has_warned_of_scope = True
                log.warning("The Slack app lacks the scope channels:read, so every channel counts as private.")
            return "" if lacks_scope or answer.get("error") == "channel_not_found" else None
        except (SlackClientError, OSError):
            return None
        return "" if found.get("is_private") or found.get("is_mpim") else well_formed(found.get("name") or channel)
