import pytest

from ..reading import read, refusal, values


def test_labels_are_in_numeric_order_and_comments_are_skipped():
    data = read("# made by hand\n10,2 qid:1 2:5 # first\n\n2\n", name="t.txt")
    assert values(data.X) == {"feature_1": [0, 0], "feature_2": [5, 0]}
    assert list(values(data.Y).items()) == [("label_2", [1, 1]), ("label_10", [1, 0])]


def test_an_empty_line_is_a_row_if_the_first_line_counts_it():
    assert values(read("3 1 1\n0 0:5\n\n0 0:6\n", name="t.txt").X) == {"feature_0": [5, 0, 6]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 1:1\n0.5 1:1\n", "line 2: the label '0.5'"),
        ("0 1:1 2\n", "'2' is not index:value"),
        ("0 1:x\n", "'1:x' is not index:value"),
        ("0 1:1 1:2\n", "repeats an index"),
        ("2 2 1\n0 1:1\n", "promises 2 rows"),
        ("1 2 1\n0 2:1\n", "past the 2 features"),
        ("1 2 1\n1 1:1\n", "label 1 is not among"),
        ("1:1\n", "no labels"),
        ("", "no rows"),
    ],
)
def test_faults_are_located(text, words):
    assert words in refusal(read, text, name="t.svm")
