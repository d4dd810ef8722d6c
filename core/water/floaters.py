"""Rigid pieces as shapes in the water: the kernels of `floating.py`.

A shape's *fullness* is the fraction of its volume that keeps water out.
"""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import apply, load_quat, mat_from_quat
from ..compute.threads import parallel_for
from ..compute.vec import Vec3, add3, cross, dot, length, load3, maximum, minimum, store3, vec3
from ..ports.bodies import DYNAMIC, Bodies, Loads, Pieces, keep_awake, to_world, velocity_at
from .buoyancy import (
    ADDED_INERTIA,
    ADDED_MASS,
    FORCE,
    PRESSURE,
    SHORE,
    TORQUE,
    Immersion,
    immerse,
    lid_under_water,
)
from .grid import Fields, Grid
from .settings import WATER_DENSITY
from .shapes import Shapes
from .tuning import FLOODING_RATE, MOST_RELIEF, SHORE_RETURN

# The columns of `Exchange.memory`
_OTHER_FORCE, _KNOWN_MASS = range(2)


class Floaters(NamedTuple):
    """One row for each piece, which is the shape of that number."""

    radius: np.ndarray  # m, from its centre of mass; -inf for one that the pond ignores
    volume: np.ndarray  # m³
    fullness: np.ndarray  # until it floods
    swamped: np.ndarray  # its fullness once it has flooded
    leak: np.ndarray  # 1/s: the fullness that it loses for as long as it floats
    rest: np.ndarray  # (n, 3) m: the vertices in the rest frame
    own_reach: np.ndarray  # m, when it is a body by itself
    exposed: np.ndarray  # the fraction of its area that is not inside its body
    bulk: np.ndarray  # (b, 2) scratch, by body
    wet: np.ndarray  # bool, scratch
    probes: np.ndarray  # (n, PROBE_COLUMNS) scratch
    results: np.ndarray  # (s, RESULT_ROWS, 3) scratch


class Exchange(NamedTuple):
    """One row for each body."""

    totals: np.ndarray  # (b, RESULT_ROWS, 3): the results of its shapes in this tick
    given: np.ndarray  # (b, 4): the force that went into the loads, and the added mass
    velocity: np.ndarray  # (b, 3) at the start of the tick
    memory: np.ndarray  # (b, 2): the upward force of all but gravity and water in the last tick; the mass it had then
    gravity: np.ndarray  # (b,) m/s²: that of the water that it is in
    weight: np.ndarray  # (b,) N, downward
    volume: np.ndarray  # (b,) m³
    taken: np.ndarray  # (b, 3): from the water in this tick. N, and after `note_other_forces` N s


@inline
def _overlaps(low: Vec3, high: Vec3, box: np.ndarray) -> bool:
    separation = maximum(load3(box, 0) - high, low - load3(box, 1))
    return bool(max(separation.x, separation.y, separation.z) < 0)


@inline
def _is_near(bodies: Bodies, body: int, rest_centre: Vec3, radius: float, box: np.ndarray, duration: float) -> bool:
    centre = to_world(bodies, body, rest_centre)
    margin = radius + duration * length(velocity_at(bodies, body, centre))
    return _overlaps(centre - margin, centre + margin, box)


@kernel
def any_near(bodies: Bodies, pieces: Pieces, radii: np.ndarray, box: np.ndarray, duration: float) -> bool:
    """Whether the sphere around a piece may have been in a (2, 3) box within this time."""
    for piece in range(len(radii)):
        if _is_near(bodies, pieces.body[piece], load3(pieces.centre, piece), radii[piece], box, duration):
            return True
    return False


@kernel
def pose(bodies: Bodies, pieces: Pieces, floaters: Floaters, shapes: Shapes, box: np.ndarray, duration: float) -> bool:
    """Puts `shapes.end` where the bodies are, and `shapes.start` where they were if they moved as they do now.

    Those that reach into the box become active. Returns whether there are any.
    """
    bulk, found = floaters.bulk, False
    bulk[:] = 0
    for shape in range(len(pieces.body)):
        bulk[pieces.body[shape], 0] += floaters.volume[shape]
        bulk[pieces.body[shape], 1] += floaters.volume[shape] ** (2 / 3)
    for shape in range(len(pieces.body)):
        body, shapes.active[shape] = pieces.body[shape], False
        if not _is_near(bodies, body, load3(pieces.centre, shape), floaters.radius[shape], box, duration):
            continue
        # Chunks that are still joined meet the water as one solid.
        growth = (bulk[body, 0] / floaters.volume[shape]) ** (1 / 3)
        shapes.reach[shape] = floaters.own_reach[shape] * growth
        floaters.exposed[shape] = bulk[body, 0] ** (2 / 3) / bulk[body, 1]
        rotation, centre = mat_from_quat(load_quat(bodies.orientation, body)), load3(bodies.centre, body)
        moved, delta_rotation = load3(bodies.velocity, body) * duration, load3(bodies.spin, body) * duration
        low, high = vec3(np.inf, np.inf, np.inf), vec3(-np.inf, -np.inf, -np.inf)
        for vertex in range(shapes.vertex_starts[shape], shapes.vertex_starts[shape + 1]):
            arm = apply(rotation, load3(floaters.rest, vertex) - load3(bodies.rest_centre, body))
            start, end = centre + arm - moved - cross(delta_rotation, arm), centre + arm
            store3(shapes.start, vertex, start)
            store3(shapes.end, vertex, end)
            low, high = minimum(low, minimum(start, end)), maximum(high, maximum(start, end))
        shapes.active[shape] = _overlaps(low, high, box)
        found |= shapes.active[shape]
    return found


