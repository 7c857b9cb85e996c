"""Compiling the engine ahead of the first run."""

import threading

import numpy as np

from mlcore.learners.gc import GCClassifier


def compile_engine() -> None:
    X = np.random.default_rng(0).random((200, 3))
    Y = np.column_stack([X > 0.5, X[:, 0] > X[:, 1]])  # A law, so that its kernel is needed too.
    for voting in ("any", "weighted"):
        GCClassifier(voting=voting, generations=2, random_state=0).fit(X, Y)
    GCClassifier(guidance="y0 PRECISION 0.9\nNEVER x2", generations=2, random_state=0).fit(X, Y)


_thread = threading.Thread(target=compile_engine, daemon=True)


def start() -> None:
    if _thread.ident is None:
        _thread.start()


def is_compiling() -> bool:
    return _thread.is_alive()
