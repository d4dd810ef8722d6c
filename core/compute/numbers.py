"""Teaches numba three value types and their operators: eight float32 lanes, a mask of lanes, and a 3-vector.

A vector's components are float32, float64 or lanes, so one function serves one item or eight. A plain number takes
the type of the vector or lanes that it meets: `0.5 * v` keeps a float32 vector in float32.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba.extending import (
    lower_builtin,
    lower_cast,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

from .internals import cgutils, ir, types

LANES = 8
LANES_IR = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ("contract", "nsz")

Emitter = Callable[..., Any]  # (builder, *LLVM values) -> LLVM value


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


class MaskType(types.Type):
    def __init__(self) -> None:
        super().__init__("lane_mask")


class VectorType(types.Type):
    def __init__(self, component: types.Type) -> None:
        self.component = component
        super().__init__(f"vec3[{component}]")

    def unify(self, typingctx: Any, other: types.Type) -> types.Type | None:
        return common_type(self, other) if isinstance(other, VectorType) else None


lanes_type, mask_type = LanesType(), MaskType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, LANES_IR)


@register_model(MaskType)
class _MaskModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: MaskType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(1), LANES))


@register_model(VectorType)
class _VectorModel(models.StructModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, [(axis, kind.component) for axis in "xyz"])


for _axis in "xyz":
    make_attribute_wrapper(VectorType, _axis, _axis)


def common_type(*kinds: types.Type) -> Any:
    """The type in which these operands meet, or None if one of them is not numeric."""
    if not all(isinstance(kind, (types.Integer, types.Float, LanesType, VectorType)) for kind in kinds):
        return None
    components = [kind.component for kind in kinds if isinstance(kind, VectorType)]
    if lanes_type in (*kinds, *components):
        widest = lanes_type
    else:
        floats = components or [kind for kind in kinds if isinstance(kind, types.Float)]
        widest = max(floats, key=lambda kind: kind.bitwidth, default=types.float64)
    return VectorType(widest) if components else widest


def convert(context: Any, builder: Any, value: Any, source: types.Type, target: types.Type) -> Any:
    """Casts a value, repeating it over lanes and components where the target has more."""
    if source == target:
        return value
    if isinstance(target, VectorType):
        if isinstance(source, VectorType):
            parts = [convert(context, builder, c, source.component, target.component) for c in unpack(builder, value)]
        else:
            parts = [convert(context, builder, value, source, target.component)] * 3
        return cgutils.make_anonymous_struct(builder, parts)
    if target == lanes_type:
        number = context.cast(builder, value, source, types.float32)
        first = builder.insert_element(LANES_IR(ir.Undefined), number, cgutils.int32_t(0))
        return shuffle(builder, first, first, [0] * LANES)
    return context.cast(builder, value, source, target)


@lower_cast(VectorType, VectorType)
def _cast_vector(context: Any, builder: Any, source: VectorType, target: VectorType, value: Any) -> Any:
    return convert(context, builder, value, source, target)


def unpack(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_value(vector, axis) for axis in range(3)]


def shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, len(order))(order))


def elementwise(context: Any, builder: Any, emit: Emitter, values: Any, kinds: Any) -> Any:
    """Brings the operands to their common type and applies `emit` to each component."""
    common = common_type(*kinds)
    operands = [convert(context, builder, value, kind, common) for value, kind in zip(values, kinds, strict=True)]
    if not isinstance(common, VectorType):
        return emit(builder, *operands)
    columns = zip(*(unpack(builder, operand) for operand in operands), strict=True)
    return cgutils.make_anonymous_struct(builder, [emit(builder, *column) for column in columns])


def llvm_function(name: str) -> Emitter:
    """An emitter for one of LLVM's own functions, such as sqrt, on a number or on lanes."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{LANES}f32" if kind == LANES_IR else kind.intrinsic_name
        shape = ir.FunctionType(kind, [kind] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.{suffix}"), values)

    return emit


def _define_binary(function: Any, emit: Emitter, compares: bool = False) -> None:
    ours = (LanesType,) if compares else (LanesType, VectorType)

    @type_callable(function)
    def _infer(_: Any) -> Any:
        def typer(a: types.Type, b: types.Type) -> types.Type | None:
            common = common_type(a, b)
            if not isinstance(common, ours):
                return None
            return mask_type if compares else common

        return typer

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return elementwise(context, builder, emit, values, signature.args)

    for kind in ours:
        for pair in [(kind, types.Number), (types.Number, kind), *((kind, other) for other in ours)]:
            lower_builtin(function, *pair)(lower)


def _define_unary(function: Any, emit: Emitter) -> None:
    type_callable(function)(lambda _: lambda a: a if isinstance(a, (LanesType, VectorType)) else None)
    for kind in (LanesType, VectorType):
        lower_builtin(function, kind)(lambda c, b, signature, values: elementwise(c, b, emit, values, signature.args))


def _define_logic(function: Any, instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: mask_type if a == b == mask_type else None)
    lower_builtin(function, MaskType, MaskType)(lambda _, builder, __, values: getattr(builder, instruction)(*values))


def _arithmetic(instruction: str) -> Emitter:
    return lambda builder, *values: getattr(builder, instruction)(*values, flags=_FLAGS)


def _comparison(symbol: str) -> Emitter:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _define_binary(getattr(operator, _prefix + _name), _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_binary(getattr(operator, _name), _comparison(_symbol), compares=True)
for _function in (operator.and_, operator.iand):
    _define_logic(_function, "and_")
for _function in (operator.or_, operator.ior):
    _define_logic(_function, "or_")
_define_logic(operator.xor, "xor")
_define_unary(operator.neg, _arithmetic("fneg"))
_define_unary(abs, llvm_function("fabs"))
type_callable(operator.invert)(lambda _: lambda a: mask_type if a == mask_type else None)
lower_builtin(operator.invert, MaskType)(lambda _, builder, __, values: builder.not_(values[0]))
