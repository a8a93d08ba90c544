"""Sending the bot a file, undoing that, and /export."""

import json
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from core.app.chats.captions import Caption
from core.app.chats.captions import read as read_caption
from core.chat.events import Attached
from core.domain.lessons import Lesson
from core.domain.places import File
from core.formats.reading import Options
from tests.fakes import telegram
from tests.fakes.server import wait_for
from tests.support.chats import ChatUser, refused
from tests.support.people import TerminalUser
from tests.support.world import everything_in

FAQ = "Question;Answer\r\nWifi?;On the fridge\r\nRoom?;007\r\nNo answer;\r\n".encode("utf-8-sig")


@pytest.fixture(params=["telegram", "slack"])
def bob(request, live):
    return live.telegram_user() if request.param == "telegram" else live.slack_user()


def log(user):
    return [(lesson.message, lesson.reply) for lesson in user.world.lessons(user.persona_name)]


def test_a_file_is_imported_once_and_undone_as_one(bob):
    bob.teaches("Hello", "Hi")
    told = bob.attaches("faq.csv", FAQ)
    assert "Reading faq.csv" in told and "has 2 new lessons" in told and "Skipped" in told
    assert bob.says("Room?").candidates[0] == "007"
    assert "has 0 new lessons. It had the other 2 already." in bob.attaches("faq.csv", FAQ)
    assert "Undid the import of 2 lessons" in bob.presses(told, "Undo")
    assert log(bob) == [("Hello", "Hi")]


def test_a_caption_holds_the_options(bob):
    data = b"Thema,Text\nWifi?,On the fridge\n,\nRoom?,007\n"
    assert "--message-column" in bob.attaches("faq.csv", b"a,b,c\n1,2,3\n")
    assert "On the fridge" in bob.attaches("faq.csv", data, "—dry-run --message-column Thema --reply-column=Text")
    assert log(bob) == []
    bob.attaches("../../faq.csv", data, "here you go --message-column Thema --reply-column Text")
    assert log(bob) == [("Wifi?", "On the fridge"), ("Room?", "007")]


def test_a_chat_exports_secrets_are_counted_and_kept_only_on_request(bob):
    talk = ["Eve: Tea?", "Ada: Yes", "Eve: Number?", "Ada: 07700 900456"]
    data = "".join(f"09/03/2024, 08:15 - {line}\n" for line in talk).encode()
    for caption in ("--speaker Ada --dry-run", "--speaker Ada"):
        told = bob.attaches("chat.txt", data, caption)
        assert "--keep-secrets keeps them): 1." in told and "07700" not in told
    assert log(bob) == [("Tea?", "Yes")]
    bob.attaches("chat.txt", data, "—keep-secrets --speaker Ada")
    assert log(bob) == [("Tea?", "Yes"), ("Number?", "07700 900456")]


def test_a_failure_that_nobody_foresaw_is_told_too(store):
    ada = ChatUser(store)
    ada.does(Attached(File("1", "a.csv", 1)))
    store.run_tasks(transfer=SimpleNamespace(download=lambda _: 1 / 0))
    assert "something went wrong" in ada.unsent()[-1]


def test_a_download_that_fails_is_told_and_the_chat_goes_on(bob, monkeypatch):
    class Lost(dict):
        def get(self, _):
            return None

    monkeypatch.setattr(bob.fake, "files", Lost())
    assert "could not download" in bob.attaches("faq.csv", FAQ)
    assert len(bob.says("Hello").candidates) == 5


def test_what_is_exported_can_be_sent_back(bob):
    bob.teaches("Hello", "=Hi\u2028there")
    bob.command("export")
    bob.command("export csv")
    (name, data), (sheet, cells) = bob.documents
    assert (name.rpartition(".")[2], sheet.rpartition(".")[2]) == ("jsonl", "csv") and b"'=Hi" in cells
    before = bob.world.lessons(bob.persona_name)
    bob.command("persona new copy")
    bob.attaches(name, data)
    assert bob.world.lessons(bob.persona_name.rpartition("/")[0] + "/copy") == before


