from itertools import combinations, product

import numpy as np
import pytest

from mlcore.data.columns import Column
from mlcore.data.kinds.string_kinds import guess_column, listed_items

FIRST = ["Ann", "José", "Mary Jane", "Li", "Omar", "Grace"]
LAST = ["Smith", "O'Neil", "García", "van Dam", "Lee", "Grace"]
TOOLS = ["C++", "Flutter", "Node.js", "Ruby on Rails"]


def guess(words, rows_each=1, name="x"):
    return guess_column(name, sorted(set(words)), np.full(len(set(words)), rows_each))


def joined(*parts, by=" "):
    return [by.join(own) for own in product(*parts)]


@pytest.mark.parametrize("rows_each", [1, 100])
@pytest.mark.parametrize(
    "parts",
    [
        (["cancel", "Block", "where is"], ["my", "the"], ["card", "pin?", "loan", "order"]),
        (["где", "верните", "нужна"], ["моя", "эта"], ["карта", "почта", "сумма", "книга"]),
        (["أين", "أريد", "ألغ"], ["هذه", "تلك"], ["البطاقة", "الرسالة", "الفاتورة", "السلعة"]),
        (["Hi,", "Well,", "Sorry,"], ["it broke,", "it is late,"], ["ok", "help", "why", "fix it"]),
    ],
)
def test_prose_is_text_however_short_or_repeated(parts, rows_each):
    assert guess(joined(*parts), rows_each).kind == "text"


def test_prose_without_spaces_is_text_too():
    texts = joined(["我想取消", "请帮我查询", "为什么没有"], ["我的银行卡", "昨天的订单"], by="")
    assert guess(texts).kind == "text"


@pytest.mark.parametrize(
    "words",
    [
        joined(FIRST, LAST),
        joined(LAST, FIRST, by=", "),
        [name.upper() for name in joined(FIRST, LAST)],
        [f"user{n}@example.org" for n in range(40)],
        [f"https://example.org/how-to-{n}" for n in range(40)],
        [f"AB {n} XY" for n in range(40)],
        ["01", "02", "03"],
        ["Paris, France", "Lyon, France", "Rome, Italy", "Milan, Italy", "France", "Singapore"],
        [f"{n} {street} Street" for n in range(9) for street in ("High", "Old Mill", "King")],
        [f"/var/log/app {n}/out.txt" for n in range(40)],
        [f'{{"size": {n}, "colour": "dark red", "is new": true}}' for n in range(40)],
        [f"Mozilla/5.0 (X11; Linux x86_64) Firefox/{n}.0" for n in range(40)],
        joined(
            ["Acme", "North Star", "Blue Sky"], ["Foods", "Motors", "Bank"], ["Ltd", "Inc.", "AG"]
        ),
        ["Ward 1", "Ward 2", "Ward 3"],
        ["A1", "A2", "A3"],
        ["1A", "2B", "3A"],
        ["0-3", "1-2", "2-2"],
        ["2020-01", "2020-02", "2020-03"],
        ["under 6 months", "1-2 years", "3-5 years"],
        ["500-999", "1k-5k", "6k-9k"],
        ["18-24", "25-34", "Prefer not to say"],
        ["NA", ""],
    ],
)
def test_other_strings_stay_categories(words):
    assert guess(words) == Column("x", "category", tuple(sorted(set(words))))


def test_a_few_long_options_stay_categories():
    options = joined(["I am a developer", "I am learning"], ["by trade, mostly", "as a hobby"])
    assert guess(options, 10).kind == "category"


@pytest.mark.parametrize("spell", [";".join, " | ".join, ", ".join, lambda own: str(list(own))])
def test_multiple_choices_are_a_list(spell):
    cells = [spell(own) for size in (1, 2, 3) for own in combinations(TOOLS, size)]
    assert guess(cells) == Column("x", "list", tuple(TOOLS))


@pytest.mark.parametrize(
    "order",
    [
        ("0-4999", "5000-9999", "10000-14999", "more 99999"),
        ("<18", "18-24", "25 to 64", "65+"),
        ("Less than 1 year", "1-2 years", "10 years or more"),
        ("Under $5,000", "$5,000 - $24,999", "$100,000+"),
        ("9Y", "060Y", "101Y"),
        ("None", "1", "2", "10+"),
        ("[0-10)", "[20-30)", "[100-110)"),
    ],
)
def test_ranges_and_amounts_order_themselves(order):
    assert guess([*order, "NA"]) == Column("x", "ordered", order)


def test_a_quoted_list_is_split_among_cells_that_are_written_otherwise():
    cells = ['["go", "a, b"]', "['r']", "[]", "c; go", "(other)", "NA"]
    assert listed_items(cells) == ("(other)", "a, b", "c", "go", "r")
