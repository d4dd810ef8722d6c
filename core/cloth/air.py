"""What acts on each particle from outside: gravity, force fields, the air around it, the pressure within, and water."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.lanes import gather_rows, lane_bits, load_rows, scatter_rows, splat, store_rows
from ..compute.numbers import LANES
from ..compute.threads import parallel_for
from ..compute.vec import Real, Vec3, cross, dot, length, maximum, sqrt
from ..deformable.batching import Batches, make_batches
from ..deformable.particles import Particles, block_bounds, block_count, coast, padded_rows
from ..geometry.bulk import areas_and_cones
from ..geometry.surface import sum_by
from ..scene.air import AIR_DENSITY, air_velocity
from ..scene.effectors import Effectors
from ..scene.pull import field_pull
from ..scene.wake import PLATE
from .fabric import Fabric, lowest_joined
from .net import ROPE_WIDTH, Net
from .tuning import AIR_TURBULENCE, MOST_GROWTH, SKIN_FRICTION

WEIGHT, PRESSURE, EXPOSURE = 2, 3, 3  # columns of `Air.drag`, `Air.facing` and `Air.wind`


class Air(NamedTuple):
    """The arrays have one row for each row of the particles."""

    triangles: Batches
    facing: np.ndarray  # six times the particle's area along its normal, m²; and the pressure on it, Pa
    wind: np.ndarray  # the air's velocity, m/s; and the fraction of the wind that reaches it
    drag: np.ndarray  # ½ ρ C A / m in 1/m: along the normal, and in any direction; gravity's share; longest `facing`
    pull: np.ndarray  # of force fields: m/s², and a damping rate in 1/s


class Medium(NamedTuple):
    """Set by whatever else the cloth lies in."""

    flow: np.ndarray  # its velocity, m/s; and how fast the particle takes that on, 1/s
    push: np.ndarray  # an acceleration, m/s²; and nothing


def make_air(fabric: Fabric, net: Net) -> Air:
    rope_area = np.bincount(net.ropes.ravel(), np.repeat(fabric.lengths(fabric.ropes), 2), net.count) * ROPE_WIDTH / 2
    on_face = np.bincount(net.triangles.ravel(), minlength=net.count) > 0
    sheet_area = np.where(on_face, net.area - rope_area, 0)
    scale = 0.5 * AIR_DENSITY * fabric.setting("air_drag")[net.owner] / net.mass
    drag = padded_rows(net.count)
    drag[: net.count, 0] = scale * PLATE * sheet_area
    drag[: net.count, 1] = scale * (SKIN_FRICTION * sheet_area + PLATE * (net.area - sheet_area))
    drag[:, WEIGHT] = 1
    drag[: net.count, 3] = 6 * MOST_GROWTH * net.area
    triangles = make_batches(facing_out(fabric, net), net.patch)[0]
    wind = padded_rows(net.count)
    wind[:, EXPOSURE] = 1
    return Air(triangles, padded_rows(net.count), wind, drag, padded_rows(net.count))


def facing_out(fabric: Fabric, net: Net) -> np.ndarray:
    """The triangles, turned to agree with their neighbours and to face away from the middle of their cloth.

    A flat piece keeps the side that most of its faces have.
    """
    count = len(net.triangles)
    left, right = net.hinges.T // 3
    clash = net.triangles.ravel()[net.hinges[:, 0]] == net.triangles.ravel()[net.hinges[:, 1]]
    # Item 2 t is the front of triangle t and 2 t + 1 its back. Each side of a piece is a connected set of these.
    pairs = np.c_[2 * left, 2 * right + clash]
    front, back = lowest_joined(2 * count, np.concatenate([pairs, pairs ^ 1])).reshape(-1, 2).T
    piece, sign = np.minimum(front, back), np.where(front <= back, 1, -1)
    middles = sum_by(net.owner, net.rest, len(fabric.cloths)) / np.bincount(net.owner)[:, None]
    owner = net.owner[net.triangles[:, 0]]
    volumes = areas_and_cones(fabric.rest - middles.take(fabric.owner, axis=0), fabric.triangles)[1]
    votes = volumes + 1e-3 * fabric.areas * fabric.spacing[owner]
    flipped = sign * np.bincount(piece, sign * votes)[piece] < 0
    triangles = net.triangles.copy()
    triangles[flipped] = triangles[flipped, ::-1]
    return triangles


@routine
def face_the_air(rows: np.ndarray, air: Air) -> None:
    """Brings `air.facing` up to date."""
    parallel_for(_clear_facing, block_count(rows), (air,))
    phases = air.triangles.phase_starts
    for phase in range(len(phases) - 1):
        parallel_for(_add_facing, phases[phase + 1] - phases[phase], (phases[phase], rows, air))


@routine
def sample_fields(particles: Particles, air: Air, fields: Effectors, origin: Vec3, time: float, step: float) -> None:
    """For the `step` seconds that begin at `time`."""
    parallel_for(_sample_block, block_count(particles.rows), (particles, air, fields, origin, time + step / 2, step))


@routine
def drift_in_air(
    particles: Particles, air: Air, medium: Medium, immersed: bool, pulled: bool, gravity: Vec3, h: float
) -> None:
    parallel_for(_drift_block, block_count(particles.rows), (particles, air, medium, immersed, pulled, gravity, h))


@routine
def _clear_facing(block: int, air: Air) -> None:
    begin, end = block_bounds(air.facing, block)
    for particle in range(begin, end):
        air.facing[particle, 0] = air.facing[particle, 1] = air.facing[particle, 2] = 0


@routine
def _add_facing(item: int, first: int, rows: np.ndarray, air: Air) -> None:
    table, starts, _, _ = air.triangles
    for batch in range(starts[first + item], starts[first + item + 1]):
        a = gather_rows(rows, table, (batch, 0))[0]
        normal = cross(gather_rows(rows, table, (batch, 1))[0] - a, gather_rows(rows, table, (batch, 2))[0] - a)
        for corner in range(3):
            facing, pressure = gather_rows(air.facing, table, (batch, corner))
            scatter_rows(air.facing, table, (batch, corner), facing + normal, pressure)


@routine
def _sample_block(
    block: int, particles: Particles, air: Air, fields: Effectors, origin: Vec3, time: float, step: float
) -> None:
    begin, end = block_bounds(particles.rows, block)
    for first in range(begin, end, LANES):
        point = load_rows(particles.rows, first)[0] + origin
        exposure = load_rows(air.wind, first)[1]
        store_rows(air.wind, first, air_velocity(fields, point, time) * exposure, exposure)
        if fields.pulls:  # taken halfway, as in leapfrog, or a spring would gain energy
            velocity = load_rows(particles.velocity, first)[0]
            pull, rate = field_pull(fields, point + velocity * splat(step / 2), velocity, time, step)
            store_rows(air.pull, first, pull, rate)


@inline
def _through_air(relative: Vec3, facing: Vec3, drag: Vec3, h: Real) -> Vec3:
    """The change of velocity, taken implicitly.

    A flat plate feels ½ ρ C A |u| (u·n) along its normal n. Across the flow u that is lift, and along it drag.
    """
    swept = sqrt(dot(relative, relative) + AIR_TURBULENCE * AIR_TURBULENCE) * h
    normal_rate, skin_rate = drag.x * swept, drag.y * swept
    along_normal = facing * (
        dot(relative, facing) * normal_rate / maximum(dot(facing, facing) * (1 + normal_rate), 1e-30)
    )
    return -along_normal - (relative - along_normal) * (skin_rate / (1 + skin_rate))


@routine
def _drift_block(
    block: int, particles: Particles, air: Air, medium: Medium, immersed: bool, pulled: bool, gravity: Vec3, h: float
) -> None:
    begin, end = block_bounds(particles.rows, block)
    for first in range(begin, end, LANES):
        facing, pressure = load_rows(air.facing, first)
        inverse_mass = load_rows(particles.rows, first)[1]
        velocity = load_rows(particles.velocity, first)[0]
        drag, longest = load_rows(air.drag, first)
        velocity += _through_air(velocity - load_rows(air.wind, first)[0], facing, drag, h)
        if lane_bits(pressure != 0):
            pressure *= longest / maximum(maximum(length(facing), longest), 1e-30)
        velocity += (facing * (pressure * inverse_mass * (1 / 6)) + drag.z * splat(gravity)) * h
        if pulled:
            pull, damping = load_rows(air.pull, first)
            velocity = (velocity + pull * h) * (1 / (1 + damping * h))
        if immersed:
            flow, rate = load_rows(medium.flow, first)
            velocity = (velocity + (load_rows(medium.push, first)[0] + flow * rate) * h) * (1 / (1 + rate * h))
        coast(particles, first, velocity, h)
