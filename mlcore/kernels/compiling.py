"""How kernels are compiled and cached.

The cache builds on numba's private classes. That is why requirements.txt allows only the minor
version of numba that tests/kernels/test_compiling.py has passed with.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator
from numba.extending import overload_method, register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., object])

_ROUTINE = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_METHOD_NAMES: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, or that allocates. It frees the GIL, and is cached."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def routine(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call. It may not allocate arrays.

    In return it counts no references, which threads sharing an array would contend for.
    """
    return cast(Function, numba.njit(error_model="numpy", forceinline=inline, **_ROUTINE)(function))


def inlined(function: Function) -> Function:
    """Compile a routine into its callers: passing it a tuple of arrays costs more than its work."""
    return routine(function, inline=True)


def formula(function: Function) -> Function:
    """Let kernels call a function of numbers. From Python it is not compiled, and takes arrays."""
    return cast(Function, register_jitable(error_model="numpy", **_ROUTINE)(function))


def method(function: Function) -> Function:
    """Let kernels call a NamedTuple's method, inlined. A kernel is compiled for each class."""
    if (name := function.__name__) not in _METHOD_NAMES:
        _METHOD_NAMES.add(name)
        options = _ROUTINE | {"error_model": "numpy", "forceinline": True}
        find = wraps(function)(lambda own, *_: getattr(own.instance_class, name))
        overload_method(numba.types.BaseNamedTuple, name, jit_options=options, strict=False)(find)
    return function


class _Folder(InTreeCacheLocator):
    """Where a module's kernels are cached: under NUMBA_CACHE_DIR, or in the user's cache."""

    def get_cache_path(self) -> str:
        root = numba.config.CACHE_DIR or user_cache_path("rulescope")
        return str(Path(root, self.get_suitable_cache_subpath(self._py_file)))

    def ensure_cache_path(self) -> None:
        """numba would also insist on writing here, and pass over a container's read-only cache."""
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)


class _Files(CompileResultCacheImpl):
    _locator_classes = (_Folder, *CompileResultCacheImpl._locator_classes)


class _Cache(FunctionCache):
    """numba's own cache misses a change to a callee in another file, and trusts its files."""

    _impl_class = _Files

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        classes = [getattr(kind, "instance_class", object) for kind in signature]
        methods = [f for own in classes for name, f in vars(own).items() if name in _METHOD_NAMES]
        return super()._index_key(signature, codegen), _fingerprint(self._py_func, *methods)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A cache that cannot be written only costs time.
            super().save_overload(signature, compiled)


def _fingerprint(*functions: Any) -> str:
    """Digest some code, and that of all the functions and constants that it reaches."""
    digest, reached = hashlib.sha256(), list(functions)
    for function in reached:
        for value in map(inspect.unwrap, _ingredients(function.__code__, function.__globals__)):
            if inspect.isfunction(value):
                if _is_own(value.__module__, function.__globals__) and value not in reached:
                    reached.append(value)
            elif isinstance(value, np.ndarray):
                digest.update(value.tobytes())
            elif value is not function.__doc__:
                digest.update(repr(getattr(value, "_fields", value)).encode())
    return digest.hexdigest()


def _ingredients(code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
    """Yield some code's instructions, its constants, and the global values that it names."""
    yield from (code.co_code, code.co_names)
    for constant in code.co_consts:
        yield from _ingredients(constant, names) if isinstance(constant, CodeType) else [constant]
    for value in (names[name] for name in code.co_names if name in names):
        if not isinstance(value, ModuleType):
            yield value
        elif _is_own(value.__name__, names):
            yield from (vars(value)[name] for name in code.co_names if name in vars(value))


def _is_own(module: str, names: dict[str, Any]) -> bool:
    return module.partition(".")[0] == names["__package__"].partition(".")[0]
