"""Arrays placed with care: on a kernel's own stack, or at the start of a cache line."""

import math
from typing import Any

import numpy as np

from .internals import cgutils, intrinsic, types
from .numbers import LANES

_CACHE_LINE = 64  # bytes


def _on_stack(shape: tuple[int, ...], *sizes: Any) -> Any:
    kind = types.Array(types.float32, len(shape), "C")

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            data = builder.alloca(context.get_data_type(types.float32), math.prod(shape))
            data.align = 32
        array = context.make_array(kind)(context, builder)
        strides = [cgutils.intp_t(4 * math.prod(shape[axis + 1 :])) for axis in range(len(shape))]
        lengths, size = list(map(cgutils.intp_t, shape)), cgutils.intp_t(4)
        context.populate_array(array, data=data, shape=lengths, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(*sizes), emit


@intrinsic(prefer_literal=True)
def stack_floats(_: Any, rows: Any, columns: Any) -> Any:
    """Uninitialised float32 scratch of a constant shape, private to the thread. It ends with the calling function."""
    if all(isinstance(size, types.IntegerLiteral) for size in (rows, columns)):
        return _on_stack((rows.literal_value, columns.literal_value), rows, columns)
    return None


@intrinsic(prefer_literal=True)
def stack_lanes(_: Any, rows: Any, columns: Any) -> Any:
    """The same, with lanes as a third axis."""
    if all(isinstance(size, types.IntegerLiteral) for size in (rows, columns)):
        return _on_stack((rows.literal_value, columns.literal_value, LANES), rows, columns)
    return None


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Rows then straddle no more cache lines than they must."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % _CACHE_LINE
    return memory[first : first + size].view(dtype).reshape(shape)
