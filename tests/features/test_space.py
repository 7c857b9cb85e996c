"""The feature space's bitsets and bins, against the conditions that it would print."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from mlcore import GCClassifier
from mlcore.data.encoding import encode_features
from mlcore.evolution.state import State
from mlcore.features import binning, space
from mlcore.features.conditions import Conditions
from mlcore.features.derivations import DERIVATIONS, Derivation
from mlcore.features.derived import DerivedColumn
from mlcore.features.rounding import shortest_decimal
from mlcore.features.space import Blueprint, build_space, restore_space
from mlcore.features.vocabulary import ABOVE, EQUALS
from mlcore.kernels.bitsets import unpack
from mlcore.kernels.threads import Workers
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.expressions import ColumnValue, Formula, Operation
from tests.tables import mixed_table


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("even_grid", [False, True])
def test_each_comparison_holds_where_its_condition_does(even_grid, n_jobs):
    X, _ = mixed_table(400)
    rows = np.random.default_rng(0).integers(len(X), size=300)  # As weights repeat them, unsorted.
    built = build_space(encode_features(X).rows(rows), Workers(n_jobs), even_grid=even_grid)
    conditions, holds = Conditions(built.vocabulary), built.comparisons.holds
    printed = [conditions[2 * comparison] for comparison in range(len(holds))]
    expected = CoverCache(X.iloc[rows], conditions.columns).covers(printed)
    assert (unpack(holds, len(rows)) == expected).all()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_row_lists_each_of_its_bins_but_the_usual_ones(n_jobs):
    X, _ = mixed_table(2 * binning.ROWS_IN_A_BLOCK + 70)
    comparisons = build_space(encode_features(X), Workers(n_jobs)).comparisons
    holds, bins = unpack(comparisons.holds, len(X)), []
    for feature, start in enumerate(comparisons.first_terminal[:-1]):
        is_its = comparisons.feature == feature
        tests, its_holds = comparisons.test[is_its], holds[is_its]
        if tests[0] == EQUALS:
            place = np.where(its_holds[tests == EQUALS].any(axis=0), its_holds.argmax(axis=0), -1)
        else:
            place = its_holds[tests == ABOVE].sum(axis=0)
        is_gap = its_holds[-1] & (tests[-1] not in (ABOVE, EQUALS))
        bins.append(start + feature + np.where(is_gap, len(tests), place))
    bins = np.column_stack(bins)
    is_listed = bins != comparisons.usual_bin
    assert comparisons.row_bins.tolist() == bins[is_listed].tolist()
    assert np.diff(comparisons.row_starts).tolist() == is_listed.sum(axis=1).tolist()


@pytest.mark.parametrize(("n_columns", "n_binned"), [(4, [4, 1]), (20, [20, 21])])
def test_a_law_is_binned_alone_unless_it_changes_the_others_cuts(n_columns, n_binned, monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 10, (1000, n_columns)).round(2))
    table, Y = encode_features(X), (X[0] * X[1] > 30).to_numpy()[:, None]
    found, bin_columns = [], space.bin_columns

    def counting(table, vocabulary, workers, extending=None):
        found.append(len(table.columns) - (len(extending.column) if extending else 0))
        return bin_columns(table, vocabulary, workers, extending)

    monkeypatch.setattr(space, "bin_columns", counting)
    built = build_space(table, Workers(), labels=(Y, Y | True))
    assert found == n_binned
    stored = Blueprint.from_arrays(built.blueprint.to_arrays())
    restored = restore_space(table, stored, Workers())
    assert all(map(np.array_equal, built.comparisons, restored.comparisons))


class SquareColumn(DerivedColumn):
    n_conditions = 2

    def condition(self, low, high):
        square = Operation("×", ColumnValue(self.name), ColumnValue(self.name))
        return Formula(square, ">", shortest_decimal(low, high))


class Square(NamedTuple):
    of: int

    def fits(self, columns):
        return 0 <= self.of < len(columns)

    def column(self, columns):
        return SquareColumn(columns[self.of].name, "number")

    def values(self, table):
        return table.values(self.of) ** 2


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_a_new_kind_of_condition_is_learned_guided_and_stored_once_it_is_listed(
    voting, monkeypatch
):
    squares = Derivation(Square, lambda plain: [*map(Square, range(len(plain.table.columns)))])
    monkeypatch.setitem(DERIVATIONS, "squares", squares)
    random = np.random.default_rng(0)
    # The square of `sign` has one value and gaps, so no condition can be made of it.
    X = pd.DataFrame({"sign": random.choice([-1, 1, np.nan], 2000), "x": random.normal(size=2000)})
    y = (X.x.round(2).abs() > 1).to_frame("far")
    model = GCClassifier(voting=voting, n_genes=1, head_length=1, max_conditions=4, random_state=0)
    model.set_params(generations=2, warm_start=True).fit(X := X.round(2), y)
    model._state = State.from_npz(model._state.to_npz())
    model.set_params(generations=4).fit(X, y)
    assert str(model.rules_).startswith("IF x × x ")
    assert model.score(X, y) == 1
    assert len(X.columns) not in model._state.features.vocabulary.column
    guided = model.set_params(guidance="far RISES WITH x", warm_start=False).fit(X, y)
    assert "×" not in str(guided.rules_)
