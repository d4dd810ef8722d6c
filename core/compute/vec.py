"""3-vectors for kernels: `a + b`, `k * a`, `a * b` (by component), `abs(a)`, `a.x`, and the functions here.

All of it works alike on float32, float64 and lanes (see `lanes.py`). Vectors live inside kernels only: they enter
and leave as rows of arrays.
"""

from typing import Any, Protocol, TypeAlias

from .internals import cgutils, intrinsic, types
from .jit import inline
from .numbers import (
    Emitter,
    VectorType,
    common_type,
    convert,
    elementwise,
    llvm_function,
    mask_type,
    unpack,
)

Real: TypeAlias = Any  # a float, or eight of them in lanes


class Vec3(Protocol):
    """What a vector looks like to the type checker."""

    x: Real
    y: Real
    z: Real

    def __add__(self, other: "Vec3 | Real") -> "Vec3": ...
    def __sub__(self, other: "Vec3 | Real") -> "Vec3": ...
    def __mul__(self, other: "Vec3 | Real") -> "Vec3": ...
    def __rmul__(self, other: Real) -> "Vec3": ...
    def __truediv__(self, other: "Vec3 | Real") -> "Vec3": ...
    def __neg__(self) -> "Vec3": ...
    def __abs__(self) -> "Vec3": ...


def element_pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, index_kind: Any, *tail: Any) -> Any:
    """The address of `array[*index, *tail]`, where `index` is an integer or a tuple. Negative indices do not wrap."""
    if isinstance(index_kind, types.BaseTuple):
        given = list(zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True))
    else:
        given = [(index, index_kind)]
    indices = [context.cast(builder, value, source, types.intp) for value, source in given]
    indices += [cgutils.intp_t(each) if isinstance(each, int) else each for each in tail]
    if len(indices) != kind.ndim:
        raise TypeError(f"{kind} is not indexed by {index_kind} and {len(tail)} more")
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, view, indices, boundscheck=context.enable_boundscheck)


@intrinsic
def vec3(_: Any, x: Any, y: Any, z: Any) -> Any:
    """A vector of the widest of the three types. Integers do not count, so `vec3(0, 0, z)` has the type of z."""
    component = common_type(x, y, z)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [convert(context, builder, *pair, component) for pair in zip(values, signature.args, strict=True)]
        return cgutils.make_anonymous_struct(builder, parts)

    return VectorType(component)(x, y, z), emit


@intrinsic
def load3(_: Any, array: Any, index: Any) -> Any:
    """`array[index, :3]`. The index is an integer or a tuple."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointers = [element_pointer(context, builder, array, *values, index, axis) for axis in range(3)]
        return cgutils.make_anonymous_struct(builder, [builder.load(pointer) for pointer in pointers])

    return VectorType(array.dtype)(array, index), emit


@intrinsic
def store3(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array[index, :3] = vector`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        stored = convert(context, builder, values[2], vector, VectorType(array.dtype))
        for axis, part in enumerate(unpack(builder, stored)):
            builder.store(part, element_pointer(context, builder, array, *values[:2], index, axis))
        return context.get_dummy_value()

    return types.none(array, index, vector), emit


@intrinsic
def like(_: Any, model: Any, value: Any) -> Any:
    """`value` in the type of `model`: `like(v, 0)` is a zero vector, and `like(v.x, 0.5)` keeps float32 narrow."""
    return model(model, value), lambda context, builder, _, values: convert(context, builder, values[1], value, model)


@intrinsic
def select(_: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition (a bool or a lane mask) holds, else `b`, without a branch."""
    result = common_type(a, b)
    if condition == mask_type and isinstance(result, types.Float):
        raise TypeError("a lane mask selects between lanes: wrap one side in splat()")

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return elementwise(context, builder, lambda b, x, y: b.select(values[0], x, y), values[1:], (a, b))

    return result(types.unliteral(condition), a, b), emit


def _by_component(emit: Emitter, *kinds: Any) -> Any:
    return common_type(*kinds)(*kinds), lambda c, builder, _, values: elementwise(c, builder, emit, values, kinds)


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return _by_component(llvm_function("sqrt"), a)


@intrinsic
def copysign(_: Any, size: Any, sign: Any) -> Any:
    return _by_component(llvm_function("copysign"), size, sign)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _by_component(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y), a, b)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _by_component(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), a, b)


@inline
def clamp(value: Real, low: Real, high: Real) -> Real:
    return minimum(maximum(value, like(value, low)), like(value, high))


@inline
def add3(array: Any, index: Any, vector: Vec3) -> None:
    """`array[index, :3] += vector`."""
    store3(array, index, load3(array, index) + vector)


@inline
def component(v: Vec3, axis: int) -> Real:
    return select(axis == 0, v.x, select(axis == 1, v.y, v.z))


@inline
def dot(a: Vec3, b: Vec3) -> Real:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec3, b: Vec3) -> Vec3:
    return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def length(v: Vec3) -> Real:
    return sqrt(dot(v, v))


@inline
def normalized(v: Vec3) -> Vec3:
    """The unit vector along v, or zero if v is zero."""
    return v * (like(v.x, 1) / maximum(length(v), like(v.x, 1e-30)))


@inline
def lerp(a: Vec3, b: Vec3, share: Real) -> Vec3:
    return a + (b - a) * share


@inline
def perpendicular(unit: Vec3) -> Vec3:
    """Some unit vector at right angles to a unit vector."""
    leans_on_x = abs(unit.x) > like(unit.x, 0.57)
    return normalized(select(leans_on_x, vec3(unit.y, -unit.x, 0), vec3(0, unit.z, -unit.y)))
