"""The stress in the bonds, from weight, inertia and all that pushes on the pieces."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import apply, inverse, load_mat, load_quat, unrotate
from ..compute.vec import Vec3, add3, cross, dot, length, load3, store3, vec3
from ..geometry.runs import owners_of
from ..ports.bodies import DYNAMIC, Bodies, Contacts, apply_impulse, to_rest, to_world, velocity_at
from ..ports.inertia import plus, point_inertia
from .actors import LOOSE
from .collisions import body_or_collider, is_dynamic
from .equilibrium import FORCE, ROTATION, TORQUE, TRANSLATION, Workspace, begin, solve
from .failure import can_close, closure_of, is_crushing, traction_on, usage_of
from .graph import Graph
from .health import NORMAL, SLIDING, Health
from .overload import wear_overloaded
from .supports import (
    Supports,
    add_supports,
    apply_support,
    clear_support,
    engage_supports,
    make_supports,
    note_support,
    release_supports,
)
from .tuning import (
    CLOSURE_TOLERANCE,
    LOAD_CHANGE,
    LOOSEST_STRESS_TOLERANCE,
    MOST_CLOSURE_ROUNDS,
    PIECE_LOAD_CHANGE,
    SAFE_USAGE,
    STRESS_TOLERANCE,
    SUPPORT_COSINE,
)


class Stress(NamedTuple):
    """Wrenches and twists are (n, 2, 3), in the rest frame and about each piece's centre."""

    carried: np.ndarray  # N s: the impulses since the last check
    applied: np.ndarray  # N: the load that `twist` was solved for
    twist: np.ndarray  # m and rad
    velocity: np.ndarray  # (n, 3) m/s, of each pinned piece at the last check
    pressure: np.ndarray  # (b,) Pa: the largest normal stress on the face, pulling or pushing
    usage: np.ndarray  # (b,) 1 is the limit of a sound bond
    is_crushed: np.ndarray  # (b,) bool: mostly by compression
    peak: np.ndarray  # (n,) the largest usage among the bonds whose first piece this is
    time_left: np.ndarray  # (n,) s of the present check for which the piece's bonds are yet to be worn
    load: np.ndarray  # N: scratch
    capacity: np.ndarray  # (n,) N: what the piece's strongest bond bears in tension
    supports: Supports


def make_stress(graph: Graph) -> Stress:
    pieces, bonds = len(graph.mass), len(graph.ends)
    carried, applied, twist, load = np.zeros((4, pieces, 2, 3))
    (pressure, usage), (peak, time_left, capacity) = np.zeros((2, bonds)), np.zeros((3, pieces))
    velocity, is_crushed, supports = np.zeros((pieces, 3)), np.zeros(bonds, bool), make_supports(pieces)
    return Stress(
        carried, applied, twist, velocity, pressure, usage, is_crushed, peak, time_left, load, capacity, supports
    )


def tensile_capacities(graph: Graph, strength: np.ndarray) -> np.ndarray:
    tension = np.maximum(np.where(np.isfinite(graph.limits[:, 1]), graph.limits[:, 1], 0.0), graph.steel)
    capacity = np.zeros(len(graph.mass))
    np.maximum.at(capacity, owners_of(graph.link_starts), (tension * graph.area * strength)[graph.links])
    return capacity


@inline
def carry_wrench(
    graph: Graph, bodies: Bodies, body: int, piece: int, point: Vec3, impulse: Vec3, torque: Vec3, carried: np.ndarray
) -> None:
    """The point is in the rest frame, and the impulses in world space."""
    rotation = load_quat(bodies.orientation, body)
    impulse = unrotate(rotation, impulse)
    add3(carried, (piece, FORCE), impulse)
    add3(carried, (piece, TORQUE), cross(point - load3(graph.centre, piece), impulse) + unrotate(rotation, torque))


