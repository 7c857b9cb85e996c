"""Long work checks in often, so that whoever began it can hold it up or end it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

CheckIn = Callable[[], None]
Item = TypeVar("Item")

# A few hundredths of a second of work on texts.
_ITEMS_BETWEEN_CHECK_INS = 2000

_listener: ContextVar[CheckIn | None] = ContextVar("listener", default=None)
_counter: ContextVar[Callable[[float], None] | None] = ContextVar("counter", default=None)


class Interrupted(BaseException):
    """Ends work from a check-in. Not an Exception, which would be reported as a failure."""


@contextmanager
def checking_in(listener: CheckIn) -> Iterator[None]:
    """Within this, the thread's work calls `listener`, which may wait or raise."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def counting_seconds(counter: Callable[[float], None]) -> Iterator[None]:
    """Within this, `counter` hears of the processor time that other processes spend on the work."""
    token = _counter.set(counter)
    try:
        yield
    finally:
        _counter.reset(token)


def count_seconds(seconds: float) -> None:
    if counter := _counter.get():
        counter(seconds)


def current_listener() -> CheckIn:
    """Return this thread's listener, for work that goes on in other threads."""
    return _listener.get() or (lambda: None)


def is_heard() -> bool:
    return _listener.get() is not None


def check_in() -> None:
    """Hold no lock that others need: this may wait for long."""
    if listener := _listener.get():
        listener()


def with_check_ins(items: Iterable[Item]) -> Iterator[Item]:
    """Yield some items that each take microseconds, such as a column's cells, and check in."""
    for place, item in enumerate(items):
        if place % _ITEMS_BETWEEN_CHECK_INS == 0:
            check_in()
        yield item