def test_the_terminal_exports_to_a_new_file(live, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ada = TerminalUser(live)
    assert "no lessons to export" in ada.command("export")
    ada.teaches("Hello", "Hi")
    assert "The formats are" in ada.command("export pdf")
    (taken := tmp_path / f"{ada.persona_name}-openai.jsonl").write_text("mine")
    path = tmp_path / f"{ada.persona_name}-openai-2.jsonl"
    assert str(path) in ada.command("export OpenAI")
    ada.session.__exit__()
    assert json.loads(path.read_text())["messages"][-1] == {"role": "assistant", "content": "Hi"}
    assert taken.read_text() == "mine"


def test_in_a_group_a_file_must_be_meant_for_import_and_an_export_goes_in_private(live):
    group = -live.new_id()
    ada, bob = live.telegram_user(chat=group), live.telegram_user(chat=group)
    live.telegram.admins.add((group, ada.id))
    hello = {"reply_to_message": live.telegram.as_message(ada.command(f"start@{telegram.BOT['username']}").bubbles[-1])}
    assert not ada.attaches("faq.csv", FAQ, "import").text
    assert "I went by the words alone" in ada.attaches("faq.csv", FAQ, "look at this", **hello)
    assert "Only the owners" in bob.attaches("faq.csv", FAQ, "import", **hello)
    assert "has 2 new lessons" in ada.attaches("faq.csv", FAQ, "import", **hello)
    assert "Wifi" not in ada.command("export")
    assert b"Wifi" in ada.documents[0][1] and str(group) not in live.telegram.documents


def test_slacks_token_is_sent_to_slack_alone(live):
    elsewhere = f"{live.telegram.url}/file"
    assert "outside Slack" in live.slack_user().attaches("faq.csv", FAQ, url_private_download=elsewhere)


def test_a_file_past_the_limit_is_refused_before_it_is_fetched(store):
    outcome = ChatUser(store).does(Attached(File("1", "big.json", 21 * 2**20)))
    assert "up to 20 MB" in outcome.refusal and len(outcome.effects) == 1


def test_undo_asks_before_it_takes_back_an_import(store):
    ada = ChatUser(store)
    ada.teaches("Hello", "Hi")
    lessons = tuple(Lesson(f"Question {number}", "quokka", teacher="slack:bob") for number in range(30))
    ada.imports(lessons, "A marsupial.")
    ada.teaches("Bye", "See you")
    assert ada.persona.description == "A marsupial."
    ada.says("/undo")
    ada.says("/undo")
    assert "Forget its 30 lessons?" in ada.told[-1].text and len(ada.lessons) == 31
    ada.taps(ada.told[-1].buttons[0].action)
    assert [lesson.reply for lesson in ada.lessons] == ["Hi"]
    assert b"quokka" not in everything_in(store.client) and not ada.persona.description
    assert "no import to undo" in ada.says("/undo import").refusal


def test_captions():
    assert read_caption("import –speaker “Ada Lovelace” --DRY-RUN") == Caption(Options(speaker="Ada Lovelace"), True)
    assert read_caption("our FAQ —updated today") == Caption(Options())
    assert read_caption("import —sync") == Caption(Options(), sync=True)
    assert read_caption("our FAQ —synced today") == Caption(Options())
    for caption, problem in (("--persona faq", "no option --persona"), ("--speaker", "needs a value")):
        with refused(problem):
            read_caption(caption)


def test_long_tasks_run_in_a_process_that_is_restarted_and_ends_with_its_bot(world):
    bot, ada = psutil.Process(world.start("telegram").pid), world.telegram_user()
    (first,) = wait_for(lambda: bot.children())
    first.kill()
    assert "has 2 new lessons" in ada.attaches("faq.csv", FAQ)
    (second,) = bot.children()
    bot.kill()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return second.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(has_ended)
