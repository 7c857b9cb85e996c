import pytest

from mlcore.support.messages import suggestion

NAMES = ["aquatic", "Legs", "hair"]


@pytest.mark.parametrize(
    ("typed", "names", "sentence"),
    [
        ("aqatic", NAMES, "Did you mean 'aquatic'?"),
        ("LEG", NAMES, "Did you mean 'Legs'?"),
        ("salary", NAMES, "Choose from 'aquatic', 'Legs', 'hair'."),
        ("z", list("abcdefgh"), "Choose from 'a', 'b', 'c', 'd', 'e', 'f' and 2 more."),
        ("z", [], "There are none to choose from."),
    ],
)
def test_only_a_like_name_is_suggested(typed, names, sentence):
    assert suggestion(typed, names) == sentence
