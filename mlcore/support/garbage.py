"""Sparing long work the garbage collector's searches."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """For importing and compiling, which make many objects that last. None is searched later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
