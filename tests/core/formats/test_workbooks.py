import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.styles.numbers import BUILTIN_FORMATS

from core.errors import TuteeError
from tests.core.formats.files import pairs, zipped

HEADER = ["Question", "Answer"]
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
SHOWN = [
    ("007", "General", "007"),
    ("NA", "General", "NA"),
    ("two_x000D_\nlines", "General", "two\nlines"),
    (True, "General", "TRUE"),
    (7, "000", "007"),
    (0, "General", "0"),
    (100, "General", "100"),
    (-12, "@", "-12"),
    (0.1 + 0.2, "General", "0.3"),
    (1 / 3, "General", "0.333333333"),
    (4915112345678, "General", "4915112345678"),
    (1.5, "0.00", "1.50"),
    (2.675, "0.00", "2.68"),
    (-0.001, "0.00", "0.00"),
    (0.5, "#.0#", ".5"),
    (0.125, "0.0%", "12.5%"),
    (-1234567.5, "#,##0", "-1,234,568"),
    (1234567, '0.0,,"M"', "1.2M"),
    (1234.5, '#,##0.00\\ "€"', "1,234.50 €"),
    (5, "[$£-809]0.00;[Red]-[$£-809]0.00", "£5.00"),
    (-5, ACCOUNTING, "$(5.00)"),
    (0, ACCOUNTING, "$-"),
    (1234.5, BUILTIN_FORMATS[44], "$1,234.50"),
    (3, 'General" days"', "3 days"),
    (12345, "0.00E+00", "1.23E+04"),
    (1.5, "# ?/?", "1 1/2"),
    (23456789, "00000\\-0000", "02345-6789"),
    (2025550164, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(202) 555-0164"),
    (time(9, 30), "h:mm", "9:30"),
    (time(21, 5, 7), "hh:mm:ss AM/PM", "09:05:07 PM"),
    (time(0, 5, 7), "mm:ss", "05:07"),
    (timedelta(hours=30), "[h]:mm", "30:00"),
    (date(2024, 2, 1), "dd.mm.yyyy", "01.02.2024"),
    (date(2024, 2, 1), "d-mmm-yy", "1-Feb-24"),
    (date(2024, 2, 1), "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "Thursday, February 01, 2024"),
    (date(2024, 2, 1), "mm-dd-yy", "2024-02-01"),
    (datetime(2024, 2, 1, 9, 30), "m/d/yyyy h:mm", "2/1/2024 9:30"),
]


def workbook(change=lambda sheet: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def formatted(cells):
    def change(sheet):
        for row, (value, code, *_) in enumerate(cells, 2):
            sheet.cell(row, 1, code)
            sheet.cell(row, 2, value).number_format = code

    return workbook(change, FAQ=[HEADER])


def edited(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    return zipped({name: part.replace(old, new) for name, part in parts.items()})


def test_cells_stay_the_text_that_they_show(reads):
    assert pairs(reads("faq.xlsx", formatted(SHOWN))) == [(code, text) for _, code, text in SHOWN]


@pytest.mark.parametrize("cell", [(date(2024, 3, 1), "[$-407]d. mmmm"), (0.5, "# ?/8"), (time(1), "mm:ss.0")])
def test_a_format_that_cannot_be_shown_is_not_guessed(reads, cell):
    with pytest.raises(TuteeError, match=r"(?i)cell B2 has a number format.*save the sheet as CSV"):
        reads("faq.xlsx", formatted([cell]))


def test_a_date_in_a_format_that_has_only_a_number_is_not_taken_for_a_count_of_days(reads):
    with pytest.raises(TuteeError, match="B2 has a number format"):
        reads("faq.xlsx", edited(formatted([(45000, "0.00")]), b'<xf numFmtId="2"', b'<xf numFmtId="31"'))


def test_a_result_of_zero_counts_only_if_it_was_calculated(reads):
    stale = edited(workbook(FAQ=[HEADER, ["a", 0], ["b", "=1-1"]]), b"<v />", b"<v>0</v>")
    assert reads("faq.xlsx", stale).skips() == "Skipped 1. A formula that was never calculated: 1 (row 3)."
    assert pairs(reads("faq.xlsx", edited(stale, b' fullCalcOnLoad="1"', b""))) == [("a", "0"), ("b", "0")]


def test_a_formula_gives_its_saved_value(reads):
    rows = [HEADER, ["Sum?", "=1+1"], ["Never calculated?", "=2+2"], ["Broken?", "#REF!"]]
    reading = reads("faq.xlsx", edited(workbook(FAQ=rows), b"<f>1+1</f><v />", b"<f>1+1</f><v>2</v>"))
    assert pairs(reading) == [("Sum?", "2")]
    assert reading.skips() == "Skipped 2. No reply: 1 (row 3). A formula's error: 1 (row 4)."


def test_a_sheet_as_people_lay_it_out(reads):
    rows = [["Our FAQ"], [], [None, "ANSWER ", "id", "question"], [None, "Hi", 1, "Hello"], [None, None, 2, "Hey"], []]
    content = workbook(lambda sheet: sheet.merge_cells("B4:B5"), Notes=[["Read me"]], FAQ=[*rows, [0, "No", 3, "Ok?"]])
    content = edited(content, b'<dimension ref="A1:D7"', b'<dimension ref="A1:A1"')
    assert pairs(reads("faq.xlsx", content)) == [("Hello", "Hi"), ("Hey", "Hi"), ("Ok?", "No")]


def test_one_of_several_sheets_must_be_named_unless_the_others_are_hidden(reads):
    sheets = {"New": [HEADER, ["a", "new"]], "Old": [HEADER, ["a", "old"]]}
    with pytest.raises(TuteeError, match=r"several sheets \(New, Old\).*--sheet"):
        reads("faq.xlsx", workbook(**sheets))
    with pytest.raises(TuteeError, match="no such sheet: name one of New, Old"):
        reads("faq.xlsx", workbook(**sheets), sheet="Older")
    assert pairs(reads("faq.xlsx", workbook(**sheets), sheet="old")) == [("a", "old")]
    assert pairs(reads("faq.xlsx", workbook(Blank=[HEADER], New=sheets["New"]))) == [("a", "new")]
    hidden = workbook(lambda sheet: setattr(sheet, "sheet_state", "hidden"), **sheets)
    assert pairs(reads("faq.xlsx", hidden)) == [("a", "new")]


def test_a_damaged_or_inflated_workbook_is_refused(reads):
    whole = workbook(FAQ=[HEADER, ["a", "b"]])
    for content, cause in (
        (whole[:-100], "cut short"),
        (b"question,answer\n", "not the kind of file that its name says"),
        (zipped({"notes.txt": "hello"}), "not a workbook"),
        (edited(whole, b"</sheetData>", b"</sheet"), "is damaged"),
        (edited(whole, b"</sheetData>", b"<row/>" * 2_000_000 + b"</sheetData>"), "over 200 times its size"),
    ):
        with pytest.raises(TuteeError, match=cause):
            reads("faq.xlsx", content)
