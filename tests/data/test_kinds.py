import pandas as pd
import pytest

from .reading import column, read, refusal, said, values

DAY = pd.Timestamp


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1", "NA", "null", "", "?", "#DIV/0!"], ",", [1] + [None] * 5),
        (["NA", "EU", "null", "", "?"], ",", ["NA", "EU", "null", None, None]),
        (["1e3", "-2.5E-1", "+4"], ",", [1000, -0.25, 4]),
        (["1.234", "2.500"], ",", [1.234, 2.5]),
        (["1,234.5", "12"], ",", [1234.5, 12]),
        (["1,234", "12"], ",", [1234, 12]),
        (["1.234,5", "2.000"], ";", [1234.5, 2000]),
        (["1\xa0234,5", "0,125"], ";", [1234.5, 0.125]),
        (["\u22123", "(4.5)", "6-", "\uff17"], ",", [-3, -4.5, -6, 7]),
        (["$1,200.50", "-$3"], ",", [1200.5, -3]),
        ([" $ 1,200.50 ", "$ (3.00)", "($4)", " $ -   "], ",", [1200.5, -3, -4, 0]),
        (["USD 12.50", "3 USD", "$4"], ",", [12.5, 3, 4]),
        (["$12.50", "3", "4", "5"], ",", [12.5, 3, 4, 5]),
        (["$12", "€3", "£4"], ",", ["$12", "€3", "£4"]),
        (["12 kg", "3.5 kg"], ",", [12, 3.5]),
        (["12 kg", "3 g", "4 lb"], ",", ["12 kg", "3 g", "4 lb"]),
        (["01", "02", "10"], ",", ["01", "02", "10"]),
        (["1_000", "2_000"], ",", ["1_000", "2_000"]),
        (["1.2.10", "1.3.11"], ",", ["1.2.10", "1.3.11"]),
        (["cafe\u0301", "caf\xe9 "], ",", ["caf\xe9"] * 2),
        (["2024-01-02", "", "NaT"], ",", [DAY("2024-01-02"), None, None]),
        (["2024-01-02T05:30+05:30", "2024-01-02 00:00Z"], ",", [DAY("2024-01-02")] * 2),
        (["01/02/2024", "13/02/2024"], ",", [DAY("2024-02-01"), DAY("2024-02-13")]),
        (["1/2/24 1:30 PM", "2/13/24"], ",", [DAY("2024-01-02 13:30"), DAY("2024-02-13")]),
        (["01.02.2024", "2 Feb 2024"], ";", [DAY("2024-02-01"), DAY("2024-02-02")]),
    ],
)
def test_cells_are_read_as_meant(cells, separator, expected):
    assert values(column(cells, separator).X)["x"] == expected


def test_an_ambiguous_number_is_settled_by_a_choice_or_another_column():
    message = refusal(column, ["7", "1.234"], ";")
    assert all(word in message for word in ("line 3", "'1.234'", "decimal"))
    assert column(["1.234"], ";", decimal=".").X["x"][0] == 1.234
    assert column(["1.234"], ";", decimal=",").X["x"][0] == 1234
    assert read("x;y;a;b\n1.234;0,5;1;0\n", -2).X["x"][0] == 1234
    assert read("x;y;a;b\n1.234;0.5;1;0\n", -2).X["x"][0] == 1.234


def test_an_ambiguous_date_is_settled_by_a_choice_or_another_column():
    message = refusal(column, ["01/01/2024", "01/02/2024"])
    assert all(word in message for word in ("line 3", "'01/02/2024'", "day_first"))
    assert column(["01/02/2024"], day_first=True).X["x"][0] == DAY("2024-02-01")
    assert column(["01/02/2024"], day_first=False).X["x"][0] == DAY("2024-01-02")
    assert read("x,y,a,b\n1/2/2024,30/1/2024,1,0\n", -2).X["x"][0] == DAY("2024-02-01")


def test_a_stray_word_among_numbers_is_the_users_to_settle():
    cells = ["1", "2", "about 3", "4"]
    assert "line 4: 'x' is 'about 3'" in refusal(column, cells)
    as_numbers = column(cells, kinds={"x": "number"})
    assert values(as_numbers.X)["x"] == [1, 2, None, 4]
    assert "about 3" in said(as_numbers)
    assert values(column(cells, kinds={"x": "category"}).X)["x"] == cells
    assert values(column(cells, drop=["x"]).aside)["x"] == cells


def test_an_impossible_date_is_refused():
    assert "line 4" in refusal(column, ["2024-01-01", "2024-01-02", "2024-02-30"])


def test_numbers_are_dates_only_on_request():
    for cell in ("45293", "20240102"):
        assert column([cell]).X["x"][0] == int(cell)
        assert column([cell], kinds={"x": "date"}).X["x"][0] == DAY("2024-01-02")


def test_infinity_becomes_a_gap_with_a_notice():
    data = column(["1", "-inf", "1e999"])
    assert values(data.X)["x"] == [1, None, None]
    assert "Infinite" in said(data)
    assert "line 3" in said(data)


def test_a_kind_must_exist_and_fit():
    assert "number, category, date, text" in refusal(column, ["1"], kinds={"x": "prose"})
    assert "not a date" in refusal(column, ["1"], kinds={"x": "date"})


def test_near_duplicate_categories_are_pointed_out():
    assert "'Web' and 'web'" in said(column(["web", "Web", "shop"]))