@kernel
def carry_wrenches(
    graph: Graph,
    bodies: Bodies,
    body_of: np.ndarray,
    pieces: np.ndarray,
    points: np.ndarray,
    wrenches: np.ndarray,
    carried: np.ndarray,
) -> None:
    """Takes (k, 3) points in the rest frame, and (k, 2, 3) linear and angular impulses."""
    for row, piece in enumerate(pieces):
        impulse, torque = load3(wrenches, (row, FORCE)), load3(wrenches, (row, TORQUE))
        carry_wrench(graph, bodies, body_of[piece], piece, load3(points, row), impulse, torque, carried)


@kernel
def carry(
    graph: Graph,
    bodies: Bodies,
    body_of: np.ndarray,
    contacts: Contacts,
    scale: float,
    gravity: np.ndarray,
    stress: Stress,
) -> None:
    """Adds the contacts' impulses to what the pieces have carried."""
    down = load3(gravity, ())
    for contact in range(len(contacts.pieces)):
        for side in range(2):
            piece = contacts.pieces[contact, side]
            if piece >= 0 and stress.capacity[piece] > 0:
                body, impulse = body_of[piece], load3(contacts.impulse, contact) * (scale * (1 - 2 * side))
                point = to_rest(bodies, body, load3(contacts.point, contact))
                carry_wrench(graph, bodies, body, piece, point, impulse, impulse * 0, stress.carried)
                normal_part = load3(contacts.normal, contact) * dot(load3(contacts.normal, contact), impulse)
                other = body_or_collider(body_of, contacts.pieces[contact, 1 - side])
                if not is_dynamic(bodies, other) or -dot(normal_part, down) > SUPPORT_COSINE * length(
                    normal_part
                ) * length(down):
                    note_support(
                        stress.supports, piece, point, unrotate(load_quat(bodies.orientation, body), normal_part)
                    )


class Actors(NamedTuple):
    order: np.ndarray  # the bonded pieces of each actor in turn
    body_of: np.ndarray  # (n,)
    footing: np.ndarray  # (bodies,) int8: see `actors`


@kernel
def take_loads(
    graph: Graph, bodies: Bodies, actors: Actors, gravity: np.ndarray, gravity_scale: np.ndarray, period: float,
    health: Health, stress: Stress,
) -> None:  # fmt: skip
    """Begins a check: turns what was carried over the period into loads, and marks the actors whose load is new."""
    first, zero, (order, body_of, footing) = int64(0), vec3(0.0, 0.0, 0.0), actors
    rate = 1 / period if period > 0 else 0.0
    while first < len(order):
        body, pieces = body_of[order[first]], order[first : _actor_end(body_of, order, first)]
        first += len(pieces)
        is_pinned = footing[body] != LOOSE
        if is_pinned or (bodies.mode[body] == DYNAMIC and bodies.awake[body] and len(pieces) > 1):
            weight = load3(gravity, ()) * gravity_scale[body]
            if _gather_load(graph, bodies, body, pieces, is_pinned, weight, rate, stress):
                health.shaken[pieces[0]] = True
                for piece in pieces:
                    store3(stress.applied, (piece, FORCE), load3(stress.load, (piece, FORCE)))
                    store3(stress.applied, (piece, TORQUE), load3(stress.load, (piece, TORQUE)))
                    apply_support(stress.supports, piece, rate)
        for piece in pieces:
            stress.time_left[piece] = period
            store3(stress.carried, (piece, FORCE), zero)
            store3(stress.carried, (piece, TORQUE), zero)
            clear_support(stress.supports, piece)


@kernel
def return_jolts(graph: Graph, bodies: Bodies, actors: Actors, jolts: np.ndarray) -> None:
    """Subtracts from the loosened pieces the (n, 3) m/s of a jolt that their bonds were too weak to pass on."""
    for piece in actors.order:
        body = int64(actors.body_of[piece])
        if actors.footing[body] == LOOSE and length(load3(jolts, piece)) > 0:
            centre = to_world(bodies, body, load3(graph.centre, piece))
            apply_impulse(bodies, body, load3(jolts, piece) * -graph.mass[piece], centre)


