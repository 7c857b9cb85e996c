"""The kinds of derived column that a run looks for, and so its further kinds of condition.

To add one, write a module as `laws/` does, and list it in DERIVATIONS. It needs three things:

- a `DerivedColumn`, which spells a comparison as a condition of `rules/expressions.py`;
- a `Recipe`, which makes that column and its values from the plain table;
- a function that finds the recipes worth having.

Cutting, searching, selecting, guidance and storing then work by themselves. Derived columns are
made only from plain ones, and are offered neither to formulas nor on the even grid. Flags are not
listed here: every learner needs them, so they come with the table.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.derived import Recipe
from mlcore.features.laws.columns import Law
from mlcore.features.laws.search import find_laws
from mlcore.features.plain import PlainSpace


class Derivation(NamedTuple):
    recipe_type: Any
    """The named tuple's class."""
    find: Callable[[PlainSpace], Sequence[Recipe]]


# Stored runs have an array of each name, and their columns stand in this order. So add at the end.
DERIVATIONS: dict[str, Derivation] = {"laws": Derivation(Law, find_laws)}


def with_derived_columns(table: EncodedFeatures, recipes: Iterable[Recipe]) -> EncodedFeatures:
    recipes = list(recipes)
    if not recipes:
        return table
    columns = [recipe.column(table.columns) for recipe in recipes]
    values = sparse.csc_array(np.column_stack([recipe.values(table) for recipe in recipes]))
    return EncodedFeatures((*table.columns, *columns), sparse.hstack([table.matrix, values], "csc"))
