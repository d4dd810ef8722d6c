"""From eight lanes to one number, and walking the lanes of a mask."""

from typing import Any

from .internals import cgutils, intrinsic, types
from .numbers import LANES, lanes_type, shuffle


def _fold(symbol: str) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        wide = values[0]
        for step in (4, 2, 1):
            other = shuffle(builder, wide, wide, [each ^ step for each in range(LANES)])
            wide = builder.select(builder.fcmp_ordered(symbol, wide, other), wide, other)
        return builder.extract_element(wide, cgutils.int32_t(0))

    return types.float32(lanes_type), emit


@intrinsic
def least(_: Any, wide: Any) -> Any:
    return _fold("<")


@intrinsic
def greatest(_: Any, wide: Any) -> Any:
    return _fold(">")


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The number of the lowest set bit, or 64 if there is none. `bits &= bits - 1` clears it."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.false_bit)
