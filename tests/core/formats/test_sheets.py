"""Files that list questions and answers: their wordings, variants and formatting."""

import pytest

from core.domain.text.formatting import Span
from core.errors import TuteeError
from tests.core.formats.files import lines, pairs
from tests.core.formats.test_workbooks import HEADER, edited, workbook

ASKED = ["Wifi?", "Guest network?"]
URL = "https://example.org/a?b=1&c=2"


def entries(reading):
    return [(each.message, each.reply, each.answer, each.is_variant) for each in reading.lessons]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.json", {"qnaDocuments": [{"id": 3, "answer": "Ask.", "questions": ASKED, "source": "a.pdf"}]}, {}),
        ("a.json", {"qna": [{"qid": "a", "q": ASKED, "a": "Ask.", "alt": {"markdown": ""}, "args": [{}]}]}, {}),
        ("a.json", {"intents": [{"tag": "a", "patterns": ASKED, "responses": ["Ask."]}]}, {}),
        ("a.json", [{"Question 1": ASKED[0], "Question 2": ASKED[1], "Answer": "Ask."}], {}),
        ("a.qna", "# ? Wifi?\n- Guest network?\n```\nAsk.\n```\n", {}),
        ("a.csv", "question1,question2,question3,answer\n,Wifi?,Guest network?,Ask.\n", {}),
        ("a.csv", "Question,Answer,Question 2\nWifi?,Ask.,Guest network?\n", {}),
        ("a.csv", "question1,question2,answer\nWifi?,Guest network?,Ask.\n", {"message_column": "question1"}),
        ("a.csv", "Frage 1,Frage 2,answer\nWifi?,Guest network?,Ask.\n", {"message_column": "Frage 1"}),
        ("a.csv", "Frage 1,Frage 2,Antwort\nWifi?,Guest network?,Ask.\n", {}),
        ("a.json", [{"preguntas": ASKED, "respuestas": ["Ask."]}], {}),
        ("a.xlsx", workbook(FAQ=[["qid", "question1", "question2", "answer"], ["a", *ASKED, "Ask."]]), {}),
    ],
    ids=range(12),
)
def test_several_wordings_are_one_answer(reads, name, content, options):
    reading = reads(name, content, **options)
    assert entries(reading) == [(wording, "Ask.", 1, False) for wording in ASKED]
    assert {lesson.source for lesson in reading.lessons} == {"sheet"} and not reading.skipped


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", {"Wifi?": "Ask.", "Fax": "No.", "Tea?": None}),
        ("a.json", [{"Q": "Wifi?", "A": "Ask."}, {"Q": "Fax", "A": "No."}]),
        ("a.jsonl", lines({"message": "Wifi?", "reply": "Ask."}, {"message": "Fax", "reply": "No."})),
        ("a.csv", "问题,答案\nWifi?,Ask.\nFax,No.\n"),
        ("a.csv", "question,q,a,answer\nWifi?,1,2,Ask.\nFax,1,2,No.\n"),
    ],
    ids=range(5),
)
def test_a_single_wording_has_no_number(reads, name, content):
    reading = reads(name, content)
    assert entries(reading) == [("Wifi?", "Ask.", 0, False), ("Fax", "No.", 0, False)]
    assert {lesson.source for lesson in reading.lessons} == {"sheet"}


@pytest.mark.parametrize(
    "names",
    [
        "Frage Antwort",
        "FRAGEN ANTWORTEN",
        "Pregunta Respuesta",
        "Question Réponse",
        "questions reponses",
        "Pergunta Resposta",
        "Вопрос Ответ",
        "Сообщение: Ответ:",
        "问题： 回答：",
        "問題 答案",
        "Frage Answer",
        "Q A",
        "Q R",
    ],
)
def test_the_usual_headers_of_other_languages_need_no_option(reads, names):
    question, answer = names.split()
    for reading in (
        reads("a.csv", f"Nr;{answer};{question}\n1;Ask.;Wifi?\n"),
        reads("a.json", [{question: "Wifi?", answer: "Ask."}]),
        reads("a.xlsx", workbook(FAQ=[[question, answer], ["Wifi?", "Ask."]])),
    ):
        assert pairs(reading) == [("Wifi?", "Ask.")]


def test_english_headers_win_over_their_translations(reads):
    assert pairs(reads("a.csv", "Frage,Antwort,question,answer\nWLAN?,Frag.,Wifi?,Ask.\n")) == [("Wifi?", "Ask.")]


def test_an_object_of_single_words_is_read_unless_they_name_fields(reads):
    assert pairs(reads("a.json", {"hello": "Hi.", "营业时间": "九点"})) == [("hello", "Hi."), ("营业时间", "九点")]
    for record in (
        {"text": "Wifi?", "bot": "Ask."},
        {"Question": "Wifi?", "solution": "Ask."},
        {"A": "Ask."},
        [{"topic": "Wifi"}],
    ):
        with pytest.raises(TuteeError, match="lacks a message or a reply"):
            reads("a.json", record)


