"""Text is normalised as Unicode says, and a stack of accents causes no quadratic work."""

import unicodedata
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import load_dataset
from mlcore.data.columns import Column
from mlcore.data.items import items_of
from mlcore.data.kinds.numbers import is_number
from mlcore.data.loading import load_rows
from mlcore.rules.exports import export
from mlcore.rules.guidance.text import read_guidance
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.support.normal_forms import normalize

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]
STANDARD = unicodedata.normalize
ABOVE, BELOW = "\u0301", "\u0316"
STACK = "a" + ABOVE * 3000 + BELOW * 3000
IN_ORDER = "\xe1" + BELOW * 3000 + ABOVE * 2999
# Half-width kana's voicing mark is a letter, and becomes an accent only under NFKC and NFKD.
KANA_STACK = "a" + f"{ABOVE}\uff9e" * 4000
# This Tibetan vowel is no accent itself, but stands for two.
TIBETAN_STACK = "\u0f40" + "\u0f73" * 4000
# Letters that compose, decompose or do both, Hangul's parts, and accents of several classes.
AWKWARD = "ae \xe9\u1ec7\u212b\ufb01\u0958\u0915\u1100\u1161\u11a8\uac01\uff76\uff9e\u0f73\u0344"
AWKWARD += "\u0300\u0301\u0302\u0316\u0323\u0327\u0345\u05b0\u05bc\u093c\u0e38\u3099\u034f\u200d"


def swaps_to_order(form, text):
    """Count the steps that an insertion sort takes to order a text's accents."""
    n_swaps, classes_on_letter = 0, Counter()
    decomposed = "".join(STANDARD(form.replace("C", "D"), character) for character in text)
    for accent_class in map(unicodedata.combining, decomposed):
        if accent_class == 0:
            classes_on_letter.clear()
        else:
            n_swaps += sum(n for other, n in classes_on_letter.items() if other > accent_class)
            classes_on_letter[accent_class] += 1
    return n_swaps


@pytest.fixture
def _no_long_sorts(monkeypatch):
    """Fail if the standard library is given more to sort than 1,000 characters can hold."""

    def watched(form, text):
        if swaps_to_order(form, text) > 1000**2:
            pytest.fail("unicodedata.normalize was given a long stack of accents out of order.")
        return STANDARD(form, text)

    monkeypatch.setattr(unicodedata, "normalize", watched)


no_long_sorts = pytest.mark.usefixtures("_no_long_sorts")


def rules_on(kind):
    return RuleSet((), (Column("note", kind, (IN_ORDER, "b")),), ("flagged",), (0.5,))


@settings(max_examples=200)
@given(
    st.sampled_from(FORMS),
    st.lists(st.tuples(st.text(AWKWARD, max_size=5), st.sampled_from([1, 333, 999])), max_size=3),
)
def test_the_result_is_the_standard_one(form, repeats):
    text = "".join(part * times for part, times in repeats)
    assert normalize(form, text) == STANDARD(form, text)


@no_long_sorts
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("text", [STACK, KANA_STACK, TIBETAN_STACK], ids=["latin", "kana", "tibet"])
def test_a_stack_is_put_in_order(form, text):
    assert normalize(form, text) == STANDARD(form, text)


@no_long_sorts
def test_a_file_with_stacks_in_its_header_cells_and_labels_is_read(tmp_path):
    path = tmp_path / "stacks.csv"
    cells = {STACK: [STACK, "b"] * 10, KANA_STACK: range(20), "tags": [f"{STACK}|b", "b"] * 10}
    pd.DataFrame(cells).to_csv(path, index=False)
    data = load_dataset(path, ["tags"])
    assert set(data.X[IN_ORDER]) == set(data.Y) == {IN_ORDER, "b"}
    rows = load_rows(path, [Column(IN_ORDER, "category", (IN_ORDER, "b"))], ["absent"])
    assert rows.X[IN_ORDER][0] == IN_ORDER


@no_long_sorts
def test_a_stack_is_no_number():
    assert not is_number(KANA_STACK)


@no_long_sorts
def test_a_stack_outside_the_quotes_of_a_python_object_is_not_parsed_as_a_name():
    assert "b" in items_of(f"[{{'name': {KANA_STACK}}}, 'b']", ())
    assert items_of(f"[{{'name': '{STACK}'}}, {{'name': 'café'}}]", ()) == {IN_ORDER, "café"}


@no_long_sorts
def test_guidance_may_keep_a_rule_with_a_stack():
    guidance = read_guidance(f'KEEP IF note contains "{STACK}" THEN flagged', rules_on("text"))
    assert guidance.keeps[0].rule.body.sought == f" {IN_ORDER} "


@no_long_sorts
@pytest.mark.parametrize(
    ("kind", "condition"),
    [
        ("text", f'contains "{STACK}"'),
        ("category", f'= "{IN_ORDER}"'),
        ("list", f'has "{IN_ORDER}"'),
    ],
    ids=["text", "category", "list"],
)
def test_a_typed_rule_and_its_python_export_find_a_stack(kind, condition):
    rules = parse_rules(f"IF note {condition} THEN flagged", rules_on(kind))
    exec(export(rules, "python"), module := {})
    assert [module["predict"]({"note": cell}) for cell in (STACK, "b")] == [{"flagged"}, set()]
    rows = load_rows(pd.DataFrame({"note": [STACK, "b"]}), rules.columns, rules.labels)
    assert rules.predict(rows.X).tolist() == [[1], [0]]
