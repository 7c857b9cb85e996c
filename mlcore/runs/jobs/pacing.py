"""How much of a run's time goes to scoring generations for its viewers, and to checkpoints."""

import time
from collections.abc import Callable

# Scoring generations may take as long as breeding and pacing them, and over a run this much more,
# so that even the quickest run has a curve.
SPARE_LOOKING_SECONDS = 0.2
# Someone is waiting for a live try, so its curves get fewer points.
TRY_LOOKING_SHARE = 0.4
# A live try that ends within this time chooses its rules only once, at its end.
QUICK_TRY_SECONDS = 0.6
# The most work that a crash loses, unless storing is slow.
CHECKPOINT_SECONDS = 5.0
# Storing may take this share of the time.
STORING_SHARE = 0.1


class Pacer:
    def __init__(self, is_try: bool) -> None:
        self._looking_share = TRY_LOOKING_SHARE if is_try else 1
        self._debt = 0.0
        """The seconds by which scoring is ahead of its share."""
        self._next_checkpoint = time.monotonic()
        self._first_look = time.monotonic()
        if is_try:  # It is over in a moment, and the next one replaces it.
            self._next_checkpoint += CHECKPOINT_SECONDS
            self._first_look += QUICK_TRY_SECONDS

    @property
    def is_first_look_due(self) -> bool:
        return time.monotonic() >= self._first_look

    def look_if_affordable(self, earned: float, look: Callable[[], None] | None) -> None:
        """Credit some seconds of breeding, and call `look` if they have paid for the last one."""
        self._debt -= earned * self._looking_share
        if look and self._debt < 0:
            self._debt += _timed(look)
        self._debt = max(self._debt, 0.0)

    def save_if_due(self, save: Callable[[], None]) -> None:
        if (now := time.monotonic()) >= self._next_checkpoint:
            self._next_checkpoint = now + max(CHECKPOINT_SECONDS, _timed(save) / STORING_SHARE)


def _timed(action: Callable[[], None]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began
