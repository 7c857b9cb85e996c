"""How kernels are compiled and cached."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # numba misses a change to a callee in another file, so each state of the sources gets a folder.
    chosen = numba.config.CACHE_DIR
    root = Path(chosen) if chosen else user_cache_path("rulescope")
    numba.config.CACHE_DIR = str(root / _fingerprint(function.__module__))
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled.enable_caching()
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


@cache
def _fingerprint(module: str) -> str:
    """Digest a module's source, and that of the compiled modules which it imports."""
    source = Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    digest = hashlib.sha256(source)
    for imported in re.findall(rb"^from (mlcore\.[\w.]+) import", source, re.MULTILINE):
        digest.update(_fingerprint(imported.decode()).encode())
    return digest.hexdigest()[:16]
