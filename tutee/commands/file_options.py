"""The options that `tutee import` and `tutee train` share, for reading a file."""

from typing import Annotated, Any

import typer

_PANEL = "Reading the file"


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False, rich_help_panel=_PANEL)


Speaker = Annotated[str, _option("NAME", "Whose replies to learn from a chat export. Without it, all are listed.")]
MessageColumn = Annotated[str, _option("COLUMN", "The column or field of the messages. A number if it has no name.")]
ReplyColumn = Annotated[str, _option("COLUMN", "The column or field of the replies.")]
Sheet = Annotated[str, _option("NAME", "The sheet of a workbook, if several hold lessons.")]
Encoding = Annotated[str, _option("NAME", "Such as cp1252 or utf-16, if the file is not UTF-8.")]
KeepSecrets = Annotated[
    bool,
    typer.Option(
        "--keep-secrets",
        help="Also learn a chat export's pairs with a password, a phone number, an address or the like.",
        rich_help_panel=_PANEL,
    ),
]
