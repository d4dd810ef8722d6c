"""Bending: the dihedral angle at the hinges of a sheet, and the kink at the joints of a rope."""

from typing import NamedTuple

import numpy as np

from ...compute.elementary import arctan2, nearest_integer
from ...compute.jit import inline, kernel, routine
from ...compute.lanes import gather_rows, load_lanes, scatter_rows, store_lanes
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, clamp, cross, dot, length, maximum, sqrt
from ..batching import Batches, in_lanes, make_batches
from ..tuning import HINGE_FADING
from .damping import damped

REST, COMPLIANCE, LAG = range(3)
SHARE = LAG  # joints have this in its place
_TURN = 2 * np.pi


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
    return Bends(
        batches, in_lanes(chosen, rest, 1 / np.maximum(stiffness, 1e-20), third), np.zeros(chosen.shape, np.float32)
    )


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
def _shape(edge: Vec3, to_left: Vec3, to_right: Vec3, rest: Real) -> tuple[Real, Real, Vec3, Vec3, Real]:
    """The edge's length, 1 / its square, the wings' normals, and the angle from rest.

    A normal is as long as its wing is high, in units of the edge.
    """
    square = maximum(dot(edge, edge), 1e-14)
    span, per_square = sqrt(square), 1 / square
    left, right = cross(edge, to_left) * per_square, cross(to_right, edge) * per_square
    error = arctan2(-dot(left, to_right) * span * per_square, dot(left, right)) - rest
    return span, per_square, left, right, error - _TURN * nearest_integer(error * (1 / _TURN))


@kernel
def relax_hinges(rows: np.ndarray, hinges: Bends) -> None:
    """Sets the dashpots as if the hinges had long had their present angles."""
    table = hinges.batches.particles
    for batch in range(len(table)):
        a, b = gather_rows(rows, table, (batch, 0))[0], gather_rows(rows, table, (batch, 1))[0]
        c, d = gather_rows(rows, table, (batch, 2))[0], gather_rows(rows, table, (batch, 3))[0]
        store_lanes(hinges.stretches, batch, _shape(b - a, c - a, d - a, load_lanes(hinges.values, (batch, REST)))[4])


@routine
def _solve_hinges(item: int, first: int, rows: np.ndarray, hinges: Bends, h: float) -> None:
    table, starts, _ = hinges.batches
    for batch in range(starts[first + item], starts[first + item + 1]):
        a, weight_a = gather_rows(rows, table, (batch, 0))
        b, weight_b = gather_rows(rows, table, (batch, 1))
        c, weight_c = gather_rows(rows, table, (batch, 2))
        d, weight_d = gather_rows(rows, table, (batch, 3))
        edge = b - a
        span, per_square, left, right, error = _shape(edge, c - a, d - a, load_lanes(hinges.values, (batch, REST)))
        # The stiffness fades, not the angle: a dashpot on an angle that falls as the hinge closes would feed it.
        fading = clamp((np.pi - abs(error)) * (1 / HINGE_FADING), 1e-6, 1.0)
        last = load_lanes(hinges.stretches, batch)
        last += _TURN * nearest_integer((error - last) * (1 / _TURN))

        # The gradients, times minus the edge's length
        at_c, at_d = left * (1 / maximum(dot(left, left), 1e-6)), right * (1 / maximum(dot(right, right), 1e-6))
        at_b = at_c * (dot(a - c, edge) * per_square) + at_d * (dot(a - d, edge) * per_square)
        at_a = -(at_b + at_c + at_d)
        inverse_mass = weight_a * dot(at_a, at_a) + weight_b * dot(at_b, at_b)
        inverse_mass += weight_c * dot(at_c, at_c) + weight_d * dot(at_d, at_d)
        inverse_mass *= per_square
        softness = _own_softness(load_lanes(hinges.values, (batch, COMPLIANCE)) / (fading * (h * h)), inverse_mass)
        softness, held = damped(softness, last, load_lanes(hinges.values, (batch, LAG)), h)
        moment = (error - held) / (inverse_mass + softness + 1e-20)
        store_lanes(hinges.stretches, batch, held + softness * moment)
        step = moment * span * per_square
        scatter_rows(rows, table, (batch, 0), a + at_a * (step * weight_a), weight_a)
        scatter_rows(rows, table, (batch, 1), b + at_b * (step * weight_b), weight_b)
        scatter_rows(rows, table, (batch, 2), c + at_c * (step * weight_c), weight_c)
        scatter_rows(rows, table, (batch, 3), d + at_d * (step * weight_d), weight_d)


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
