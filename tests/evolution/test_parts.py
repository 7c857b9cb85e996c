from dataclasses import fields
from functools import cache

import numpy as np
import pandas as pd
import pytest

from mlcore import GCClassifier
from mlcore.evolution.parts import Parts
from mlcore.evolution.settings import PUBLISHED, Settings

NAMES = [field.name for field in fields(Parts)]
UNDER_SURVIVAL = NAMES[: NAMES.index("probes") + 1]

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.uniform(1, 10, (6000, 5)).round(3), columns=list("abcde"))
Y = pd.DataFrame(
    {
        "law": X.a * X.b > 30,
        "edge": X.c > 6.283,
        "gradual": RANDOM.random(len(X)) < (X.d + X.e) / 30,
        "nearly always": RANDOM.random(len(X)) < 0.9,
    }
)


@cache
def learned(*without, **settings):
    trainer = GCClassifier(generations=6, random_state=0, **settings).start(X, Y, without=without)
    while not trainer.ending:
        trainer.step()
    archived = len(trainer.state.main.archive.genomes)
    return [str(rules) for rules in trainer.path()], trainer.state.history, archived


def test_the_default_has_every_part_and_the_published_algorithm_none():
    assert all(vars(Parts.of(Settings())).values())
    assert not any(vars(Parts.of(Settings(**PUBLISHED))).values())


@pytest.mark.parametrize("name", NAMES)
def test_each_part_can_be_left_out_alone_and_that_changes_the_run(name):
    assert [part for part, is_on in vars(Parts.of(Settings(), [name])).items() if not is_on] == [
        name
    ]
    assert learned(name) != learned()


def test_the_survival_switch_is_its_parts_and_nothing_more():
    assert learned(*UNDER_SURVIVAL) == learned(survival=False)


@pytest.mark.parametrize("without", [["probe"], "probes"])
def test_a_name_that_is_no_part_is_refused_with_the_names_of_the_parts(without):
    with pytest.raises(ValueError, match="a list of these parts: survivors, evidence_fitness"):
        GCClassifier().start(X, Y, without=without)
