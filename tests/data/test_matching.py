from mlcore.data.columns import Column
from mlcore.data.loading import load_rows

from .reading import INPUTS, options, refusal, said, source, values

COLUMNS = [Column("days", "number"), Column("code", "category", ("01", "7", "x"))]
LABELS = ["b", "a"]


def rows(text, columns=COLUMNS, labels=LABELS, name="t.csv"):
    return source(text, name).rows(columns, labels, options())


def test_columns_are_found_by_name_and_the_rest_kept_as_written():
    data = rows("code,ref,Days\n01,007,3\n7,1.50,\n")
    assert values(data.X) == {"days": [3, None], "code": ["01", "7"]}
    assert values(data.Y) == {"b": [None, None], "a": [None, None]}
    assert values(data.aside) == {"ref": ["007", "1.50"]}


def test_categories_are_spelt_as_the_model_has_them():
    data = rows("days,code\n3,1\n4,X\n5,new\n")
    assert values(data.X)["code"] == ["01", "x", "new"]
    assert "'new'" in said(data)
    assert "'1' in 'code' as '01'" in said(data)


def test_labels_come_in_the_models_order():
    expected = [("b", [0, 1]), ("a", [1, 1])]
    assert list(values(rows("a,b,days,code\n1,0,3,x\n1,1,4,x\n").Y).items()) == expected
    assert list(values(rows("t,days,code\na,3,x\na;b;c,4,x\n").Y).items()) == expected
    assert values(rows("a,days,code\n1,3,x\n").Y) == {"b": [None], "a": [1]}


def test_empty_label_columns_are_unknown():
    assert not rows("a,b,days,code\n,,3,x\n").labelled.any()


def test_a_missing_column_and_a_bad_cell_are_named():
    assert "rules use: 'code'" in refusal(rows, "days\n3\n")
    assert "line 3: 'days' is 'soon'" in refusal(rows, "days,code\n3,x\nsoon,x\n")


def test_a_model_may_use_no_columns():
    data = load_rows(INPUTS / "clean.csv", [], ["refund"])
    assert data.X.shape == (4, 0)
    assert values(data.Y) == {"refund": [0, 1, 0, 0]}


def test_what_a_libsvm_file_omits_is_zero():
    columns = [Column("feature_9", "number"), Column("feature_1", "number")]
    labels = ["label_0", "label_5"]
    data = rows("0 1:2\n 2:3\n", columns, labels, "t.svm")
    assert values(data.X) == {"feature_9": [0, 0], "feature_1": [2, 0]}
    assert values(data.Y) == {"label_0": [1, 0], "label_5": [0, 0]}
    assert not rows("1:2\n2:3\n", columns, labels, "t.svm").labelled.any()


def test_labels_that_cannot_be_read_are_ignored_with_a_notice():
    data = rows("days,code,a,b\n3,x,NONE,1\n4,x,NONE,soon\n")
    assert values(data.Y) == {"b": [1, None], "a": [None, None]}
    assert "cannot be read were ignored: 'soon' in 'b', 'NONE' in 'a'" in said(data)
