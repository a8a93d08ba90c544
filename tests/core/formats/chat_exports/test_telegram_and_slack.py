import json

import pytest

from core.domain.lessons import Turn
from core.errors import TuteeError
from core.formats.chat_exports import history
from core.formats.reading import Options, read
from tests.core.formats.files import from_file, pairs, zipped

HOUR = 3600


def post(name, text, at=0, **more):
    sender = {"from": name, "from_id": f"user{name}"}
    return {"type": "message", "date": "", "date_unixtime": str(1_700_000_000 + at), "text": text} | sender | more


def chat(*posts):
    return {"name": "Chat", "id": 1, "messages": [{"id": id} | each for id, each in enumerate(posts, 1)]}


@pytest.fixture
def bobs(reads):
    return lambda *posts: reads("result.json", chat(*posts), speaker="bob")


def test_consecutive_messages_are_joined_and_earlier_turns_are_context(bobs):
    posts = [post("Ada", "Hi"), post("Ada", "Lunch?"), post("Bob", "Yes"), post("Bob", "At 1")]
    assert bobs(*posts, post("Ada", "Where?"), post("Bob", "Here")).lessons == [
        from_file("Hi\nLunch?", "Yes\nAt 1"),
        from_file("Where?", "Here", (Turn("Hi\nLunch?", "Yes\nAt 1"),)),
    ]


def test_nothing_is_paired_joined_or_kept_as_context_across_a_long_silence(bobs):
    first = [post("Ada", "Hi"), post("Bob", "Yo", HOUR), post("Bob", "Later", 3 * HOUR), post("Ada", "Bye", 3 * HOUR)]
    second = [post("Bob", "Morning", 9 * HOUR), post("Ada", "Tea?", 20 * HOUR), post("Bob", "Yes", 20 * HOUR)]
    reading = bobs(*first, *second)
    assert reading.lessons == [from_file("Hi", "Yo"), from_file("Tea?", "Yes")]
    assert reading.skipped == {"not an answer to any text": 2}


def test_a_reply_answers_the_message_that_it_quotes_however_late(bobs):
    asked = [post("Ada", "Tea?"), post("Ada", "Cake?"), post("Eve", "Noise")]
    late = [post("Bob", "Green", 9 * HOUR, reply_to_message_id=1), post("Bob", "please", 9 * HOUR)]
    late += [post("Bob", "No", 9 * HOUR, reply_to_message_id=2), post("Eve", "Oh", 9 * HOUR)]
    lost = [
        post("Bob", "Gone", 9 * HOUR, reply_to_message_id=99),
        post("Bob", "Far", 9 * HOUR, reply_to_message_id=1, reply_to_peer_id="channel7"),
    ]
    assert pairs(bobs(*asked, *late, *lost)) == [("Tea?", "Green\nplease"), ("Cake?", "No")]


def test_a_forums_topics_are_kept_apart(bobs):
    topic = {"type": "service", "date": "", "action": "topic_created"}
    asked = [post("Ada", "Tea?", reply_to_message_id=1), post("Eve", "Chess?", reply_to_message_id=2)]
    assert pairs(bobs(topic, topic, *asked, post("Bob", "Green", reply_to_message_id=1))) == [("Tea?", "Green")]


def test_only_what_people_wrote_is_learned(bobs):
    marked = ["See ", {"type": "bold", "text": "this"}, " ", {"type": "text_link", "text": "map", "href": "http://m"}]
    reading = bobs(
        post("Ada", "Where?"),
        {"type": "service", "date": "", "actor": "Eve", "action": "pin_message", "text": ""},
        post("Bob", marked),
        post("Ada", "", photo="photos/1.jpg"),
        post("Bob", "Nice photo"),
        post("Ada", "News?"),
        post("Bob", "Somebody else's words", forwarded_from="Paper"),
    )
    assert pairs(reading) == [("Where?", "See this map (http://m)")]
    assert reading.skips() == (
        "Skipped 4. Service and bot messages: 1. Media without text: 1. Not an answer to any text: 1. Forwarded: 1."
    )


