"""Measures how askers' messages are read, how the inbox groups questions, and how fast a search and a review are.

    python -m benchmarks.helpdesk.lookups DATA [small-talk] [courtesies] [two-questions] [twins] [speed] [--tuning]

DATA holds hint3/ and clinc150/. The word lists and thresholds were chosen on the half that --tuning shows.
"""

import argparse
import json
import math
import random
import statistics
import time
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from pathlib import Path

import torch

from benchmarks.confidence.sets import BOTS, UNCOVERED
from benchmarks.files import read_csv
from benchmarks.measuring import print_table
from benchmarks.null_worker import NullGenerator
from core.domain.lessons import Lesson
from core.model.lookup import review
from core.model.lookup.courtesies import small_talk, wants_human
from core.model.lookup.finder import sure_answer
from core.model.lookup.questions import questions_in, sentences_of
from core.model.responder import Responder
from core.model.shared_models import Models
from core.settings import Settings

Labelled = list[tuple[str, str]]  # messages, each with its intent
KINDS = {
    **dict.fromkeys(("greeting", "GREETINGS_DAY"), "greeting"),
    **dict.fromkeys(("thank_you", "THANKS"), "thanks"),
    "CHAT_WITH_AN_AGENT": "wants_human",
}
COURTESIES = "Hi team, {}", "Good morning! {} Thanks in advance", "URGENT: {}", "hello {} please"


def read_hint3(data: Path, bot: str, part: str) -> Labelled:
    return [(row["sentence"], row["label"]) for row in read_csv(data / "hint3" / part / f"{bot}_{part}.csv")]


def read_clinc(data: Path) -> Labelled:
    parts = json.loads((data / "clinc150" / "data_full.json").read_text(encoding="utf-8"))
    return [(message, intent) for part in parts.values() for message, intent in part]


def share(hits: Sequence[object]) -> str:
    return f"{sum(map(bool, hits))} of {len(hits):,}"


def seconds(action: Callable[..., object], *arguments: object) -> float:
    """Return the processor time that an action takes on this thread, which other programs hardly change."""
    start = time.thread_time()
    action(*arguments)
    return time.thread_time() - start


def kind_of(message: str) -> str | None:
    return small_talk(message) or ("wants_human" if any(map(wants_human, sentences_of(message))) else None)


