import itertools
import pickle

import pytest

from mlcore import GCClassifier
from mlcore.data.samples import load_sample
from mlcore.support.checking_in import checking_in
from tests.tables import mixed_table

CARE, GARDEN = load_sample("care"), load_sample("garden")
X, Y = mixed_table(900)
CASES = {
    "cover": ((X, Y), {}),
    "steadied": ((CARE.X, CARE.Y), {}),
    "scorecard": ((GARDEN.X, GARDEN.Y), {"voting": "weighted"}),
    "label sets": ((X, Y), {"voting": "first"}),
    "classes": ((X, Y.big + 2 * Y.warm), {}),
}


@pytest.mark.parametrize("nth", [1, 2])
@pytest.mark.parametrize("case", CASES)
def test_an_interrupt_while_the_other_sizes_are_worked_out_loses_none(case, nth):
    data, settings = CASES[case]
    whole, interrupted = (
        GCClassifier(generations=5, random_state=0, **settings).fit(*data).path_ for _ in range(2)
    )
    check_ins = itertools.count(1)

    def press_ctrl_c():
        if next(check_ins) == nth:
            raise KeyboardInterrupt

    with checking_in(press_ctrl_c), pytest.raises(KeyboardInterrupt):
        len(interrupted)
    assert len(whole) > 1
    assert list(interrupted) == list(whole) == list(pickle.loads(pickle.dumps(interrupted)))
    assert interrupted.chosen == whole.chosen
