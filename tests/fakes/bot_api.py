"""The facts of Telegram's Bot API that tutee relies on, and a check of a request against them.

Each method and object lists the fields that tutee may send, with their types. A name that ends in "!" is required,
"A|B" is either type, and "A[]" is a list. When tutee starts to use another method or field, add it here.
"""

CHAT = "Integer|String"
MESSAGE_CONTENT = {
    "entities": "MessageEntity[]",
    "link_preview_options": "LinkPreviewOptions",
    "reply_markup": "InlineKeyboardMarkup",
}
METHODS = {
    "answerCallbackQuery": {"callback_query_id!": "String", "text": "String", "show_alert": "Boolean"},
    "deleteMyCommands": {"scope": "BotCommandScopeChat"},
    "editMessageText": {"chat_id": CHAT, "message_id": "Integer", "text": "String", **MESSAGE_CONTENT},
    "getChatMember": {"chat_id!": CHAT, "user_id!": "Integer"},
    "getFile": {"file_id!": "String"},
    "getMe": {},
    "getUpdates": {"offset": "Integer", "timeout": "Integer", "allowed_updates": "String[]"},
    "getWebhookInfo": {},
    "sendChatAction": {"chat_id!": CHAT, "action!": "String", "message_thread_id": "Integer"},
    "sendDocument": {"chat_id!": CHAT, "document!": "InputFile", "caption": "String"},
    "sendMessage": {
        "chat_id!": CHAT,
        "text!": "String",
        "message_thread_id": "Integer",
        "reply_parameters": "ReplyParameters",
        **MESSAGE_CONTENT,
    },
    "setMyCommands": {"commands!": "BotCommand[]", "scope": "BotCommandScopeChat"},
}
OBJECTS = {
    "BotCommand": {"command!": "String", "description!": "String"},
    "BotCommandScopeChat": {"type!": "String", "chat_id!": CHAT},
    "InlineKeyboardButton": {"text!": "String", "callback_data": "String"},
    "InlineKeyboardMarkup": {"inline_keyboard!": "InlineKeyboardButton[][]"},
    "LinkPreviewOptions": {"is_disabled": "Boolean"},
    "MessageEntity": {
        "type!": "String",
        "offset!": "Integer",
        "length!": "Integer",
        "url": "String",
        "language": "String",
    },
    "ReplyParameters": {"message_id!": "Integer", "allow_sending_without_reply": "Boolean"},
}
PYTHON_TYPES = {"Integer": int, "String": str, "Boolean": bool, "InputFile": tuple}


def faults(method, values):
    """List what is wrong with a request: an unknown method, or the fields that are missing, unknown or mistyped."""
    return _wrong_fields(values, METHODS[method]) if method in METHODS else ["an unknown method"]


def _wrong_fields(values, fields):
    types = {name.removesuffix("!"): kinds.split("|") for name, kinds in fields.items()}
    missing = [name[:-1] for name in fields if name.endswith("!") and name[:-1] not in values]
    return missing + [
        name for name, value in values.items() if not any(_has_type(value, kind) for kind in types.get(name, []))
    ]


def _has_type(value, kind):
    if kind.endswith("[]"):
        return isinstance(value, list) and all(_has_type(item, kind.removesuffix("[]")) for item in value)
    if kind in PYTHON_TYPES:
        return type(value) is PYTHON_TYPES[kind]
    return isinstance(value, dict) and not _wrong_fields(value, OBJECTS[kind])
