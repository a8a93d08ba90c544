"""Measures `tutee import --dry-run` on made-up files of growing size, and the writing of a workbook.

python -m benchmarks.importing
"""

import csv
import json
import random
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from subprocess import PIPE

import openpyxl
import psutil

from benchmarks.measuring import print_table
from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.formats import writing
from core.formats.files.source import MB
from tests.support.world import TUTEE

NAMES = ("Ada", "Bob", "Eve")
WORDS = (
    "we",
    "could",
    "meet",
    "tomorrow",
    "after",
    "lunch",
    "if",
    "that",
    "suits",
    "you",
    "café",
    "привет",
    "🙂",
    "12",
)


def posts(words: int) -> Iterator[tuple[int, int, str, str]]:
    """Yield endless posts, each as its number, time, sender and text.

    Two people mostly take turns, which gives the most lessons.
    """
    rng = random.Random(0)
    for number in count(1):
        name = NAMES[number % 2 if number % 10 else 2]
        yield number, 1_500_000_000 + 60 * number, name, " ".join(rng.choices(WORDS, k=rng.randint(1, 2 * words)))


def telegram_messages(words: int) -> Iterator[str]:
    for number, at, name, text in posts(words):
        message = {"id": number, "type": "message", "date": "2017-07-14T02:40:00", "date_unixtime": str(at)}
        message |= {"from": name, "from_id": f"user{name}"} | (
            {} if number % 7 else {"reply_to_message_id": number - 3}
        )
        message |= {"text": text, "text_entities": [{"type": "plain", "text": text}]}
        yield json.dumps(message, indent=1, ensure_ascii=False)


def write_telegram(path: Path, size: int, chats: int = 1, words: int = 6) -> None:
    """Write a Telegram export of about `size` bytes, as one chat or as an account with several."""
    messages = telegram_messages(words)
    with path.open("wb") as file:
        if chats > 1:
            file.write(b'{"about": "", "chats": {"about": "", "list": [')
        for chat in range(1, chats + 1):
            file.write(b'{"name": "Chat", "messages": [' + next(messages).encode())
            while file.tell() < size * chat / chats:
                file.write(b",\n" + next(messages).encode())
            file.write(b"]}," if chat < chats else b"]}")
        if chats > 1:
            file.write(b"]}}")


def write_slack(path: Path, size: int) -> None:
    """Write a zipped Slack export that unpacks to about `size` bytes."""
    stream, written = posts(6), 0
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("users.json", json.dumps([{"id": f"U{name}", "name": name} for name in NAMES]))
        for day in count():
            messages = [
                {"type": "message", "user": f"U{name}", "text": text, "ts": f"{at}.000100"}
                | ({} if number % 7 else {"thread_ts": f"{at - 180}.000100"})
                for number, at, name, text in islice(stream, 50)
            ]
            content = json.dumps(messages, indent=4)
            archive.writestr(f"channel{day % 20}/{date(2017, 1, 1) + timedelta(day // 20)}.json", content)
            if (written := written + len(content)) >= size:
                return


def write_whatsapp(path: Path, size: int) -> None:
    with path.open("wb") as file:
        for _, at, name, text in posts(6):
            file.write(f"{datetime.fromtimestamp(at, UTC):%m/%d/%y, %I:%M %p} - {name}: {text}\n".encode())
            if file.tell() >= size:
                return


def pairs(rows: int) -> Iterator[tuple[str, str]]:
    texts = (text for *_, text in posts(10))
    return islice(zip(texts, texts, strict=True), rows)


def write_csv(path: Path, rows: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("question", "answer"), *pairs(rows)])


def write_json_lines(path: Path, rows: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"message": message, "reply": reply}) + "\n" for message, reply in pairs(rows))


def write_workbook(path: Path, rows: int) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(("question", "answer"))
    for pair in pairs(rows):
        sheet.append(pair)
    book.save(path)


def dry_run(name: str, make: Callable[[Path, int], None], amount: int) -> tuple[str, float, float]:
    """Make a file and import it. Return the count of lessons, the processor seconds and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        make(path := Path(folder, name), amount)
        command = psutil.Popen([*TUTEE, "import", path, "--dry-run", "--speaker", "Bob"], stdout=PIPE, text=True)
        peak = 0
        while command.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, command.memory_info().rss)
            time.sleep(0.01)
        seconds = sum(command.cpu_times()[:2])
        preview, _ = command.communicate()
    return preview.splitlines()[0].split()[-2], seconds, peak / MB


def measure(unit: str, small: int, scale: int, files: dict[str, tuple[str, Callable[[Path, int], None]]]) -> None:
    """Print a table that compares each kind of file at `small` units and at four times that size."""

    def row(title: str, name: str, make: Callable[[Path, int], None]) -> list[str]:
        (_, short, _), (lessons, long, peak) = (dry_run(name, make, each * scale) for each in (small, 4 * small))
        return [title, lessons, f"{short:.1f}", f"{long:.1f}", f"{long / short:.1f}", f"{peak:.0f}"]

    header = ["File", "Lessons", f"Seconds, {small:,} {unit}", f"{4 * small:,} {unit}", "Ratio", "Peak MB"]
    print_table(header, [row(title, *file) for title, file in files.items()])


def export_workbook(wordings: int, in_an_answer: int) -> float:
    """Return the processor seconds that it takes to write a log of so many wordings as xlsx."""
    persona, texts = Persona("1", "", "faq"), list(pairs(wordings))
    log = [
        (persona, Lesson(f"{message} {at}", texts[at // in_an_answer][1], answer=1 + at // in_an_answer))
        for at, (message, _) in enumerate(texts)
    ]
    start = time.process_time()
    b"".join(writing.write("xlsx", log))
    return time.process_time() - start


def main() -> None:
    exports = {
        "Telegram, one chat": ("result.json", write_telegram),
        "Telegram, an account of 200 chats": ("result.json", lambda path, size: write_telegram(path, size, chats=200)),
        "Telegram, long messages": ("result.json", lambda path, size: write_telegram(path, size, words=300)),
        "Slack, zipped (unpacked size)": ("export.zip", write_slack),
    }
    measure("MB", 25, MB, exports)
    measure("MB", 10, MB, {"WhatsApp": ("chat.txt", write_whatsapp)})
    tables = {
        "CSV": ("faq.csv", write_csv),
        "JSON Lines": ("faq.jsonl", write_json_lines),
        "xlsx": ("faq.xlsx", write_workbook),
    }
    measure("rows", 62_500, 1, tables)
    rows = []
    for each in (1, 5):
        short, long = export_workbook(25_000, each), export_workbook(100_000, each)
        rows.append([each, f"{short:.1f}", f"{long:.1f}", f"{long / short:.1f}"])
    print_table(["Wordings in an answer", "Seconds, 25,000 wordings", "100,000 wordings", "Ratio"], rows)


if __name__ == "__main__":
    main()
