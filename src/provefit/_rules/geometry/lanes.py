"""Integers that a kernel adds and compares at once, in the processor's vector registers.

LLVM keeps no array in registers from one row to the next, but it does so with its own vectors,
which it translates for any processor.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, register_model

from provefit._base.jit import kernel

# An intrinsic's first argument is Numba's own, yet a type checker would ask every caller for it.
intrinsic: Any = extending.intrinsic

LANES = 64
WORDS = 8  # of a set of bits, at once


class _Lanes(types.Type):
    def __init__(self, item: Any, count: int = LANES) -> None:
        self.item = item
        self.vector = ir.VectorType(ir.IntType(item.bitwidth), count)
        super().__init__(f"{count} lanes of {item}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


@intrinsic
def spread(_: Any, value: Any, like: Any) -> Any:
    """`value` in every lane, as an item of the array `like`."""
    lanes = _Lanes(like.dtype)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        item = context.cast(builder, arguments[0], value, lanes.item)
        first = builder.insert_element(lanes.vector(None), item, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return lanes(value, like), emit


@intrinsic
def only(_: Any, mask: Any, lanes: Any) -> Any:
    """Zero in lane i unless bit i of the 64-bit `mask` is set."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        chosen = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(chosen, arguments[1], lanes.vector(None))

    return lanes(mask, lanes), emit


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """A row of a C-ordered table with a column for each lane."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, table, *arguments), align=1)

    return _Lanes(table.dtype)(table, types.intp), emit


@intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, table, *arguments[:2]), align=1)

    return types.void(table, types.intp, lanes), emit


@intrinsic
def words(_: Any, bits: Any, row: Any, start: Any) -> Any:
    """`bits[row, start : start + WORDS]` of a C-ordered table, which may run into the next row."""
    lanes = _Lanes(types.uint64, WORDS)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, row, start = arguments
        table = context.make_array(bits)(context, builder, array)
        offset = builder.add(builder.mul(row, builder.extract_value(table.shape, 1)), start)
        first = builder.gep(table.data, [offset])
        return builder.load(builder.bitcast(first, lanes.vector.as_pointer()), align=1)

    return lanes(bits, types.intp, types.intp), emit


@intrinsic
def popcounts(_: Any, lanes: Any) -> Any:
    return lanes(lanes), _call("ctpop", lanes, lanes.vector)


@intrinsic
def summed(_: Any, lanes: Any) -> Any:
    return types.int64(lanes), _call("vector.reduce.add", lanes, lanes.vector.element)


def _call(name: str, lanes: _Lanes, result: Any) -> Callable[..., Any]:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind, full_name = ir.FunctionType(result, [lanes.vector]), f"llvm.{name}.v{WORDS}i64"
        return builder.call(get_or_insert_function(builder.module, kind, full_name), arguments)

    return emit


def _address(context: Any, builder: Any, table: Any, array: Any, row: Any) -> Any:
    first = context.make_array(table)(context, builder, array).data
    item = builder.gep(first, [builder.mul(row, row.type(LANES))])
    return builder.bitcast(item, _Lanes(table.dtype).vector.as_pointer())


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda _, builder, __, arguments: operation(builder, *arguments)

    return intrinsic(typed)


plus = _lane_by_lane(ir.IRBuilder.add)
minus = _lane_by_lane(ir.IRBuilder.sub)
shifted = _lane_by_lane(ir.IRBuilder.shl)
without = _lane_by_lane(lambda builder, a, b: builder.and_(a, builder.not_(b)))
bit_or = _lane_by_lane(ir.IRBuilder.or_)
differing = _lane_by_lane(ir.IRBuilder.xor)
bit_and = _lane_by_lane(ir.IRBuilder.and_)
larger = _lane_by_lane(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
smaller = _lane_by_lane(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))


@kernel
def popcount(word: np.uint64) -> int:
    """The bits set in one word. Compilers know this form, and use the processor's instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))
