"""How much of a run's time goes to scoring generations for its viewers, and to checkpoints."""

import time
from collections.abc import Callable

SPARE_LOOKING_SECONDS = 0.2
"""Scoring generations may take as long as breeding and pacing them, and over a run this much."""
TRY_LOOKING_SHARE = 0.4
"""Someone is waiting for a live try, so its curves get fewer points."""
CHECKPOINT_SECONDS = 5.0


class Pacer:
    def __init__(self, is_try: bool) -> None:
        self._share, self._debt = TRY_LOOKING_SHARE if is_try else 1, 0.0
        # A try is over in a moment, and what it replaces needs no checkpoint.
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS * is_try

    def look_if_affordable(self, earned: float, look: Callable[[], None] | None) -> None:
        self._debt -= earned * self._share
        if look and self._debt < 0:
            self._debt += _timed(look)
        self._debt = max(self._debt, 0.0)

    def save_if_due(self, save: Callable[[], None]) -> None:
        if (now := time.monotonic()) >= self._next_checkpoint:
            self._next_checkpoint = now + max(CHECKPOINT_SECONDS, 10 * _timed(save))


def _timed(action: Callable[[], None]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began
