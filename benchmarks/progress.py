"""Remembering measurements, so that parts share their fits and an interrupted run goes on."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

Figures = dict[str, Any]
"""The results of one measurement by their names, in types that JSON can hold."""

_P = ParamSpec("_P")
_measured: dict[str, Figures] = {}
_file: Path | None = None


def keep_in(path: Path) -> None:
    """Take over the measurements that a file holds, and add to it every later one.

    Nothing checks that they were made by today's code, so start a new file after a change.
    """
    global _file  # noqa: PLW0603
    _file = path
    if path.exists():
        _measured.update(json.loads(line) for line in path.read_text("utf-8").splitlines())


def remembered(measure: Callable[_P, Figures]) -> Callable[_P, Figures]:
    """Make each measurement once. It is known by the function's name and its arguments' `repr`."""

    @wraps(measure)
    def measure_once(*args: _P.args, **kwargs: _P.kwargs) -> Figures:
        key = f"{measure.__name__} {args} {dict(sorted(kwargs.items()))}"
        if key not in _measured:
            _measured[key] = measure(*args, **kwargs)
            if _file is not None:
                with _file.open("a", encoding="utf-8") as file:
                    print(json.dumps([key, _measured[key]], default=float), file=file)
        return _measured[key]

    return measure_once
