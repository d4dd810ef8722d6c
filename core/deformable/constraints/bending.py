"""Bending: the dihedral angle at the hinges of a sheet, and the kink at the joints of a rope."""

from typing import NamedTuple

import numpy as np

from ...compute.elementary import arctan2, nearest_integer
from ...compute.jit import inline, kernel, routine
from ...compute.lanes import gather_rows, load_lanes, load_lanes3, scatter_rows, store_lanes, store_lanes3
from ...compute.memory import stack_lanes
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, clamp, cross, dot, length, maximum, sqrt
from ..batching import Batches, in_lanes, make_batches
from ..tuning import HINGE_FADING
from .damping import damped

REST, COMPLIANCE, LAG = range(3)
SHARE = LAG  # joints have this in its place
_TURN = 2 * np.pi
_IN_FLIGHT = 12  # batches
_POSITIONS, _GRADIENTS, _SINE, _COSINE, _INVERSE_MASS, _STEP, _FIELDS = 0, 16, *range(28, 33)  # rows of their scratch


class Bends(NamedTuple):
    batches: Batches
    values: np.ndarray  # (b, 3, 8) float32
    stretches: np.ndarray  # (b, 8) float32: rad by which each hinge gave in the last substep


def make_bends(
    particles: np.ndarray, patch_of: np.ndarray, rest: np.ndarray, stiffness: np.ndarray, third: np.ndarray
) -> Bends:
    """Hinges have four particles and a rest angle, and `third` is their damping over their stiffness, in s.

    Joints have three, and C is the middle one's distance from the point at the fraction `third` between the others.
    """
    batches, chosen = make_batches(particles, patch_of)
    values = in_lanes(chosen, rest, 1 / np.maximum(stiffness, 1e-20), third)
    return Bends(batches, values, np.zeros(chosen.shape, np.float32))


@routine
def solve_hinges(rows: np.ndarray, hinges: Bends, h: float) -> None:
    phases = hinges.batches.phase_starts
    for phase in range(len(phases) - 1):
        parallel_for(_solve_hinges, phases[phase + 1] - phases[phase], (phases[phase], rows, hinges, h))


@routine
def solve_joints(rows: np.ndarray, joints: Bends, h: float) -> None:
    for batch in range(len(joints.values)):
        _solve_joints(rows, joints, batch, 1 / (h * h))


@inline
def _own_softness(softness: Real, inverse_mass: Real) -> Real:
    """What to use for XPBD's α / h², given Σ w |∇C|².

    In a single pass each constraint sees about half of its neighbours' answers, which acts as a softness of half
    its own inverse mass. Leaving that half out makes the stiffness independent of the step, as far as is stable.
    """
    return maximum(softness - 0.5 * inverse_mass, 0)


@inline
def _from_rest(sine: Real, cosine: Real, rest: Real) -> Real:
    error = arctan2(sine, cosine) - rest
    return error - _TURN * nearest_integer(error * (1 / _TURN))


@kernel
def relax_hinges(rows: np.ndarray, hinges: Bends) -> None:
    """Sets the dashpots as if the hinges had long had their present angles."""
    scratch = stack_lanes(1, _FIELDS)
    for batch in range(len(hinges.values)):
        _measure(rows, hinges.batches.particles, batch, scratch, 0)
        sine, cosine = load_lanes(scratch, (0, _SINE)), load_lanes(scratch, (0, _COSINE))
        store_lanes(hinges.stretches, batch, _from_rest(sine, cosine, load_lanes(hinges.values, (batch, REST))))


@routine
def _solve_hinges(item: int, first: int, rows: np.ndarray, hinges: Bends, h: float) -> None:
    """A hinge is one long chain of operations. In three short loops, the processor overlaps several batches."""
    table, starts, _, colour_ends = hinges.batches
    scratch, begin = stack_lanes(_IN_FLIGHT, _FIELDS), starts[first + item]
    while begin < starts[first + item + 1]:
        count = min(colour_ends[begin] - begin, _IN_FLIGHT)
        for at in range(count):
            _measure(rows, table, begin + at, scratch, at)
        for at in range(count):
            _give_way(hinges, begin + at, scratch, at, h)
        for at in range(count):
            step = load_lanes(scratch, (at, _STEP))
            for corner in range(4):
                weight = load_lanes(scratch, (at, _POSITIONS + 4 * corner + 3))
                move = load_lanes3(scratch, at, _GRADIENTS + 3 * corner) * (step * weight)
                moved = load_lanes3(scratch, at, _POSITIONS + 4 * corner) + move
                scatter_rows(rows, table, (begin + at, corner), moved, weight)
        begin += count


