"""Instructions that numba does not emit by itself: adding eight floats at once, and prefetching.

Kernels hold eight *lanes* in one vector register. They can add and subtract such values, and read a
lane as `lanes[i]`. They keep them in the rows of a float32 array of shape (n, LANES).
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from mlcore.kernels.compiling import routine

# The floats in a register of AVX, which nearly every x86 processor has. Others use two registers.
LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    """A tuple would do as well, but in a loop LLVM takes it apart and rebuilds it at each step."""


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


@intrinsic
def _lane(_context: Any, _lanes: Any, _place: Any) -> Any:
    return types.float32(_LANES, types.intp), lambda _c, builder, _s, args: builder.extract_element(
        *args
    )


@overload(operator.getitem, jit_options={"forceinline": True})
def _read_a_lane(lanes, place):  # type: ignore[no-untyped-def]
    """It has no annotations, since numba wants its signature to equal that of the lambda."""
    return (lambda lanes, place: _lane(lanes, place)) if lanes == _LANES else None  # noqa: PLW0108


@intrinsic
def lanes_plus(_context: Any, _first: Any, _second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _c, builder, _s, args: builder.fadd(*args)


@intrinsic
def lanes_less(_context: Any, _first: Any, _second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _c, builder, _s, args: builder.fsub(*args)


@intrinsic
def zero_lanes(_context: Any) -> Any:
    return _LANES(), lambda *_: ir.Constant(_VECTOR, None)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row], source_etype=_VECTOR)


@intrinsic
def load_lanes(_context: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _LANES(array, row), emit


@intrinsic
def store_lanes(_context: Any, array: Any, row: Any, _lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, row, _LANES), emit


@routine
def add_lanes(array: Any, row: int, lanes: Any) -> None:
    store_lanes(array, row, lanes_plus(load_lanes(array, row), lanes))


@routine
def clear_lanes(array: Any, row: int) -> None:
    store_lanes(array, row, zero_lanes())


@intrinsic
def prefetch(_context: Any, table: Any, row: Any, column: Any) -> Any:
    """Ask for a cell of a two-dimensional array to be brought into the cache."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        array = context.make_array(table)(context, builder, args[0])
        place = [context.cast(builder, args[i], t, types.intp) for i, t in ((1, row), (2, column))]
        cell = cgutils.get_item_pointer(context, builder, table, array, place)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading_data = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        builder.call(function, [builder.bitcast(cell, cgutils.voidptr_t), *for_reading_data])

    return types.void(table, row, column), emit
