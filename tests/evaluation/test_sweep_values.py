import pytest

from mlcore import DataError
from mlcore.data.samples import load_sample
from mlcore.evaluation.tuning.knobs import knob_values
from mlcore.evaluation.tuning.sweep_values import (
    parse_values,
    sweepable,
    typed_values,
    values_around,
)
from mlcore.evolution.settings import PARAMETERS, PUBLISHED, Settings

GARDEN = load_sample("garden")
N_LABELS = GARDEN.Y.shape[1]
SETTINGS = [Settings(), Settings(**PUBLISHED), Settings(generations=0, min_coverage=3, n_genes=16)]


@pytest.mark.parametrize("settings", SETTINGS)
def test_suggested_values_are_allowed_and_hold_the_current_one(settings):
    for name in sweepable(settings, GARDEN):
        values = values_around(settings, name, N_LABELS)
        assert len(values) > 1
        assert all(map(PARAMETERS[name].accepts, values))
        assert getattr(settings, name) in values
        if PARAMETERS[name].limits:
            assert parse_values(name, typed_values(values)) == values


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_knobs_sweep_has_the_values_at_which_its_effect_was_seen(settings):
    for name, values in knob_values(settings, GARDEN).items():
        assert set(values) < set(values_around(settings, name, N_LABELS))


def test_an_unset_budget_stands_where_its_number_would():
    assert values_around(Settings(), "max_conditions", 3) == [12, 25, 50, 100, None, 400]
    assert values_around(Settings(final_selection=False), "max_conditions", 3)[-1] is None


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ({"voting": "weighted"}, {"min_precision", "final_selection"}),
        ({"voting": "first"}, {"consequents", "contains_consequents"}),
        ({"genome": "formulas"}, {"laws", "quantile_thresholds"}),
        ({"populations": "per_label"}, {"voting", "consequents", "contains_consequents"}),
    ],
)
def test_parameters_that_do_not_apply_are_not_offered(values, names):
    assert set(sweepable(Settings(), GARDEN)) - set(sweepable(Settings(**values), GARDEN)) == names


def test_laws_are_not_offered_without_two_columns_of_numbers():
    assert "laws" in sweepable(Settings(), GARDEN)
    assert "laws" not in sweepable(Settings(), load_sample("banking"))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("50,100, 200", [50, 100, 200]),
        ("5, 10,20", [5, 10, 20]),
        ("10,20,300", [10, 20, 300]),
        ("50,100", [50, 100]),
        ("10, 1,000", [10, 1000]),
        ("20, 10,100", [20, 10, 100]),
        ("10, 50,100", [10, 50, 100]),
        ("1,000", [1000]),
        ("5; 2,500 7,", [5, 2500, 7]),
        ("5,10, Automatic", [5, 10, None]),
    ],
)
def test_typed_values_are_read_as_they_are_meant(text, values):
    assert parse_values("generations", text) == values


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("generations", "10,1,000", "could be one value or several"),
        ("max_conditions", "10, 1,500", "could be one value or several"),
        ("max_conditions", "1,500", "could be one value or several"),
        ("mutation_rate", "0,1; 1", "could be one value or several"),
        ("n_genes", "2, automatic", "must be a whole number"),
        ("n_genes", " , ", "Type some values"),
    ],
)
def test_a_list_that_is_unclear_is_refused(name, text, message):
    with pytest.raises(DataError, match=message):
        parse_values(name, text)
