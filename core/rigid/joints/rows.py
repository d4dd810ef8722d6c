"""A row's law: the impulse of its limits, spring and motor as a falling, piecewise linear function of its speed.

Each piece is a *mode*. The direct solve takes one mode for each row, and a row that lands outside it moves on to the
next: an active set method.
"""

import math

from ...compute.jit import inline
from ...compute.rotation import apply, load_mat
from ...compute.vec import component, cross, dot, length, load3, select, store3
from ..tuning import STABLE_STIFFNESS
from .coordinates import Measure
from .members import damper_weight, has_outgrown
from .records import AT_LOWER, AT_UPPER, DISTANCE, DRIVEN, INVERSE_INERTIA, TOO_FAST, TOO_SLOW, Record

_FREE = 1e-12  # of its effective mass: the resistance of a row that has none
_SLIGHT = 1e-6  # m/s or rad/s by which a row may be outside its mode


@inline
def value_of(row: Record, state: Record, joint: Record, measured: Measure) -> float:
    value = component(measured.linear if row.coordinate < 3 else measured.angular, row.coordinate % 3)
    return float(value - state.length if joint.linear == DISTANCE and row.coordinate == 0 else value)


@inline
def speed_of(row: Record, first: Record, second: Record) -> float:
    speed = dot(load3(row.axis, ()), load3(second.velocity, ()) - load3(first.velocity, ()))
    return float(
        speed + dot(load3(row.levers, 1), load3(second.spin, ())) - dot(load3(row.levers, 0), load3(first.spin, ()))
    )


@inline
def set_jacobian(row: Record, measured: Measure, first: Record, second: Record) -> None:
    is_linear, which = row.coordinate < 3, row.coordinate % 3
    axes = measured.linear_axes if is_linear else measured.angular_axes
    axis, row.inverse_mass = select(which == 0, axes[0], select(which == 1, axes[1], axes[2])), 1e-30
    store3(row.axis, (), axis * (1.0 if is_linear else 0.0))
    for side in range(2):
        member = second if side else first
        lever = cross(measured.arms[1] if side else measured.arms[0], axis) if is_linear else axis
        store3(row.levers, side, lever)
        if member.node >= 0:
            turning = dot(lever, apply(load_mat(member.tensors, INVERSE_INERTIA), lever))
            row.inverse_mass += is_linear / member.mass + turning


@inline
def set_law(row: Record, joint: Record, state: Record, motor: tuple[float, float], h: float) -> None:
    """A spring is explicit, and so keeps its energy, as far as that is stable."""
    stiffness = h * h * row.stiffness
    row.resistance = h * row.damping + stiffness * min(stiffness * row.inverse_mass, 1.0)
    row.preload = row.resistance * row.target_speed - h * row.stiffness * (row.value - row.target)
    row.most_impulse = h * motor[1] * row.has_motor
    row.wanted, row.least_impulse = motor[0], -row.most_impulse
    if joint.is_rope:  # a winch pulls only to take in rope, and only once the rope is taut
        row.most_impulse, row.least_impulse = 0.0, row.least_impulse if motor[0] < 0 else 0.0
        row.wanted = motor[0] - min(row.value, 0.0) / h
    if state.is_broken:
        row.preload = row.resistance = row.most_impulse = row.least_impulse = 0.0
    set_limits(row, state, 0.0, h)


@inline
def _tether_stiffness(joint: Record, h: float) -> float:
    """Times h². A taut rope is a spring of tension / length across itself, which the substep may be too long for."""
    return float(h * h * length(load3(joint.load, ())) / max(joint.distance, 1e-6))


@inline
def steady_tether(across: Record, joint: Record, h: float) -> None:
    stiffness = _tether_stiffness(joint, h)
    across.resistance, across.preload = stiffness * damper_weight(4 * stiffness * across.inverse_mass), 0.0


