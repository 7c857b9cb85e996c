"""What a formula may read, and the values of that on the training rows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.binning import MISSING, Comparisons, Vocabulary
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.formulas.genome import Terminals, number_symbol
from mlcore.kernels.bitsets import Floats, Ints, sizes, unpack
from mlcore.rules.expressions import Condition, Reading

N_CONSTANTS, DATE_CUTS = 20, 8


class _Variable(NamedTuple):
    term: Condition | Reading
    rows: Ints
    values: Floats


def find_terminals(
    table: EncodedFeatures, vocabulary: Vocabulary, comparisons: Comparisons
) -> tuple[tuple[Condition | Reading, ...], Terminals]:
    """Read a number as it is, and a category, a date or a gap as a comparison that is 0 or 1."""
    decoder, n_rows, variables = Decoder(vocabulary), table.matrix.shape[0], []
    for start, stop in zip(comparisons.first[:-1], comparisons.first[1:], strict=True):
        place, has_gaps = vocabulary.column[start], vocabulary.test[stop - 1] == MISSING
        tests, kind = list(range(start, stop - has_gaps)), table.columns[place].kind
        if kind == "number" and tests:
            variables.append(_number(table, place))
            tests = []
        elif kind == "date":
            step = len(tests) // DATE_CUTS + 1
            tests = tests[step // 2 :: step]
        elif len(tests) == 2:  # The rarer of two categories says it all.
            tests = [tests[sizes(comparisons.holds[tests]).argmin()]]
        for test in tests + [stop - 1] * int(has_gaps):
            rows = np.flatnonzero(unpack(comparisons.holds[test], n_rows))
            variables.append(_Variable(decoder.condition(2 * test), rows, np.ones(len(rows))))
    terms, all_rows, values = zip(*variables, strict=True)
    starts = np.cumsum([0, *map(len, all_rows)], dtype=np.int64)
    listed = np.concatenate(all_rows).astype(np.uint32), np.concatenate(values)
    matrix = sparse.csc_array((listed[1], listed[0], starts), (n_rows, len(terms)))
    shares = np.linspace(0, 1, N_CONSTANTS)
    grid = matrix.min() * (1 - shares) + matrix.max() * shares
    constants = np.array([number_symbol(value, 3) for value in grid], np.int32)
    return terms, Terminals(n_rows, starts, *listed, constants)


def _number(table: EncodedFeatures, place: int) -> _Variable:
    """Fill a column's gaps with its middle value."""
    matrix, fill = table.matrix, None
    own = slice(matrix.indptr[place], matrix.indptr[place + 1])
    values = matrix.data[own]
    if np.isnan(values).any():
        fill = float(np.nanquantile(matrix[:, [place]].toarray(), 0.5, method="lower"))
        values = np.where(np.isnan(values), fill, values)
    return _Variable(Reading(table.columns[place].name, fill), matrix.indices[own], values)
