"""The frozen binning and selection give what release 0.1.0 gave.

Every digest was recorded from 0.1.0, on these synthetic inputs. Never record one from later code.
"""

import hashlib
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.kernels.bitsets import pack
from mlcore.runs.storage.upgrades.run_1.binning import variables, vocabulary
from mlcore.runs.storage.upgrades.run_1.selection import select

DEFAULTS = {
    "objective": "micro_f1",
    "voting": "any",
    "genome": "comparisons",
    "populations": "shared",
    "max_conditions": None,
    "consequents": "combinations",
    "min_coverage": 1,
    "min_precision": 0.0,
    "final_selection": True,
    "contains_consequents": True,
    "quantile_thresholds": True,
    "precision_fitness": True,
    "short_rules": True,
}
N_COMPARISONS = 40

BINNINGS = [
    ("mixed", {}, "24f9d20551"),
    ("mixed", {"quantile_thresholds": False}, "da5097cb38"),
    ("mixed", {"quantile_thresholds": False, "genome": "formulas"}, "24f9d20551"),
    ("wide", {}, "05ae66b450"),
    ("widest", {}, "782ef1ea44"),
    ("constant", {}, "ed586c508d"),
    ("constant", {"quantile_thresholds": False}, "ed586c508d"),
]
VARIABLES = [
    ("mixed", "272993a98e"),
    ("constant", "b9e3e98d6b"),
]
SELECTIONS = [
    ("noisy", {"objective": "micro_f1"}, "0b006c0029"),
    ("noisy", {"objective": "macro_f1"}, "80e6218b43"),
    ("noisy", {"objective": "example_f1"}, "be30ce5110"),
    ("noisy", {"objective": "jaccard"}, "0eae284aae"),
    ("noisy", {"objective": "hamming"}, "12be8c399c"),
    ("noisy", {"objective": "subset"}, "d957ef33ed"),
    ("noisy", {"voting": "weighted", "objective": "micro_f1"}, "cf523d651c"),
    ("noisy", {"voting": "weighted", "objective": "macro_f1"}, "d40473607e"),
    ("noisy", {"voting": "weighted", "objective": "example_f1"}, "912dc946b6"),
    ("noisy", {"voting": "weighted", "objective": "jaccard"}, "1bee097cca"),
    ("noisy", {"voting": "weighted", "objective": "hamming"}, "5047ccae58"),
    ("noisy", {"voting": "weighted", "objective": "subset"}, "a3cea530d3"),
    ("noisy", {"consequents": "single"}, "4417dd4c31"),
    ("noisy", {"populations": "per_label"}, "1eea2c6b7b"),
    ("noisy", {"max_conditions": 5}, "9632b44975"),
    ("noisy", {"min_precision": 0.7}, "1991bc2b9d"),
    ("noisy", {"min_coverage": 60}, "7fe279e2a8"),
    ("noisy", {"min_coverage": 301}, "14129ce44a"),
    ("noisy", {"short_rules": False}, "d526da6d16"),
    ("noisy", {"final_selection": False}, "989e974579"),
    ("noisy", {"final_selection": False, "consequents": "single"}, "55cc435977"),
    ("noisy", {"final_selection": False, "populations": "per_label"}, "1310a56c49"),
    ("noisy", {"final_selection": False, "contains_consequents": False}, "36f9ad6f10"),
    ("noisy", {"final_selection": False, "precision_fitness": False}, "35e9fab1ba"),
    ("noisy", {"final_selection": False, "min_precision": 0.7}, "b5c3c1938c"),
    ("noisy", {"final_selection": False, "min_coverage": 60}, "3f3d76c5c2"),
    ("noisy", {"final_selection": False, "max_conditions": 12}, "f7b05bab83"),
    ("noisy", {"voting": "first"}, "0a9cfeea51"),
    ("noisy", {"voting": "first", "final_selection": False}, "6126ce009b"),
    ("noisy", {"voting": "first", "max_conditions": 4}, "783f85648c"),
    ("noisy", {"voting": "first", "objective": "hamming"}, "0a9cfeea51"),
    ("noisy", {"voting": "weighted", "consequents": "single"}, "269f23c005"),
    ("noisy", {"voting": "weighted", "max_conditions": 5}, "acc63c9b15"),
    ("noisy", {"voting": "weighted", "max_conditions": 900}, "be8b898ae2"),
    ("noisy", {"voting": "weighted", "min_coverage": 60}, "e1718b55dd"),
    ("clean", {}, "23f3283b7f"),
    ("clean", {"voting": "first"}, "800e8f764a"),
    ("clean", {"voting": "weighted"}, "0b1373c711"),
    ("clean", {"objective": "subset"}, "288297b038"),
    ("long", {}, "fe901627a7"),
    ("long", {"voting": "weighted"}, "39930a3023"),
    ("long", {"objective": "jaccard"}, "69106ecfdf"),
    ("many labels", {}, "213ece3379"),
    ("many labels", {"voting": "first"}, "df8738d392"),
    ("many labels", {"final_selection": False}, "5f21e9ca49"),
    ("many labels", {"voting": "weighted"}, "91862c7946"),
    ("many labels", {"voting": "first", "final_selection": False}, "d4529fdcb6"),
    ("mostly unlabelled", {"voting": "first"}, "c4122a9174"),
    ("unlabelled", {}, "c49ab94687"),
    ("unlabelled", {"final_selection": False}, "74e389ac4c"),
    ("unlabelled", {"voting": "first"}, "6bb1d3e878"),
    ("unlabelled", {"voting": "weighted"}, "65542b41a3"),
    ("unlabelled", {"populations": "per_label"}, "c49ab94687"),
    ("no candidates", {}, "92378a14d6"),
    ("no candidates", {"final_selection": False}, "fd89650281"),
    ("no candidates", {"voting": "first"}, "ce0b0520f0"),
    ("no candidates", {"voting": "weighted"}, "714b0a64b6"),
    ("no candidates", {"populations": "per_label"}, "133fa31e75"),
]