@kernel
def bear_loads(graph: Graph, actors: Actors, health: Health, stress: Stress, work: Workspace) -> None:
    """Solves the marked actors, and wears each overloaded one until its first bonds fail or its time is up."""
    first, (order, body_of, footing) = int64(0), actors
    while first < len(order):
        is_pinned, pieces = footing[body_of[order[first]]] != LOOSE, order[first : _actor_end(body_of, order, first)]
        first += len(pieces)
        shaken, peak = False, 0.0
        for piece in pieces:
            shaken |= health.shaken[piece]
            health.shaken[piece] = False
        if shaken:
            if is_pinned or (len(pieces) > 1 and _relieve_inertia(graph, pieces, stress)):
                _balance(graph, health, body_of, pieces, is_pinned, stress, work)
            else:
                _relax(graph, health, pieces, stress)
        for piece in pieces:
            peak = max(peak, stress.peak[piece])
        if peak > SAFE_USAGE and stress.time_left[pieces[0]] > 0:
            wear_overloaded(graph, health, pieces, stress.usage, stress.is_crushed, stress.time_left)


@routine
def _balance(
    graph: Graph,
    health: Health,
    body_of: np.ndarray,
    pieces: np.ndarray,
    is_pinned: bool,
    stress: Stress,
    work: Workspace,
) -> None:
    """Solves for the stress. Any safe load path shows that the actor stands, so only one near its limit iterates."""
    load, is_supported = stress.applied if is_pinned else stress.load, False
    _close_cracks(graph, health, body_of, pieces, is_pinned, stress.twist)
    for _ in range(MOST_CLOSURE_ROUNDS):
        begin(graph, health, pieces, health.closure, work)
        if is_supported:
            add_supports(graph, stress.supports, pieces, work)
        solve(graph, pieces, load, stress.twist, min(STRESS_TOLERANCE * len(pieces), LOOSEST_STRESS_TOLERANCE), work)
        peak = _measure(graph, health, pieces, stress)
        has_changed = _close_cracks(graph, health, body_of, pieces, is_pinned, stress.twist) and peak > SAFE_USAGE
        if is_supported:
            has_changed |= release_supports(graph, stress.supports, pieces, stress.twist)
        elif peak > SAFE_USAGE and not is_pinned and engage_supports(stress.supports, pieces):
            is_supported = has_changed = True
        if not has_changed:
            break


@routine
def _close_cracks(
    graph: Graph, health: Health, body_of: np.ndarray, pieces: np.ndarray, is_pinned: bool, twist: np.ndarray
) -> bool:
    """Returns whether that changes their forces much."""
    change = total = 0.0
    for piece in pieces:
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            bond = graph.links[link]
            if health.left[bond] > 0:
                continue
            if not can_close(graph, body_of, bond, is_pinned):
                health.closure[bond, NORMAL] = health.closure[bond, SLIDING] = 0.0
            elif graph.ends[bond, 0] == piece:
                traction, old = traction_on(graph, bond, twist), health.closure[bond]
                normal, sliding = closure_of(graph, health, bond, traction)
                pull, shear = abs(traction.pull) * graph.area[bond], traction.shear * graph.area[bond]
                change += abs(normal - old[NORMAL]) * pull + abs(sliding - old[SLIDING]) * shear
                total += normal * pull + sliding * shear
                old[NORMAL], old[SLIDING] = normal, sliding
    return change > CLOSURE_TOLERANCE * total


@inline
def _actor_end(body_of: np.ndarray, order: np.ndarray, first: int) -> int:
    end = first + 1
    while end < len(order) and body_of[order[end]] == body_of[order[first]]:
        end += 1
    return end


