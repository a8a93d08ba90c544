from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import TuteeError
from core.formats.reading import Options, read, read_bytes
from tests.core.formats.files import pairs, zipped

MARK = "\u200e"
# How each phone starts a line. The second and third entries are its words for the two halves of the day.
SPELLINGS = [
    ("{M}/{d}/{y}, {h}:{m} {half} - ", "AM", "PM"),
    ("{M}/{d}/{y}, {h}:{m}\u202f{half} - ", "am", "pm"),
    ("[{M}/{d}/{y}, {h}:{m}:00\u202f{half}] ", "AM", "PM"),
    ("{M}/{d}/{y}, {h}:{m}:00 {half}: ", "AM", "PM"),
    ("{d}/{M}/{Y}, {h}:{m} {half} - ", "a.\xa0m.", "p.\xa0m."),
    ("{Y}-{M:02}-{d:02}, {h}:{m} {half} - ", "a.m.", "p.m."),
    ("{d:02}.{M:02}.{y}, {h}:{m} {half} - ", "vorm.", "nachm."),
    ("{Y}/{M}/{d} {half}{h}:{m} - ", "上午", "下午"),
    ("{Y}. {M}. {d}. {half} {h}:{m} - ", "오전", "오후"),
    ("\u200f{d}\u200f/{M}\u200f/{Y}، {h}:{m} {half} - ", "ص", "م"),
    ("{d} {month} {Y}, {h}:{m} {half} - ", "AM", "PM"),
    ("{month} {d}, {Y} at {h}:{m} {half} - ", "AM", "PM"),
    ("[{d:02}.{M:02}.{y}, {H:02}:{m}:00] ", "", ""),
    ("[{d:02}/{M:02}/{Y} {H:02}:{m}:00] ", "", ""),
    ("[{d}.{M}.{Y} klo {H}.{m}.00] ", "", ""),
    ("[{H:02}:{m}, {d}/{M}/{Y}] ", "", ""),
    ("{H:02}:{m}, {d}/{M}/{Y} - ", "", ""),
    ("{d:02}-{M:02}-{Y} {H:02}:{m} - ", "", ""),
    ("{d:02}/{M:02}/{Y} à {H:02}:{m} – ", "", ""),
    ("{Y}-{M:02}-{d:02} {H:02} h {m} - ", "", ""),
    ("{d}.{M:02}.{y} г., {H}:{m} ч. - ", "", ""),
]


