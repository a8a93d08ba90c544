"""Tells feedback on a reply from ordinary conversation. docs/results/reactions.md says how well it does.

A grammar reads the usual English forms, so that they are confirmed without waiting for a worker. Words that the grammar
does not recognise go to a worker as a message, where `core.model.memory.probe` classifies them.
"""

from core.chat.feedback.in_offer import any_dictated_reply, declines, dictated_reply, hint_in, ordered_reply
from core.chat.feedback.reading import THUMBS, Feedback, may_be_distress, may_be_feedback, read, read_as

__all__ = [
    "THUMBS",
    "Feedback",
    "any_dictated_reply",
    "declines",
    "dictated_reply",
    "hint_in",
    "may_be_distress",
    "may_be_feedback",
    "ordered_reply",
    "read",
    "read_as",
]