class Benchmark:
    def __init__(self, data: Path, *, tuning: bool) -> None:
        self._data, self._half = data, slice(0 if tuning else 1, None, 2)
        settings = Settings(_env_file=None)
        self._models = Models(settings, NullGenerator(), settings.encoder)

    def _helpdesk(self, taught: Labelled) -> tuple[Responder, dict[str, int]]:
        """Return a persona that has one answer for each intent, and the answers' numbers."""
        numbers = {intent: number for number, intent in enumerate(dict.fromkeys(x for _, x in taught), 1)}
        lessons = [Lesson(text, intent, number=n, answer=numbers[intent]) for n, (text, intent) in enumerate(taught, 1)]
        persona = self._models.new_persona()
        persona.remember(lessons, self._models.encoder([lesson.message for lesson in lessons]))
        return persona, numbers

    def small_talk(self) -> None:
        """Count the small talk that is recognised, and list every other message that is taken for small talk."""
        hint3 = [row for bot in BOTS for part in ("train", "test") for row in read_hint3(self._data, bot, part)]
        rows, mistaken = [], []
        for name, labelled in (("HINT3", hint3[self._half]), ("CLINC150", read_clinc(self._data)[self._half])):
            found = [(text, intent, kind_of(text)) for text, intent in labelled]
            kinds = dict.fromkeys(KINDS.values())
            recognised = [share([x == kind for _, intent, x in found if KINDS.get(intent) == kind]) for kind in kinds]
            others = [each for each in found if each[1] not in KINDS]
            rows.append([name, *recognised, share([kind for *_, kind in others])])
            mistaken += [each for each in others if each[2]]
        print_table(["", "greetings", "thanks", "wishes for a human", "other messages taken for one"], rows)
        print_table(["message", "its label", "taken for"], [(repr(text), *rest) for text, *rest in mistaken])

    def courtesies(self) -> None:
        """Count the covered messages that are rightly answered at once, as they are and with courtesies added."""
        rows = []
        for bot in BOTS:
            persona, numbers = self._helpdesk(read_hint3(self._data, bot, "train"))
            asked = [row for row in read_hint3(self._data, bot, "test")[self._half] if row[1] != UNCOVERED]
            for name, forms in (("as written", ["{}"]), ("with courtesies", COURTESIES)):
                pairs = [(forms[n % len(forms)].format(text), (numbers[x],)) for n, (text, x) in enumerate(asked)]
                plain = [_plain_answer(persona, text) == right for text, right in pairs]
                looked_up = [persona.look_up(text).answers == (right,) for text, right in pairs]
                rows.append([bot, name, share(plain), share(looked_up)])
        print_table(["", "", "right from memory alone", "right from a lookup"], rows)

    def two_questions(self) -> None:
        """Join pairs of CLINC's questions that are answered alone, and see what splitting does to real messages."""
        clinc, rng = read_clinc(self._data), random.Random(self._half.start)
        persona, numbers = self._helpdesk(clinc[::30][:600])
        asked = [(text, x) for text, x in clinc[self._half] if text.startswith(("how ", "what ", "where ", "can i "))]
        alone = [(text, (numbers.get(x),)) for text, x in rng.sample(asked, 500)]
        known = [(text, right) for text, right in alone if persona.look_up(text).answers == (right,)]
        pairs = [(a, b) for a, b in pairwise(known) if a[1] != b[1]][:100]
        rows = [
            [f"`{form}`", share([persona.look_up(form.format(a, b)).answers == (x, y) for (a, x), (b, y) in pairs])]
            for form in ("{}? {}?", "{} and {}")
        ]
        print_table(["joined as", "both answers given"], rows)
        rows = []
        for bot in BOTS:
            persona, numbers = self._helpdesk(read_hint3(self._data, bot, "train"))
            messages = read_hint3(self._data, bot, "test")[self._half]
            long = [
                (text, (numbers.get(x),)) for text, x in messages if len(sentences_of(text)) > 1 or questions_in(text)
            ]
            plain = [([x] if (x := _plain_answer(persona, text)) else [], right) for text, right in long]
            looked_up = [(persona.look_up(text).answers, right) for text, right in long]
            for name, found in (("memory alone", plain), ("a lookup", looked_up)):
                wrong = [any(each != right for each in given) for given, right in found]
                rows.append([bot, name, share([right in given for given, right in found]), share(wrong)])
        print_table(["messages of several sentences", "", "right answer given", "another answer given"], rows)

    def twins(self) -> None:
        """Count the pairs of messages that the inbox takes for the same, in half of each bot's intents."""
        encoder, pairs = self._models.encoder, []
        for bot in BOTS:
            labelled = dict(row for part in ("train", "test") for row in read_hint3(self._data, bot, part))
            judged = set(sorted(set(labelled.values()) - {UNCOVERED})[self._half])
            texts = [text for text, intent in labelled.items() if intent != UNCOVERED]
            vectors = encoder(texts)
            cosines = (vectors.float() @ vectors.float().T).tolist()
            pairs += [
                (labelled[a] == labelled[b], (a, b, cosines[i][j], vectors[i]))
                for (i, a), (j, b) in combinations(enumerate(texts), 2)
                if cosines[i][j] > 0.75 and labelled[a] in judged
            ]
        rows, chosen = [], review.SAME_COSINE
        for review.SAME_COSINE in (0.8, 0.85, 0.88, 0.9, 0.92, 0.95):
            grouped = [is_same for is_same, pair in pairs if review.ask_the_same(*pair, encoder)]
            rows.append([review.SAME_COSINE, len(grouped), grouped.count(False)])
        review.SAME_COSINE = chosen
        print_table(["cosine", "pairs grouped", "of those, with different intents"], rows)

    def speed(self) -> None:
        """Time searches of 100,000 wordings, and reviews of 1,000 questions with 10,000 wordings.

        For the searches, the vectors of 2,000 wordings are repeated, since embedding them all would take minutes.
        """
        clinc = read_clinc(self._data)
        random.Random(0).shuffle(clinc)
        vectors = self._models.encoder([text for text, _ in clinc[:2000]])
        rows = []
        for answers in (100_000, 5_000):
            persona = self._large_persona(clinc, vectors, 100_000, answers)
            for query in ("visa", "the", "how do I change my pin", "zebra crossing", "by ada"):
                times = [seconds(persona.search, query) for _ in range(7)]
                rows.append([f"{answers:,}", query, f"{1000 * statistics.median(times):.0f}"])
        print_table(["answers", "search", "ms"], rows)

        persona, inbox = self._large_persona(clinc, vectors, 10_000, 2_000), review.InboxReview()
        waiting = {str(n): text for n, (text, _) in enumerate(clinc[2000:3000])}

        def time_review() -> float:
            took = seconds(inbox.update, persona.knowledge, waiting, math.inf)
            for item in inbox.answers():
                del waiting[item]
            return 1000 * took

        rows = [["the first", f"{time_review():.0f}"]]
        after_question, after_lesson = [], []
        for n, (text, intent) in enumerate(clinc[3000:3020], 10_001):
            waiting[f"new {n}"] = f"{text} today"
            after_question.append(time_review())
            persona.remember([Lesson(text, intent, number=n, answer=n)], self._models.encoder([text]))
            after_lesson.append(time_review())
        rows += [["after a new question", f"{statistics.median(after_question):.0f}"]]
        rows += [["after a lesson", f"{statistics.median(after_lesson):.0f}"]]
        print_table([f"review of 1,000 questions, of which {len(waiting)} stay", "ms"], rows)

    def _large_persona(self, clinc: Labelled, vectors: torch.Tensor, wordings: int, answers: int) -> Responder:
        persona = self._models.new_persona()
        for first in range(0, wordings, len(vectors)):
            lessons = [
                Lesson(
                    f"{text} {n}",
                    f"Answer {n % answers}: the portal has a form for it, and the service desk replies within a day.",
                    number=n + 1,
                    answer=n % answers + 1,
                    teacher_name="Ada",
                )
                for n, (text, _) in enumerate(clinc[: len(vectors)], first)
            ]
            persona.remember(lessons, vectors)
        return persona


def _plain_answer(persona: Responder, message: str) -> tuple[int, ...]:
    return sure_answer(persona.knowledge.recall(message, persona.knowledge.embed(message)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["small-talk", "courtesies", "two-questions", "twins", "speed"])
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data, tuning=arguments.tuning)
    for part in arguments.parts:
        getattr(benchmark, part.replace("-", "_"))()
