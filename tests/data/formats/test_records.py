"""JSON, fastText and SQLite."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from mlcore import load_dataset
from mlcore.data.columns import Column
from mlcore.data.loading import open_source

from ..reading import options, read, refusal, said, source, values

RECORDS = [
    {"age": 3, "site": {"name": "quay"}, "tags": ["p", "q, r"]},
    {"tags": [], "age": None, "site": None},
    {"age": 1.234, "site": {"name": "yard"}, "tags": ["p"], "paid": "$5"},
]
LINES = "\n\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", LINES),
        ("t.json", LINES),
        ("t.jsonl.gz", gzip.compress(LINES.encode())),
        ("t.json", json.dumps(RECORDS)),
        ("t.txt", json.dumps(RECORDS, indent=2)),
        ("t.json", json.dumps({"version": 1, "data": RECORDS}, indent=2)),
    ],
    ids=range(6),
)
def test_records_become_rows(name, content):
    data = read(content, name=name)
    expected = {"age": [3, None, 1.234], "site.name": ["quay", None, "yard"]}
    assert values(data.X) == expected | {"paid": [None, None, 5]}
    assert values(data.Y) == {"p": [1, 0, 1], "q, r": [1, 0, 0]}


def test_labels_may_be_an_object_of_true_and_false():
    rows = [{"x": 5, "is": {"a": True, "b": False}}, {"x": 6, "is": {"a": False, "b": None}}]
    assert values(read(json.dumps(rows), name="t.json").Y) == {"is.a": [1, 0], "is.b": [0, None]}


def test_a_long_whole_number_keeps_its_digits():
    rows = [{"x": 2**60 + n, "a": n} for n in (0, 1)]
    assert values(read(json.dumps(rows), name="t.json").X)["x"] == [str(2**60), str(2**60 + 1)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LINES + '\n{"age": 3', "line 6: this is not JSON"),
        (LINES + "\n[3]", "line 6: a row must be an object"),
        ('[\n{"a": 1},\n{"a" 2}]', "line 3: this is not JSON"),
        ("[1, 2]", "record 1: a row must be an object"),
        ('{"train": [{"a": 1}], "test": [{"a": 0}]}', "'train', 'test'"),
        ('{"a": {"0": 1}}', "no records"),
        ('[{"a.b": 1, "a": {"b": 2}}]', "two columns are named 'a.b'"),
        ("", "no rows"),
        ("[]", "no rows"),
        ("[{}]", "no rows"),
        ("[" * 100_000, "nested too deep"),
    ],
    ids=range(11),
)
def test_other_json_is_refused_with_its_place(content, words):
    assert words in refusal(read, content, name="t.json")


def test_fasttext_labels_may_stand_anywhere_in_a_line():
    text = "__label__a __label__b one; two\nthree, four __label__b\nfive\n"
    data = read(text, name="t.train")
    assert values(data.X) == {"text": ["one; two", "three, four", "five"]}
    assert values(data.Y) == {"a": [1, 0, 0], "b": [1, 1, 0]}
    assert data.reading.kinds == {"text": "text"}
    assert source(text, "t.txt").rows([Column("text", "text")], ["b"], options()).Y["b"].sum() == 2


@pytest.fixture(params=["delete", "wal"])
def shop(request, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript(f"""
            PRAGMA journal_mode = {request.param};
            CREATE TABLE "old `orders`" (paid, a);
            CREATE TABLE orders (paid, day, a, b, twice AS (2 * paid));
            CREATE TABLE empty (x);
            CREATE VIEW every AS SELECT * FROM orders, orders AS other;
            INSERT INTO "old `orders`" VALUES ('7', '1'), ('8', '0');
            INSERT INTO orders VALUES (1.234, '2024-01-02', 1, 0), (NULL, NULL, 0, NULL);
        """)
    return tmp_path / "shop.db"


def test_the_largest_table_is_read_unless_one_is_chosen(shop):
    opened, data = open_source(shop), load_dataset(shop)
    assert (list(opened.document.sheets), opened.document.sheet_noun) == (
        ["old `orders`", "orders"],
        "table",
    )
    assert data.reading.kinds == {"paid": "number", "day": "date"}
    assert values(data.X)["paid"] == [1.234, None]
    assert values(data.Y) == {"a": [1, 0], "b": [0, None]}
    assert "The table 'orders' was read" in said(data)
    assert values(load_dataset(shop, sheet="old `orders`").X) == {"paid": [7, 8]}
    assert "no table 'every'" in refusal(load_dataset, shop, sheet="every")


def test_a_database_that_is_cut_short_is_refused(shop):
    assert "cannot be read as SQLite" in refusal(read, shop.read_bytes()[:5000], name="t.db")
