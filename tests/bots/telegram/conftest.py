import pytest


@pytest.fixture
def group(live):
    """Ada, an admin who has enabled the group, and Bob."""
    chat = -live.new_id()
    ada, bob = live.telegram_user(chat=chat), live.telegram_user(chat=chat)
    live.telegram.admins.add((chat, ada.id))
    ada.command("start@tutee_bot")
    return ada, bob
