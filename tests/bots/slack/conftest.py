import pytest


@pytest.fixture
def team(live):
    """Ada, who made this channel's persona, and Bob."""
    channel = f"C{live.new_id()}"
    ada, bob = live.slack_user(channel=channel), live.slack_user(channel=channel)
    ada.command(f"persona new {channel}")
    return ada, bob
