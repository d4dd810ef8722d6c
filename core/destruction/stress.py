"""The stress in the bonds, from weight, contacts and inertia."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import apply, inverse, load_mat, load_quat, unrotate
from ..compute.vec import Vec3, add3, cross, dot, length, load3, store3, vec3
from ..fracture.structure import WORLD
from ..geometry.runs import owners_of
from ..ports.bodies import FIXED, FREE, Bodies, Contacts, to_rest
from ..ports.inertia import plus, point_inertia
from .equilibrium import FORCE, SHIFT, TORQUE, TURN, Workspace, solve
from .graph import Graph
from .health import Health
from .overload import wear_overloaded

_CRACK_FRICTION = 0.6  # pressure on a face adds this much to its strength in shear
_CHANGE_OF_LOAD = 0.05  # of all the load on an actor: less is not worth a new solve
_CHANGE_ON_PIECE = 0.005  # nor is less than this share of what the piece's strongest bond can bear


class Stress(NamedTuple):
    """Wrenches and twists are (n, 2, 3), in the rest frame and about each piece's centre."""

    carried: np.ndarray  # N s: the contacts' impulses since the last check
    applied: np.ndarray  # N: the load that `twist` answers
    twist: np.ndarray  # times Young's modulus
    pressure: np.ndarray  # (b,) Pa: the largest normal stress on the face, pulling or pushing
    usage: np.ndarray  # (b,) 1 is the limit of a sound bond
    peak: np.ndarray  # (n,) the largest usage among the bonds whose first piece this is
    time_left: np.ndarray  # (n,) s of the present check for which the piece's bonds are yet to be worn
    load: np.ndarray  # N: scratch
    grip: np.ndarray  # (n,) N: what the piece's strongest bond bears in tension


def make_stress(graph: Graph) -> Stress:
    pieces, bonds = len(graph.mass), len(graph.ends)
    carried, applied, twist, load = np.zeros((4, pieces, 2, 3))
    grip, bearing = np.zeros(pieces), np.where(np.isfinite(graph.limits[:, 1]), graph.limits[:, 1], 0.0) * graph.area
    np.maximum.at(grip, owners_of(graph.link_starts), bearing[graph.links])
    pressure, usage = np.zeros((2, bonds))
    return Stress(carried, applied, twist, pressure, usage, np.zeros(pieces), np.zeros(pieces), load, grip)


@kernel
def carry(graph: Graph, bodies: Bodies, body_of: np.ndarray, contacts: Contacts, scale: float, stress: Stress) -> None:
    """Adds the contacts' impulses to what the pieces have carried."""
    for contact in range(len(contacts.pieces)):
        for side in range(2):
            piece = contacts.pieces[contact, side]
            if piece >= 0 and stress.grip[piece] > 0:
                body, impulse = body_of[piece], load3(contacts.impulse, contact) * (scale * (1 - 2 * side))
                impulse = unrotate(load_quat(bodies.orientation, body), impulse)
                arm = to_rest(bodies, body, load3(contacts.point, contact)) - load3(graph.centre, piece)
                add3(stress.carried, (piece, FORCE), impulse)
                add3(stress.carried, (piece, TORQUE), cross(arm, impulse))


@kernel
def take_loads(
    graph: Graph,
    bodies: Bodies,
    body_of: np.ndarray,
    order: np.ndarray,
    gravity: np.ndarray,
    gravity_scale: np.ndarray,
    period: float,
    health: Health,
    stress: Stress,
) -> None:
    """Begins a check: turns what was carried over the period into loads, and marks the actors whose load is new.

    `order` has the pieces of each actor in turn.
    """
    first, zero = int64(0), vec3(0.0, 0.0, 0.0)
    while first < len(order):
        body, pieces = body_of[order[first]], order[first : _actor_end(body_of, order, first)]
        first += len(pieces)
        if bodies.mode[body] == FIXED or (bodies.mode[body] == FREE and bodies.awake[body] and len(pieces) > 1):
            weight = load3(gravity, ()) * gravity_scale[body] if bodies.mode[body] == FIXED else zero
            if _gather_load(graph, bodies, body, pieces, weight, 1 / period if period > 0 else 0.0, stress):
                health.shaken[pieces[0]] = True
                for piece in pieces:
                    store3(stress.applied, (piece, FORCE), load3(stress.load, (piece, FORCE)))
                    store3(stress.applied, (piece, TORQUE), load3(stress.load, (piece, TORQUE)))
        for piece in pieces:
            stress.time_left[piece] = period
            store3(stress.carried, (piece, FORCE), zero)
            store3(stress.carried, (piece, TORQUE), zero)


