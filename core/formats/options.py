"""The options that settle how to read a file that is ambiguous by itself."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Options:
    """How to read a file. Each field is the command line's option of the same name."""

    speaker: str = ""  # whose replies to learn from a chat export
    message_column: str = ""  # by name, or by number in a table that has no header
    reply_column: str = ""
    sheet: str = ""
    encoding: str = ""  # UTF-8 if empty
    keep_secrets: bool = False  # also learn a chat export's pairs that hold a password, a phone number or the like