def test_what_an_inline_bot_wrote_is_not_the_speakers(bobs):
    posts = [post("Ada", "Tea?"), post("Bob", "Tea is a drink.", via_bot="@wiki"), post("Bob", "Yes")]
    assert pairs(bobs({"type": "unsupported"}, *posts)) == [("Tea?", "Yes")]


def test_a_post_from_long_before_is_no_answer(bobs):
    assert pairs(bobs(post("Ada", "Tea?", 9 * HOUR), post("Bob", "Old"), post("Ada", "a"), post("Bob", "b"))) == [
        ("a", "b")
    ]


def test_a_whole_account_is_read_chat_by_chat(reads):
    chats = [chat(post("Ada", "Tea?"), post("Bob", "Yes", 9), post("Ada", "Bye")), chat(post("Bob", "Hello"))]
    old = [
        post(name, text, date="2015-01-01T10:00:00", date_unixtime=None) for name, text in ((None, "a"), ("Bob", "b"))
    ]
    account = {"about": "", "contacts": {"list": [{}]}, "chats": {"about": "", "list": chats}}
    account["left_chats"] = {"list": [chat(*old)]}
    assert pairs(reads("result.json", json.dumps(account), speaker="Bob")) == [("a", "b"), ("Tea?", "Yes")]
    assert len(reads("export.zip", zipped({"Export/result.json": account}), speaker="Bob").lessons) == 2


def test_the_speaker_must_be_one_person(reads):
    export = chat(post("Ada", "a"), post("Bob", "b"), post("Bob", "c", from_id="user7"), post("Ada", "d"))
    with pytest.raises(TuteeError, match=r'is a chat export.*--speaker: "Ada" \(2 messages\), "Bob" \(1 message\)'):
        reads("result.json", export)
    with pytest.raises(TuteeError, match=r'no speaker "Eve".*"Ada"'):
        reads("result.json", export, speaker="Eve")
    with pytest.raises(TuteeError, match="no messages from people"):
        reads("result.json", {"type": "personal_chat"} | chat())
    with pytest.raises(TuteeError, match=r"several people.*userBob \(1 message\), user7"):
        reads("result.json", export, speaker="Bob")
    assert pairs(reads("result.json", export, speaker="user7")) == [("b", "c")]


def test_of_more_answers_than_fit_the_newest_are_kept(tmp_path, monkeypatch):
    def talk(*times):
        return chat(*(post(name, f"{name} {at}", at) for at in times for name in ("Ada", "Bob")))

    path = tmp_path / "result.json"
    path.write_text(json.dumps({"chats": {"list": [talk(1, 5), talk(2, 3, 4)]}}))
    reading = read(path, Options("Bob"), limit=3)
    assert [lesson.reply for lesson in reading.lessons] == ["Bob 3", "Bob 4", "Bob 5"]
    assert reading.skipped == {"older than those that fit": 2}
    monkeypatch.setattr(history, "MAX_CHARACTERS", 25)
    assert [lesson.reply for lesson in read(path, Options("Bob")).lessons] == ["Bob 4", "Bob 5"]


def test_a_damaged_export_is_refused(reads):
    export = chat(post("Ada", "a"), post("Bob", "b"))
    with pytest.raises(TuteeError, match="cut short"):
        reads("result.json", json.dumps(export)[:-5], speaker="Bob")
    with pytest.raises(TuteeError, match="not in Telegram's layout"):
        reads("result.json", chat(post("Ada", "a"), post("Bob", [{"type": "bold"}])), speaker="Bob")


def said(user, text, at, **more):
    return {"type": "message", "user": user, "text": text, "ts": f"{at}.000100"} | more


