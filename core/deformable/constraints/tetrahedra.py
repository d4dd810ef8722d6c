"""Stable neo-Hookean tetrahedra (Macklin and Müller 2021), with a rest shape that yields.

The energy is ½ μ V |F|² + ½ λ V (det F - 1 - μ / λ)². The two constraints pull against each other even at rest, so they
are solved as one block. An element that is flat or inside out is pushed back like any other. Each also has a
viscous stress, 2 η times its rate of strain.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, routine
from ...compute.lanes import gather_rows, lane_bits, load_lanes, load_lanes3, scatter_rows, store_lanes3
from ...compute.rotation import Mat3
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, cross, dot, maximum, minimum, select, sqrt, vec3
from ..batching import Batches, in_lanes, make_batches
from ..particles import Particles
from ..tuning import MOST_DISTORTION, MOST_FLOW

# Rows of `values`. The first nine are the gradients of the last three corners' shape functions, in 1/m.
SHAPE = 9
_SHEAR, _VOLUME, _YIELD, _CRUSH, _VISCOSITY, _STEEPEST = range(SHAPE, SHAPE + 6)


class Tetrahedra(NamedTuple):
    batches: Batches
    values: np.ndarray  # (b, 15, 8) float32
    chosen: np.ndarray  # (b, 8) the tetrahedron in each lane
    yields: bool


def make_tetrahedra(corners: np.ndarray, rest: np.ndarray, patch_of: np.ndarray, materials: np.ndarray) -> Tetrahedra:
    """`materials` is (t, 5): μ V and λ V in J; the yield strain or 0; how far its volume yields, 0 to 1; 2 η V."""
    corners = corners.copy()
    is_mirrored = np.linalg.det(rest[corners[:, 1:]] - rest[corners[:, :1]]) < 0
    corners[is_mirrored, :2] = corners[is_mirrored, 1::-1]
    gradients = np.linalg.inv((rest[corners[:, 1:]] - rest[corners[:, :1]]).swapaxes(1, 2)).reshape(-1, SHAPE)
    shear, volume, strain, crush, viscosity = materials.T
    batches, chosen = make_batches(corners, patch_of)
    steepest = MOST_DISTORTION**2 * np.square(gradients).sum(axis=1)
    values = in_lanes(
        chosen, *gradients.T, shear, volume, np.where(strain > 0, strain, 1e9), crush, viscosity, steepest
    )
    return Tetrahedra(batches, values, chosen, bool(strain.any()))


@routine
def solve_tetrahedra(particles: Particles, tetrahedra: Tetrahedra, h: float) -> None:
    phases = tetrahedra.batches.phase_starts
    for phase in range(len(phases) - 1):
        parallel_for(_solve_patch, phases[phase + 1] - phases[phase], (phases[phase], particles, tetrahedra, h))


@inline
def _mixed(columns: Mat3, weights: Vec3) -> Vec3:
    return columns[0] * weights.x + columns[1] * weights.y + columns[2] * weights.z


@inline
def _yield(values: np.ndarray, batch: int, f: Mat3, shape: Mat3) -> None:
    """Moves the rest shape towards the present one, by as much of the strain as is past the yield."""
    xx, yy, zz = dot(f[0], f[0]), dot(f[1], f[1]), dot(f[2], f[2])
    xy, xz, yz = 0.5 * dot(f[0], f[1]), 0.5 * dot(f[0], f[2]), 0.5 * dot(f[1], f[2])
    mean = (xx + yy + zz) * (1 / 3)
    neutral = mean + (1 - mean) * load_lanes(values, (batch, _CRUSH))
    strain = vec3(0.5 * (xx - neutral), xy, xz), vec3(xy, 0.5 * (yy - neutral), yz), vec3(xz, yz, 0.5 * (zz - neutral))
    size = sqrt(dot(strain[0], strain[0]) + dot(strain[1], strain[1]) + dot(strain[2], strain[2]))
    excess = size - load_lanes(values, (batch, _YIELD))
    if lane_bits(excess > 0):
        flow = minimum(maximum(excess, 0), MOST_FLOW) / maximum(size, 1e-9)
        a = shape[0] - _mixed(strain, shape[0]) * flow
        b, c = shape[1] - _mixed(strain, shape[1]) * flow, shape[2] - _mixed(strain, shape[2]) * flow
        is_sound = dot(a, a) + dot(b, b) + dot(c, c) < load_lanes(values, (batch, _STEEPEST))
        is_sound &= dot(f[0], cross(f[1], f[2])) > 0.2
        for corner, moved in enumerate((a, b, c)):
            store_lanes3(values, batch, 3 * corner, select(is_sound, moved, shape[corner]))


@inline
def _weighed(masses: tuple[Real, ...], first: tuple[Vec3, ...], second: tuple[Vec3, ...]) -> Real:
    total = masses[0] * dot(first[0], second[0]) + masses[1] * dot(first[1], second[1])
    return total + masses[2] * dot(first[2], second[2]) + masses[3] * dot(first[3], second[3])


@inline
def _at_corners(tensor: Mat3, shape: Mat3) -> tuple[Vec3, Vec3, Vec3, Vec3]:
    b, c, d = _mixed(tensor, shape[0]), _mixed(tensor, shape[1]), _mixed(tensor, shape[2])
    return -(b + c + d), b, c, d


@inline
def _rate_of_strain(speeds: tuple[Vec3, ...], gradients: tuple[Vec3, ...], scale: Real) -> Mat3:
    own, (_, p, q, r) = (speeds[1] - speeds[0], speeds[2] - speeds[0], speeds[3] - speeds[0]), gradients
    x, y, z = _mixed(own, vec3(p.x, q.x, r.x)), _mixed(own, vec3(p.y, q.y, r.y)), _mixed(own, vec3(p.z, q.z, r.z))
    xy, xz, yz = 0.5 * (x.y + y.x), 0.5 * (x.z + z.x), 0.5 * (y.z + z.y)
    return vec3(x.x, xy, xz) * scale, vec3(xy, y.y, yz) * scale, vec3(xz, yz, z.z) * scale


@routine
def _solve_patch(item: int, first: int, particles: Particles, tetrahedra: Tetrahedra, h: float) -> None:
    (table, starts, _), values = tetrahedra.batches, tetrahedra.values
    rows, velocity = particles.rows, particles.velocity
    for batch in range(starts[first + item], starts[first + item + 1]):
        (a, of_a), (b, of_b) = gather_rows(rows, table, (batch, 0)), gather_rows(rows, table, (batch, 1))
        (c, of_c), (d, of_d) = gather_rows(rows, table, (batch, 2)), gather_rows(rows, table, (batch, 3))
        p, q, r = shape = load_lanes3(values, batch, 0), load_lanes3(values, batch, 3), load_lanes3(values, batch, 6)
        edges, masses = (b - a, c - a, d - a), (of_a, of_b, of_c, of_d)
        f = _mixed(edges, vec3(p.x, q.x, r.x)), _mixed(edges, vec3(p.y, q.y, r.y)), _mixed(edges, vec3(p.z, q.z, r.z))
        cofactor = cross(f[1], f[2]), cross(f[2], f[0]), cross(f[0], f[1])
        stretching, swelling = _at_corners(f, shape), _at_corners(cofactor, shape)

        # With x the first multiplier over |F|, and y the second.
        shear, volume = load_lanes(values, (batch, _SHEAR)) * (h * h), load_lanes(values, (batch, _VOLUME)) * (h * h)
        per_square = shear / maximum(dot(f[0], f[0]) + dot(f[1], f[1]) + dot(f[2], f[2]), 1e-12)
        both = _weighed(masses, stretching, swelling)
        xx, xy = 1 + per_square * _weighed(masses, stretching, stretching), per_square * both
        yx, yy = volume * both, 1 + volume * _weighed(masses, swelling, swelling)
        wanted, per_determinant = shear - volume * (dot(f[0], cofactor[0]) - 1), 1 / (xx * yy - xy * yx)
        x, y = (-shear * yy - xy * wanted) * per_determinant, (xx * wanted + yx * shear) * per_determinant

        # `swelling` holds the shape functions' present gradients, so the viscous stress has no moment.
        own = gather_rows(velocity, table, (batch, 0))[0], gather_rows(velocity, table, (batch, 1))[0]
        speeds = (*own, gather_rows(velocity, table, (batch, 2))[0], gather_rows(velocity, table, (batch, 3))[0])
        viscous = load_lanes(values, (batch, _VISCOSITY)) * h
        stress = _rate_of_strain(speeds, swelling, viscous / (1 + viscous * _weighed(masses, swelling, swelling)))
        for corner, point in enumerate((a, b, c, d)):
            slowed = _mixed(stress, swelling[corner]) * masses[corner]
            scatter_rows(velocity, table, (batch, corner), speeds[corner] - slowed, x * 0)
            moved = point - slowed * h + (stretching[corner] * x + swelling[corner] * y) * masses[corner]
            scatter_rows(rows, table, (batch, corner), moved, masses[corner])
        if tetrahedra.yields:
            _yield(values, batch, f, shape)