def test_a_numbered_answer_belongs_to_its_own_question_alone(reads):
    content = "question1,answer1,question2,answer2\nWifi?,Ask.,Fax?,No.\n"
    assert pairs(reads("a.csv", content, message_column="question1", reply_column="answer1")) == [("Wifi?", "Ask.")]


def test_records_with_unknown_fields_are_not_taken_for_questions(reads):
    with pytest.raises(TuteeError, match="lacks a message or a reply"):
        reads("a.jsonl", lines(*[{"user text": "Wifi?", "bot text": "Ask."}] * 2))


def test_several_responses_are_variants(reads):
    reading = reads("a.jsonl", lines({"patterns": ["Hi", "Hey"], "responses": ["Hello.", "Yo."]}))
    assert entries(reading) == [
        ("Hi", "Hello.", 1, False),
        ("Hey", "Hello.", 1, False),
        ("Hi", "Yo.", 2, True),
        ("Hey", "Yo.", 2, True),
    ]


def test_qnabots_markdown_is_preferred_and_its_quizzes_are_reported(reads):
    items = [{"qid": "a", "q": ["Wifi?"], "a": "Ask.", "alt": {"markdown": "**Ask**."}}, {"qid": "b", "type": "quiz"}]
    reading = reads("a.json", {"qna": items})
    assert (reading.lessons[0].formatting, len(reading.skipped)) == ((Span("bold", 0, 3),), 1)


def shown(lesson):
    return lesson.reply, [(span.kind, lesson.reply[span.start : span.end], span.target) for span in lesson.formatting]


@pytest.mark.parametrize(
    ("cell", "text", "spans"),
    [
        (f"See **the** [form]({URL}).", "See the form.", [("bold", "the", ""), ("link", "form", URL)]),
        ("Do:\n* this\n* that", "Do:\n• this\n• that", []),
        ("```\n- a\n- b\n```", "- a\n- b", [("code_block", "- a\n- b", "")]),
        ("Type `<p>a</p>`", "Type <p>a</p>", [("code", "<p>a</p>", "")]),
        ("**One**<br>two", "One\ntwo", [("bold", "One", "")]),
        ("<b>Tom &amp; Jerry</b>", "Tom & Jerry", [("bold", "Tom & Jerry", "")]),
        (
            f'<p>Open\n <a target="_blank" href="{URL}"> this </a> now.</p><ul><li><p>A &lt; B</p></li></ul>',
            "Open this now.\n\n• A < B",
            [("link", "this", URL)],
        ),
        ("<OL><li>a<ul><li>b</ul><li>c</OL>", "1. a\n  • b\n2. c", []),
        ("<div>Run</div><pre><code>\na\n  b\n</code></pre>", "Run\na\n  b", [("code_block", "a\n  b", "")]),
        ("<p>Hi <your name><script>x()</script></p>", "Hi <your name>", []),
        ('<p><a href="/a">A</a> <a href="javascript:x()">B</a> <![x]></p>', "A (/a) B <![x]>", []),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a | b\nc", []),
    ],
    ids=range(12),
)
def test_markdown_and_html_become_formatting(reads, cell, text, spans):
    (lesson,) = reads("a.json", [{"question": "a", "answer": cell}]).lessons
    assert shown(lesson) == (text, spans)


def test_plain_text_with_signs_stays_as_it_is(reads):
    texts = [
        "a < b > c",
        "<your name>",
        "2*3*4",
        r"C:\_x_",
        "x*Y_7<a>`~*_[1]",
        "Use the <br> tag",
        "R&amp;D",
        "* Or not",
        "It is k4%`>aQ`#z",
    ]
    reading = reads("a.csv", "question,answer\n" + "".join(f"a,{text}\n" for text in texts))
    assert list(map(shown, reading.lessons)) == [(text, []) for text in texts]


def test_a_cells_hyperlink_is_kept(reads):
    def add_links(sheet):
        sheet["B2"].hyperlink = sheet["B3"].hyperlink = sheet["A4"].hyperlink = URL

    rows = [["a", "The form"], ["b", URL], ["c", "No link"], ["d", f'=HYPERLINK("{URL}", "A ""form""")']]
    content = workbook(add_links, FAQ=[HEADER, *rows, ["e", "=HYPERLINK(C6)"]])
    reading = reads("a.xlsx", edited(content, b"C6)</f><v />", b"C6)</f><v>5</v>"))
    assert list(map(shown, reading.lessons)) == [
        ("The form", [("link", "The form", URL)]),
        (URL, []),
        ("No link", []),
        ('A "form"', [("link", 'A "form"', URL)]),
        ("5", []),
    ]
    assert reading.skips() == "Kept 1 lesson without a link whose address a formula works out (row 6)."
