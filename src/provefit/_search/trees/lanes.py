"""Sixty-four integers that a kernel adds and compares at once, in the processor's vector registers.

LLVM keeps no array in registers from one row to the next, but it does so with its own vectors,
which it translates for any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 64


class _Lanes(types.Type):
    def __init__(self, item: types.Integer) -> None:
        self.item = item
        self.vector = ir.VectorType(ir.IntType(item.bitwidth), LANES)
        super().__init__(f"lanes of {item}")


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
bit_and = _lane_by_lane(ir.IRBuilder.and_)
larger = _lane_by_lane(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
smaller = _lane_by_lane(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
