"""Each part of a Telegram message is read, or its sender is told that it was not."""

import time

import pytest

from tests.fakes import telegram
from tests.fakes.entities import entity

FILE = {"file_id": "a", "file_unique_id": "b"}
PHOTO = [FILE | {"width": 1, "height": 1}]
CLIP = FILE | {"width": 1, "height": 1, "duration": 1}
FORWARD = {"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "Eve"}}
NOTE = "I cannot read pictures or files, so I went by the words alone."


def burst(user, *contents, pause=0):
    """Send some messages as one act of the client, and return what they bring."""

    def send():
        date = int(time.time())
        for content in contents:
            update = user.sends(date=date, **content)
            time.sleep(pause)
        return update

    return user.does(send)


def written(user, text=None, **more):
    """Make a person's message that the bot is not sent."""
    return user.fake.message(user.chat, telegram.user(user.id), **({"text": text} if text else {}), **more)


def edits(user, message, text):
    return user.does(lambda: user.fake.push(edited_message=message | {"text": text, "edit_date": int(time.time())}))


@pytest.mark.parametrize(("head", "pause"), [("x" * 4096, 0), ("word " * 500, 0.2)], ids=["at once", "with a pause"])
def test_a_reply_that_the_client_cut_in_two_gets_one_refusal_and_the_next_question_is_a_question(live, head, pause):
    ada = live.telegram_user()
    ada.says("What are the rules?")
    refused = burst(ada, {"text": head}, {"text": "y" * 1900}, pause=pause)
    assert refused.text.count("I take up to 4,096") == 1 and not refused.candidates
    assert len(ada.says("When is lunch?").candidates) == 5
    assert ada.taught() == []


def test_pieces_that_fit_together_are_one_reply(live):
    ada = live.telegram_user()
    ada.says("How happy are you?")
    burst(ada, {"text": "😀" * 2048}, {"text": "That happy."})
    assert ada.taught() == [("How happy are you?", "😀" * 2048 + "\nThat happy.")]


def test_forwarded_messages_are_the_reply_and_their_comment_is_not(live):
    ada = live.telegram_user()
    ada.says("When is lunch?")
    with live.telegram.changed:
        ada.sends(text="this one")
        ada.sends(text="At noon", **FORWARD)
    learned = ada.does(lambda: ada.sends(text="Upstairs", **FORWARD))
    assert ada.taught() == [("When is lunch?", "At noon\nUpstairs")]
    assert "left out your words" in learned


def test_a_comment_that_came_ahead_of_its_forward_is_taken_back(live):
    ada = live.telegram_user()
    ada.says("When is lunch?")
    comment = written(ada, "this one")
    forward = written(ada, "At noon", date=comment["date"], **FORWARD)
    ada.does(lambda: live.telegram.push(message=comment))
    assert "forward it again" in ada.does(lambda: live.telegram.push(message=forward))
    assert ada.taught() == []
    ada.does(lambda: ada.sends(text="At noon", **FORWARD))
    assert ada.taught() == [("When is lunch?", "At noon")]


@pytest.mark.parametrize("text", ["3", "/forget all yes"])
def test_a_forwarded_text_is_no_pick_and_no_command(live, text):
    ada = live.telegram_user()
    ada.says("What did she send?")
    ada.does(lambda: ada.sends(text=text, **FORWARD))
    assert ada.taught() == [("What did she send?", text)]


@pytest.mark.parametrize(
    "media", [{"photo": PHOTO}, {"video": CLIP}, {"voice": FILE | {"duration": 1}}, {"document": FILE}], ids=str
)
def test_a_caption_in_a_group_is_answered_once_with_a_note(group, media):
    ada, _ = group
    (offer,) = ada.does(lambda: ada.sends(caption="/ask@tutee_bot what is this?", **media)).bubbles
    assert "what is this?" in offer.text and offer.text.endswith(NOTE)
    assert ada.does(lambda: ada.sends(caption="Look at this", **media)).bubbles == []


def test_an_album_gets_one_answer(live):
    ada, album = live.telegram_user(), {"photo": PHOTO, "media_group_id": "1"}
    (offer,) = burst(ada, album, album | {"caption": "Which is better?"}, album, pause=0.05).bubbles
    assert NOTE in offer.text
    assert NOTE not in ada.says("The second")
    assert ada.taught() == [("Which is better?", "The second")]


@pytest.mark.parametrize(
    "content",
    [
        {"photo": PHOTO, "caption": "Press this"},
        {"text": "Press this", "reply_markup": {"inline_keyboard": [[{"text": "Go", "url": "https://a.example"}]]}},
    ],
    ids=["picture", "button"],
)
def test_a_reply_is_not_learned_without_its_picture_or_button(live, content):
    ada = live.telegram_user()
    ada.says("How do I print?")
    assert "I learned nothing" in ada.does(lambda: ada.sends(**content))
    ada.says("Press Print")
    assert ada.taught() == [("How do I print?", "Press Print")]


def test_an_asker_with_a_screenshot_or_a_log_gets_one_answer_in_their_language(group, live):
    ada, bob = group
    ada.says("Restart it", replying_to=ada.asks("Why does it fail?"))
    ada.command("persona kind helpdesk")
    live.telegram.languages[bob.id] = "de"
    (answer,) = bob.does(lambda: bob.sends(photo=PHOTO, caption="Why does it fail? @tutee_bot")).bubbles
    assert "Restart it\nBilder und Dateien kann ich nicht lesen" in answer.text


def test_a_teacher_is_told_of_a_spoiler_and_of_a_quote(live):
    ada, text = live.telegram_user(), "The butler did it"
    ada.says("Who did it?")
    assert "spoilers" in ada.does(lambda: ada.sends(text=text, entities=[entity(text, "butler", "spoiler")]))
    for reply in (
        {"reply_to_message": written(ada, "At noon")},
        {"external_reply": {"origin": FORWARD["forward_origin"]}, "quote": {"text": "At noon", "position": 0}},
        {"reply_to_story": {"chat": telegram.chat(5), "id": 1}},
    ):
        ada.says("When is lunch?")
        assert "did not read the message that you quoted" in ada.does(lambda: ada.sends(text="this", **reply))  # noqa: B023
    ada.says("When is tea?")
    assert "quoted" not in ada.does(lambda: ada.sends(text="At four", reply_to_message=written(ada, "When is tea?")))


def test_teach_as_a_reply_takes_the_quoted_part_or_the_caption(group):
    ada, bob = group
    whole, quote = written(bob, "Hi all. Lunch is at noon."), {"text": "Lunch is at noon.", "position": 8}
    ada.does(lambda: ada.sends(text="/teach Lunch?", reply_to_message=whole, quote=quote))
    captioned = written(bob, photo=PHOTO, caption="Room 4")
    assert NOTE in ada.does(lambda: ada.sends(text="/teach Where?", reply_to_message=captioned))
    assert "only read text" in ada.does(lambda: ada.sends(text="/teach", reply_to_message=written(bob, photo=PHOTO)))
    assert ada.taught() == [("Lunch?", "Lunch is at noon."), ("Where?", "Room 4")]


@pytest.mark.parametrize(
    "text", ["@Tutee_bot, when is lunch?", "when is lunch @tutee_bot?", "when @tutee_bot is lunch?"]
)
def test_a_mention_anywhere_gets_one_reply_and_no_offer(group, text):
    answer = group[0].says(text)
    assert ": when is lunch?\n" in answer and not answer.candidates


def test_a_bare_mention_asks_the_question_that_it_replies_to(group):
    ada, bob = group
    assert ": Lunch?\n" in ada.does(lambda: ada.sends(text="@tutee_bot", reply_to_message=written(bob, "Lunch?")))


def test_what_only_looks_like_a_call_gets_no_answer(group):
    ada, _ = group
    channel = {"sender_chat": {"id": -5, "type": "channel"}, "is_automatic_forward": True}
    opening = ada.fake.message(ada.chat, telegram.BOT, forum_topic_created={"name": "Help", "icon_color": 1})
    for content in (
        {"text": "Write to help@tutee_bot.example, or ask @tutee_bot2"},
        {"text": "Type @tutee_bot first", "entities": [entity("Type @tutee_bot", "@tutee_bot", "code")]},
        {"text": "/ask Hello", **FORWARD},
        {"text": "/ask Hello", **channel},
        {"text": "/ask Hello", "from": telegram.user(9) | {"is_bot": True}},
        {"text": "Hello all", "reply_to_message": opening},
    ):
        assert ada.does(lambda: ada.sends(**content)).bubbles == [], content  # noqa: B023
    assert not [
        each for each in ada.fake.called("sendMessage") if "anonymous" in each["text"] and each["chat_id"] == ada.chat
    ]


def test_an_edit_that_adds_the_mention_is_answered_once(group):
    ada, _ = group
    message = written(ada, "When is lunch?")
    assert ada.does(lambda: ada.fake.push(message=message)).bubbles == []
    assert ": When is lunch?\n" in edits(ada, message, "@tutee_bot When is lunch?")
    assert edits(ada, message, "@tutee_bot When is lunch today?").bubbles == []


def test_a_teacher_who_edits_their_reply_is_told_that_the_lesson_stays(live):
    ada = live.telegram_user()
    ada.says("When is lunch?")
    reply = written(ada, "At none")
    ada.does(lambda: ada.fake.push(message=reply))
    assert "I do not read edits" in edits(ada, reply, "At noon")
    assert edits(ada, reply, "At noon!").bubbles == []
    assert ada.taught() == [("When is lunch?", "At none")]


def test_a_direct_message_to_a_channel_is_answered_in_its_topic(live):
    ada = live.telegram_user(chat=-live.new_id())
    where = {"chat": telegram.chat(ada.chat) | {"is_direct_messages": True}, "direct_messages_topic": {"topic_id": 8}}
    (greeting,) = ada.does(lambda: ada.sends(text="/start", **where)).bubbles
    assert greeting.request["direct_messages_topic_id"] == 8
