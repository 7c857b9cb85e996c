import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2_contingency

from mlcore.data.markup import without_markup
from mlcore.data.unspaced import in_pieces
from mlcore.data.words import all_spaced, pattern, spaced
from mlcore.features import terms
from mlcore.features.duplicates import without_duplicates
from mlcore.features.flags import terms_of
from mlcore.features.phrases import Phrases
from mlcore.learners.base import Training

WORDS = st.sampled_from(
    ["a", "ab", "abc", "b", "É", "é", "can't", "😀", "1", "a_b", "?", "好", "很好a"]
)
TEXTS = st.lists(WORDS, max_size=5).map(" ".join)
STARS = st.sampled_from(["", "*"])
TERMS = st.tuples(STARS, st.lists(WORDS, min_size=1, max_size=3).map(" ".join), STARS).map("".join)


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
    np.testing.assert_allclose(evidence.toarray(), [[g / 2, 0], [0, terms.NO_LABEL_WORTH * g / 2]])


def test_a_beginning_is_offered_where_it_joins_spellings_and_is_as_long_as_they_allow():
    found = offered(["cancel", "cancelled", "cancelling", "refund"], ["candle", "refuse", "hello"])
    assert found[0] == "cancel*"
    assert "refund" in found
    assert [term for term in found if term.endswith("*")] == ["cancel*", "cancell*"]


def test_a_phrase_is_offered_only_where_it_says_more_than_its_words():
    found = offered(["how long is it", "how long was it"], ["how is it", "it was long", "it is"])
    assert found[0] == "how long"
    assert "how long is" not in found
    assert offered(["my overdraft"], ["my card"]) == ["overdraft", "card"]


def test_a_phrase_may_end_in_a_beginning():
    wanted = ["direct debit", "direct debits", "debit direct debit"]
    assert offered(wanted, ["debit card", "direct line"])[0] == "direct debit*"


def test_a_phrase_never_spans_two_texts():
    assert Phrases([" b x a "] * 3).covers(["a b", "x a"]).sum(axis=0).tolist() == [0, 3]
    assert Phrases([" b x a "] * 3).recurring(4, 1).size == 0


def test_contractions_stay_whole():
    found = offered(["I don’t know", "we don't know"], ["I know", "we don't care", "I can't say"])
    assert found[0] == "don't know"
    assert not {"don", "t", "t know", "'t know"} & set(found)


def test_contractions_that_end_alike_have_one_term_and_no_fragment_has_any():
    found = offered(["isn't on", "won't go", "don't go", "I'm on"], ["is on", "will go", "do go"])
    assert found[0] == "*n't"
    assert not {"t", "'t", "m", "'m", "*i'm", "isn", "won"} & set(found)


def test_texts_that_tell_nothing_offer_nothing():
    assert offered(["", "..."], ["", "-"]) == offered(["a b"], ["a b"]) == []


def test_terms_come_from_the_rows_that_are_learned_from():
    X = pd.DataFrame({"note": ["refund me", "hello you", "secret word"] * 10})
    X.attrs["text_columns"] = ["note"]
    training = Training.of(X, pd.DataFrame({"money": [1, 0, np.nan] * 10}))
    assert terms_of(training.table.columns) == {"note": ["refund", "hello"]}


def test_of_words_that_always_come_together_the_longer_is_offered():
    assert offered(["a refund"], [""]) == ["refund"]


def test_of_phrases_with_the_same_rows_that_with_the_rarer_words_is_offered():
    others = ["to you"] * 6 + ["enable it"] * 4 + ["describe the bug", "the workflow", "the end"]
    found = offered(["describe the workflow, please, to enable"], [*others, "please"])
    assert found[0] == "describe the workflow"
    assert "to enable" not in found


@pytest.mark.parametrize(
    ("n_first", "n_second", "is_kept"), [(100, 105, False), (100, 106, True), (985, 990, True)]
)
def test_a_duplicate_has_all_but_the_same_rows_with_it_and_without_it(n_first, n_second, is_kept):
    covers = sparse.csc_array(np.arange(1000)[:, None] < [n_first, n_second])
    assert without_duplicates(covers).tolist() == [True, is_kept]


def test_a_term_is_not_dropped_for_one_that_was_dropped_itself(monkeypatch):
    monkeypatch.setattr("mlcore.features.duplicates._BATCH", 1)
    covers = sparse.csc_array(np.arange(1000)[:, None] < [108, 104, 100])
    assert without_duplicates(covers).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("word", "other", "frames"),
    [
        ("新鲜", "太咸", ["菜很{}啊", "汤{}", "{}的鱼"]),
        ("おいしい", "まずい", ["これは{}です", "パンが{}", "{}よ"]),
        ("อร่อย", "เค็ม", ["ข้าว{}มาก", "ขนมนี้{}", "{}จัง"]),
        ("iphone", "pixel", ["我的{}坏了", "买{}", "{} is good"]),
    ],
)
def test_a_word_is_found_whole_in_a_script_without_spaces(word, other, frames):
    found = offered(
        [frame.format(word) for frame in frames], [frame.format(other) for frame in frames]
    )
    assert found[0] == f"*{word}*"
    assert f"*{other}*" in found
    assert all(term[0] == term[-1] == "*" for term in found if not term.isascii())


def test_a_run_of_characters_has_at_most_three_and_stops_at_punctuation():
    assert offered(["送货很快"], [""]) in (["*送货很*"], ["*货很快*"])
    assert set(offered(["好。快"], ["好", "快"])) == {"*好*", "*快*"}


def test_a_piece_is_a_character_with_its_marks():
    assert in_pieces(spaced("ไม่ช้า ok コーヒー2杯")) == " ไม่ ช้า  コー ヒー 2 杯 "


def test_markup_is_not_offered_even_where_it_is_a_word_too():
    marked = '<p><span style="font-weight:400"><strong>{}</strong>&nbsp;caf&eacute;</span><br/>'
    wanted = [marked.format("oak"), marked.format("pine"), "a strong oak"]
    assert set(offered(wanted, ["<p>pine</p>", "a pine", "a"])) == {"oak", "pine", "a pine", "a"}


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("a<br>b <!-- c --> <style>p {color: red}</style>d", "a b d"),
        ("&lt;div&gt;it&#39;s&amp;nbsp;on", "it's on"),
        ("1 < x and y > 2, <ann@example.org>, cut&copy", None),
    ],
)
def test_what_a_reader_sees_of_html(text, seen):
    assert without_markup(text).split() == (seen or text).split()


@given(st.lists(st.text() | st.text("aÄ ß?$\u0301\u2000\u3000\x1c好")))
@example(["half \ud83d of an emoji", "", "a b"] * 4000)
def test_texts_are_spaced_together_as_each_is_alone(texts):
    assert all_spaced(texts) == [spaced(text) for text in texts]
