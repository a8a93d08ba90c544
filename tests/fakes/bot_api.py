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
    "getChatAdministrators": {"chat_id!": CHAT},  # not getChatMember, which is sure to work only for an admin
    "getFile": {"file_id!": "String"},
    "getMe": {},
    "getUpdates": {"offset": "Integer", "timeout": "Integer", "allowed_updates": "String[]"},
    "getWebhookInfo": {},
    "sendChatAction": {"chat_id!": CHAT, "action!": "String", "message_thread_id": "Integer"},
    "sendDocument": {"chat_id!": CHAT, "document!": "InputFile", "caption": "String", "message_thread_id": "Integer"},
    "sendMessage": {
        "chat_id!": CHAT,
        "text!": "String",
        "message_thread_id": "Integer",
        "direct_messages_topic_id": "Integer",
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
# Every field of a message, by what it means to tutee. A message with any kind of media has no text, at most a caption.
MESSAGE_FIELDS = {
    "read": """
        message_id date edit_date chat from sender_chat message_thread_id is_topic_message direct_messages_topic text
        entities caption caption_entities document media_group_id forward_origin is_automatic_forward reply_to_message
        quote migrate_to_chat_id migrate_from_chat_id""",
    "said to be unread": "external_reply reply_to_story reply_markup",
    "media": """
        animation audio live_photo paid_media photo sticker story video video_note voice checklist contact dice game
        poll venue location invoice giveaway giveaway_winners successful_payment passport_data rich_message""",
    "service": """
        new_chat_members left_chat_member chat_owner_left chat_owner_changed new_chat_title new_chat_photo
        delete_chat_photo group_chat_created supergroup_chat_created channel_chat_created pinned_message
        message_auto_delete_timer_changed refunded_payment users_shared chat_shared gift unique_gift gift_upgrade_sent
        connected_website write_access_allowed proximity_alert_triggered boost_added chat_background_set
        checklist_tasks_done checklist_tasks_added direct_message_price_changed forum_topic_created forum_topic_edited
        forum_topic_closed forum_topic_reopened general_forum_topic_hidden general_forum_topic_unhidden
        giveaway_created giveaway_completed managed_bot_created paid_message_price_changed poll_option_added
        poll_option_deleted suggested_post_approved suggested_post_approval_failed suggested_post_declined
        suggested_post_paid suggested_post_refunded video_chat_scheduled video_chat_started video_chat_ended
        video_chat_participants_invited web_app_data""",
    "of updates that are not asked for": """
        business_connection_id sender_business_bot guest_query_id""",
    "no part of the words": """
        sender_boost_count sender_tag reply_to_checklist_task_id reply_to_poll_option_id via_bot guest_bot_caller_user
        guest_bot_caller_chat has_protected_content is_from_offline is_paid_post author_signature paid_star_count
        link_preview_options suggested_post_info effect_id show_caption_above_media has_media_spoiler""",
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
