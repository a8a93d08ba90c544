"""The options that `tutee import` and `tutee train` share, for reading a file."""

from typing import Annotated, Any

import typer


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False, rich_help_panel="Reading the file")


Speaker = Annotated[str, _option("NAME", "Whose replies to learn from a chat export. Without it, all are listed.")]
MessageColumn = Annotated[str, _option("COLUMN", "The column or field of the messages. A number if it has no name.")]
ReplyColumn = Annotated[str, _option("COLUMN", "The column or field of the replies.")]
Sheet = Annotated[str, _option("NAME", "The sheet of a workbook, if several hold lessons.")]
Encoding = Annotated[str, _option("NAME", "Such as cp1252 or utf-16, if the file is not UTF-8.")]
