"""Instructions that numba does not emit by itself: adding eight floats at once, and prefetching.

Kernels hold the eight lanes as a tuple, and keep them in the rows of an n x 8 float32 array.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mlcore.kernels.compiling import routine

LANES = 8
_TUPLE = types.UniTuple(types.float32, LANES)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row], source_etype=_VECTOR)


def _to_vector(builder: Any, lanes: Any) -> Any:
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for lane in range(LANES):
        value = builder.extract_value(lanes, lane)
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _to_tuple(context: Any, builder: Any, vector: Any) -> Any:
    values = [builder.extract_element(vector, ir.IntType(32)(lane)) for lane in range(LANES)]
    return context.make_tuple(builder, _TUPLE, values)


@intrinsic
def load_lanes(_context: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return _to_tuple(context, builder, builder.load(address, align=4, typ=_VECTOR))

    return _TUPLE(array, row), emit


@intrinsic
def store_lanes(_context: Any, array: Any, row: Any, _lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        builder.store(_to_vector(builder, arguments[2]), address, align=4)

    return types.void(array, row, _TUPLE), emit


def _lane_by_lane(instruction: str) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vectors = [_to_vector(builder, lanes) for lanes in arguments]
        return _to_tuple(context, builder, getattr(builder, instruction)(*vectors))

    return _TUPLE(_TUPLE, _TUPLE), emit


@intrinsic
def sum_lanes(_context: Any, _first: Any, _second: Any) -> Any:
    return _lane_by_lane("fadd")


@intrinsic
def lanes_less(_context: Any, _first: Any, _second: Any) -> Any:
    return _lane_by_lane("fsub")


@routine
def add_lanes(array: Any, row: int, lanes: Any) -> None:
    store_lanes(array, row, sum_lanes(load_lanes(array, row), lanes))


@routine
def clear_lanes(array: Any, row: int) -> None:
    store_lanes(array, row, (0, 0, 0, 0, 0, 0, 0, 0))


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
