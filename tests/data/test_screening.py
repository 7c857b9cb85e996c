import pandas as pd

from .reading import read, said


def table(n, /, **columns):
    labels = {"a": [i % 2 for i in range(n)], "b": [int(i % 3 == 0) for i in range(n)]}
    return pd.DataFrame({"x": [i % 7 for i in range(n)], **columns, **labels})


def identifying(n):
    return table(
        n,
        n=range(101, 101 + n),
        customerId=[i * 7 % 23 for i in range(n)],
        paid=[i * 7 % 23 for i in range(n)],
        note=[f"call {i}" for i in range(n)],
        day=pd.date_range("2024-01-01", periods=n),
    ).to_csv()


def test_identifiers_are_set_aside_and_can_be_kept():
    data = read(identifying(20))
    assert list(data.X) == ["x", "paid", "day"]
    assert (
        list(data.aside) == list(data.reading.left_out) == ["column_1", "n", "customerId", "note"]
    )
    assert "'note'" in said(data)
    assert list(read(identifying(20), keep=["note"], drop=["day"]).X) == ["x", "paid", "note"]


def test_a_short_table_loses_only_its_index():
    assert list(read(identifying(19)).aside) == ["column_1"]


def test_copies_of_a_label_are_named():
    frame = table(
        30, twice=[i % 2 * 2 for i in range(30)], word=["no", "yes"] * 15, c=[5, 6, 7, 8, 9] * 6
    )
    message = said(read(frame.to_csv(index=False), -2))
    assert "'twice' copies 'a', 'word' copies 'a'." in message


def test_notices_stay_short_with_many_rare_labels():
    rare = {f"l{j}": [int(i == j % 40) for i in range(40)] for j in range(1000)}
    data = read(pd.DataFrame({"x": [5, 6] * 20, **rare}).to_csv(index=False))
    assert "too rare" in said(data)
    assert "994 more" in said(data)
    assert len(said(data)) < 300
