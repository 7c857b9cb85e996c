import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore.data.encoding import encode_features
from mlcore.evolution.genomes.common import HEAD, Rates, read_level_by_level
from mlcore.evolution.genomes.comparisons.genome import EQUAL, SYMBOLS, gene_length
from mlcore.evolution.genomes.comparisons.kind import ComparisonGenomes
from mlcore.evolution.tournament import pick_parents
from mlcore.features.space import build_space
from mlcore.kernels.bitsets import unpack
from mlcore.kernels.threads import Workers
from mlcore.rules.expressions import And, Condition, Not
from tests.tables import mixed_table

X, _ = mixed_table(70)
SPACES = {
    grid: build_space(encode_features(X), Workers(), even_grid=grid) for grid in (True, False)
}
SEEDS = st.integers(0, 2**31)


def kind_of(head, even_grid=False):
    return ComparisonGenomes(SPACES[even_grid], 3, head, Workers())


def covers_of(genomes, kind):
    return unpack(kind.express(genomes)[0], len(X))


def assert_valid(genomes, head, short):
    symbols, tails = genomes[..., HEAD : HEAD + head], genomes[..., HEAD + head :]
    assert set(genomes[..., 0].flat) <= ({0, 1} if short else {1})
    assert ((symbols >= 0) & (symbols < len(SYMBOLS))).all()
    assert (symbols[..., (head - 1) // 2 :] >= EQUAL).all()
    assert short or head < 3 or (symbols[..., 0] < EQUAL).all()
    assert ((tails >= 0) & (tails < SPACES[False].vocabulary.n_terminals)).all()


def naive_truth(expression, row):
    """SQL's three-valued logic, a row at a time. None is unknown."""
    if isinstance(expression, Condition):
        value, constant = row[expression.column], expression.value
        missing = pd.isna(value)
        if constant is None:
            return missing == (expression.operator == "is missing")
        if missing:
            return None
        order = (value > constant) - (value < constant)
        true_for = {"=": [0], "≠": [-1, 1], "<": [-1], "≤": [-1, 0], ">": [1], "≥": [0, 1]}
        return order in true_for[expression.operator]
    if isinstance(expression, Not):
        inner = naive_truth(expression.term, row)
        return None if inner is None else not inner
    values = [naive_truth(term, row) for term in expression.terms]
    decisive = not isinstance(expression, And)
    return decisive if decisive in values else None if None in values else not decisive


def test_karva_reads_the_worked_example_breadth_first():
    symbols = "Q*+-abcdab"
    children = read_level_by_level(symbols, lambda s: 1 if s == "Q" else 2 if s in "*+-" else 0)
    functions = {"Q": math.sqrt, "*": np.multiply, "+": np.add, "-": np.subtract}

    def value(node):
        if not children[node]:
            return {"a": 3, "b": 5, "c": 9, "d": 7}[symbols[node]]
        return functions[symbols[node]](*map(value, children[node]))

    assert len(children) == 8
    assert value(0) == math.sqrt((3 + 5) * (9 - 7))


def test_a_head_of_35_has_a_tail_of_18():
    assert gene_length(35) - HEAD - 35 == 18


@given(st.sampled_from([1, 2, 5, 8, 35]), st.booleans(), st.booleans(), SEEDS)
def test_the_kernel_and_the_printed_rule_agree_with_a_naive_evaluator(head, short, even_grid, seed):
    kind = kind_of(head, even_grid)
    genomes = kind.random(3, short, seed)
    decoder, rows = kind.decoder(kind.space.vocabulary), X.to_dict("records")
    for genome, cover in zip(genomes, covers_of(genomes, kind), strict=True):
        simplified, genes = decoder.decode(genome)
        for expression in (And(tuple(gene.tree for gene in genes if gene.tree)), simplified):
            assert [naive_truth(expression, row) is True for row in rows] == cover.tolist()


@pytest.mark.parametrize("operator", Rates._fields)
@given(st.sampled_from([1, 2, 5, 8, 35]), st.booleans(), SEEDS)
def test_every_operator_keeps_genomes_valid(operator, head, short, seed):
    kind = kind_of(head)
    genomes = kind.random(20, short, seed)
    rates = Rates(*(float(name == operator) for name in Rates._fields))
    for turn in range(5):
        parents, streams = pick_parents(np.ones(20, np.float32), 20, 1, seed + turn)
        before, genomes = genomes, genomes[parents]
        kind.vary(genomes, streams, rates, short)
        assert_valid(genomes, head, short)
        assert head < 5 or turn or (genomes != before[parents]).any()
        if "transposition" in operator:
            assert (np.sort(genomes, axis=2) == np.sort(before[parents], axis=2)).all()


def test_silent_symbols_change_nothing_that_is_expressed():
    kind = kind_of(5)
    genomes = kind.random(2, True, seed=1)
    genomes[:, :, 0] = [1, 0, 0]
    genomes[:, 0, HEAD], genomes[:, 0, HEAD + 5] = SYMBOLS.index(">"), 3
    assert (genomes[0] != genomes[1]).any()
    assert len(set(kind.signatures(genomes))) == 1
    assert np.array_equal(*covers_of(genomes, kind))
