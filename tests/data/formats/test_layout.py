"""Headers, notes and totals: the rows of a file that are not data."""

import pytest

from ..reading import read, refusal, said, values

SITES = ["north", "quay", "yard"]
ROWS = [f"{SITES[n % 3]},{10 + n * n},{3 + n % 5},{n % 2},{n // 2 % 2}" for n in range(12)]
HEADER = "site,amount,items,a,b"


def lines(*rows):
    return "\n".join(rows) + "\n"


def total(word, rows):
    sums = (sum(int(row.split(",")[place]) for row in rows) for place in (1, 2))
    return ",".join([word, *map(str, sums), "", ""])


def assert_is_clean(data):
    clean = read(lines(HEADER, *ROWS))
    assert (values(data.X), values(data.Y)) == (values(clean.X), values(clean.Y))


@pytest.mark.parametrize(
    "under",
    [
        ["Source: the order book"],
        ["Source: the order book,,,,"],
        ["", "Exported,2024-01-01", "By,Ann"],
        [",,,,", "Notes,,,,", "* Amounts are net, of tax,,,"],
        ["(12 rows)"],
        [",,,,", "Rows,12,,,"],
        ["Source: the order book,,,,", total("Total", ROWS)],
        ["Total,626"],
        [total("Total", ROWS), "Checked,yes,,,"],
        ["Total,1,1,1,1"],
        [total("", ROWS)],
        [total("Total 2024", ROWS), "Average,52.17,4.75,,"],
    ],
    ids=str,
)
def test_notes_and_totals_under_a_table_are_skipped_with_a_notice(under):
    data = read(lines(HEADER, *ROWS, *under))
    assert_is_clean(data)
    assert f"line {13 + len(under)}" in said(data)


@pytest.mark.parametrize("words", [["Total"] * 3, ["East Total", "West Total", "Subtotal"]])
@pytest.mark.parametrize("step", [1, -1], ids=["under", "above"])
def test_subtotals_are_skipped(words, step):
    groups = ROWS[:5], ROWS[5:6], ROWS[6:]
    parts = ([own, [total(word, own)]][::step] for word, own in zip(words, groups, strict=True))
    rows = [row for part in parts for own in part for row in own]
    data = read(lines(HEADER, *rows, total("Grand Total", ROWS)))
    assert_is_clean(data)
    assert "line 17 ('Grand Total')" in said(data)


def test_totals_of_money_are_skipped():
    text = lines("who,paid,a,b", 'p,"$1,200.50",1,0', "q,($0.50),0,1", 'p Total,"$1,200.00",,')
    assert values(read(text + "r,$3,1,1\n").X)["paid"] == [1200.5, -0.5, 3]


@pytest.mark.parametrize("word", ["Total", "total loss", "Average"])
def test_a_category_that_sounds_like_a_total_is_data(word):
    assert read(lines(HEADER, *ROWS).replace("yard", word)).X["site"].tolist().count(word) == 4


@pytest.mark.parametrize("word", ["Total", "Average", "total loss {}"])
def test_rows_that_match_their_neighbours_by_chance_are_data(word):
    rows = [f"{word.format(n) if n % 2 else 'Partial'},2024,{n // 2 % 2},1" for n in range(12)]
    assert len(read(lines("repair,year,a,b", *rows), -2).X) == 12


def test_sparse_rows_after_an_empty_one_are_data():
    rows = [f"visit {n},{'x' * (n % 2)},{'x' * (n % 3 == 0)},," for n in range(14)]
    assert len(read(lines("note,a,b,c,d", *rows[:12], "", *rows[12:]), -4, keep=["note"]).X) == 14


def test_details_above_an_index_do_not_name_it():
    rows = (f"{n},{row}" for n, row in enumerate(ROWS))
    assert_is_clean(read(lines("By,Ann,Bo,,,", f",{HEADER}", *rows)))


def test_a_lone_total_that_does_not_add_up_is_kept_with_a_notice():
    data = read(lines(HEADER, *ROWS[:6], "Total,5,6,1,0", *ROWS[6:]))
    assert len(data.X) == 13
    assert "do not add up, in t.csv: line 8" in said(data)