def uniform(name, *shape):
    """Numbers from 0 to 1 that, unlike numpy's random ones, no release can change."""
    octets = hashlib.shake_128(name.encode()).digest(4 * int(np.prod(shape)))
    return np.frombuffer(octets, "<u4").reshape(shape) / 2**32


def digest(*parts):
    plain = [np.asarray(part).tolist() for part in parts]
    return hashlib.sha256(repr(plain).encode()).hexdigest()[:10]


def features(name):
    u = uniform(name, 160, 1500)
    gaps = np.where(u[0] < 0.2, np.nan, 0)
    numbers = [u[1] - 0.5, (u[2] * 64).round() + gaps, u[3] * (u[4] < 0.3), u[5] < 0.4]
    numbers += [(u[6] * 4).round(), 3 + gaps, gaps * np.nan, u[7] * 1e17, np.sort(u[8])]
    categories = [u[9] < 0.7, (u[10] < 0.3) + gaps, (u[11] * 4).round(), (u[12] ** 2 * 600).round()]
    dates = [1.6e9 + 86400 * (u[13] * 300).round() + gaps, 1.6e9 + 86400 * (u[14] < 0.5)]
    by_kind = {
        "mixed": {"number": numbers, "category": categories, "date": dates},
        "wide": {"number": [*u[15:45], *numbers], "category": categories},
        "widest": {"number": list(u)},
        "constant": {"number": [u[0] * 0, u[0] * 0 + 2]},
    }[name]
    kinds = [kind for kind, own in by_kind.items() for _ in own]
    named = {"category": tuple(map(str, range(601)))}
    columns = tuple(Column(f"x{i}", kind, named.get(kind, ())) for i, kind in enumerate(kinds))
    values = np.column_stack([column for own in by_kind.values() for column in own])
    return EncodedFeatures(columns, sparse.csc_array(values))


def problem(name):
    """Return covers, lengths, signatures and labels. Rules and labels rest on the same facts."""
    n_rows, n_labels, n_rules, noise = {
        "noisy": (300, 7, 160, 0.1),
        "clean": (200, 4, 160, 0.0),
        "long": (1100, 4, 100, 0.15),
        "many labels": (700, 16, 100, 0.2),
        "mostly unlabelled": (150, 3, 100, 0.01),
        "unlabelled": (70, 3, 20, 0.0),
        "no candidates": (64, 3, 0, 0.1),
    }[name]
    facts = uniform(name, 10, n_rows) < np.linspace(0.15, 0.75, 10)[:, None]
    picks = (uniform("picks", n_rules, 3) * 10).astype(int)
    lengths = 1 + np.arange(n_rules) % 3
    lengths[5::50] = 0
    covers = (facts[picks] | (np.arange(3) >= lengths[:, None])[..., None]).all(axis=1)
    covers[7::50] = False
    k = np.arange(n_labels)
    Y = (facts[k % 10] & facts[(k + 5) % 10] | facts[(k + 2) % 10] & facts[(3 * k + 4) % 10]).T
    Y = Y ^ (uniform("noise", n_rows, n_labels) < noise)
    if name == "noisy":  # One label never occurs, and two are on nearly everywhere.
        Y[:, 1], Y[:, 5], Y[:, 6] = False, Y[:, 5] | ~facts[0], Y[:, 6] | ~facts[1]
    if name == "many labels":
        Y |= facts[6][:, None] & facts[7][:, None]
    Y &= name != "unlabelled"
    signatures = ((uniform("signatures", n_rules) - 0.5) * 2**32).astype(np.int64)
    return pack(covers), lengths, signatures, Y


def digest_of_sets(sized):
    parts = []
    for size, own in sized:
        # The last digits of a logarithm differ between machines.
        parts += [size, *own[:3], own.baselines.round(6), own.pass_marks, own.is_ordered]
    return digest(*parts)


@pytest.mark.parametrize(("name", "changes", "expected"), BINNINGS)
def test_comparisons_are_those_of_0_1_0(name, changes, expected):
    words = vocabulary(features(name), SimpleNamespace(**DEFAULTS | changes))
    assert digest(words.column, words.test, words.low, words.high, words.literal) == expected


@pytest.mark.parametrize(("name", "expected"), VARIABLES)
def test_variables_are_those_of_0_1_0(name, expected):
    words = vocabulary(features(name), SimpleNamespace(**DEFAULTS | {"genome": "formulas"}))
    assert digest(*variables(features(name), words)) == expected


@pytest.mark.parametrize(("name", "changes", "expected"), SELECTIONS)
def test_rule_sets_are_those_of_0_1_0(name, changes, expected):
    covers, lengths, signatures, Y = problem(name)
    settings = SimpleNamespace(**DEFAULTS | changes)
    homes = signatures if settings.populations == "per_label" else None
    assert digest_of_sets(select(covers, lengths, homes, Y, N_COMPARISONS, settings)) == expected
