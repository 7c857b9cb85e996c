import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore.data.encoding import encode_features
from mlcore.evolution.genomes.common import HEAD, Rates, karva, pick_parents
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.comparisons.genome import (
    EQUAL,
    SYMBOLS,
    express,
    gene_length,
    signatures,
)
from mlcore.evolution.genomes.comparisons.operators import randomise, vary
from mlcore.features.comparisons import compare_all
from mlcore.kernels.bitsets import unpack
from mlcore.rules.expressions import And, Condition, Not
from tests.tables import mixed_table

X, _ = mixed_table(70)
COMPARED = {quantiles: compare_all(encode_features(X), quantiles) for quantiles in (True, False)}
SEEDS = st.integers(0, 2**31)


def random_genomes(head, short, seed, quantiles=True, count=20):
    genomes = np.empty((count, 3, gene_length(head)), np.int32)
    randomise(genomes, COMPARED[quantiles][1], short, seed)
    return genomes


def covers_of(genomes, quantiles=True):
    covers, lengths = np.empty((len(genomes), 2), np.uint64), np.empty(len(genomes), np.int64)
    express(genomes, np.arange(len(genomes)), COMPARED[quantiles][1], covers, lengths, 0, 1)
    return unpack(covers, len(X))


def assert_valid(genomes, head, short):
    symbols, tails = genomes[..., HEAD : HEAD + head], genomes[..., HEAD + head :]
    assert set(genomes[..., 0].flat) <= ({0, 1} if short else {1})
    assert ((symbols >= 0) & (symbols < len(SYMBOLS))).all()
    assert (symbols[..., (head - 1) // 2 :] >= EQUAL).all()
    assert short or head < 3 or (symbols[..., 0] < EQUAL).all()
    assert ((tails >= 0) & (tails < len(COMPARED[True][1].test))).all()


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
    children = karva(symbols, lambda s: 1 if s == "Q" else 2 if s in "*+-" else 0)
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
def test_the_kernel_and_the_printed_rule_agree_with_a_naive_evaluator(head, short, quantiles, seed):
    genomes = random_genomes(head, short, seed, quantiles, count=3)
    decoder, rows = Decoder(COMPARED[quantiles][0]), X.to_dict("records")
    for genome, cover in zip(genomes, covers_of(genomes, quantiles), strict=True):
        simplified, genes = decoder.decode(genome)
        for expression in (And(tuple(gene.tree for gene in genes if gene.tree)), simplified):
            assert [naive_truth(expression, row) is True for row in rows] == cover.tolist()


@pytest.mark.parametrize("operator", Rates._fields)
@given(st.sampled_from([1, 2, 5, 8, 35]), st.booleans(), SEEDS)
def test_every_operator_keeps_genomes_valid(operator, head, short, seed):
    genomes = random_genomes(head, short, seed)
    rates = Rates(*(float(name == operator) for name in Rates._fields))
    for turn in range(5):
        parents, streams = pick_parents(np.ones(20, np.float32), 20, 1, seed + turn)
        before, genomes = genomes, genomes[parents]
        vary(genomes, streams, rates, COMPARED[True][1], short)
        assert_valid(genomes, head, short)
        assert head < 5 or turn or (genomes != before[parents]).any()
        if "transposition" in operator:
            assert (np.sort(genomes, axis=2) == np.sort(before[parents], axis=2)).all()


def test_silent_symbols_change_nothing_that_is_expressed():
    genomes = random_genomes(5, True, seed=1, count=2)
    genomes[:, :, 0] = [1, 0, 0]
    genomes[:, 0, HEAD], genomes[:, 0, HEAD + 5] = SYMBOLS.index(">"), 3
    assert (genomes[0] != genomes[1]).any()
    assert len(set(signatures(genomes, COMPARED[True][1].literal))) == 1
    assert np.array_equal(*covers_of(genomes))
