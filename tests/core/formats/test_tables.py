import pytest

from core.errors import TuteeError
from tests.core.formats.files import by_cause, pairs

FAQ = [("Wifi?", "On the fridge,\nin the café"), ("Agent?", "007"), ("Country?", "NA"), ("Standup?", "9:30")]


def table(header="question,answer", row='{},"{}"', end="\n"):
    return "".join(line + "\n" for line in (header, *(row.format(*pair) for pair in FAQ))).replace("\n", end)


@pytest.mark.parametrize(
    "content",
    [
        table(),
        "\ufeff" + table(end="\r\n"),
        table(end="\r"),
        table("message;reply", '{};"{}"'),
        table("prompt\tresponse", '{}\t"{}"'),
        table("input, output", '{}, " {} "'),
        table(" ANSWERS ,id,Question:,", '"{1}",7,{0},'),
        table("question,input,answer", '{},other,"{}"'),
        'Our FAQ; "draft"\n\n' + table() + "\n,\n  \n",
        table("\ufeff\ufeffquestion,answer\u200b", '{},"{}",'),
        "sep=;\n" + table("question;answer", '{};"{}"'),
        table().replace("é", "e\u0301").replace("the fridge", "the\xa0fridge"),
    ],
    ids=range(12),
)
def test_a_table_as_people_save_it_gives_the_same_lessons(reads, content):
    reading = reads("faq.CSV", content)
    assert pairs(reading) == FAQ and reading.skips() == ""


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_another_encoding_must_be_named(reads, encoding):
    with pytest.raises(TuteeError, match=r"^faq\.csv is not UTF-8 text.*--encoding"):
        reads("faq.csv", table().encode(encoding))
    assert pairs(reads("faq.csv", table().encode(encoding), encoding=encoding)) == FAQ


def test_columns_are_chosen_by_name_or_without_a_header_by_number(reads):
    assert pairs(reads("faq.csv", table("Frage,Antwort"), message_column="frage", reply_column="ANTWORT")) == FAQ
    assert pairs(reads("faq.csv", table("question,Antwort"), reply_column="Antwort")) == FAQ
    assert pairs(reads("faq.csv", table("", '"{1}";{0}'), message_column="2", reply_column="1")) == FAQ
    twice = table("question,answer,answer", '{},old,"{}"')
    assert pairs(reads("faq.csv", twice, message_column="1", reply_column="3")) == FAQ


def test_an_instruction_is_joined_with_its_input(reads):
    assert pairs(reads("a.csv", "instruction,input,output\nAdd,1 2,3\nHi,,Yo\n")) == [("Add\n\n1 2", "3"), ("Hi", "Yo")]


def test_what_cannot_be_learned_is_skipped_and_reported_by_row(reads):
    rows = ["question,answer", "a,b", "c,", ",d", "e", "f,Yes, it is", "g,caf\ufffd", "h,i\0", "Question,Answer"]
    reading = reads("faq.csv", "\n".join([*rows, "j," + "x" * 4097]))
    assert reading.preview() == (
        "CSV: 1 lesson.\na\n  → b\nSkipped 8. No reply: 2 (rows 3, 5). No message: 1 (row 4). "
        "More cells than the header: 1 (row 6). Garbled by a wrong encoding: 2 (rows 7, 8). "
        "A header: 1 (row 9). Over 4,096 characters: 1 (row 10)."
    )


def test_quotes_are_text_in_a_tsv_that_does_not_quote(reads):
    assert pairs(reads("faq.tsv", 'question\tanswer\n"Hi" there\t"Yo\nC:\\new\tb\n')) == [
        ('"Hi" there', '"Yo'),
        ("C:\\new", "b"),
    ]


@pytest.mark.parametrize(
    ("content", "lessons", "skips"),
    [
        ("Questions, Answers\n\nid,question,answer\n1,a,b\n", [("a", "b")], ""),
        ("Questions, Answers\nquestion,answer,tag\na,b,x\n", [("a", "b")], "Above the header: 1 (row 1)."),
        ("Questions; answers\nquestion,answer\na,b; c\n", [("a", "b; c")], ""),
        ("Hi,Yo\nTea?,No\ninput,output\na,b\n", [("a", "b")], "Above the header: 2 (rows 1, 2)."),
        ("question,answer\na,b\n\n\ufeffanswer,question\nd,c\n", [("a", "b"), ("c", "d")], "A header: 1 (row 4)."),
        ("question,answer,tag\na,b,x\nOpen?,Yes, daily,\n", [("a", "b")], "More cells than the header: 1 (row 3)."),
        ("question,answer,,\na,b,,\nOpen?,Yes, daily,,\n", [("a", "b")], "More cells than the header: 1 (row 3)."),
        ("question,answer\na,b\nc,\u200b\n", [("a", "b")], "No reply: 1 (row 3)."),
    ],
    ids=range(8),
)
def test_no_row_is_misread_or_dropped_without_a_word(reads, content, lessons, skips):
    reading = reads("faq.csv", content)
    assert (pairs(reading), reading.skips().partition(". ")[2]) == (lessons, skips)


