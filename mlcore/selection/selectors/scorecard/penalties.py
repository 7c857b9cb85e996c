"""How hard a scorecard's weights are shrunk, and what its conditions must gain.

The constants were set by the held-out micro-F1 of the ten benchmark sets.
"""

import numpy as np

from mlcore.evolution.settings import usual_budget
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Flags
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.scorecard.model import Penalty, Scorecard

# The mild model, for one row that is no copy. `Penalty` explains the fields. The ridge does most of
# the work against overfitting, so the prices are low.
MILD = Penalty(ridge=400.0, taper=0.5, fair_price=0.5, further_label_price=0.3)
# The sure model divides the ridge by this. Gains then grow about as much, so its prices do too.
SURE_SCALE = 10

# Labels that are rarer than this on average have few rows for each rule. They get less of the
# ridge, down to the next share.
COMMON_FREQUENCY = 0.15
RARE_RIDGE_SHARE = 0.6

# A table with few rows gets a ridge of at most their number, or down to this share of that if it is
# clean. To tell, a quick model takes the rules that pay high prices, under hardly any penalty.
CLEAN_RIDGE_SHARE = 0.4
QUICK = Penalty(ridge=5.0, taper=1.0, fair_price=10.0, further_label_price=0.3)
# The share of the Hessian that the quick model leaves in noisy labels.
LEFT_IN_NOISY_LABELS = 0.6

# A budget above the usual one is best spent on more rules that each say less. So with up to this
# many times the budget, that ratio to PRICE_POWER divides the price and multiplies the taper, and
# the result to RIDGE_POWER multiplies the ridge.
MOST_BUDGET_RATIO = 10
PRICE_POWER = 0.75
RIDGE_POWER = 0.65


def mild_and_sure_penalties(pool: Pool, task: Task, eligible: Flags) -> tuple[Penalty, Penalty]:
    budget_ratio = float(np.clip(task.budget / usual_budget(task.n_labels), 1, MOST_BUDGET_RATIO))
    discount = budget_ratio**PRICE_POWER
    mild = Penalty(
        ridge=_ridge(pool, task, eligible) * discount**RIDGE_POWER,
        taper=MILD.taper * discount,
        fair_price=MILD.fair_price * task.copies / discount,
        further_label_price=MILD.further_label_price * task.copies,
    )
    sure = Penalty(
        ridge=mild.ridge / SURE_SCALE,
        taper=MILD.taper,
        fair_price=mild.fair_price * SURE_SCALE,
        further_label_price=mild.further_label_price * SURE_SCALE,
    )
    return mild, sure


def _ridge(pool: Pool, task: Task, eligible: Flags) -> float:
    commonness = float(np.clip(task.frequencies.mean() / COMMON_FREQUENCY, RARE_RIDGE_SHARE, 1))
    full_ridge = MILD.ridge * task.copies * commonness
    n_rows = float(task.n_known.mean())
    if n_rows * CLEAN_RIDGE_SHARE >= full_ridge:  # Then it does not matter how clean the table is.
        return full_ridge
    # Squared, so that a table which is only fairly clean gets much of the relief.
    share = np.clip(_noisiness(pool, task, eligible) ** 2, CLEAN_RIDGE_SHARE, 1)
    return min(full_ridge, n_rows * float(share))


def _noisiness(pool: Pool, task: Task, eligible: Flags) -> float:
    """Return about 1 for noisy labels, and 0 for those that a few sure rules explain."""
    model = Scorecard(pool, task, eligible, QUICK)
    at_first = model.total_hessian
    for price in (2 * QUICK.fair_price, QUICK.fair_price):
        model.add_rules(price * task.copies, usual_budget(task.n_labels))
    return model.total_hessian / at_first / LEFT_IN_NOISY_LABELS
