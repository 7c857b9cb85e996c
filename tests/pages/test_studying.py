import pytest

from mlcore.runs.jobs.studies import Study
from pages.state.parameters import ChosenSettings, changes_text, settings_text


@pytest.mark.parametrize(
    ("kind", "options", "then", "now"),
    [
        ("folds", {}, ", but with Genes: 4, Seed: 7", "Genes: 2, Seed: 0"),
        ("knobs", {"values": {"n_genes": [2]}}, ", but with Genes: 4", "Genes: 2"),
        ("sweep", {"values": {"n_genes": [2, 4]}}, "", ""),
    ],
)
def test_a_study_names_the_settings_that_it_did_not_set_itself(kind, options, then, now):
    chosen = ChosenSettings("gep-mlc").updated({"n_genes": 4, "seed": 7})
    study = Study(kind, {}, {"": chosen.spec}, options)
    assert settings_text(study.settings) == f'the preset "GEP-MLC: formulas"{then}'
    assert changes_text(study, chosen) == ""
    assert changes_text(study, chosen.updated({"n_genes": 2, "seed": 0})) == now


def test_a_stored_comparison_that_lacks_newer_parameters_is_not_out_of_date():
    name, values = ChosenSettings().spec

    def comparison(values):
        return Study("comparison", {}, {"GC-k": (name, values)}, {})

    stored = comparison({"random_state": values["random_state"]})
    assert stored.is_like(comparison(values))
    assert not stored.is_like(comparison(values | {"n_genes": 1}))
