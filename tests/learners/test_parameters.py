import numpy as np
import pytest

from mlcore import LEARNERS, DataError, make_learner
from mlcore.learners.specs import learner_of
from mlcore.support.parameters import declared
from tests.tables import mixed_table

OF_SCIKIT_LEARN = {"random_state", "n_jobs", "warm_start"}


@pytest.mark.parametrize("name", LEARNERS)
def test_every_parameter_is_declared_and_is_checked_in_python_and_as_text(name):
    usual = make_learner(name).get_params()
    assert declared(make_learner(name)).keys() == usual.keys() - OF_SCIKIT_LEARN
    for key in usual.keys() - OF_SCIKIT_LEARN:
        assert learner_of(f"{name}:{key}={usual[key]}").get_params() == usual
        if key != "guidance":  # Any text will do, until it is read beside the data.
            with pytest.raises(DataError, match=f"{name}: {key} must be"):
                learner_of(f"{name}:{key}=-1")
        with pytest.raises(ValueError, match=f"{key} must be"):
            make_learner(name, **{key: -1}).fit(*mixed_table(10))


@pytest.mark.parametrize(
    ("name", "key", "good", "bad"),
    [
        ("ml-knn", "k", [1, True, np.int8(3), 10**12], [0, 2.0, "3", None]),
        ("br-logistic", "C", [1e-300, 7, np.float32(2), 1e300], [0, np.inf, np.nan, None]),
        ("pcc", "epsilon", [0, 0.5], [-1e-9, 0.51]),
        ("gfm", "independent", [True, np.False_, 1, 0.0], [2, "yes", None, [True]]),
        ("plt", "top_k", [None, 1], [0, 1.0]),
    ],
)
def test_the_edges_of_what_is_allowed(name, key, good, bad):
    parameter = declared(make_learner(name))[key]
    assert [value for value in [*good, *bad] if parameter.accepts(value)] == good


def test_scikit_learns_own_parameters_can_be_typed():
    learner = learner_of("gc-k:n_jobs=-1:warm_start=yes:random_state=3")
    assert (learner.n_jobs, learner.warm_start, learner.random_state) == (-1, True, 3)
    for text in ("n_jobs=0", "n_jobs=1.5", "warm_start=2", "random_state=-1"):
        with pytest.raises(DataError, match="must be"):
            learner_of(f"gc-k:{text}")
