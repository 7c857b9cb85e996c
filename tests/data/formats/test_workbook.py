import io
from datetime import date, timedelta

import openpyxl
import pytest
import xlsxwriter
import xlwt

from mlcore.data.columns import Column

from ..reading import options, read, refusal, said, source, values, zipped

ROWS = [["x", "a", "b"], [5, "x", None], [6, None, "x"], [7, None, None]]


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def xlsx(rows=ROWS, merged=(), **cells):
    book = openpyxl.Workbook()
    book.active.title = "empty"
    sheet = book.create_sheet("R&D")
    for row in rows:
        sheet.append(row)
    for place, value in cells.items():
        sheet[place] = value
    for span in merged:
        sheet.merge_cells(span)
    return read(saved(book), -2, "t.xlsx")


@pytest.mark.parametrize(("cell", "words"), [("#N/A", "an error"), ("=A2>1", "no stored value")])
def test_a_cell_that_failed_is_unknown_and_not_off(cell, words):
    data = xlsx(B3=cell)
    assert values(data.Y) == {"a": [1, None, 0], "b": [0, 1, 0]}
    assert any(words in notice and notice.endswith(": B3.") for notice in data.notices)


def test_a_merged_cell_goes_for_all_that_it_covers():
    data = xlsx(merged=["B2:C2", "C3:C4"])
    assert values(data.Y) == {"a": [1, 0, 0], "b": [1, 1, 1]}
    assert "B2:C2" in said(data)


def test_a_merged_title_or_note_is_not_spread():
    data = xlsx([["Faults"], *ROWS, [], ["From the log"]], merged=["A1:C1", "A7:C7"])
    assert values(data.X) == {"x": [5, 6, 7]}


def test_a_duration_is_a_number_of_seconds():
    data = xlsx(A2=timedelta(hours=30), A3=timedelta(minutes=2), A4=None, B4="x")
    assert values(data.X) == {"x": [108_000, 120, None]}
    assert "seconds: 'x'" in said(data)


@pytest.mark.parametrize("spelt", ["1 day, 6:00:00", "1 days 06:00:00"])
def test_a_duration_still_matches_a_model_that_has_it_as_a_category(spelt):
    book = openpyxl.Workbook()
    for row in (["x", "n"], [timedelta(hours=30), 1], [timedelta(minutes=2), 2]):
        book.active.append(row)
    columns = [Column("x", "category", ("0:02:00", spelt))]
    assert source(saved(book), "t.xlsx").rows(columns, [], options()).X["x"].tolist() == [
        spelt,
        "0:02:00",
    ]


def test_a_hidden_sheet_is_read_only_on_request():
    book = openpyxl.Workbook()
    hidden = book.create_sheet("lookup")
    hidden.sheet_state = "hidden"
    for sheet, rows in ((book.active, ROWS), (hidden, ROWS + ROWS[1:])):
        for row in rows:
            sheet.append(row)
    opened = source(saved(book), "t.xlsx")
    assert (len(opened.dataset(options()).X), len(opened.dataset(options(sheet="lookup")).X)) == (
        3,
        6,
    )


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "calcext")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="s">{"".join(rows)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": "<m/>"})


def ods_row(*cells, repeated=1):
    start = f'<table:table-row table:number-rows-repeated="{repeated}">'
    return f"{start}{''.join(cells)}</table:table-row>"


def ods_cell(value, more=""):
    kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    text = f"<text:p>{value}</text:p>"
    return f"<table:table-cell office:value-type={kind} {more}>{text}</table:table-cell>"


def test_an_ods_file_is_read_with_its_errors_and_merged_cells():
    blank = '<table:table-cell table:number-columns-repeated="1000"/>'
    failed = ods_cell("#N/A", 'office:string-value="" calcext:value-type="error"')
    content = ods(
        ods_row(*map(ods_cell, "xab"), blank),
        ods_row(ods_cell(1.234), ods_cell("x", 'table:number-rows-spanned="2"'), failed),
        ods_row(ods_cell(6), "<table:covered-table-cell/>", ods_cell("x")),
        ods_row(ods_cell(7), blank, repeated=2),
        ods_row(blank, repeated=1_000_000),
    )
    data = read(content, name="t.ods")
    assert data.reading.format == "OpenDocument"
    assert values(data.X) == {"x": [1.234, 6, 7, 7]}
    assert values(data.Y) == {"a": [1, 1, 0, 0], "b": [None, 1, 0, 0]}


def test_an_ods_file_that_is_vast_or_damaged_is_refused():
    vast = ods_row(ods_cell(1, 'table:number-columns-repeated="16000"'), repeated=1_000_000)
    assert "once unpacked" in refusal(read, ods(vast), name="t.ods")
    assert "Save it again" in refusal(read, ods("<table:table-row>"), name="t.ods")


@pytest.mark.parametrize(("value", "expected"), [(0, [None, None]), (3, [0, 3])])
def test_formulas_that_were_never_worked_out_are_unknown(value, expected):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["x", "n", "a"], ["=B2-B2", 5, 1], [None, 3, 0]]):
            sheet.write_row(row, 0, cells)
        sheet.write_formula("A3", "=B3", None, value)
    assert values(read(content.getvalue(), "a", "t.xlsx").X)["x"] == expected


def test_an_old_workbook_is_read_with_its_percentages_dates_and_errors():
    sheet = (book := xlwt.Workbook()).add_sheet("s")
    for column, name in enumerate(["rate", "day", "a"]):
        sheet.write(0, column, name)
    for row in (1, 2):
        sheet.write(row, 0, 0.07, xlwt.easyxf(num_format_str="0.0%"))
        sheet.write(row, 1, date(2024, 1, row), xlwt.easyxf(num_format_str="yyyy-mm-dd"))
    sheet.write(1, 2, "x")
    sheet.row(2).set_cell_error(2, "#N/A!")
    book.save(content := io.BytesIO())
    data = read(content.getvalue(), "a", "t.xls")
    assert (data.X["rate"].tolist(), data.X["day"].dt.day.tolist()) == ([7, 7], [1, 2])
    assert values(data.Y) == {"a": [1, None]}
    assert "not a whole workbook" in refusal(read, content.getvalue()[:600], name="t.xls")
