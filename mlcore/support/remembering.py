"""Working a thing out once for an object that never changes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Result = TypeVar("Result")
Rest = ParamSpec("Rest")


def remembered(
    function: Callable[Concatenate[Owner, Rest], Result],
) -> Callable[Concatenate[Owner, Rest], Result]:
    """Like `functools.cache`, but results go when the first argument does.

    So a result must not refer to that argument.
    """
    results: WeakKeyDictionary[Any, dict[Any, Result]] = WeakKeyDictionary()

    @wraps(function)
    def recall(owner: Owner, /, *rest: Rest.args, **named: Rest.kwargs) -> Result:
        known, key = results.setdefault(owner, {}), (rest, *named.items())
        if key not in known:
            known[key] = function(owner, *rest, **named)
        return known[key]

    return recall
