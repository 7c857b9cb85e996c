"""A new file's rows under a data set's."""

import numpy as np
import pandas as pd
import pytest

from mlcore import DataError
from mlcore.data import snapshot
from mlcore.data.options import ReadOptions
from mlcore.data.reading.appending import with_new_rows
from mlcore.data.reading.source import Source


def source(frame, name="new.csv", **how):
    return Source({name: frame.to_csv(index=False, **how).encode()})


def read(frame, by=None, **options):
    return source(frame, "old.csv").dataset(ReadOptions(**options), by)


def add(old, frame, **how):
    return with_new_rows(old, source(frame, **how), ReadOptions())


def tickets(n=60):
    rng = np.random.default_rng(0)
    words = ["my", "card", "was", "lost", "loan", "late", "please", "help", "today", "again"]
    return pd.DataFrame(
        {
            "ticket_id": 1000 + 3 * np.arange(n),
            "text": [" ".join(rng.choice(words, 7)) for _ in range(n)],
            "amount": rng.normal(50, 9, n).round(2),
            "city": rng.choice(["Oslo", "Rome"], n),
            "size": rng.choice(["6-10", "11-20", "21-50"], n),
            "uses": rng.choice(["app;web", "web;phone", "app", "phone;app;web", "web;app"], n),
            "day": (pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(n) // 3, "D")),
            "w": rng.integers(1, 4, n),
            "tags": rng.choice(["card", "loan", "card;loan", ""], n),
        }
    )


def answers(n, seed):
    cells = np.random.default_rng(seed).choice(["a", "b"], (n, 3))
    return pd.DataFrame(cells, columns=["p", "q", "r"]).assign(y=(cells[:, 0] == "a") * 1)


def assert_same(found, fresh):
    for part in ("X", "Y", "aside"):
        if getattr(fresh, part) is not None:
            pd.testing.assert_frame_equal(getattr(found, part), getattr(fresh, part))
    assert found.X.attrs == fresh.X.attrs
    assert found.reading == fresh.reading


@pytest.mark.parametrize("first_new", [0, 30, 40])
@pytest.mark.parametrize("has_id", [True, False])
def test_the_result_is_what_one_file_of_all_the_rows_gives(first_new, has_id):
    table = tickets().iloc[:, 0 if has_id else 1 :]
    table.loc[50, ["city", "uses", "size", "tags"]] = "Bern", "app;fax", "1-5", "card;tax"
    if first_new == 30 and not has_id:
        table = table[:50]  # Without an id, half of a file must be repeats for that to be clear.
    options = {"labels": "tags", "weight": "w", "by": "day"}
    found = add(read(table[:40], **options), table[first_new:].iloc[:, ::-1])
    assert_same(found, read(table, **options))
    assert_same(snapshot.from_arrays(snapshot.to_arrays(found)), found)
    assert any("counted once" in notice for notice in found.notices) == (first_new < 40)


def test_blank_rows_and_totals_are_not_added():
    table = tickets()
    total = pd.DataFrame([{"ticket_id": "Total", "amount": round(table.amount[40:].sum(), 2)}])
    new = pd.concat([table[40:50], pd.DataFrame([{}]), table[50:]]).astype(object)
    found = add(read(table[:40], labels="tags"), pd.concat([new, total]))
    assert_same(found, read(table, labels="tags"))


def test_sparse_columns_stay_sparse():
    table = pd.DataFrame(np.diag(np.arange(2.0, 32)), columns=[f"x{n}" for n in range(30)])
    table["y"] = np.arange(30) % 2
    found = add(read(table[:20], labels=["y"]), table[20:])
    assert all(isinstance(dtype, pd.SparseDtype) for dtype in found.X.dtypes)
    assert_same(found, read(table, labels=["y"]))


def test_a_row_with_a_known_id_replaces_the_old_one_in_place():
    table = tickets()
    new = table.iloc[[45, 7]].assign(tags="loan", amount=1.5)
    found = add(read(table[:40], labels="tags"), new)
    assert found.aside.ticket_id.tolist() == [*table.ticket_id[:40], table.ticket_id[45]]
    assert (found.X.amount[7], found.Y.loc[7].tolist()) == (1.5, [0, 1])


def test_rows_that_each_file_numbers_from_one_are_not_the_same():
    table = tickets().assign(ticket_id=[*range(1, 41), *range(1, 21)])
    assert len(add(read(table[:40], labels="tags"), table[40:]).Y) == 60


def test_equal_rows_of_a_small_table_are_repeats_only_in_the_same_order():
    first, second = answers(80, 0), answers(100, 1)
    old = read(first, labels=["y"])
    assert len(add(old, second).Y) == 180
    assert len(add(old, first[:5]).Y) == 85
    for parts in ([first, second], [second, first]):
        assert_same(add(old, pd.concat(parts)), read(pd.concat([first, second]), labels=["y"]))


def test_labels_are_merged_and_dropped_as_before():
    table = tickets()
    table.loc[[1, 41], "tags"], table.loc[[2, 42], "tags"] = "spam;card", "debit"
    options = {"labels": "tags", "drop_labels": ["spam"], "merge_labels": {"card": ["debit"]}}
    assert_same(add(read(table[:40], **options), table[40:]), read(table, **options))


def test_a_new_label_column_is_unknown_in_the_old_rows():
    found = add(read(answers(30, 0), labels=["y"]), answers(4, 1).assign(z=[0, 1, 0, 1]))
    assert found.reading.label_columns == list(found.Y) == ["y", "z"]
    assert found.Y.z[:30].isna().all()
    assert found.Y.z[30:].tolist() == [0, 1, 0, 1]


def test_left_out_columns_may_be_missing_or_change_their_kind():
    table = tickets()
    old = read(table[:40], labels="tags", drop=["day", "size"])
    new = table[40:42].drop(columns=["day", "size"])
    found = add(old, new.assign(ticket_id=["A1", "A2"], tags="card"))
    assert found.aside.ticket_id[39:].tolist() == ["1117", "A1", "A2"]
    assert found.aside.day.isna().tolist() == [False] * 40 + [True] * 2
    assert found.aside["size"].dtype == old.aside["size"].dtype


def test_a_test_file_becomes_plain_rows():
    table = tickets()
    files = [{"t.csv": part.to_csv(index=False).encode()} for part in (table[:30], table[25:40])]
    old = Source(*files).dataset(ReadOptions(labels="tags"))
    found = add(old, table[40:])
    assert found.given_test is None
    assert [any("test" in notice for notice in d.notices) for d in (old, found)] == [True, False]


@pytest.mark.parametrize(
    ("column", "message"),
    [("tags", "has no labels"), ("city", "lacks columns .* 'city'"), ("w", "no column 'w'")],
)
def test_a_file_that_cannot_be_learned_from_is_refused(column, message):
    table = tickets()
    with pytest.raises(DataError, match=message):
        add(read(table[:40], labels="tags", weight="w"), table[40:].drop(columns=column))
