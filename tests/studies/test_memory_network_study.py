"""The ten teachers, a few cells of Weston's table and the online setting, on stories made up here."""

from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from studies.feedback import report
from studies.feedback.online import LEARNERS, Schedule, learn_online, policy, replay_weights
from studies.feedback.stories import FILE, ROOMS, Question, read_splits
from studies.feedback.table import Cell, Score, dialogue, train_cells
from studies.feedback.teachers import PRAISE, TEACHERS, Exchange, fixed_policy, wordings
from studies.feedback.trainer import NetworkTrainer
from studies.feedback.vocabulary import MEMORIES, Vocabulary
from studies.memory_network.objectives import Method, Objective

PEOPLE = ("Mary", "John", "Daniel", "Sandra")
STORY = ("Mary went to the hallway.", "John moved to the bathroom.", "Mary travelled to the kitchen.")
JOHN = Question(STORY, "Where is John?", "bathroom", STORY[1])


def story(random):
    """In bAbI's format: three times over, two people move and one is asked about."""
    lines, whereabouts = [], {}
    for _ in range(3):
        for person in random.choices(PEOPLE, k=2):
            room = random.choice(ROOMS)
            lines.append(f"{person} {random.choice(['went', 'moved', 'went back'])} to the {room}.")
            whereabouts[person] = f"{room}\t{len(lines)}"
        person = random.choice(list(whereabouts))
        lines.append(f"Where is {person}? \t{whereabouts[person]}")
    return "".join(f"{number} {line}\n" for number, line in enumerate(lines, 1))


