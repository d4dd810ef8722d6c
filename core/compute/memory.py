"""Arrays placed with care: on a kernel's own stack, or at the start of a cache line."""

import math
from typing import Any

import numpy as np

from .internals import cgutils, intrinsic, types

_CACHE_LINE = 64  # bytes


@intrinsic(prefer_literal=True)
def stack_floats(_: Any, rows: Any, columns: Any) -> Any:
    """Uninitialised float32 scratch of a constant shape, private to the thread. It ends with the calling function."""
    if not all(isinstance(size, types.IntegerLiteral) for size in (rows, columns)):
        return None
    kind, shape = types.Array(types.float32, 2, "C"), (rows.literal_value, columns.literal_value)

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            data = builder.alloca(context.get_data_type(types.float32), math.prod(shape))
            data.align = 32
        array = context.make_array(kind)(context, builder)
        sizes, strides = ([cgutils.intp_t(each) for each in pair] for pair in (shape, (4 * shape[1], 4)))
        context.populate_array(array, data=data, shape=sizes, strides=strides, itemsize=cgutils.intp_t(4), meminfo=None)
        return array._getvalue()

    return kind(rows, columns), emit


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Rows then straddle no more cache lines than they must."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % _CACHE_LINE
    return memory[first : first + size].view(dtype).reshape(shape)
