"""Moves data between float32 arrays and eight lanes. numba does not vectorise gathers and scatters by itself.

Lanes take the arithmetic operators and the functions of `vec.py`. Comparing them gives a mask, which takes `& | ^ ~`.
Arrays are C-contiguous, and an index is an integer or a tuple. The types are LLVM's portable ones.
An array of lanes, or a table of rows, is exactly eight wide.
"""

from typing import Any

from .internals import cgutils, intrinsic, ir, types
from .numbers import LANES, LANES_IR, VectorType, convert, lanes_type, shuffle, unpack
from .vec import element_pointer

_ROW_IR = ir.VectorType(ir.FloatType(), 4)
_WIDE_VECTOR = VectorType(lanes_type)


def _wide_pointer(context: Any, builder: Any, kind: Any, *where: Any, to: Any = LANES_IR) -> Any:
    if kind.dtype != types.float32 or kind.layout != "C":
        raise TypeError(f"lanes need a C-contiguous float32 array, not {kind}")
    return builder.bitcast(element_pointer(context, builder, kind, *where), to.as_pointer())


def _eight_wide(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """With a width that is known when compiling, the fields of a batch are at fixed offsets, and take no registers."""
    view, eight = context.make_array(kind)(context, builder, array), cgutils.intp_t(LANES)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(
            context, builder, builder.extract_value(view.shape, kind.ndim - 1), cgutils.intp_t(LANES + 1)
        )
        return array
    view.shape = builder.insert_value(view.shape, eight, kind.ndim - 1)
    return view._getvalue()


def _lanes_pointer(context: Any, builder: Any, kind: Any, array: Any, *where: Any) -> Any:
    return _wide_pointer(context, builder, kind, _eight_wide(context, builder, kind, array), *where, 0)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A number or a vector, repeated in every lane."""
    wide = _WIDE_VECTOR if isinstance(value, VectorType) else lanes_type
    return wide(value), lambda context, builder, _, values: convert(context, builder, values[0], value, wide)


@intrinsic
def lane(_: Any, wide: Any, which: Any) -> Any:
    """One lane of a wide number or vector."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        if wide == lanes_type:
            return builder.extract_element(*values)
        parts = [builder.extract_element(part, values[1]) for part in unpack(builder, values[0])]
        return cgutils.make_anonymous_struct(builder, parts)

    return (types.float32 if wide == lanes_type else VectorType(types.float32))(wide, types.intp), emit


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """The mask as an integer with bit i for lane i: 0 when no lane is set."""
    return types.intp(mask), lambda _, b, __, values: b.zext(b.bitcast(values[0], ir.IntType(LANES)), cgutils.intp_t)


@intrinsic
def load_lanes(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_lanes_pointer(context, builder, array, *values, index), align=4)

    return lanes_type(array, index), emit


@intrinsic
def store_lanes(_: Any, array: Any, index: Any, wide: Any) -> Any:
    """`array[index] = wide`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _lanes_pointer(context, builder, array, *values[:2], index), align=4)
        return context.get_dummy_value()

    return types.none(array, index, lanes_type), emit


@intrinsic
def load_run(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` and the seven that follow it in its row."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_wide_pointer(context, builder, array, *values, index), align=4)

    return lanes_type(array, index), emit


@intrinsic
def store_run(_: Any, array: Any, index: Any, wide: Any) -> Any:
    """The reverse of `load_run`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _wide_pointer(context, builder, array, *values[:2], index), align=4)
        return context.get_dummy_value()

    return types.none(array, index, lanes_type), emit


@intrinsic
def interleave(_: Any, even: Any, odd: Any) -> Any:
    """The sixteen values `even[0], odd[0], even[1], ...`, as two runs."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        order = [place for each in range(LANES) for place in (each, LANES + each)]
        runs = [shuffle(builder, values[0], values[1], order[first : first + LANES]) for first in (0, LANES)]
        return context.make_tuple(builder, signature.return_type, runs)

    return types.UniTuple(lanes_type, 2)(lanes_type, lanes_type), emit


def _three_rows(context: Any, builder: Any, array: Any, index: Any, values: Any) -> list[Any]:
    rows = [builder.add(values[2], cgutils.intp_t(axis)) for axis in range(3)]
    return [_lanes_pointer(context, builder, array, *values[:2], index, row) for row in rows]


@intrinsic
def load_lanes3(_: Any, array: Any, index: Any, row: Any) -> Any:
    """The eight vectors whose x, y and z are `array[index, row : row + 3]`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointers = _three_rows(context, builder, array, index, values)
        return cgutils.make_anonymous_struct(builder, [builder.load(pointer, align=4) for pointer in pointers])

    return _WIDE_VECTOR(array, index, types.intp), emit