def line(spelling, at, rest):
    pattern, *halves = spelling
    day = {"Y": at.year, "y": at.year % 100, "M": at.month, "d": at.day, "month": f"{at:%b}"}
    time = {"H": at.hour, "h": at.hour % 12 or 12, "m": f"{at.minute:02}", "half": halves[at.hour // 12]}
    return pattern.format(**day, **time) + rest + "\n"


def adas(text, name="chat.txt", **options):
    return read_bytes(name, text if isinstance(text, bytes) else text.encode(), Options("Ada", **options))


def android(*messages):
    return "".join(f"09/03/2024, 08:15 - {message}\n" for message in messages)


@pytest.mark.parametrize("spelling", SPELLINGS, ids=range(len(SPELLINGS)))
@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    day=st.dates(datetime(2020, 1, 1).date(), datetime(2026, 1, 1).date()),
    hour=st.sampled_from([0, 8, 11, 12, 17, 23]),
    pause=st.sampled_from([1, 30, 60, 61, 12 * 60 + 1, 24 * 60 + 1]),
)
def test_in_any_spelling_of_the_time_an_answer_comes_within_an_hour(spelling, day, hour, pause):
    asked = datetime(day.year, day.month, day.day, hour, 45)
    later = asked + timedelta(days=2)
    posts = [(asked, "Bob: Tea?"), (asked + timedelta(minutes=pause), "Ada: Yes: green")]
    posts += [(later, "Bob: Cake?"), (later, "Ada: No")]
    reading = adas("".join(line(spelling, *post) for post in posts))
    assert pairs(reading) == [("Tea?", "Yes: green")] * (pause <= 60) + [("Cake?", "No")]


def test_the_other_dates_show_whether_the_day_or_the_month_comes_first():
    night = "3/9/24, 23:50 - Bob: Awake?\n3/10/24, 00:10 - Ada: Yes\n{0}, 09:00 - Bob: Tea?\n{0}, 09:00 - Ada: No\n"
    assert pairs(adas(night.format("3/25/24"))) == [("Awake?", "Yes"), ("Tea?", "No")]
    assert pairs(adas(night.format("25/10/24"))) == [("Tea?", "No")]


def test_words_for_the_night_reach_past_midnight():
    text = "09.03.24, 11:50 nachts - Bob: Wach?\n10.03.24, 12:10 nachts - Ada: Ja\n"
    assert pairs(adas(text)) == [("Wach?", "Ja")]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_message_goes_on_over_several_lines(end, encoding):
    reply = "Bring:\n\ntea\n[10.03.24, 09:00:00] Eve: a pasted line"
    text = "\n" + android("Bob: What do I bring?", f"Ada: {reply}")
    reading = adas(text.replace("\n", end).encode(encoding), encoding=encoding.removesuffix("-sig"))
    assert (pairs(reading), reading.skipped) == ([("What do I bring?", reply)], {})


@pytest.mark.parametrize(
    "placeholder",
    [
        "<Media omitted>",
        "<Medien ausgeschlossen>",
        "<省略影音内容>",
        "This message was deleted",
        "Se eliminó este mensaje.",
        "Данное сообщение удалено",
        "Missed voice call",
        "null",
        "",
        "IMG-20240309-WA0001.jpg (bestand bijgevoegd)",
        "plan.pdf (file attached)\nplan.pdf",
        "POLL:\nLunch?\nOPTION: Yes (1 vote)",
        "location: https://maps.google.com/?q=51.5,-0.1",
    ],
)
def test_androids_words_for_media_are_not_learned_or_answered(placeholder):
    text = android("Bob: Look", "Ada: Where?", f"Bob: {placeholder}", "Ada: Nice", "Bob: And?", f"Ada: {placeholder}")
    assert pairs(adas(text)) == [("Look", "Where?")]


def test_androids_notices_are_left_out_and_its_captions_kept():
    reading = adas(
        android(
            "Messages and calls are end-to-end encrypted.",
            "+44 7700 900123: Map? <This message was edited>",
            'Eve changed the subject from "Trip" to "Trip: day 2"',
            "Ada: IMG-20240309-WA0001.jpg (file attached)\nHere <3",
            "Ada: See main.py (the new one)",
        )
    )
    assert pairs(reading) == [("Map?", "Here <3\nSee main.py (the new one)")]
    assert reading.skipped == {"service and bot messages": 2}


def test_an_iphone_marks_its_own_words_in_any_language():
    at = "[09.03.24, 08:15:00] "
    text = "\r\n".join(
        [
            f"{at}Trip: {MARK}Nachrichten sind verschlüsselt.",
            f"{at}~\u202fBob: Map, @\u2068Ada\u2069?",
            f"{at}Trip: {MARK}Eve ist beigetreten.",
            f"{MARK}{at}Ada: Here {MARK}Bild weggelassen",
            f"{MARK}{at}Ada: plan.pdf • {MARK}3 Seiten {MARK}<Anhang: 00000012-plan.pdf>",
            f"{at}Ada: Go north {MARK}<Diese Nachricht wurde bearbeitet.>",
            f"{MARK}{at}~\u202fBob: {MARK}Sticker weggelassen",
            f"{at}Ada: Ha",
            f"{at}~\u202fBob: {MARK}Dit bericht is verwijderd.",
            f"{at}Ada: What was that?",
        ]
    )
    assert pairs(adas(text, "_chat.txt")) == [("Map, @Ada?", "Here\nGo north")]
    with pytest.raises(TuteeError, match=r'--speaker: "Ada" \(5 messages\), "Bob" \(3 messages\)\.'):
        read_bytes("_chat.txt", text.encode())


def test_a_table_with_a_column_of_times_is_no_chat():
    text = "time\tquestion\tanswer\n09/03/2024 08:15\tWifi: how?\tAsk.\n"
    assert pairs(adas(text)) == [("Wifi: how?", "Ask.")]


def test_a_zip_or_folder_is_read_chat_by_chat(tmp_path):
    files = {
        "A.TXT": android("Bob: Tea?", "Ada: Yes", "Bob: Bye"),
        "B.txt": android("Ada: Hello"),
        "notes.txt": b"\xff\xfe",
        "IMG-20240309-WA0001.jpg": b"\xff\xd8",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    for reading in (adas(zipped(files), "WhatsApp Chat.zip"), read(tmp_path, Options("Ada"))):
        assert (reading.kind, pairs(reading)) == ("WhatsApp export, replies by Ada", [("Tea?", "Yes")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1/1/24, 8:15 xx - Bob: Tea?\n1/1/24, 8:16 yy - Ada: Yes\n", r"times of day.*\(xx, yy\).*24-hour clock"),
        ("25/1/24, 8:15 - Bob: Tea?\n1/25/2024, 8:16 - Ada: Yes\n", "no order of day and month"),
        (android("Bob: Caf\xe9?").encode("cp1252"), "not UTF-8"),
    ],
    ids=range(3),
)
def test_what_cannot_be_read_is_refused_with_the_cause(text, cause):
    with pytest.raises(TuteeError, match=cause):
        adas(text)