@pytest.mark.parametrize("last", ["north,,,,", "pier,7,,,", ",7,8,,", "pier,,,1,"])
def test_a_last_row_with_gaps_is_data(last):
    assert len(read(lines(HEADER, *ROWS, last)).X) == 13


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_last_text_without_labels_is_data(between):
    rows = ["note,a,b", *(f"visit {n} went well,{n % 2},{n // 2 % 2}" for n in range(12)), "new,,"]
    assert len(read(between.join(rows), -2, kinds={"note": "text"}).X) == 13


@pytest.mark.parametrize("last", ["north,12", "north", "12"])
def test_a_row_that_was_cut_short_is_no_note(last):
    assert "line 14: the row has" in refusal(read, lines(HEADER, *ROWS, last))


def test_a_note_inside_the_table_is_refused():
    assert "line 4" in refusal(read, lines(HEADER, *ROWS[:2], "see below", *ROWS[2:]))


@pytest.mark.parametrize(
    ("headings", "names"),
    [
        (["Where?,Paid?,Many?,Faults?,", "Response,Response,Response,crack,leak"], "Where? crack"),
        (["Where?,Paid?,Many?,Faults?,", ",,,crack,leak"], "Where? crack"),
        (["Where?,Paid?,,Faults?,", "Response,now,before,now,before"], "Where? Faults? - now"),
        (["Q1,Q2,Q3,Q4_1,Q4_2", "Where?,Paid?,Many?,Crack?,Leak?", "q1,q2,q3,q4,q5"], "Q1 Q4_1"),
        ([HEADER, ",EUR,m2,,"], "site a"),
        ([HEADER, ",-,-,-,-"], "site a"),
    ],
)
@pytest.mark.parametrize("title", [[], ["A survey"]])
def test_several_rows_of_a_header_give_one_name_for_each_column(title, headings, names):
    data = read(lines(*title, *headings, *ROWS), -2)
    assert f"{data.X.columns[0]} {data.Y.columns[0]}" == names
    assert data.X.iloc[:, 1].tolist() == [10 + n * n for n in range(12)]
    assert f"questions: line {len(title) + 2}" in said(data)
    again = read(lines(*title, *headings, *ROWS), -2, header_row=data.reading.header_row)
    assert again.X.equals(data.X)


def test_a_survey_without_numbers_has_its_questions_skipped():
    rows = [f"{SITES[n % 3]},{['yes', 'no'][n % 2]},{['no', 'yes'][n // 6]}" for n in range(12)]
    assert len(read(lines("Q1,Q2,Q3", "Where?,Cracked?,Leaking?", *rows)).X) == 12


def test_words_in_a_first_row_of_data_are_not_taken_for_a_heading():
    assert "line 2: 'amount' is 'lots'" in refusal(read, lines(HEADER, "pier,lots,few,1,0", *ROWS))


def test_a_first_row_of_prose_is_data_or_is_asked_about():
    texts = [f"visit {n} found a crack near the valve" for n in range(12)]
    recurring = [f"{text}\t{['p;q', 'q'][n % 2]}" for n, text in enumerate(texts)]
    assert len(read(lines(*recurring)).X) == 12
    unclear = lines(*(f"{text}\tp;t{n}" for n, text in enumerate(texts)))
    assert "Set the header row to 1, or to 0" in refusal(read, unclear)
    assert len(read(unclear, "column_2", header_row=0).X) == 12
    question = "What did you find on your visit"
    assert list(read(lines(f"{question}\tTags", *recurring)).X) == [question]


def test_subtotal_may_be_a_category():
    assert (
        read(lines(HEADER, *ROWS).replace("yard", "Subtotal")).X["site"].tolist().count("Subtotal")
        == 4
    )


def test_every_row_keeps_what_looks_like_a_total():
    text = lines(HEADER, *ROWS, total("Subtotal", ROWS))
    assert [notice.option for notice in read(text).notices if notice.line == 14] == ["every_row"]
    assert read(text, -2, every_row=True).X["site"].tolist()[-1] == "Subtotal"


def test_a_row_of_no_break_spaces_is_empty():
    assert_is_clean(read(lines(HEADER, *ROWS[:6], ",".join("\xa0" * 5), *ROWS[6:])))