@kernel
def bear_loads(
    graph: Graph,
    bodies: Bodies,
    body_of: np.ndarray,
    order: np.ndarray,
    health: Health,
    stress: Stress,
    work: Workspace,
) -> None:
    """Solves the marked actors, and wears each overloaded one until its first bonds fail or its time is up."""
    first = int64(0)
    while first < len(order):
        fixed, pieces = bodies.mode[body_of[order[first]]] == FIXED, order[first : _actor_end(body_of, order, first)]
        first += len(pieces)
        shaken, peak = False, 0.0
        for piece in pieces:
            shaken |= health.shaken[piece]
            health.shaken[piece] = False
        if shaken and (fixed or len(pieces) > 1):
            if fixed:
                solve(graph, health.left, pieces, stress.applied, stress.twist, work)
            elif _relieve_inertia(graph, pieces, stress):
                solve(graph, health.left, pieces, stress.load, stress.twist, work)
            _measure(graph, health, pieces, stress)
        for piece in pieces:
            peak = max(peak, stress.peak[piece])
        if peak > 0.5 and stress.time_left[pieces[0]] > 0:  # no bond is ever weakened by more than half
            wear_overloaded(graph, health, pieces, stress.usage, stress.time_left)


@inline
def _actor_end(body_of: np.ndarray, order: np.ndarray, first: int) -> int:
    end = first + 1
    while end < len(order) and body_of[order[end]] == body_of[order[first]]:
        end += 1
    return end


@routine
def _gather_load(
    graph: Graph, bodies: Bodies, body: int, pieces: np.ndarray, gravity: Vec3, rate: float, stress: Stress
) -> bool:
    """Fills `stress.load`, as the turning body feels it. Returns whether it differs from the applied load."""
    spin = unrotate(load_quat(bodies.orientation, body), load3(bodies.spin, body))
    change, total, felt = 0.0, 0.0, False
    for piece in pieces:
        inward = cross(spin, cross(spin, load3(graph.centre, piece) - load3(bodies.rest_centre, body)))
        force = load3(stress.carried, (piece, FORCE)) * rate + (gravity - inward) * graph.mass[piece]
        gyroscopic = cross(spin, apply(load_mat(graph.inertia, piece), spin))
        store3(stress.load, (piece, FORCE), force)
        store3(stress.load, (piece, TORQUE), load3(stress.carried, (piece, TORQUE)) * rate - gyroscopic)
        difference = length(force - load3(stress.applied, (piece, FORCE)))
        change, total = change + difference, total + length(force)
        felt |= difference > _CHANGE_ON_PIECE * stress.grip[piece]
    return felt or change > _CHANGE_OF_LOAD * total


@routine
def _relieve_inertia(graph: Graph, pieces: np.ndarray, stress: Stress) -> bool:
    """Inertia relief, for a free actor: `stress.load` is what remains once each piece has been accelerated.

    Returns false, with no twist, if that is far too little to break the weakest piece's hold, even through a lever.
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
    total, grip = 0.0, math.inf
    linear, angular = force / mass, apply(inverse(inertia), torque)
    for piece in pieces:
        taken = (linear + cross(angular, load3(graph.centre, piece) - centre)) * graph.mass[piece]
        turning = apply(load_mat(graph.inertia, piece), angular)
        store3(stress.load, (piece, FORCE), load3(stress.applied, (piece, FORCE)) - taken)
        store3(stress.load, (piece, TORQUE), load3(stress.applied, (piece, TORQUE)) - turning)
        total, grip = total + length(load3(stress.load, (piece, FORCE))), min(grip, stress.grip[piece])
    if 10 * total * len(pieces) > grip:
        return True
    for piece in pieces:
        store3(stress.twist, (piece, SHIFT), zero)
        store3(stress.twist, (piece, TURN), zero)
    return False


@inline
def _shift_at(graph: Graph, stress: Stress, piece: int, point: Vec3) -> Vec3:
    arm = point - load3(graph.centre, piece)
    return load3(stress.twist, (piece, SHIFT)) + cross(load3(stress.twist, (piece, TURN)), arm)


@routine
def _measure(graph: Graph, health: Health, pieces: np.ndarray, stress: Stress) -> None:
    for piece in pieces:
        stress.peak[piece] = 0.0
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            bond = graph.links[link]
            if graph.ends[bond, 0] == piece and health.left[bond] > 0:
                _measure_bond(graph, bond, stress)
                stress.peak[piece] = max(stress.peak[piece], stress.usage[bond])


@inline
def _measure_bond(graph: Graph, bond: int, stress: Stress) -> None:
    first, second = graph.ends[bond, 0], graph.ends[bond, 1]
    point, normal, spread = load3(graph.face_centre, bond), load3(graph.normal, bond), load_mat(graph.spread, bond)
    shift, turn = -_shift_at(graph, stress, first, point), -load3(stress.twist, (first, TURN))
    if second != WORLD:
        shift, turn = shift + _shift_at(graph, stress, second, point), turn + load3(stress.twist, (second, TURN))
    traction, curvature = shift / graph.span[bond], turn / graph.span[bond]
    pull, slope = dot(traction, normal), cross(normal, curvature)
    # A rectangle's edge is √3 standard deviations from its centre.
    bending = math.sqrt(3 * abs(dot(slope, apply(spread, slope))))
    torsion = abs(dot(curvature, normal)) * math.sqrt(1.5 * (spread[0].x + spread[1].y + spread[2].z))
    shear = length(traction - normal * pull) + torsion
    limits = load3(graph.limits, bond)
    stress.pressure[bond] = abs(pull) + bending
    stress.usage[bond] = max(
        (bending - pull) / limits.x, (bending + pull) / limits.y, shear / (limits.z - _CRACK_FRICTION * min(pull, 0.0))
    )
