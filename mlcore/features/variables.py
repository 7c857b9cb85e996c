"""The numbers that a formula may read.

A *variable* is either a comparison, which reads as 0 or 1, or column c as it is. The vocabulary
writes the first as the comparison's place, and the second as `-1 - c`.
"""

from typing import NamedTuple

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.comparisons import Comparisons
from mlcore.features.conditions import Conditions
from mlcore.features.vocabulary import MISSING, Vocabulary
from mlcore.kernels.bitsets import count_rows, unpack
from mlcore.rules.expressions import ColumnValue, Condition
from mlcore.support.arrays import Floats, Ints

# A date or an ordered answer is no amount to calculate with, so a formula reads up to this many of
# its cuts. More would crowd out the other variables.
MOST_CUTS_READ = 8


class Variable(NamedTuple):
    term: Condition | ColumnValue
    """It, in the user's own names."""
    rows: Ints
    """The rows in which it is not 0."""
    values: Floats
    """Its values in those rows."""


def with_variables(
    table: EncodedFeatures, vocabulary: Vocabulary, comparisons: Comparisons
) -> Vocabulary:
    """Read a number as it is, and anything else, or a gap, through its comparisons."""
    variables: list[int] = []
    for terminals in np.split(np.arange(vocabulary.n_terminals), comparisons.first_terminal[1:-1]):
        column = vocabulary.column[terminals[0]]
        kind = table.columns[column].kind
        is_gap_test = vocabulary.test[terminals] == MISSING
        constants = terminals[~is_gap_test].tolist()
        if kind == "number" and constants:
            variables.append(-1 - column)
        elif kind in ("date", "ordered"):
            step = len(constants) // MOST_CUTS_READ + 1
            variables += constants[step // 2 :: step]
        elif len(constants) == 2:  # The rarer of two categories says it all.
            variables.append(constants[count_rows(comparisons.holds[constants]).argmin()])
        else:
            variables += constants
        variables += terminals[is_gap_test].tolist()
    fills = [_fill(table, -1 - variable) if variable < 0 else np.nan for variable in variables]
    return vocabulary._replace(variables=np.array(variables, np.int64), fills=np.array(fills))


def read_variables(
    table: EncodedFeatures, vocabulary: Vocabulary, comparisons: Comparisons
) -> list[Variable]:
    """Return each of the vocabulary's variables, with its values on the training rows."""
    conditions = Conditions(vocabulary)
    found = []
    for variable, fill in zip(
        vocabulary.variables.tolist(), vocabulary.fills.tolist(), strict=True
    ):
        if variable < 0:
            column = -1 - variable
            reading = ColumnValue(table.columns[column].name, None if np.isnan(fill) else fill)
            rows, values = table.stored(column)
            found.append(Variable(reading, rows, np.where(np.isnan(values), fill, values)))
        else:
            condition = conditions[2 * variable]
            assert isinstance(condition, Condition)  # Formulas are offered no laws.
            true_in = np.flatnonzero(unpack(comparisons.holds[variable], table.matrix.shape[0]))
            found.append(Variable(condition, true_in, np.ones(len(true_in))))
    return found


def _fill(table: EncodedFeatures, column: int) -> float:
    """Return the middle value of a column that has gaps, and NaN for one that has none."""
    _, stored_values = table.stored(column)
    if not np.isnan(stored_values).any():
        return np.nan
    return float(np.nanquantile(table.values(column), 0.5, method="lower"))
