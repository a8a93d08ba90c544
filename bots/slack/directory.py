"""Who a Slack user is: their name, and whether they are an admin, a full member or a guest."""

from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError

from bots.lookups import Lookups
from core.chat.events import Person


class Unknown(Exception):
    """Slack did not say who someone is, so what they may do cannot be decided."""


class Directory:
    def __init__(self, client: WebClient, team_id: str) -> None:
        self._client, self._team_id = client, team_id
        self._people: Lookups[Person] = Lookups()

    def person(self, user_id: str) -> Person:
        if person := self._people.get(user_id, lambda: self._fetch(user_id)):
            return person
        raise Unknown

    def _fetch(self, user_id: str) -> Person | None:
        try:
            user = self._client.users_info(user=user_id)["user"]
        except (SlackClientError, OSError):
            return None
        teams = [user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", ())]
        outsider = bool(user.get("is_stranger")) or self._team_id not in teams
        guest = outsider or bool(user.get("is_restricted") or user.get("is_ultra_restricted"))
        admin = not guest and bool(user.get("is_admin") or user.get("is_owner"))
        name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or user.get("name") or user_id
        return Person(f"slack:{user_id}", name, admin=admin, guest=guest)
