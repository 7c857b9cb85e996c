import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from mlcore.data.words import pattern, spaced
from mlcore.features import terms
from mlcore.features.flags import terms_of
from mlcore.features.phrases import Phrases
from mlcore.learners.base import Training

WORDS = st.sampled_from(["a", "ab", "abc", "b", "É", "é", "can't", "😀", "1", "a_b", "?"])
TEXTS = st.lists(WORDS, max_size=5).map(" ".join)
TERMS = st.builds(
    str.__add__, st.lists(WORDS, min_size=1, max_size=3).map(" ".join), st.sampled_from(["", "*"])
)


def offered(wanted, others, times=20):
    texts = [*wanted, *others] * times
    Y = np.array(([[True]] * len(wanted) + [[False]] * len(others)) * times)
    return terms.choose_terms(Phrases([*map(spaced, texts)]), texts, Y)


@given(st.lists(TEXTS, min_size=1, max_size=8), st.lists(TERMS, max_size=6))
def test_the_index_finds_what_a_plain_search_finds(texts, sought):
    cells = [spaced(text) if text else None for text in texts]
    plain = [[pattern(term) in (cell or "") for term in sought] for cell in cells]
    assert Phrases(cells).covers(sought).toarray().tolist() == plain


def test_evidence_is_half_of_the_g_statistic():
    texts = [" a "] * 12 + [" b "] * 28
    Y = np.array([[True]] * 9 + [[False]] * 3 + [[True]] * 4 + [[False]] * 24)
    evidence = terms._Judge(phrases := Phrases(texts), Y).evidence(phrases.covers(["a", "b"]))
    g = chi2_contingency([[9, 3], [4, 24]], correction=False, lambda_="log-likelihood").statistic
    np.testing.assert_allclose(evidence.toarray(), [[g / 2], [0]])


def test_a_beginning_is_offered_where_it_joins_spellings_and_is_as_long_as_they_allow():
    found = offered(["cancel", "cancelled", "cancelling", "refund"], ["candle", "refuse", "hello"])
    assert found[0] == "cancel*"
    assert "refund" in found
    assert [term for term in found if term.endswith("*")] == ["cancel*", "cancell*"]


def test_a_phrase_is_offered_only_where_it_says_more_than_its_words():
    found = offered(["how long is it", "how long was it"], ["how is it", "it was long", "it is"])
    assert found[0] == "how long"
    assert "how long is" not in found
    assert offered(["my overdraft"], ["my card"]) == ["overdraft"]


def test_a_phrase_may_end_in_a_beginning():
    wanted = ["direct debit", "direct debits", "debit direct debit"]
    assert offered(wanted, ["debit card", "direct line"])[0] == "direct debit*"


def test_a_phrase_never_spans_two_texts():
    assert set(offered(["b x a", "b y a"], ["c"])) == {"a", "b", "x", "y"}


def test_contractions_stay_whole():
    found = offered(["I don’t know", "we don't know"], ["I know", "we don't care", "I can't say"])
    assert found[0] == "don't know"
    assert not {"don", "t", "t know", "'t know"} & set(found)
    assert offered(["isn't on", "won't go"], ["is on", "will go"])[0] == "'t"


def test_texts_that_tell_nothing_offer_nothing():
    assert offered(["", "..."], ["", "-"]) == offered(["a b"], ["a b"]) == []


def test_terms_come_from_the_rows_that_are_learned_from():
    X = pd.DataFrame({"note": ["refund me", "hello you", "secret word"] * 10})
    X.attrs["text_columns"] = ["note"]
    training = Training.of(X, pd.DataFrame({"money": [1, 0, np.nan] * 10}))
    assert terms_of(training.table.columns) == {"note": ["refund", "me"]}


def test_of_words_that_always_come_together_the_longer_is_first():
    assert offered(["a refund"], ["hello"]) == ["refund", "a"]
