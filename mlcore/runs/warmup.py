"""Compiling the engine ahead of the first run."""

import threading

import numpy as np

from mlcore.learners.gc import GCClassifier


def compile_engine() -> None:
    X = np.random.default_rng(0).random((200, 3))
    for voting in ("any", "weighted"):
        GCClassifier(voting=voting, generations=2, random_state=0).fit(X, X > 0.5)


_thread = threading.Thread(target=compile_engine, daemon=True)


def start() -> None:
    if _thread.ident is None:
        _thread.start()


def is_compiling() -> bool:
    return _thread.is_alive()
