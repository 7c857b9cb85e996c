import pandas as pd
import pytest

from ..reading import read, refusal, values


def arff(declared, *rows):
    head = f"@relation 't: -C -1'\n@attribute x {declared}\n@attribute a {{0,1}}\n@data\n"
    return read(head + "\n".join(rows), name="t.arff")


@pytest.mark.parametrize(
    ("declared", "rows", "expected"),
    [
        ("integer", ["1.5,1", "{1 1}", "{0 ?},{3}", "'+2' 0"], [1.5, 0, None, 2]),
        ("{1,0}", ["{}", "0,1", "?,1"], [1, 0, None]),
        ("{1,2}", ["{}", "2,1"], ["1", "2"]),
        ("{'?',b}", ["'?',1", "?,1"], ["?", None]),
        (
            r"{a\b,'c\td',it's,''}",
            [r"a\b,1", r"'c\td',1", "it's,1", "'',1"],
            ["a\\b", "c\td", "it's", ""],
        ),
        ("{'{2}','5%'}", ["'{2}',1 % it's", "{0 '5%'}"], ["{2}", "5%"]),
        ("{p,\n q}", ["q,1"], ["q"]),
        ("string", ["'p q',1", "01,1", "{1 1}"], ["p q", "01", None]),
        ("date", ["2024-01-02T03:04:05,1", "?,1"], [pd.Timestamp("2024-01-02 03:04:05"), None]),
        ('date "dd/MM/yyyy HH:mm"', ["'01/02/2024 03:04',1"], [pd.Timestamp("2024-02-01 03:04")]),
    ],
)
def test_values(declared, rows, expected):
    assert values(arff(declared, *rows).X)["x"] == expected


@pytest.mark.parametrize(
    ("declared", "row", "words"),
    [
        ("relational", "1,1", "line 2: attribute 'x' is relational"),
        ("y numeric", "1,1", "quotes around a name"),
        ("{p,q", "p,1", "line 2"),
        ("real", "1,1,1", "line 5: the row has 3 values"),
        ("real", "one,1", "line 5: 'x' is 'one'"),
        ("real", "'1,1", "line 5: a quote"),
        ("real", "{0 1", "line 5: a sparse row"),
        ("real", "{0}", "line 5: a sparse row"),
        ("real", "{2 1}", "'2' is not an index from 0 to 1"),
        ("real", "{-1 1}", "'-1' is not an index"),
        ("real", "{0 1, 0 2}", "index 0 is given twice"),
        ("real", "", "no rows"),
        ("date yyyy-MM-dd", "2024-13-01,1", "line 5"),
    ],
)
def test_faults_are_located(declared, row, words):
    assert words in refusal(arff, declared, row)


def test_only_a_lone_target_may_have_more_than_two_values():
    head = "@attribute c {0,1,2}\n@attribute d {0,1}\n@attribute x real\n@data\n"
    rows = "2,1,5\n0,0,6\n1,0,7\n"
    assert list(read("@relation 't: -C 1'\n" + head + rows, name="t.arff").Y) == ["0", "1", "2"]
    message = refusal(read, "@relation 't: -C 2'\n" + head + rows, name="t.arff")
    assert "'c'" in message
    assert "multi-label" in message


def test_an_attribute_may_have_a_weight():
    head = "@relation 't: -C -1'\n@attribute c {u,v} {0.5}\n@attribute d date {2}\n"
    data = read(head + "@attribute a {1}\n@data\nv,2024-01-02,1\n", name="t.arff")
    assert list(data.X["c"].cat.categories) == ["u", "v"]
    assert data.X["d"][0].day == 2