@inline
def is_tether_outgrown(across: Record, joint: Record, h: float) -> bool:
    fitted = STABLE_STIFFNESS + 4 * across.resistance * across.inverse_mass
    return has_outgrown(4 * _tether_stiffness(joint, h) * across.inverse_mass, fitted)


@inline
def curvature_of(row: Record, state: Record, joint: Record, measured: Measure, straight: float) -> float:
    """How much more its value is in the `measured` pose than the `straight` one that its speed predicts.

    A rope's is taken where it would be taut: ends that pass each other must not be pulled on their way.
    """
    value = value_of(row, state, joint, measured)
    if not (joint.is_rope and row.coordinate == 0 and straight < 0):
        return value - straight
    across_squared = max((value + state.length) ** 2 - (straight + state.length) ** 2, 0.0)
    return float(math.sqrt(state.length**2 + across_squared) - state.length)


@inline
def set_limits(row: Record, state: Record, curvature: float, h: float) -> None:
    """`curvature` is what the curve of the members' paths adds to the coordinate in the substep, as in SHAKE."""
    above, below = max(row.upper - row.value, 0.0), max(row.value - row.lower, 0.0)
    above, below = (0.0, 0.0) if row.lower == row.upper else (above, below)
    row.least_speed, row.most_speed = (
        (-math.inf, math.inf) if state.is_broken else ((-below - curvature) / h, (above - curvature) / h)
    )


@inline
def error_of(row: Record, mode: int) -> float:
    """How far it must move to be within its limits, if they hold it."""
    return float(min(max(row.value, row.lower), row.upper) - row.value if mode in (AT_LOWER, AT_UPPER) else 0.0)


@inline
def _drive_speed(row: Record) -> float:
    return float(min(max(row.wanted, row.least_speed), row.most_speed))


@inline
def first_mode(row: Record, last: int) -> int:
    """The mode of the last substep, if the row still has it."""
    if row.least_speed == row.most_speed:
        return AT_LOWER
    if last == AT_LOWER and row.least_speed > -math.inf or last == AT_UPPER and row.most_speed < math.inf:
        return last
    return min(max(last, TOO_SLOW), TOO_FAST) if row.most_impulse > row.least_impulse else TOO_FAST


@inline
def equation(row: Record, mode: int, compliance: float) -> tuple[float, float, float]:
    """(s, c, λ₀) in: speed + c (impulse − λ₀) = s."""
    if mode in (TOO_SLOW, TOO_FAST):
        offset = row.preload + (row.most_impulse if mode == TOO_SLOW else row.least_impulse)
        return 0.0, 1 / max(row.resistance, _FREE / row.inverse_mass), offset
    speed = row.least_speed if mode == AT_LOWER else row.most_speed if mode == AT_UPPER else _drive_speed(row)
    return speed, compliance * row.inverse_mass, 0.0


@inline
def next_mode(row: Record, mode: int, speed: float, impulse: float, may_activate: bool) -> int:
    """Unless it `may_activate`, a row can only become inactive, which cannot cycle. Not for a locked row."""
    has_motor, slight = row.most_impulse > row.least_impulse, _SLIGHT / row.inverse_mass
    excess = impulse - (row.preload - row.resistance * speed)  # what is not the spring's
    if mode == AT_LOWER:
        return mode if excess >= row.most_impulse - slight else TOO_SLOW if has_motor else TOO_FAST
    if mode == AT_UPPER:
        return mode if excess <= row.least_impulse + slight else TOO_FAST
    if mode == DRIVEN:
        if excess > row.most_impulse + slight:
            return AT_LOWER if row.wanted <= row.least_speed else TOO_SLOW
        if excess < row.least_impulse - slight:
            return AT_UPPER if row.wanted >= row.most_speed else TOO_FAST
        return mode
    if not may_activate:
        return mode
    if has_motor and (speed - _drive_speed(row)) * (1 if mode == TOO_SLOW else -1) > _SLIGHT:
        return DRIVEN
    return AT_LOWER if speed < row.least_speed - _SLIGHT else AT_UPPER if speed > row.most_speed + _SLIGHT else mode