@pytest.fixture(scope="module")
def splits(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("babi"), Random(0)
    for name, count in {"train": 300, "test": 100}.items():
        (folder / FILE.format(name)).write_text("".join(story(random) for _ in range(count)))
    return read_splits(folder)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """These tensors are too small to gain from more, and threads that wait for a busy core lose much."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_validation_is_the_last_tenth_of_the_training_stories(splits):
    assert list(map(len, splits)) == [810, 90, 300]
    assert [len(question.story) for question in splits.validation[:3]] == [2, 4, 6]


def test_a_questions_fact_is_the_last_news_of_its_person(splits):
    for question in splits.training:
        news = [sentence for sentence in question.story if sentence.split()[0] in question.text]
        assert question.fact == news[-1]
        assert question.fact.endswith(f" {question.answer}.")


def test_a_long_story_keeps_its_newest_sentences_and_their_order():
    vocabulary = Vocabulary([JOHN])
    (memories,) = vocabulary.encode([Question(STORY * MEMORIES, JOHN.text, JOHN.answer, JOHN.fact)]).stories
    assert len(memories) == MEMORIES
    assert memories[:3, :-1].equal(vocabulary.bags(reversed(STORY))[:, :-1])
    assert (memories[:, -1].diff() < 0).all()


@pytest.mark.parametrize(
    ("task", "feedback"),
    [
        (2, "No, that's incorrect."),
        (3, "No, the answer is bathroom."),
        (4, "No, they are upstairs."),
        (5, "No, because John moved to the bathroom."),
        (6, "No, the answer is bathroom."),
        (7, "No, the answer is bathroom."),
        (9, "No, that's not right. bathroom."),
        (10, "No, that's not right. A relevant fact is John moved to the bathroom."),
    ],
)
def test_each_teacher_corrects_in_its_own_way(task, feedback):
    assert TEACHERS[task].react(JOHN, "hallway", Random(0)) == Exchange("hallway", feedback, rewarded=False)


@given(st.sampled_from(list(TEACHERS.values())), st.sampled_from(ROOMS), st.randoms())
def test_only_right_answers_are_praised_or_rewarded(teacher, answer, random):
    exchange = teacher.react(JOHN, answer, random)
    assert exchange.feedback in wordings([teacher], [JOHN])
    if exchange.answer == JOHN.answer:
        assert exchange.feedback in ("", *PRAISE)
    else:
        assert exchange.answer == answer
        assert exchange.feedback not in ("", *PRAISE)
        assert not exchange.rewarded


@pytest.mark.parametrize("task", TEACHERS)
def test_how_often_a_right_answer_is_rewarded_and_an_expert_steps_in(task):
    exchanges = dialogue(Cell(task, "RBI", 1.0), [JOHN] * 2000)
    rewarded, silent = sum(each.rewarded for each in exchanges), sum(not each.feedback for each in exchanges)
    assert rewarded == pytest.approx({6: 1000, 7: 0}.get(task, 2000), rel=0.07)
    assert silent == pytest.approx({1: 2000, 8: 1000}.get(task, 0), rel=0.07)
    assert len({each.feedback for each in exchanges} - {""}) == (0 if task == 1 else 6)


@pytest.mark.parametrize("accuracy", [0.5, 0.1, 0.01])
def test_the_fixed_policy_is_right_as_often_as_it_says(accuracy):
    random = Random(0)
    answers = [fixed_policy(JOHN, accuracy, random) for _ in range(20_000)]
    assert answers.count(JOHN.answer) / len(answers) == pytest.approx(accuracy, rel=0.2)
    assert set(answers) == set(ROOMS)


def test_the_report_sets_each_measured_cell_beside_the_published_one_and_counts_those_that_pass(monkeypatch):
    def train_cells(cells, _splits):
        """Only RBI learns: exactly to the pass mark in the first three tasks, and just below it in the others."""
        chosen = {cell: (0.95 if cell.task <= 3 else 0.949) if cell.objective == "RBI" else 0.2 for cell in cells}
        return {cell: Score(chosen[cell], plain=chosen[cell] if cell.task == 1 else 0) for cell in cells}

    tables = {}
    monkeypatch.setattr(report, "train_cells", train_cells)
    monkeypatch.setattr(report, "write_table", lambda _, name, header, rows: tables.update({name: (header, rows)}))
    report.report_table(splits=None)
    header, rows = tables["table"]
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert columns["task"][5] == "6. Partial feedback"
    assert (columns["RBI 0.01"][5], columns["FP 0.1"][1]) == ("94.9 (59)", "20.0 (54)")
    assert (columns["RBI 0.5"][-2:], columns["RBI+FP 0.5"][-2:]) == (("3 (9)", "1"), ("0 (10)", "0"))


LEARNS = [Cell(1, "imitation", 0.01), Cell(2, "RBI", 0.5), Cell(7, "FP", 0.01), Cell(4, "RBI+FP", 0.1)]
FAILS = [Cell(7, "RBI", 0.5), Cell(1, "FP", 0.5), Cell(3, "imitation", 0.01)]


@pytest.fixture(scope="module")
def scores(splits):
    return train_cells(LEARNS + FAILS, splits, steps=1000)


@pytest.mark.slow
@pytest.mark.parametrize("cell", LEARNS, ids=str)
def test_a_learner_with_a_signal_passes(scores, cell):
    assert scores[cell].chosen >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("cell", FAILS, ids=str)
def test_a_learner_without_one_fails(scores, cell):
    assert scores[cell].chosen < 0.4


@pytest.mark.slow
def test_cells_in_one_batch_learn_as_they_do_alone(splits):
    together = train_cells(LEARNS, splits, steps=60)
    assert len(set(together.values())) == len(LEARNS)  # caught half way, where a difference would show
    assert together == {cell: train_cells([cell], splits, steps=60)[cell] for cell in LEARNS}


@pytest.mark.slow
def test_online_learners_improve_on_their_own_answers_and_imitation_does_not(splits):
    curves = learn_online(LEARNERS, splits, Schedule(rounds=4, batch=810, steps=200, epsilon=0.5), runs=1)
    last = {name: curve[0, -1].item() for name, curve in curves.items()}
    assert all(curve[0, 0] < 0.3 for curve in curves.values())
    assert last.pop("imitation") < 0.4
    assert min(last.values()) > 0.6, last
    assert min(last["FP, balanced"], last["FP, exploring"], last["RBI+FP"]) >= 0.95, last


@pytest.mark.parametrize(
    ("learner", "chances"),
    [
        ("RBI", [0.5, 0.5, 0, 0, 0, 0]),
        ("RBI, exploring", [0.4, 0.4, 0.05, 0.05, 0.05, 0.05]),
        ("REINFORCE", [0.3, 0.3, 0.2, 0.1, 0.1, 0]),
    ],
)
def test_a_policy_is_greedy_or_explores_or_samples(learner, chances):
    probabilities = torch.tensor([[0.3, 0.3, 0.2, 0.1, 0.1, 0]])
    assert policy(LEARNERS[learner], probabilities, epsilon=0.3)[0].tolist() == pytest.approx(chances)


def test_balanced_replay_weighs_wordings_alike_and_plain_replay_takes_the_latest_batch():
    trainer = NetworkTrainer([Method(Objective.FP)] * 2, [0, 1], [TEACHERS[6]], [JOHN])
    exchanges = [Exchange("garden", TEACHERS[6].correct(JOHN), False), *[Exchange("bathroom", PRAISE[0], True)] * 4]
    trainer.record(torch.zeros(5, dtype=torch.long), [exchanges, exchanges], torch.ones(2, 5))
    weights = replay_weights([LEARNERS["FP, balanced"], LEARNERS["FP"]], trainer, latest=2)
    assert weights.tolist() == [[1, 0.25, 0.25, 0.25, 0.25], [0, 0, 0, 1, 1]]
