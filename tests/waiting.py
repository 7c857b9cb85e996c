"""Waiting for what another thread or process does, where it sets no event."""

import time

# Only a test that fails waits this long. On a new machine, the work may have to compile kernels.
PATIENCE_SECONDS = 300


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "It never came to that."
        time.sleep(0.005)
