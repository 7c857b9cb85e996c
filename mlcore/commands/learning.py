"""What `fit` and `update` share: holding out rows, and learning from the rest."""

from argparse import Namespace
from functools import partial
from typing import Any

import pandas as pd

from mlcore.commands import console
from mlcore.data.dataset import Dataset
from mlcore.data.splits import USUAL_SHARE, Split, hold_out
from mlcore.support.errors import DataError
from mlcore.support.processes import at_each_tick
from mlcore.warmup.precompiling import PRECOMPILER


def split(arguments: Namespace, data: Dataset, by: pd.Series | None) -> Split:
    return hold_out(data, _held_out_share(arguments, data), seed=0, by=by)


def _held_out_share(arguments: Namespace, data: Dataset) -> float:
    """No rows are held out unless a flag asks for it."""
    share = arguments.hold_out
    has_column = arguments.hold_out_by is not None
    if data.given_test is not None and (share or has_column):
        flag = "--hold-out-by" if has_column else "--hold-out"
        raise DataError(f"There is a test file, whose rows are held out. Leave out {flag}.")
    if share is None:
        return USUAL_SHARE if has_column else 0
    if share == 0 and has_column:
        raise DataError("--hold-out 0 holds out no rows. Give a share, or leave out --hold-out-by.")
    return share


def fitted(learner: Any, data: Dataset, rows: Any) -> Any:
    X, Y = data.X.iloc[rows], data.Y.iloc[rows]
    PRECOMPILER.start()
    try:
        console.show_progress("Learning")
        # This thread waits for the kernels, so another says how far they have got.
        with at_each_tick(partial(_show_compiling, set())):
            for trainer in learner.fit_in_steps(X, Y, data.weights_of(rows)):
                total = "" if learner.generations is None else f" of {learner.generations}"
                console.show_progress(f"Generation {trainer.generation}{total}")
        return learner
    finally:
        console.show_progress("")


def _show_compiling(told: set[str]) -> None:
    """Draw the bar of any compiling that is awaited. `told` has the purposes named so far."""
    if compiling := PRECOMPILER.progress():
        # A log gets no bar, but should know why it waits.
        if compiling.purpose not in told:
            told.add(compiling.purpose)
            console.show_progress("")
            console.note([compiling.sentence])
        console.show_bar(compiling.share_done, "Compiling")
