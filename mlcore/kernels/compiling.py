"""How kernels are compiled and cached."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = chosen or str(user_cache_path("rulescope"))
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


def routine(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call. It may not allocate arrays.

    In return it counts no references, which threads sharing an array would contend for.
    """
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", forceinline=inline, **options)(function))


def inlined(function: Function) -> Function:
    """Compile a routine into its callers: passing it a tuple of arrays costs more than its work."""
    return routine(function, inline=True)


class _Cache(FunctionCache):
    """numba's own cache misses a change to a callee in another file, and trusts its files."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _fingerprint(self._py_func)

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


def _fingerprint(kernel: Any) -> str:
    """Digest a kernel's code, and that of all the functions and constants that it reaches."""
    digest, reached = hashlib.sha256(), [kernel]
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