@routine
def _gather_load(
    graph: Graph,
    bodies: Bodies,
    body: int,
    pieces: np.ndarray,
    is_pinned: bool,
    gravity: Vec3,
    rate: float,
    stress: Stress,
) -> bool:
    """Fills `stress.load`, as the moving body feels it. Returns whether it differs from the applied load.

    A pinned piece weighs against the acceleration that its footing gives it. A loose actor is in free fall but for
    what it carries.
    """
    rotation = load_quat(bodies.orientation, body)
    spin, change, total, felt = unrotate(rotation, load3(bodies.spin, body)), 0.0, 0.0, False
    for piece in pieces:
        if is_pinned:
            velocity = velocity_at(bodies, body, to_world(bodies, body, load3(graph.centre, piece)))
            pull = unrotate(rotation, gravity - (velocity - load3(stress.velocity, piece)) * rate)
            store3(stress.velocity, piece, velocity)
        else:
            pull = -cross(spin, cross(spin, load3(graph.centre, piece) - load3(bodies.rest_centre, body)))
        force = load3(stress.carried, (piece, FORCE)) * rate + pull * graph.mass[piece]
        gyroscopic = cross(spin, apply(load_mat(graph.inertia, piece), spin))
        store3(stress.load, (piece, FORCE), force)
        store3(stress.load, (piece, TORQUE), load3(stress.carried, (piece, TORQUE)) * rate - gyroscopic)
        difference = length(force - load3(stress.applied, (piece, FORCE)))
        twisting = length(load3(stress.load, (piece, TORQUE)) - load3(stress.applied, (piece, TORQUE)))
        change, total = change + difference, total + length(force)
        felt |= difference + twisting / graph.volume[piece] ** (1 / 3) > PIECE_LOAD_CHANGE * stress.capacity[piece]
    return felt or change > LOAD_CHANGE * total


@routine
def _relieve_inertia(graph: Graph, pieces: np.ndarray, stress: Stress) -> bool:
    """Inertia relief, for a free actor: `stress.load` is what remains once each piece has been accelerated.

    Returns false if that is far too little to break the weakest piece's bonds, even through a lever.
    """
    zero = vec3(0.0, 0.0, 0.0)
    mass, centre = 0.0, zero
    for piece in pieces:
        mass, centre = mass + graph.mass[piece], centre + load3(graph.centre, piece) * graph.mass[piece]
    centre = centre / mass
    force, torque, inertia = zero, zero, (zero, zero, zero)
    for piece in pieces:
        arm, pushed = load3(graph.centre, piece) - centre, load3(stress.applied, (piece, FORCE))
        force, torque = force + pushed, torque + load3(stress.applied, (piece, TORQUE)) + cross(arm, pushed)
        inertia = plus(inertia, plus(load_mat(graph.inertia, piece), point_inertia(arm, graph.mass[piece])))
    total, weakest = 0.0, math.inf
    linear, angular = force / mass, apply(inverse(inertia), torque)
    for piece in pieces:
        taken = (linear + cross(angular, load3(graph.centre, piece) - centre)) * graph.mass[piece]
        turning = apply(load_mat(graph.inertia, piece), angular)
        store3(stress.load, (piece, FORCE), load3(stress.applied, (piece, FORCE)) - taken)
        store3(stress.load, (piece, TORQUE), load3(stress.applied, (piece, TORQUE)) - turning)
        total, weakest = total + length(load3(stress.load, (piece, FORCE))), min(weakest, stress.capacity[piece])
    return 10 * total * len(pieces) > weakest


@routine
def _relax(graph: Graph, health: Health, pieces: np.ndarray, stress: Stress) -> None:
    for piece in pieces:
        store3(stress.twist, (piece, TRANSLATION), vec3(0.0, 0.0, 0.0))
        store3(stress.twist, (piece, ROTATION), vec3(0.0, 0.0, 0.0))
    _measure(graph, health, pieces, stress)


@routine
def _measure(graph: Graph, health: Health, pieces: np.ndarray, stress: Stress) -> float:
    """Returns the largest usage."""
    peak = 0.0
    for piece in pieces:
        stress.peak[piece] = 0.0
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            bond = graph.links[link]
            if graph.ends[bond, 0] == piece and health.left[bond] > 0:
                traction = traction_on(graph, bond, stress.twist)
                stress.pressure[bond] = abs(traction.pull) + traction.bending
                stress.usage[bond] = usage_of(graph, health, bond, traction)
                stress.is_crushed[bond] = is_crushing(graph, health, bond, traction)
                stress.peak[piece] = max(stress.peak[piece], stress.usage[bond])
        peak = max(peak, stress.peak[piece])
    return peak
