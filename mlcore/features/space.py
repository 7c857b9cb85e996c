"""The feature space: all the conditions that one run's rules may use, and the rows of each."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.binning import bin_columns
from mlcore.features.comparisons import ALL_ROWS, Comparisons, compare
from mlcore.features.cuts import cuts_per_column, grid_vocabulary, quantile_vocabulary
from mlcore.features.derivations import DERIVATIONS, with_derived_columns
from mlcore.features.derived import Recipe
from mlcore.features.flags import Terms, terms_of
from mlcore.features.plain import PlainSpace
from mlcore.features.variables import with_variables
from mlcore.features.vocabulary import ABOVE, Vocabulary
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Flags
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array

_VOCABULARY_TYPES = {
    "column": np.int64,
    "test": np.int64,
    "low": np.float64,
    "high": np.float64,
    "literal": np.int64,
    "variables": np.int64,
    "fills": np.float64,
}


class Blueprint(NamedTuple):
    """All that was chosen for a feature space. With the same rows, it gives the same space again.

    A run stores this, so its genomes keep their meaning when the way of choosing changes.
    """

    terms: Terms
    recipes: Mapping[str, Sequence[Recipe]]
    """Of the derived columns, by the name of their kind in DERIVATIONS."""
    vocabulary: Vocabulary

    def to_arrays(self) -> dict[str, Any]:
        arrays = {"terms": as_array(self.terms)}
        for name, derivation in DERIVATIONS.items():
            n_fields = len(derivation.recipe_type._fields)
            arrays[name] = np.array(self.recipes.get(name, []), np.int64).reshape(-1, n_fields)
        for name in _VOCABULARY_TYPES:
            arrays[f"vocabulary_{name}"] = getattr(self.vocabulary, name)
        return arrays

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Any]) -> "Blueprint":
        """Read what `to_arrays` gave. `restore_space` checks it, and adds the table's columns."""
        terms = dict(json.loads(saved["terms"].tobytes()))
        recipes = {
            name: list(map(derivation.recipe_type._make, saved[name].astype(np.int64).tolist()))
            for name, derivation in DERIVATIONS.items()
            if name in saved
        }
        arrays = {
            name: saved[f"vocabulary_{name}"].astype(dtype)
            for name, dtype in _VOCABULARY_TYPES.items()
        }
        return cls(
            terms={name: list(map(str, sought)) for name, sought in terms.items()},
            recipes=recipes,
            vocabulary=Vocabulary(columns=(), **arrays),
        )


@dataclass(frozen=True)
class FeatureSpace:
    blueprint: Blueprint
    table: EncodedFeatures
    """The real values: the user's columns, and then the derived ones."""
    comparisons: Comparisons

    @property
    def vocabulary(self) -> Vocabulary:
        return self.blueprint.vocabulary

    @property
    def n_rows(self) -> int:
        return self.table.matrix.shape[0]

    @property
    def n_features(self) -> int:
        return len(self.comparisons.usual_bin)

    @property
    def n_tries(self) -> float:
        """How many independent comparisons its own are worth, to a search for the luckiest.

        Neighbouring cuts are nearly the same try. In simulated noise, 16 count as 10, and 128 as
        24: about twice the root of their number.
        """
        is_cut = self.comparisons.test == ABOVE
        n_cuts = np.bincount(self.comparisons.feature, is_cut)
        return float(np.minimum(n_cuts, 2 * np.sqrt(n_cuts)).sum() + np.count_nonzero(~is_cut))

    @property
    def all_rows(self) -> Bits:
        return self.comparisons.known[ALL_ROWS]


def build_space(
    table: EncodedFeatures,
    workers: Workers,
    *,
    even_grid: bool = False,
    for_formulas: bool = False,
    labels: tuple[Flags, Flags] | None = None,
    left_out: Collection[str] = (),
) -> FeatureSpace:
    """Cut each column, look for derived ones such as laws, and make every comparison on every row.

    Derived columns are sought only if `labels` gives Y and which of its cells are known, each of
    shape (n_rows, n_labels). `left_out` names kinds of them not to seek.
    """
    vocabulary = (grid_vocabulary if even_grid else quantile_vocabulary)(table, workers)
    binned = bin_columns(table, vocabulary, workers)

    recipes = {}
    if labels and not (even_grid or for_formulas):
        plain = PlainSpace(table, vocabulary, binned.holds, *labels, workers)
        recipes = {
            name: kind.find(plain) for name, kind in DERIVATIONS.items() if name not in left_out
        }
    if any(recipes.values()):
        n_cuts = cuts_per_column(table)
        table = with_derived_columns(table, chain(*recipes.values()))
        # The numeric columns share their cuts with the new ones. If that leaves each as many as it
        # had, only the new ones remain to be done.
        cuts_stay = cuts_per_column(table) == n_cuts
        vocabulary = quantile_vocabulary(table, workers, vocabulary if cuts_stay else None)
        binned = bin_columns(table, vocabulary, workers, binned if cuts_stay else None)

    comparisons = compare(table, vocabulary, binned, workers)
    if for_formulas:
        vocabulary = with_variables(table, vocabulary, comparisons)
    return FeatureSpace(Blueprint(terms_of(table.columns), recipes, vocabulary), table, comparisons)


def restore_space(table: EncodedFeatures, blueprint: Blueprint, workers: Workers) -> FeatureSpace:
    """Make a stored space again, from a table with the flags of its terms."""
    misfit = DataError("The run's comparisons do not fit its data.")
    recipes = list(chain(*blueprint.recipes.values()))
    if not all(recipe.fits(table.columns) for recipe in recipes):
        raise misfit
    table = with_derived_columns(table, recipes)
    vocabulary = blueprint.vocabulary._replace(columns=table.columns)
    if not vocabulary.fits(table):
        raise misfit
    comparisons = compare(table, vocabulary, bin_columns(table, vocabulary, workers), workers)
    return FeatureSpace(blueprint._replace(vocabulary=vocabulary), table, comparisons)