@kernel
def add_pond(
    grid: Grid, fields: Fields, inland: np.ndarray, bodies: Bodies, pieces: Pieces, floaters: Floaters, shapes: Shapes,
    flooded: np.ndarray, exchange: Exchange, gravity: float, duration: float,
) -> None:  # fmt: skip
    """Adds what one pond does to the bodies' totals. `flooded` is the fullness that each vessel has lost."""
    arguments = grid, fields, inland, bodies, pieces, floaters, shapes, flooded, gravity, duration
    parallel_for(_immerse_shape, len(pieces.body), arguments)
    for shape in range(len(pieces.body)):
        result, body = floaters.results[shape], pieces.body[shape]
        if floaters.wet[shape]:
            exchange.gravity[body], exchange.volume[body] = gravity, floaters.bulk[body, 0]
            for row in range(len(result)):
                add3(exchange.totals[body], row, load3(result, row))
            inflow = floaters.leak[shape] if result[PRESSURE, 2] > 0.3 * gravity * pieces.mass[shape] else 0.0
            if shapes.hollow[shape]:
                under = lid_under_water(grid, fields, shapes, floaters.rest, shape)
                inflow += FLOODING_RATE * (gravity / shapes.reach[shape]) ** 0.5 * under
            flooded[shape] = min(flooded[shape] + inflow * duration, floaters.fullness[shape] - floaters.swamped[shape])


@routine
def _immerse_shape(
    shape: int, grid: Grid, fields: Fields, inland: np.ndarray, bodies: Bodies, pieces: Pieces, floaters: Floaters,
    shapes: Shapes, flooded: np.ndarray, gravity: float, duration: float,
) -> None:  # fmt: skip
    body = pieces.body[shape]
    floaters.wet[shape] = False
    if shapes.active[shape] and bodies.mode[body] == DYNAMIC:
        reach, exposed, spin = shapes.reach[shape], floaters.exposed[shape], load3(bodies.spin, body)
        fullness = floaters.fullness[shape] - flooded[shape]
        part = Immersion(shape, reach, exposed, fullness, bodies.mass[body], spin, gravity, duration)
        floaters.wet[shape] = immerse(
            grid, fields, inland, shapes, part, load3(bodies.centre, body), floaters.probes, floaters.results[shape]
        )


@kernel
def give_loads(bodies: Bodies, loads: Loads, exchange: Exchange, duration: float) -> None:
    for body in range(len(bodies.mass)):
        total, mass, weight = exchange.totals[body], bodies.mass[body], exchange.weight[body]
        exchange.given[body, :], exchange.taken[body, :] = 0, 0
        if total[ADDED_MASS, 0] == 0:
            continue
        force, pressure, added = load3(total, FORCE), load3(total, PRESSURE), load3(total, ADDED_MASS)
        sideways = (added.x + added.y) / 2
        # The pressure gradient that accelerates the water around the body also accelerates its added mass.
        force += vec3(pressure.x, pressure.y, 0) * min(sideways * exchange.gravity[body] / max(pressure.z, 1e-30), 1.0)
        store3(exchange.taken, body, force)
        if pressure.z > 0.5 * weight:
            force += _shore_push(load3(total, SHORE), load3(bodies.velocity, body)) * ((mass + sideways) / duration)
        if pressure.z > 0.7 * weight or length(force - pressure) > 0.1 * weight:
            keep_awake(bodies, body)

        # The rigid solver takes one added mass for all directions, but in heave a raft has far more, and a spar less.
        # So subtract the force that would accelerate the difference, taking the other forces from the last tick.
        other = exchange.memory[body, _OTHER_FORCE] if exchange.memory[body, _KNOWN_MASS] == mass else 0.0
        surplus = max((added.z - sideways) / (mass + added.z), -MOST_RELIEF)
        force -= vec3(0, 0, surplus * (force.z + other - weight))

        add3(loads.force, body, force)
        add3(loads.torque, body, load3(total, TORQUE))
        loads.added_mass[body] += sideways
        full = WATER_DENSITY * exchange.gravity[body] * exchange.volume[body]
        loads.immersed[body] = min(max(pressure.z, 0.0) / max(full, 1e-30), 1.0)
        for axis in range(3):
            add3(loads.added_inertia[body], axis, load3(total, ADDED_INERTIA + axis))
        store3(exchange.given, body, force)
        exchange.given[body, 3] = sideways
        store3(exchange.velocity, body, load3(bodies.velocity, body))


@inline
def _shore_push(way_back: Vec3, velocity: Vec3) -> Vec3:
    """The change of velocity in one tick that eases a floating body off a wall or an island."""
    distance = length(way_back)
    if distance == 0:
        return way_back
    direction = way_back / distance
    return direction * (0.5 * max(min(SHORE_RETURN * distance, 0.5) - dot(velocity, direction), 0.0))


@kernel
def note_other_forces(bodies: Bodies, exchange: Exchange, duration: float) -> None:
    """After a tick: remembers what else pushed on each body."""
    for body in range(len(bodies.mass)):
        added, mass = exchange.given[body, 3], bodies.mass[body]
        exchange.memory[body, :] = 0
        if added > 0:
            gained = load3(bodies.velocity, body) - load3(exchange.velocity, body)
            store3(exchange.taken, body, load3(exchange.taken, body) * duration - gained * added)
            change = gained.z
            from_water = exchange.given[body, 2] * duration - change * added
            exchange.memory[body, _OTHER_FORCE] = (mass * change - from_water) / duration + exchange.weight[body]
            exchange.memory[body, _KNOWN_MASS] = mass
