"""Reads the exports of Telegram, Slack and WhatsApp, in which one speaker's answers become lessons."""
