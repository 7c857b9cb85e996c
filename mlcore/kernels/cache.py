"""Keeping compiled kernels on disk, each in a file named after all that its code depends on.

numba's own cache misses a change to a callee in another file, trusts a damaged file, and can mix
up two kernels that two processes store at once. This one builds on numba's private classes, so
requirements.txt allows only the minor version that tests/kernels/test_compiling.py has passed with.
"""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from mlcore.support.atomic_write import write_atomically

METHOD_NAMES: set[str] = set()
"""The methods of NamedTuples that kernels may call."""
_expected: dict[Path, Callable[[], None]] = {}


class KernelCache(NullCache):
    """What numba asks before it compiles a function for some types, and tells afterwards."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        file = file_of(self._function, signature)
        if wait := _expected.pop(file, None):
            wait()
        try:
            return CompileResult._rebuild(context, *pickle.loads(file.read_bytes()))
        except Exception:  # The file is missing, or damaged: unpickling can then raise anything.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Dynamic globals are addresses in this process.
        if is_writable() and not compiled.library.has_dynamic_globals:
            with suppress(OSError):  # A cache that cannot be written only costs time.
                write_atomically(file_of(self._function, signature), dumps(compiled._reduce()))


def expect(file: Path, wait: Callable[[], None]) -> None:
    """Say that another process is going to write a file, and how to wait for that."""
    _expected[file] = wait


def is_writable() -> bool:
    with suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True)
    return os.access(_folder(), os.W_OK)


def file_of(function: Any, signature: Any) -> Path:
    """Return where a function is cached, as compiled for some types of argument."""
    tuples = list(_named_tuples(signature))
    methods = [
        method
        for named_tuple in tuples
        for name, method in vars(named_tuple).items()
        if name in METHOD_NAMES
    ]
    key = (
        sys.implementation.cache_tag,
        numba.__version__,
        cpu_target.target_context.codegen().magic_tuple(),  # The processor.
        [str(argument) for argument in signature],
        [(named_tuple.__module__, named_tuple._fields) for named_tuple in tuples],
        fingerprint(function, *methods),
    )
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    return _folder() / f"{function.__module__}.{function.__name__}-{digest}.nbc"


def _folder() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("rulescope"))


def _named_tuples(numba_types: Any) -> Iterator[Any]:
    """Yield the classes of the NamedTuples among some types, however deep they are nested."""
    for numba_type in numba_types:
        if isinstance(numba_type, numba.types.BaseNamedTuple):
            yield numba_type.instance_class
        if isinstance(numba_type, numba.types.BaseTuple):
            yield from _named_tuples(numba_type.types)


def fingerprint(*functions: Any) -> str:
    """Digest some code, and that of all the functions and constants that it reaches."""
    digest = hashlib.sha256()
    reached = list(functions)
    for function in reached:
        for value in map(inspect.unwrap, _ingredients(function.__code__, function.__globals__)):
            if inspect.isfunction(value):
                if _is_ours(value.__module__, function.__globals__) and value not in reached:
                    reached.append(value)
            elif isinstance(value, np.ndarray):
                digest.update(value.tobytes())
            elif value is not function.__doc__:
                digest.update(repr((value, getattr(value, "_fields", None))).encode())
    return digest.hexdigest()


def _ingredients(code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
    """Yield some code's instructions, its constants, and the global values that it names."""
    yield from (code.co_code, code.co_names)
    for constant in code.co_consts:
        yield from _ingredients(constant, names) if isinstance(constant, CodeType) else [constant]
    for value in (names[name] for name in code.co_names if name in names):
        if not isinstance(value, ModuleType):
            yield value
        elif _is_ours(value.__name__, names):
            yield from (vars(value)[name] for name in code.co_names if name in vars(value))


def _is_ours(module: str, names: dict[str, Any]) -> bool:
    """Is a module in the same top package as the one whose globals these are?"""
    return module.partition(".")[0] == names["__package__"].partition(".")[0]
