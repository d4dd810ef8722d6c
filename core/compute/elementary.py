"""Elementary functions that work on lanes as well as on numbers."""

import math
from typing import Any

from .internals import intrinsic
from .jit import inline
from .numbers import common_type, elementwise, llvm_function
from .vec import Real, copysign, like, maximum, minimum, select


def _llvm(name: str, *kinds: Any) -> Any:
    emit = llvm_function(name)
    return common_type(*kinds)(*kinds), lambda c, builder, _, values: elementwise(c, builder, emit, values, kinds)


@intrinsic
def nearest_integer(_: Any, a: Any) -> Any:
    return _llvm("rint", a)


@intrinsic
def power(_: Any, base: Any, exponent: Any) -> Any:
    return _llvm("pow", base, exponent)


@inline
def arctan2(y: Real, x: Real) -> Real:
    """Within 2e-4 rad, and within 0.1% near zero. It is 0 at the origin."""
    ratio = minimum(abs(x), abs(y)) / maximum(maximum(abs(x), abs(y)), like(x, 1e-30))
    square = ratio * ratio
    angle = ratio * (
        like(x, 0.999214) + square * (like(x, -0.321175) + square * (like(x, 0.146264) - square * like(x, 0.038986)))
    )
    angle = select(abs(y) > abs(x), like(x, math.pi / 2) - angle, angle)
    return copysign(select(x < like(x, 0), like(x, math.pi) - angle, angle), y)
