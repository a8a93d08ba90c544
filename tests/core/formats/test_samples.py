"""Other people's files, with the counts that their sources give. They lie beside the repository, or are absent."""

from pathlib import Path

import pytest

from core.errors import TuteeError
from core.formats import dialogue
from core.formats.reading import Options, read
from tests.core.formats.files import pairs

DATA = Path(__file__).parents[4] / "shared" / "data"
EXPORTS = DATA / "chat-exports"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="there is no ../shared/data")


@pytest.mark.parametrize(
    ("name", "lessons"),
    [
        ("chat-exports/alpaca.json", 20),
        ("chat-exports/sharegpt.json", 78 // 2),
        ("chat-exports/qnamaker_smartLightFAQ.tsv", 22),
        # Every utterance but the first of each conversation is a reply.
        ("chatterbot-corpus/english/conversations.yml", 129 - 23),
        ("chatterbot-corpus/english/emotion.yml", 255 - 48),
        ("chatterbot-corpus/english/greetings.yml", 50 - 25),
        ("chatterbot-corpus/english/humor.yml", 62 - 31),
        ("chatterbot-corpus/russian/conversations.yml", 38 - 9),
        ("personality-chat/english/qna_chitchat_enthusiastic.qna", 9793),
        ("personality-chat/english/qna_chitchat_professional.qna", 9793),
        ("personality-chat/english/qna_chitchat_witty.qna", 9793),
        ("personality-chat/german/qna_chitchat_witty.qna", 8803),
    ],
)
def test_every_pair_is_read(name, lessons):
    reading = read(DATA / name)
    assert (len(reading.lessons), reading.skipped) == (lessons, {})


def test_the_knowledge_base_has_nine_answers_with_real_line_breaks():
    answers = {lesson.reply for lesson in read(EXPORTS / "qnamaker_smartLightFAQ.tsv").lessons}
    assert len(answers) == 9 and sum("\n" in answer for answer in answers) == 3


@pytest.mark.parametrize(
    ("name", "speakers"),
    [
        ("telegram/result.json", '"Jimmeny Marvelton" (3 messages), "Batman & Robin" (1 message)'),
        ("slack-2016", '"User 3" (7 messages), "User 1" (2 messages)'),
        ("slack-2023", '"Example User" (4 messages)'),
    ],
)
def test_every_typed_message_is_counted_for_its_speaker(name, speakers):
    with pytest.raises(TuteeError) as refusal:
        read(EXPORTS / name)
    assert str(refusal.value).endswith(f"--speaker: {speakers}.")


def test_the_chats_give_the_answers_that_they_hold():
    ((message, reply),) = pairs(read(EXPORTS / "telegram/result.json", Options("Jimmeny Marvelton")))
    assert "\n" not in message and len(reply.splitlines()) == 2
    reading = read(EXPORTS / "slack-2016", Options("User 3"))
    assert len(reading.lessons) == 2 and reading.skipped["service and bot messages"] == 8 + 2 + 3
    with pytest.raises(TuteeError, match=r"no lessons.*Not an answer to any text: 3"):  # one person, in three channels
        read(EXPORTS / "slack-2023", Options("Example User"))


@pytest.mark.slow
def test_cornell_gives_its_pairs_less_those_with_an_empty_line():
    found = sum(map(len, dialogue.read(DATA / "cornell" / "cornell_movie_dialogs_corpus.zip")))
    assert 172_179 - 2 * 193 <= found < 172_179