SLACK = {
    "users.json": [{"id": "U1", "name": "ada"}, {"id": "U2", "name": "bob", "profile": {"real_name": "Bob B"}}],
    "general/2024-01-02.json": [
        said("U2", "Green", 30 * HOUR, thread_ts="1.000100"),
        said("U1", "Milk?", 31 * HOUR, thread_ts="1.000100"),
        said("U2", "No", 40 * HOUR, thread_ts="1.000100", subtype="thread_broadcast"),
    ],
    "general/2024-01-01.json": [
        said("U1", "Tea?", 1, thread_ts="1.000100"),
        said("U3", "<@U2> docs?", 2, user_profile={"name": "guest"}),
        said("U4", "<@U4> has joined", 3, subtype="channel_join"),
        said("U5", "Build passed", 4, bot_id="B1"),
        said("U2", "<@U3> a &amp; b: <http://d|here>", 5),
        said("U1", "Bye", 6),
    ],
    "random/2024-01-01.json": [said("U2", "Hello", 7)],
}


def test_a_slack_export_follows_threads_as_a_zip_or_a_folder(reads, tmp_path):
    for name, content in SLACK.items():
        (tmp_path / "export" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "export" / name).write_text(json.dumps(content))
    from_a_mac = {f"Export/{name}": each for name, each in SLACK.items()} | {"__MACOSX/a/2024-01-01.json": b"\0"}
    for reading in (
        reads("export.zip", zipped(SLACK), speaker="@bob"),
        reads("export.zip", zipped(from_a_mac), speaker="U2"),
        read(tmp_path / "export", Options("bob b")),
    ):
        assert reading.lessons == [
            from_file("@Bob B docs?", "@guest a & b: here (http://d)"),
            from_file("Tea?", "Green"),
            from_file("Milk?", "No", (Turn("Tea?", "Green"),)),
        ]


@pytest.fixture
def slack_day(reads):
    bob = {"id": "U2", "real_name": "Bob B", "profile": {"real_name": ""}}
    users = [{"id": "U1", "profile": None}, bob, {"id": "U3", "is_bot": True}]
    return lambda *messages: pairs(
        reads("export.zip", zipped({"users.json": users, "general\\2024-01-01.json": messages}), speaker="Bob B")
    )


def test_a_question_that_was_answered_in_its_thread_is_not_answered_again_in_the_channel(slack_day):
    thread = [said("U1", "Tea?", 1, thread_ts="1.000100"), said("U2", "Green", 2, thread_ts="1.000100")]
    assert slack_day(*thread, said("U2", "I am off today", 3)) == [("Tea?", "Green")]
    assert slack_day(*thread, said("U1", "Cake?", 3), said("U2", "No", 4)) == [("Tea?", "Green"), ("Cake?", "No")]


def test_what_slack_and_its_bots_wrote_is_not_learned(slack_day):
    upload = {"subtype": "file_share", "file": {"initial_comment": {"comment": "Here"}}}
    posts = [said("U1", "Map?", 1), said("USLACKBOT", "Reminder", 2), said("U3", "Beep", 3)]
    assert slack_day(*posts, said("U2", "<@U2> uploaded a file and commented: Here", 4, **upload)) == [("Map?", "Here")]


def test_a_damaged_day_refuses_the_whole_slack_export(reads):
    with pytest.raises(TuteeError, match=r"random/2024-01-02\.json in export\.zip is not in Slack's layout"):
        reads("export.zip", zipped(SLACK | {"random/2024-01-02.json": ["hello"]}), speaker="bob")
    with pytest.raises(TuteeError, match=r"random/2024-01-02\.json, line 1 is not a list"):
        reads("export.zip", zipped(SLACK | {"random/2024-01-02.json": {"messages": []}}), speaker="bob")


def test_a_channel_is_called_by_its_name(reads):
    lists = {"channels.json": [{"id": "C1", "name": "alerts"}], "Groups.JSON": [{"id": "G1", "name": "staff"}]}
    day = [said("U1", "Where?", 1), said("U2", "<#C1|>, <#G1> or <#C2|old>", 2)]
    reading = reads("export.zip", zipped(lists | {"general/2024-01-01.JSON": day}), speaker="U2")
    assert pairs(reading) == [("Where?", "#alerts, #staff or #old")]
