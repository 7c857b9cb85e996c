import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore.data.naming import CategoricalNamer, as_text, tidied

POOLS = (
    ["b", "a", " a", "?", "", "é", "B"],
    [3, 10, -1, 2],
    [1.0, 0.5, 2.0],
    [True, False],
    ["x", 1, 2.5, " x"],
    list(pd.to_datetime(["2024-03-01", "2023-01-01"])),
)


@st.composite
def categoricals(draw):
    categories = draw(st.lists(st.sampled_from(draw(st.sampled_from(POOLS))), unique=True))
    codes = draw(st.lists(st.integers(-1, len(categories) - 1), min_size=1, max_size=9))
    return pd.Categorical.from_codes(codes, categories)


@pytest.mark.parametrize("is_read", [False, True])
@given(categoricals())
def test_naming_the_categories_gives_what_naming_each_cell_does(is_read, array):
    expected = as_text(array) if is_read else tidied(as_text(array))
    words, codes = CategoricalNamer(is_read).words_and_codes(array)
    assert (words, codes.tolist()) == (tuple(expected.categories), expected.codes.tolist())