@inline
def _fetch(rows: np.ndarray, table: np.ndarray, batch: int, corner: int, scratch: np.ndarray, at: int) -> Vec3:
    position, weight = gather_rows(rows, table, (batch, corner))
    store_lanes3(scratch, at, _POSITIONS + 4 * corner, position)
    store_lanes(scratch, (at, _POSITIONS + 4 * corner + 3), weight)
    return position


@inline
def _keep_gradient(scratch: np.ndarray, at: int, corner: int, gradient: Vec3) -> Real:
    """Returns its part of Σ w |∇C|²."""
    store_lanes3(scratch, at, _GRADIENTS + 3 * corner, gradient)
    return load_lanes(scratch, (at, _POSITIONS + 4 * corner + 3)) * dot(gradient, gradient)


@inline
def _measure(rows: np.ndarray, table: np.ndarray, batch: int, scratch: np.ndarray, at: int) -> None:
    """The angle's sine and cosine, times one factor, and its gradients, times minus one."""
    a = _fetch(rows, table, batch, 0, scratch, at)
    edge = _fetch(rows, table, batch, 1, scratch, at) - a
    square = maximum(dot(edge, edge), 1e-14)
    to_left = _fetch(rows, table, batch, 2, scratch, at) - a
    to_right = _fetch(rows, table, batch, 3, scratch, at) - a
    span, per_square, left, right = sqrt(square), 1 / square, cross(edge, to_left), cross(to_right, edge)
    store_lanes(scratch, (at, _SINE), -dot(left, to_right) * span)
    store_lanes(scratch, (at, _COSINE), dot(left, right))

    least = 1e-6 * square * square  # a wing counts as a thousandth as high as the edge is long
    at_c, at_d = left * (span / maximum(dot(left, left), least)), right * (span / maximum(dot(right, right), least))
    at_b = at_c * -(dot(to_left, edge) * per_square) - at_d * (dot(to_right, edge) * per_square)
    tips = _keep_gradient(scratch, at, 2, at_c) + _keep_gradient(scratch, at, 3, at_d)
    ends = _keep_gradient(scratch, at, 0, -(at_b + at_c + at_d)) + _keep_gradient(scratch, at, 1, at_b)
    store_lanes(scratch, (at, _INVERSE_MASS), tips + ends)


@inline
def _give_way(hinges: Bends, batch: int, scratch: np.ndarray, at: int, h: float) -> None:
    sine, cosine = load_lanes(scratch, (at, _SINE)), load_lanes(scratch, (at, _COSINE))
    error = _from_rest(sine, cosine, load_lanes(hinges.values, (batch, REST)))
    # The stiffness fades, not the angle: a dashpot on an angle that falls as the hinge closes would feed it.
    fading = clamp((np.pi - abs(error)) * (1 / HINGE_FADING), 1e-6, 1.0)
    last, inverse_mass = load_lanes(hinges.stretches, batch), load_lanes(scratch, (at, _INVERSE_MASS))
    last += _TURN * nearest_integer((error - last) * (1 / _TURN))
    softness = _own_softness(load_lanes(hinges.values, (batch, COMPLIANCE)) / (fading * (h * h)), inverse_mass)
    softness, held = damped(softness, last, load_lanes(hinges.values, (batch, LAG)), h)
    moment = (error - held) / (inverse_mass + softness + 1e-20)
    store_lanes(hinges.stretches, batch, held + softness * moment)
    store_lanes(scratch, (at, _STEP), moment)


@inline
def _solve_joints(rows: np.ndarray, joints: Bends, batch: int, per_h2: float) -> None:
    table = joints.batches.particles
    a, weight_a = gather_rows(rows, table, (batch, 0))
    b, weight_b = gather_rows(rows, table, (batch, 1))
    c, weight_c = gather_rows(rows, table, (batch, 2))
    share = load_lanes(joints.values, (batch, SHARE))
    kink = (b - a) - (c - a) * share
    error = kink * (1 - load_lanes(joints.values, (batch, REST)) / maximum(length(kink), 1e-12))
    inverse_mass = weight_a * (1 - share) * (1 - share) + weight_b + weight_c * share * share
    softness = _own_softness(load_lanes(joints.values, (batch, COMPLIANCE)) * per_h2, inverse_mass)
    step = error * (1 / (inverse_mass + softness))
    scatter_rows(rows, table, (batch, 0), a + step * (weight_a * (1 - share)), weight_a)
    scatter_rows(rows, table, (batch, 1), b - step * weight_b, weight_b)
    scatter_rows(rows, table, (batch, 2), c + step * (weight_c * share), weight_c)
