"""Reads Telegram's and Slack's exports, in which one speaker's answers become lessons."""
