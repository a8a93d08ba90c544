"""The platforms whose bots tutee can run. The commands, `tutee up` and `tutee status` all follow this list."""

from bots.adapter import Platform

PLATFORMS = (
    Platform("telegram", lambda settings: bool(settings.telegram_token)),
    Platform("slack", lambda settings: bool(settings.slack_bot_token or settings.slack_app_token)),
)
