"""The decorators that have numba compile a function."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

import numba
from numba.extending import overload_method, register_jitable

from mlcore.kernels.cache import METHOD_NAMES, KernelCache
from mlcore.kernels.linking import RoutineCompiler

Function = TypeVar("Function", bound=Callable[..., object])

_ROUTINE = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": RoutineCompiler,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, or that allocates. It frees the GIL, and is cached."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def routine(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call. It may not allocate arrays.

    In return it counts no references, which threads sharing an array would contend for.
    """
    return cast(Function, numba.njit(forceinline=inline, **_ROUTINE)(function))


def inlined(function: Function) -> Function:
    """Compile a routine into its callers: passing it a tuple of arrays costs more than its work."""
    return routine(function, inline=True)


def formula(function: Function) -> Function:
    """Let kernels call a function of numbers. From Python it is not compiled, and takes arrays."""
    return cast(Function, register_jitable(**_ROUTINE)(function))


def method(function: Function) -> Function:
    """Let kernels call a NamedTuple's method, inlined. A kernel is compiled for each class."""
    if (name := function.__name__) not in METHOD_NAMES:
        METHOD_NAMES.add(name)
        options = _ROUTINE | {"forceinline": True}
        find = wraps(function)(lambda self, *_: getattr(self.instance_class, name))
        overload_method(numba.types.BaseNamedTuple, name, jit_options=options, strict=False)(find)
    return function
