"""Encodings, delimiters and quotes: guessed, named in a notice, and overruled."""

import pytest

from mlcore import DataError

from ..reading import read, refusal, said, values


def table(words, encoding, padding=0):
    rows = ["north,1,0"] * padding + [
        f"{word},{n % 2},{n // 2 % 2}" for n, word in enumerate(words * 8)
    ]
    return "\n".join(["site,a,b", *rows, ""]).encode(encoding)


@pytest.mark.parametrize("padding", [0, 30_000])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("cp1252", [word]) for word in ("café", "£x", "città", "ÉTÉ", "don’t", "AÇÃO", "Ü")),
        ("cp1252", ["Zoë", "José", "Größe", "«\xa0oui\xa0»"]),
        ("cp1252", ["£", "££", "£££"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("gbk", ["北京", "上海"]),
        ("big5", ["台北", "高雄"]),
        ("cp932", ["東京", "大阪"]),
        ("cp949", ["서울", "부산"]),
        ("utf-16", ["café"]),
        ("utf-16-le", ["café", "Москва"]),
        ("utf-16-be", ["south"]),
    ],
    ids=str,
)
def test_an_encoding_is_found_and_named_with_a_word(encoding, words, padding):
    data = read(table(words, encoding, padding), -2)
    assert set(data.X["site"]) - {"north"} == {word.replace("\xa0", " ") for word in words}
    (notice,) = (notice for notice in data.notices if notice.option == "encoding")
    assert encoding.startswith("utf") or words[0] in notice


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf_8_gets_no_notice(encoding):
    assert "encoding" not in said(read(table(["café"], encoding), -2))


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_one_stray_byte_spoils_only_its_own_cell(encoding):
    content = table(["café", "Zürich", "São Paulo"], "utf-8") + b"caf\xe9,1,0\n"
    data = read(content, -2, encoding=encoding)
    assert set(data.X["site"]) == {"café", "Zürich", "São Paulo", "caf\ufffd"}
    assert [(n.line, n.is_danger) for n in data.notices if n.option == "encoding"] == [(26, True)]


def test_a_word_that_is_often_right_outweighs_a_stray_byte():
    assert "Zürich" in set(read(table(["Zürich"], "utf-8") + b"caf\xe9,1,0\n", -2).X["site"])


def test_the_encoding_overrules_the_guess_unless_it_cannot_be_followed():
    content = table(["Łódź"], "cp1250")
    assert "Łódź" not in set(read(content, -2).X["site"])
    assert set(read(content, -2, encoding="cp1250").X["site"]) == {"Łódź"}
    assert "not text in utf-8" in refusal(read, content, -2, encoding="utf-8")
    assert "not text in utf-16" in refusal(read, table(["ab"], "ascii") + b"\n", encoding="utf-16")


@pytest.mark.parametrize(
    "option",
    [
        *({"encoding": name} for name in ("klingon", "zip", "idna", "", 7)),
        *({"delimiter": mark} for mark in ("", "::", "\n", '"')),
        *({"quote": mark} for mark in ("''", ",")),
    ],
    ids=str,
)
def test_an_option_that_fits_no_file_is_refused_by_its_name(option):
    with pytest.raises(DataError) as raised:
        read("x,a\n5,1\n", **option)
    assert [raised.value.option] == list(option)


@pytest.mark.parametrize(
    ("text", "options", "cells"),
    [
        ("x~a\n1,p~1\nq~0\n", {"delimiter": "~"}, ["1,p", "q"]),
        ("x§a\np§1\nq§0\n", {"delimiter": "§"}, ["p", "q"]),
        ('x  a\n"p q"   1\nq 0\n', {"delimiter": " "}, ["p q", "q"]),
        ("x,a\n'p, it''s',1\nq,0\n", {"quote": "'"}, ["p, it's", "q"]),
        ('x\ta\n"p\t1\n"q" r\t0\n', {"quote": ""}, ['"p', '"q" r']),
        ('x,a\n5" disk,1\n "p, q",0\n', {}, ['5" disk', "p, q"]),
        ("x,a\np,1\nq,0\n\0\0\0", {}, ["p", "q"]),
    ],
)
def test_cells_are_split_as_the_options_say(text, options, cells):
    assert values(read(text, "a", kinds={"x": "category"}, **options).X) == {"x": cells}


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    with pytest.raises(DataError) as raised:
        read('n,x,a\n5,"p,1\n6,q,0\n7,"r,1\n8,s,0\n', "a")
    assert (raised.value.option, raised.value.line) == ("quote", 2)