@intrinsic
def store_lanes3(_: Any, array: Any, index: Any, row: Any, vector: Any) -> Any:
    """The reverse of `load_lanes3`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointers = _three_rows(context, builder, array, index, values)
        for part, pointer in zip(unpack(builder, values[3]), pointers, strict=True):
            builder.store(part, pointer, align=4)
        return context.get_dummy_value()

    return types.none(array, index, types.intp, _WIDE_VECTOR), emit


def _transpose(builder: Any, four: list[Any]) -> list[Any]:
    """Transposes the 4 x 4 block in each half of four registers."""
    low, high = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
    front, back = [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]
    a, b, c, d = four
    pairs = [(shuffle(builder, a, b, order), shuffle(builder, c, d, order)) for order in (low, high)]
    return [shuffle(builder, *pair, order) for pair in pairs for order in (front, back)]


def _row_pointers(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """The addresses of eight rows: those listed in `table[index]`, or those from `first` on."""
    if isinstance(kinds[1], types.Array):
        table = _eight_wide(context, builder, kinds[1], values[1])
        listed = [element_pointer(context, builder, kinds[1], table, values[2], kinds[2], n) for n in range(LANES)]
        numbers = [(builder.load(pointer), kinds[1].dtype) for pointer in listed]
    else:
        numbers = [(builder.add(values[1], cgutils.intp_t(each)), types.intp) for each in range(LANES)]
    if context.enable_boundscheck:
        return [_wide_pointer(context, builder, kinds[0], values[0], *number, 0, to=_ROW_IR) for number in numbers]
    # Rows are 16 bytes, which saves a multiply by the array's width for each.
    base = _wide_pointer(context, builder, kinds[0], values[0], cgutils.intp_t(0), types.intp, 0, to=_ROW_IR)
    return [builder.gep(base, [context.cast(builder, *number, types.intp)]) for number in numbers]


def _emit_load_rows(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows = [builder.load(pointer, align=4) for pointer in _row_pointers(context, builder, signature.args, values)]
    *xyz, w = _transpose(builder, [shuffle(builder, rows[i], rows[i + 4], list(range(8))) for i in range(4)])
    return context.make_tuple(builder, signature.return_type, [cgutils.make_anonymous_struct(builder, xyz), w])


def _emit_store_rows(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    joined = _transpose(builder, [*unpack(builder, values[-2]), values[-1]])
    rows = [shuffle(builder, pair, pair, half) for half in ([0, 1, 2, 3], [4, 5, 6, 7]) for pair in joined]
    for row, pointer in zip(rows, _row_pointers(context, builder, signature.args, values), strict=True):
        builder.store(row, pointer, align=4)
    return context.get_dummy_value()


@intrinsic
def gather_rows(_: Any, rows: Any, table: Any, index: Any) -> Any:
    """The rows `table[index]` of an (n, 4) array, as a wide vector and the wide fourth column."""
    return types.Tuple([_WIDE_VECTOR, lanes_type])(rows, table, index), _emit_load_rows


@intrinsic
def scatter_rows(_: Any, rows: Any, table: Any, index: Any, vector: Any, fourth: Any) -> Any:
    """The reverse of `gather_rows`. If a row is listed twice, the later lane wins."""
    return types.none(rows, table, index, _WIDE_VECTOR, lanes_type), _emit_store_rows


@intrinsic
def load_rows(_: Any, rows: Any, first: Any) -> Any:
    """`rows[first : first + 8]` of an (n, 4) array, as a wide vector and the wide fourth column."""
    return types.Tuple([_WIDE_VECTOR, lanes_type])(rows, types.intp), _emit_load_rows


@intrinsic
def store_rows(_: Any, rows: Any, first: Any, vector: Any, fourth: Any) -> Any:
    """The reverse of `load_rows`."""
    return types.none(rows, types.intp, _WIDE_VECTOR, lanes_type), _emit_store_rows
