import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.lessons import Turn
from core.errors import TuteeError
from core.formats import cornell, dialogue
from core.model.seq2seq.corpus import split
from tests.core.model.seq2seq.corpora import FOLDER, conversations, cornell_files, write_lessons, write_zip
from tutee.commands.train import train

FILES = cornell_files(conversations(4))


def test_the_zip_and_its_folder_give_clean_pairs_of_consecutive_lines(tmp_path):
    files = cornell_files([["<u>You</u>  again?", "Café’s &quot;shut&quot;.", "Oh."], ["Hi.", "", "Hello?", "Yes."]])
    (tmp_path / FOLDER).mkdir()
    for name, content in files.items():
        (tmp_path / FOLDER / name).write_bytes(content.replace(b"\n", b"\r\n"))

    for path in (write_zip(tmp_path / "c.zip", files), tmp_path, tmp_path / FOLDER):
        assert dialogue.read(path) == [
            [Turn("You again?", 'Café’s "shut".'), Turn('Café’s "shut".', "Oh.")],
            [Turn("Hello?", "Yes.")],
        ]


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        (FILES | {cornell.LINES: b""}, "movie_lines.txt is empty"),
        (FILES | {cornell.LINES: b"id,text\n1,hello\n"}, "movie_lines.txt, line 1 is cut short or not in"),
        (FILES | {cornell.LINES: FILES[cornell.LINES].partition(b"L7 ")[0]}, "conversations.txt, line 3 names 'L7'"),
        (FILES | {cornell.CONVERSATIONS: FILES[cornell.CONVERSATIONS][:-5]}, "conversations.txt, line 4 is cut short"),
        ({cornell.LINES: FILES[cornell.LINES]}, "movie_conversations.txt is missing"),
        ({"notes.txt": b"hello"}, "not a Slack export"),
        (cornell_files(conversations(1)), "fewer than two conversations"),
    ],
)
def test_a_bad_corpus_is_refused_before_training(tmp_path, files, complaint):
    with pytest.raises(TuteeError, match=complaint):
        train(write_zip(tmp_path / "bad.zip", files), out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_truncated_zip_is_refused(tmp_path, corpus):
    (tmp_path / "half.zip").write_bytes(corpus.read_bytes()[:500])
    with pytest.raises(TuteeError, match=r"half\.zip is cut short"):
        dialogue.read(tmp_path / "half.zip")


def test_a_bad_chat_file_is_refused_before_phase_one(tmp_path, corpus):
    chat = write_lessons(tmp_path / "chat.jsonl", [{"message": "a", "reply": "b"}, {"message": "c"}])
    with pytest.raises(TuteeError, match=r"chat\.jsonl, line 2"):
        train(corpus, chat, tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_lessons_that_follow_or_repeat_each_other_are_one_conversation(tmp_path):
    first = {"message": "a", "reply": "b"}
    lessons = [first, {"message": "x", "reply": "y"}, {"message": "y", "reply": "z"}, first]
    lessons.append({"message": "c", "reply": "d", "context": [first]})

    assert dialogue.read(write_lessons(tmp_path / "lessons.jsonl", lessons)) == [
        [Turn("a", "b"), Turn("a", "b"), Turn("c", "d")],
        [Turn("x", "y"), Turn("y", "z")],
    ]


def test_training_reads_any_file_that_can_be_imported_with_the_same_options(tmp_path, capsys):
    (tmp_path / "faq.csv").write_bytes("q;a\nTea?;Café\nCake?;No\nSoup?;\n".encode("cp1252"))
    train(tmp_path / "faq.csv", out=tmp_path / "out", units=8, message_column="q", reply_column="a", encoding="cp1252")

    assert "faq.csv: Skipped 1. No reply: 1 (row 4)." in capsys.readouterr().out
    assert (tmp_path / "out" / "model.safetensors").exists()


def test_a_rejected_reply_is_not_trained_on(tmp_path):
    lessons = [{"message": message, "reply": "b"} for message in "axy"]
    lessons.append({"message": "A!", "reply": "b", "rejected": True})

    assert dialogue.read(write_lessons(tmp_path / "lessons.jsonl", lessons)) == [[Turn("x", "b")], [Turn("y", "b")]]


@given(st.lists(st.integers(1, 5), min_size=2, max_size=40), st.integers(0, 99))
def test_whole_conversations_are_held_out(lengths, seed):
    talks = [[Turn(str(talk), str(turn)) for turn in range(length)] for talk, length in enumerate(lengths)]
    trained, held_out = split(talks, seed)

    assert trained and held_out and len(trained) + len(held_out) == sum(lengths)
    assert not {turn.message for turn in trained} & {turn.message for turn in held_out}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file at the corpus's address, which is on a loopback server."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setattr(cornell, "URL", f"http://127.0.0.1:{server.server_port}/served.zip")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TUTEE_DATA_DIR", str(tmp_path / "data"))
    yield tmp_path / "served.zip"
    server.shutdown()
    server.server_close()


def test_with_no_arguments_the_corpus_is_downloaded_once(served, tmp_path, capsys):
    write_zip(served, FILES)
    train(units=8)
    served.unlink()
    train(units=8)

    assert capsys.readouterr().out.count("Downloading") == 1
    assert (tmp_path / "data" / "seq2seq" / "model.safetensors").exists()


@pytest.mark.parametrize("content", [None, b"<html>Sign in to this network</html>"])
def test_a_failed_download_says_what_to_do_and_is_not_kept(served, tmp_path, content):
    if content:
        served.write_bytes(content)
    with pytest.raises(TuteeError, match=r"fetch http.* on a machine that is online"):
        train()
    assert not list((tmp_path / "data").glob("*.zip"))
