"""Puts a long direct message together again, which Slack's client sends as several."""

import json
import threading
import time
from dataclasses import dataclass
from typing import Any

from bots.slack.places import is_shared
from bots.text import REST_SECONDS, may_be_cut, well_formed

Payload = dict[str, Any]
KEPT_SECONDS = 360  # for as long as Slack may send a piece again


@dataclass(slots=True)
class _Whole:
    pieces: list[Payload]
    closes_at: float  # until then, its sender's next message is another piece


class Pieces:
    def __init__(self) -> None:
        self._wholes: dict[str, list[_Whole]] = {}  # by their channel and thread
        self._changed = threading.Condition()

    def note_frame(self, frame: str) -> None:
        """Note a long message as the socket reads it, since its next piece may overtake it on the way to a listener."""
        event = json.loads(frame).get("payload", {}).get("event", {}) if may_be_cut(frame) else {}
        is_typed = event.get("type") == "message" and not event.keys() & {"subtype", "bot_id", "edited"}
        if is_typed and not is_shared(event["channel"]):
            self._note(well_formed(event))

    def whole(self, event: Payload) -> list[Payload]:
        """Return all the pieces of the message that an event is part of. After a long piece, wait for the next."""
        with self._changed:
            if not (whole := self._note(event)):
                return [event]
            while (seconds := whole.closes_at - time.monotonic()) > 0:
                self._changed.wait(seconds)
            return whole.pieces

    def _note(self, event: Payload) -> _Whole | None:
        key, is_long = f"{event['channel']} {event.get('thread_ts')}", may_be_cut(event.get("text") or "")
        with self._changed:
            now = time.monotonic()
            self._wholes = {each: x for each, x in self._wholes.items() if now - x[-1].closes_at < KEPT_SECONDS}
            wholes = self._wholes.get(key, [])
            for whole in wholes:
                if any(piece["ts"] == event["ts"] for piece in whole.pieces):
                    return whole
            closes_at = now + REST_SECONDS if is_long else now
            if wholes and now < (whole := wholes[-1]).closes_at:
                whole.pieces.append(event)
                whole.closes_at = closes_at
                self._changed.notify_all()
                return whole
            if not is_long:
                return None
            self._wholes[key] = [*wholes[-9:], whole := _Whole([event], closes_at)]
            return whole
