"""Tells feedback on a reply from conversation. docs/reactions.md says how well.

A grammar reads the usual English forms, so that they are confirmed without waiting for a worker. What it makes
nothing of goes to a worker as a message, and gets a second look there: see `core.model.memory.probe`.
"""

from core.chat.feedback.in_offer import read_in_offer
from core.chat.feedback.reading import THUMBS, Feedback, may_be_feedback, read, read_as

__all__ = ["THUMBS", "Feedback", "may_be_feedback", "read", "read_as", "read_in_offer"]