def test_numbered_columns_are_not_looked_for_as_names(reads):
    reading = reads("faq.csv", "a,b\n1,2\nc,d\n", message_column="1", reply_column="2")
    assert pairs(reading) == [("a", "b"), ("1", "2"), ("c", "d")]


def test_a_completion_labelled_false_is_a_rejection(reads):
    lessons = reads("kto.csv", "prompt,completion,label\nSky?,Green,False\nSky?,Blue,True\n").lessons
    assert [lesson.rejected for lesson in lessons] == [True, False]


@pytest.mark.parametrize("text", ["café", "voilà", "it’s", "Grüße", "£5", "żółć", "привет", "Γειά", "你好", "🙂"])
def test_text_that_was_once_read_in_the_wrong_encoding_is_not_learned(reads, text):
    content = f"question,answer\na,{text}\nb,{text.encode().decode('cp1252', 'replace')}\n"
    reading = reads("faq.csv", content)
    assert (pairs(reading), reading.skipped) == ([("a", text)], {"garbled by a wrong encoding": 1})


@pytest.mark.parametrize("encoding", ["cp437", "cp850", "cp1250", "mac_roman"])
def test_one_garbled_word_is_found_whichever_code_page_made_it(reads, encoding):
    reading = reads("faq.qna", f"# ? a\n```\nb\n```\n# ? c\n```\nCafé: {'café'.encode().decode(encoding)}\n```\n")
    assert reading.skipped == {"garbled by a wrong encoding": 1}


def test_text_that_only_looks_garbled_is_learned(reads):
    texts = ["NÃO", "“AMANHÃ”", "ATÉ AMANHÃ…", "Âge", "„Spaß“", "«PÅ»", "déjà\xa0» à", "5×½", "HYVÄ…"]
    texts += ["„5 €“", "“ATÉ AMANHÃ”.", "├── src", "¯\\_(ツ)_/¯", "1º"]
    assert not reads("faq.csv", "question,answer\n" + "".join(f"a,{text}\n" for text in texts)).skipped


def test_one_bare_quote_shows_that_a_tsv_does_not_quote(reads):
    motto = 'question\tanswer\nMotto?\t"Carpe diem"\n'
    assert pairs(reads("faq.tsv", motto)) == [("Motto?", "Carpe diem")]
    assert pairs(reads("faq.tsv", motto + 'b\tSay "hi"\n')) == [("Motto?", '"Carpe diem"'), ("b", 'Say "hi"')]


def test_qna_maker_writes_a_line_break_as_two_characters(reads):
    assert pairs(reads("kb.tsv", "Question\tAnswer\tSource\tMetadata\nHow?\t1. Off\\n2. On\tkb\t\n")) == [
        ("How?", "1. Off\n2. On")
    ]


def test_other_peoples_apostrophes_stay(reads):
    assert pairs(reads("faq.csv", "persona,message,reply\nfaq,'=' means?,'-1\n")) == [("'=' means?", "'-1")]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "it has: nothing"),
        ("question,answer\n", {}, "holds no lessons"),
        ("Title\nThema;Text\na;b\n", {}, r"Thema, Text\).*--message-column"),
        ("Open?;At ten.\nSell?;Tea, buns and jam.\nPark?;Outside.\n", {}, r"it has: Open\?, At ten\.\).*by number"),
        ("Topic\tResponse\nIdle\tI rest, read, or nap\n", {"message_column": "Case"}, r"it has: Topic, Response\)"),
        ("Frage,Antwort,Pregunta,Respuesta\n", {}, "several columns"),
        ("Answer\tPrompts\nHi\t[]\n", {}, "it has: Answer, Prompts"),
        (table(), {"reply_column": "response"}, "it has: question, answer"),
        ("question,answer,prompt,response\n", {}, "several columns.*--reply-column"),
        ("question,answer,answer\n", {}, "several columns"),
        ("prompt,input,output\nAdd,1 2,3\n", {}, "several columns"),
        ('question\tanswer\na\t"x\ny"\nb\t"cut', {}, "line 4 has a stray quote"),
        (table(), {"encoding": "\0"}, "no encoding"),
        ("a,b;c\n", {"message_column": "1", "reply_column": "2"}, "could be split at ',' or at ';'"),
        ('question,answer\na,b\nc,"d\ne,f\n', {}, "line 3 has a stray quote"),
        ("question,answer\na," + "b" * 200_000, {}, "line 2.*cell of over 131,072"),
        ("question,answer\n" + "," * 2**23 + "\n", {}, "line 2 is longer than 8 MB"),
        (table(), {"encoding": "klingon"}, 'no encoding "klingon"'),
    ],
    ids=by_cause,
)
def test_a_bad_table_is_refused_with_the_cause(reads, content, options, cause):
    with pytest.raises(TuteeError, match=cause):
        reads("faq.csv", content, **options)
