"""Learners that misbehave. Other processes import them from here."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

from mlcore.data.dataset import Dataset
from mlcore.learners.classic.constant import Constant
from tests.tables import mixed_table


def dataset(name="mixed", n_rows=90):
    return Dataset(name, *mixed_table(n_rows))


@dataclass(kw_only=True, eq=False, repr=False)
class Odd(Constant):
    """Writes a line to the file `log` for each fit, and then does what `habit` says."""

    habit: str = ""
    log: str = os.devnull

    def fit(self, X, y):
        with Path(self.log).open("a") as log:
            print(os.getpid(), file=log)
        if self.habit == "raises":
            raise ValueError("No good.")
        if self.habit == "crashes":
            os._exit(3)
        while self.habit == "spins":
            pass
        if self.habit == "waits" and not Path(f"{self.log}.go").exists():
            threading.Event().wait()  # Until its process is ended.
        return super().fit(X, y)


def fits_in(log):
    return log.read_text().split() if log.exists() else []
