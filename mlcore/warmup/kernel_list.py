"""The kernels that the learners call, each with the types of its arguments.

numba learns those types only at a kernel's first call, so a fit compiles its kernels one after
another. With this list they can be compiled side by side. `make kernel-list` writes it, and a test
says when that is due. A kernel that it lacks is still compiled at its first call.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from numba import types

from mlcore.kernels import cache

LIST_FILE = Path(__file__).with_name("kernel_list.jsonl")
DEFAULT_RUN = "the learner"
"""The first purpose in the list."""


class ListedKernel(NamedTuple):
    purpose: str
    """What needs it, in words for a progress bar. The list has the most urgent first."""
    module: str
    name: str
    argument_types: list[Any]
    """Each as `plain_type` gives it."""

    @property
    def file(self) -> Path:
        """Where it is cached, once it has been compiled."""
        return cache.file_of(self._kernel.py_func, self._signature)

    def load(self) -> None:
        """Get it from the cache, or else compile and cache it."""
        self._kernel.compile(self._signature)

    @property
    def _kernel(self) -> Any:
        return getattr(import_module(self.module), self.name)

    @property
    def _signature(self) -> tuple[Any, ...]:
        return tuple(_numba_type(plain) for plain in self.argument_types)


def listed_kernels() -> list[ListedKernel]:
    lines = LIST_FILE.read_text(encoding="utf-8").splitlines()
    return [ListedKernel(*json.loads(line)) for line in lines]


def plain_type(numba_type: Any) -> Any:
    """Return one of numba's types as JSON: a number's name, or a kind and its details."""
    if isinstance(numba_type, types.Array):
        dtype = plain_type(numba_type.dtype)
        return ["array", dtype, numba_type.ndim, numba_type.layout, not numba_type.mutable]
    if isinstance(numba_type, types.BaseTuple):
        members = [plain_type(member) for member in numba_type.types]
        if isinstance(numba_type, types.BaseNamedTuple):
            named_tuple = numba_type.instance_class
            return ["named tuple", named_tuple.__module__, named_tuple.__name__, members]
        return ["tuple", members]
    return str(numba_type)


def _numba_type(plain: Any) -> Any:
    match plain:
        case ["array", dtype, ndim, layout, is_read_only]:
            return types.Array(_numba_type(dtype), ndim, layout, readonly=is_read_only)
        case ["named tuple", module, name, members]:
            named_tuple = getattr(import_module(module), name)
            return types.BaseTuple.from_types([*map(_numba_type, members)], named_tuple)
        case ["tuple", members]:
            return types.BaseTuple.from_types([*map(_numba_type, members)])
        case _:
            return getattr(types, plain)
