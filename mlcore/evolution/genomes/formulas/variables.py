"""What a formula may read, and the values of that on the training rows."""

import numpy as np
from scipy import sparse

from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.formulas.genome import Terminals, number_symbol
from mlcore.features.comparisons import MISSING, Comparisons, Vocabulary
from mlcore.kernels.bitsets import Floats, Ints, sizes, unpack
from mlcore.rules.expressions import Condition, Reading

N_CONSTANTS, DATE_CUTS = 20, 8


def with_variables(
    table: EncodedFeatures, vocabulary: Vocabulary, comparisons: Comparisons
) -> Vocabulary:
    """Read a number as it is, and anything else, or a gap, as a comparison that is 0 or 1."""
    variables = []
    for start, stop in zip(comparisons.first[:-1], comparisons.first[1:], strict=True):
        place, has_gaps = vocabulary.column[start], vocabulary.test[stop - 1] == MISSING
        tests, kind = list(range(start, stop - has_gaps)), table.columns[place].kind
        if kind == "number" and tests:
            tests = [-1 - place]
        elif kind in ("date", "ordered"):
            step = len(tests) // DATE_CUTS + 1
            tests = tests[step // 2 :: step]
        elif len(tests) == 2:  # The rarer of two categories says it all.
            tests = [tests[sizes(comparisons.holds[tests]).argmin()]]
        variables += tests + [stop - 1] * int(has_gaps)
    fills = [_fill(table, -1 - own) if own < 0 else np.nan for own in variables]
    return vocabulary._replace(variables=np.array(variables, np.int64), fills=np.array(fills))


def find_terminals(
    table: EncodedFeatures, vocabulary: Vocabulary, comparisons: Comparisons
) -> tuple[tuple[Condition | Reading, ...], Terminals]:
    """Return each variable in words, and its values."""
    decoder, n_rows = Decoder(vocabulary), table.matrix.shape[0]
    variables: list[tuple[Condition | Reading, Ints, Floats]] = []
    for own, fill in zip(vocabulary.variables.tolist(), vocabulary.fills.tolist(), strict=True):
        if own < 0:
            term = Reading(table.columns[-1 - own].name, None if np.isnan(fill) else fill)
            rows, numbers = _stored(table, -1 - own)
            variables.append((term, rows, np.where(np.isnan(numbers), fill, numbers)))
        else:
            rows = np.flatnonzero(unpack(comparisons.holds[own], n_rows))
            condition = decoder.condition(2 * own)
            assert isinstance(condition, Condition)
            variables.append((condition, rows, np.ones(len(rows))))
    terms, all_rows, values = zip(*variables, strict=True)
    starts = np.cumsum([0, *map(len, all_rows)], dtype=np.int64)
    listed = np.concatenate(all_rows).astype(np.uint32), np.concatenate(values)
    matrix = sparse.csc_array((listed[1], listed[0], starts), (n_rows, len(terms)))
    shares = np.linspace(0, 1, N_CONSTANTS)
    grid = matrix.min() * (1 - shares) + matrix.max() * shares
    constants = np.array([number_symbol(value, 3) for value in grid], np.int32)
    return terms, Terminals(n_rows, starts, *listed, constants)


def _fill(table: EncodedFeatures, place: int) -> float:
    """Return the middle value of a column that has gaps."""
    if not np.isnan(_stored(table, place)[1]).any():
        return np.nan
    return float(np.nanquantile(table.values(place), 0.5, method="lower"))


def _stored(table: EncodedFeatures, place: int) -> tuple[Ints, Floats]:
    """Return the rows in which a column is not 0, and its values there."""
    own = slice(table.matrix.indptr[place], table.matrix.indptr[place + 1])
    return table.matrix.indices[own], table.matrix.data[own]
