import io
from datetime import datetime
from functools import partial

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import DataError, load_dataset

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


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("07/Feb/24 9:51 PM", "2024-02-07 21:51"),
        ("07/Feb/24 12:05 AM", "2024-02-07 00:05"),
        ("2024/12/26 4:18:34 PM GMT+1", "2024-12-26 15:18:34"),
        ("2024/12/26 4:18:34 p.m. EST", "2024-12-26 21:18:34"),
        ("12/31/2024 03:04\u202fPM", "2024-12-31 15:04"),
        ("Wed, 07 Feb 2024 09:51:00 -0330", "2024-02-07 13:21"),
        ("February 7th, 2024 at 9:51am", "2024-02-07 09:51"),
        ("1-Jan-70", "1970-01-01"),
    ],
)
def test_the_dates_of_trackers_and_forms_are_read(cell, expected):
    assert column([cell]).X["x"][0] == DAY(expected)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%m/%d/%Y %I:%M %p", "%d/%b/%y %I:%M:%S %p", "%B %d, %Y %H:%M:%S.%f"]),
)
def test_dates_are_what_the_standard_library_reads(moments, form):
    cells = [moment.strftime(form) for moment in moments]
    found = column(cells, day_first=False).X["x"].tolist()
    assert found == [datetime.strptime(cell, form) for cell in cells]


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["0:22:56", "26:00:01", "0"], [1376, 93_601, 0]),
        (["09:30", "23:05"], [34_200, 83_100]),
        (["12:10 AM", "3:04:05 pm"], [600, 54_245]),
        (["45:30", "1:02:03"], [2730, 3723]),
        (["5:30", "45:10"], [330, 2710]),
        (["1w 2d"], [777_600]),
        (["1:23.5"], [83.5]),
        (["1 day, 2:00:00", "-1 days +23:59:00", "0 days 00:00:01.250000"], [93_600, -60, 1.25]),
        (["1h 30m", "45m", "2d 4h"], [5400, 2700, 187_200]),
        (["PT1H30M", "P1DT5S"], [5400, 86_405]),
    ],
)
def test_clock_times_and_durations_are_seconds(cells, seconds):
    assert column(cells).X["x"].tolist() == seconds


@pytest.mark.parametrize("cells", [["5m", "7m"], ["2:1", "16:9"]])
def test_lengths_and_scores_are_no_durations(cells):
    assert column(cells).reading.kinds["x"] != "number"


@pytest.mark.parametrize("odd", ["00", "07", "007"])
def test_one_padded_count_makes_no_category(odd):
    assert column([odd, *["12", "3", "44"] * 10]).reading.kinds["x"] == "number"


def test_one_other_currency_is_the_cell_that_is_blamed():
    cells = [f"${n}" for n in range(30)] + ["€5"]
    assert "line 32: 'x' is '€5', but the column is in $" in refusal(column, cells)
    assert values(column(cells, kinds={"x": "number"}).X)["x"] == [*range(30), None]
    assert "one unit" in refusal(column, cells + ["€6"] * 9, kinds={"x": "number"})


@pytest.mark.parametrize("name", ["PolicyNumber", "policy_no", "Claim #"])
def test_an_id_with_a_few_repeats_is_left_out(name):
    numbers = [6000 + n * 37 % 997 for n in range(60)] + [6000, 6037, 6074]
    rows = (f"{number},{n % 3},{n % 2}" for n, number in enumerate(numbers))
    assert list(read("\n".join([f"{name},x,a", *rows]), "a").aside) == [name]


@pytest.mark.parametrize("day_first", [True, False])
def test_a_date_order_that_cannot_be_followed_is_refused(day_first):
    cells = ["01/02/2024", "01/13/2024" if day_first else "13/02/2024"]
    with pytest.raises(DataError) as raised:
        column(cells, day_first=day_first)
    assert (raised.value.option, raised.value.column, raised.value.line) == ("day_first", "x", 3)


def test_one_refusal_names_every_column_with_the_same_trouble_in_full():
    names = [f"How many times did you {'really ' * 10}do thing {n}?" for n in range(9)]
    rows = [[*names, "when", "a"], ["lots"] * 9 + ["01/02/2024", "1"], *[["3"] * 9 + ["", "0"]] * 4]
    with pytest.raises(DataError) as raised:
        read("\n".join(map(",".join, rows)), "a", every_row=True)
    assert raised.value.columns == names
    assert all(name in str(raised.value) for name in names)


def test_gaps_name_the_values_that_mean_no_answer():
    text = "x,n,when,a\nGood,-9.0,1900-01-01,1\ndon’t know,4,2024-01-02,0\nPoor,7,2024-01-03,-9\n"
    order = {"x": ["Poor", "Good"]}
    assert "among the gaps" in refusal(read, text, "a", kinds=order, gaps=[-9])
    for given_as in (text, pd.read_csv(io.StringIO(text), parse_dates=["when"])):
        load = partial(read, text) if given_as is text else partial(load_dataset, given_as)
        data = load("a", kinds=order, gaps=["Don't know", "\u22129", "1900-01-01"])
        assert data.X.isna().to_numpy().tolist() == [[0, 1, 1], [1, 0, 0], [0, 0, 0]]
        assert (values(data.Y), "in no cell" in said(data)) == ({"a": [1, 0, None]}, False)
    assert "in no cell: '-8' in 'n'" in said(read(text, "a", gaps={"n": "-8", "a": [-9]}))
    assert "no column 'm'" in refusal(read, text, "a", gaps={"m": [-9]})
