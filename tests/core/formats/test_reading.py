"""What holds for every kind of file."""

import os
import zipfile

import pytest

from core.errors import TuteeError
from core.formats.files import bundles
from core.formats.files.source import MAX_BYTES
from core.formats.reading import read
from tests.core.formats.files import by_cause, zipped


def test_a_preview_shows_the_first_pairs_shortened(reads):
    rows = "".join(f'q{number},"two\nlines {"x" * 100}"\n' for number in range(7))
    preview = reads("faq.csv", "question,answer\n" + rows).preview().splitlines()
    assert preview[:3] == ["CSV: 7 lessons.", "q0", f"  → two lines {'x' * 59}…"]
    assert preview[11:] == ["… and 2 more."]


def test_progress_only_rises_and_ends_at_one(tmp_path):
    (tmp_path / "faq.tsv").write_text("question\tanswer\n" + "Some question?\tSome answer.\n" * 5000)
    read(tmp_path / "faq.tsv", progress=(shares := []).append)
    assert len(shares) > 3 and shares == sorted(set(shares)) and shares[-1] == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("faq.xls", b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        ("messages.html", "<html>", "export the chat again as JSON"),
        ("faq.zip", zipped({"faq.csv": "question,answer"}), "name one file of lessons from inside it"),
        ("films.zip", zipped({"movie_lines.txt": ""}), "Cornell corpus.*tutee train"),
        ("half.zip", zipped({"a/2024-01-01.json": "[]"})[:40], "cut short"),
        ("bomb.zip", zipped({"a/2024-01-01.json": " " * 11 * 2**20}), "over 200 times its size"),
    ],
    ids=by_cause,
)
def test_another_kind_of_file_is_refused_by_its_name_alone(reads, name, content, cause):
    with pytest.raises(TuteeError, match=f"^{name} .*{cause}"):
        reads(name, content)


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("bot.aiml", "<category/>", "an AIML file"),
        ("bot.xml", '<?xml version="1.0"?>\n<aiml version="2.0"></aiml>', "an AIML file"),
        ("nlu.yml", 'version: "3.1"\r\nnlu:\r\n- intent: greet\r\n', "a Rasa file"),
        ("domain.yaml", "\ufeffresponses:\n  utter_greet:\n  - text: Hi\n", "a Rasa file"),
        ("nlu.json", {"rasa_nlu_data": {"common_examples": [{"text": "Hi"}]}}, "a Rasa file"),
        ("agent.zip", zipped({"agent.json": {"language": "en", "defaultTimezone": "UTC"}}), "a Dialogflow export"),
        ("skill.json", {"intents": [{"intent": "a"}], "dialog_nodes": []}, "a Watson Assistant export"),
        ("m.json", {"messages": [{"sender_name": "Ada", "timestamp_ms": 1}]}, "a Messenger or Instagram export"),
        ("d.json", {"guild": {}, "channel": {}, "messages": [{"id": 1, "content": "Hi"}]}, "a Discord export"),
        ("conversations.json", [{"create_time": 1, "mapping": {}}], "a ChatGPT export"),
        ("2024-01-01.json", [{"user": "U1", "text": "Hi", "ts": "1.0"}], "a part of a Slack export"),
        ("faq.ODS", b"", "an OpenDocument file"),
        ("faq.xlsx", b"\xd0\xcf\x11\xe0", "an Excel file that is old or has a password"),
        ("faq.csv", b"%PDF-1.7\xff", "a PDF"),
        ("faq.csv", zipped({"a": ""}), "a workbook or a zip under another name"),
    ],
    ids=range(15),
)
def test_a_format_that_is_known_and_not_read_is_named(reads, name, content, format):
    with pytest.raises(TuteeError, match=f"^{name} is {format}"):
        reads(name, content)


def test_too_much_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "faq.csv"
    path.write_text("question,answer\na,b\nc,d\ne,f\n")
    with pytest.raises(TuteeError, match="more than 2 lessons"):
        read(path, limit=2)
    os.truncate(path, MAX_BYTES + 1)
    with pytest.raises(TuteeError, match="larger than 1,024 MB"):
        read(path)

    (tmp_path / "export.zip").write_bytes(zipped({"a/2024-01-01.json": " " * 1001}))
    monkeypatch.setattr(bundles, "MAX_BYTES", 1000)
    with pytest.raises(TuteeError, match=r"export\.zip holds over"):
        read(tmp_path / "export.zip")


def test_a_compression_that_unpacks_without_bounds_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a/2024-01-01.json", "[]")
    with pytest.raises(TuteeError, match="unusual compression"):
        read(tmp_path / "export.zip")
