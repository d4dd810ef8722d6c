"""Finds the blows among the contacts: which piece is struck, by what, and with how much energy.

A *push* is one side of a contact: 2 c is contact c acting on its first piece, and 2 c + 1 on its second.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.vec import Vec3, cross, dot, length, load3, store3, vec3
from ..ports.bodies import DYNAMIC, Bodies, Contacts, velocity_at
from .graph import Graph
from .health import Health
from .tuning import RELAYS, SLOWEST_BLOW, SLOWEST_CRUSH

NO_PUSH = -1

# Scratch for `resistance`: an impulse between two bodies, of which -1 is a collider.
_BRAKE = np.dtype(
    [
        ("parties", "i8", 2),  # the one that strikes, and the one that holds
        ("point", "f8", 3),  # m
        ("direction", "f8", 3),  # unit
        ("drive", "f8", 3),  # m/s that colliders add to their closing velocity
        ("speed", "f8"),  # m/s, before the impulse
        ("impulse", "f8"),  # N s
    ]
)
BLOW = np.dtype(
    [
        ("piece", "i8"),
        ("body", "i8"),
        ("other", "i8"),  # the body that touches it; -1 for a collider
        ("source", "i8"),  # the body that dealt it, perhaps through others; -1 for a collider
        ("push", "i8"),
        ("origin", "i8"),  # the source's push, if other bodies have handed it on, or NO_PUSH
        ("point", "f8", 3),  # m
        ("inward", "f8", 3),  # unit
        ("speed", "f8"),  # m/s
        ("energy", "f8"),  # J, if nothing gave way
        ("rubbing", "f8"),  # J that friction took at the contact, besides
        ("crushing", "f8"),  # N: the most that the contact can carry
        ("compliance", "f8"),  # m/N, of the material under it
        ("force", "f8"),  # N, at its peak
        ("cost", "f8"),  # J that breaking took from it; 0 if nothing broke
        ("brake", _BRAKE),
    ]
)


class Solved(NamedTuple):
    """By body, as the step ends."""

    velocity: np.ndarray
    spin: np.ndarray
    island: np.ndarray  # -1 where the solver left it alone


class Relays(NamedTuple):
    """By body: the blow that it takes in this solve."""

    impulse: np.ndarray  # N s
    speed: np.ndarray  # m/s
    source: np.ndarray  # int32: the body that dealt it, or -1 for a collider
    origin: np.ndarray  # int32: the push with which it did
    strongest: np.ndarray  # (b, 2) int32: the strongest push on it, and the strongest from another body; or NO_PUSH


def make_relays(count: int) -> Relays:
    source, origin = np.zeros((2, count), np.int32)
    return Relays(np.zeros(count), np.zeros(count), source, origin, np.zeros((count, 2), np.int32))


@inline
def body_or_collider(body_of: np.ndarray, piece: int) -> int:
    return body_of[piece] if piece >= 0 else -1


@inline
def is_dynamic(bodies: Bodies, body: int) -> bool:
    return body >= 0 and bodies.mode[body] == DYNAMIC


@inline
def normal_impulse_of(contacts: Contacts, contact: int) -> float:
    return abs(dot(load3(contacts.impulse, contact), load3(contacts.normal, contact)))


@inline
def pushed_by(body_of: np.ndarray, contacts: Contacts, push: int) -> int:
    return int64(body_or_collider(body_of, contacts.pieces[push >> 1, push & 1]))


@inline
def pusher_of(body_of: np.ndarray, contacts: Contacts, push: int) -> int:
    return pushed_by(body_of, contacts, push ^ 1)


@inline
def direction_of(contacts: Contacts, push: int) -> Vec3:
    return load3(contacts.normal, push >> 1) * (1.0 - 2 * (push & 1))


@inline
def velocity_gained(bodies: Bodies, solved: Solved, body: int, point: Vec3) -> Vec3:
    if body < 0 or solved.island[body] < 0:
        return vec3(0.0, 0.0, 0.0)
    after = load3(solved.velocity, body) + cross(load3(solved.spin, body), point - load3(bodies.centre, body))
    return after - velocity_at(bodies, body, point)


@routine
def work_per_impulse(
    bodies: Bodies, body_of: np.ndarray, contacts: Contacts, solved: Solved, contact: int
) -> tuple[float, float]:
    """In m/s: the energy that a contact takes while it closes, and what a bounce then gives back, over its impulse.

    An impulse works against the mean of the closing speeds before and after it (Kelvin): a stop may span two steps.
    """
    point, before = load3(contacts.point, contact), max(contacts.approach[contact], 0.0)
    gained = velocity_gained(bodies, solved, pushed_by(body_of, contacts, 2 * contact), point)
    gained -= velocity_gained(bodies, solved, pusher_of(body_of, contacts, 2 * contact), point)
    after = min(contacts.approach[contact] - dot(gained, load3(contacts.normal, contact)), before)
    if after >= 0:
        return 0.5 * (before + after), 0.0
    return 0.5 * before * before / (before - after), 0.5 * after * after / (before - after)


@routine
def _friction_work(bodies: Bodies, body_of: np.ndarray, contacts: Contacts, solved: Solved, contact: int) -> float:
    """In J: the impulse along the face, times the mean of the sliding velocities before and after it."""
    point, normal, sliding = load3(contacts.point, contact), load3(contacts.normal, contact), vec3(0.0, 0.0, 0.0)
    for side in range(2):
        body = pushed_by(body_of, contacts, 2 * contact + side)
        if body >= 0:
            mean = velocity_at(bodies, body, point) + velocity_gained(bodies, solved, body, point) * 0.5
            sliding += mean * (1.0 - 2 * side)
    return abs(dot(load3(contacts.impulse, contact), sliding - normal * dot(sliding, normal)))


@kernel
def find_blows(
    graph: Graph, health: Health, bodies: Bodies, body_of: np.ndarray, contacts: Contacts, solved: Solved,
    is_ground: np.ndarray, relays: Relays, duration: float, blows: np.ndarray,
) -> int:  # fmt: skip
    """Returns their number, which is at most twice that of the contacts. A collider that `is_ground` rams nothing."""
    _relay(bodies, body_of, contacts, relays)
    count = 0
    for contact in range(len(contacts.pieces)):
        for side in range(2):
            piece, other = contacts.pieces[contact, side], contacts.pieces[contact, 1 - side]
            if piece < 0 or graph.toughness[piece] == 0:
                continue
            push = 2 * contact + side
            energy, speed, origin = _blow_on(graph, bodies, body_of, contacts, solved, push, relays, duration)
            if energy == 0 or (energy == math.inf and other < 0 and is_ground[-1 - other]):
                continue
            strength = _strength_of(graph, health, piece)
            if strength > 0:
                blow = blows[count]
                blow.piece, blow.body, blow.speed, blow.cost = piece, body_of[piece], speed, 0.0
                blow.other, blow.source = body_or_collider(body_of, other), pusher_of(body_of, contacts, origin)
                blow.push, blow.origin = push, origin if origin != push else NO_PUSH
                store3(blow.point, (), load3(contacts.point, contact))
                store3(blow.inward, (), direction_of(contacts, push))
                _describe_contact(graph, blow, other, strength)
                is_shared = other >= 0 and _strength_of(graph, health, other) > 0
                size = graph.volume[piece] ** (1 / 3)  # no blow does more than to crush right through the piece
                blow.energy = min(energy * (0.5 if is_shared else 1.0), blow.crushing * size)
                blow.rubbing = _friction_work(bodies, body_of, contacts, solved, contact)
                count += 1
    if count:
        _rank_pushes(body_of, contacts, relays.strongest)
    return count


@inline
def _strength_of(graph: Graph, health: Health, piece: int) -> float:
    """That of the strongest bond that the piece still has, anchors apart."""
    strength = 0.0
    for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
        bond = graph.links[link]
        if health.left[bond] > 0 and graph.limits[bond, 0] < math.inf:
            strength = max(strength, health.strength[bond])
    return strength


@inline
def _describe_contact(graph: Graph, blow: Any, other: int, strength: float) -> None:
    """Under a smaller body the material is confined, and bears σ √(A₁ A₂) (EN 1992-1-1, 6.7).

    A fast one must also push it aside, with Poncelet's pressure ρ v².
    """
    piece = blow.piece
    own = graph.volume[piece] ** (2 / 3)
    area = min(own, graph.volume[other] ** (2 / 3)) if other >= 0 else own
    inertia = graph.mass[piece] / graph.volume[piece] * blow.speed**2
    blow.crushing = graph.crushing[piece] * strength * math.sqrt(area * own) + inertia * area
    blow.compliance = 1 / (graph.modulus[piece] * math.sqrt(area))


@inline
def _blow_on(
    graph: Graph,
    bodies: Bodies,
    body_of: np.ndarray,
    contacts: Contacts,
    solved: Solved,
    push: int,
    relays: Relays,
    duration: float,
) -> tuple[float, float, int]:
    """The energy and the speed of the blow that a push deals, and the push that it comes from."""
    contact, body, other = push >> 1, pushed_by(body_of, contacts, push), pusher_of(body_of, contacts, push)
    impulse, speed, origin = normal_impulse_of(contacts, contact), contacts.approach[contact], push
    if not is_dynamic(bodies, body) and not is_dynamic(bodies, other):  # animation has unlimited energy
        return math.inf, speed, push
    if is_dynamic(bodies, other):
        point = load3(contacts.point, contact)
        sliding = length(velocity_at(bodies, other, point) - velocity_at(bodies, body, point))
        if relays.source[other] != body and relays.speed[other] > max(2 * speed, 0.0):
            impulse, speed = min(impulse, relays.impulse[other]), relays.speed[other]
            origin = int64(relays.origin[other])
        elif impulse > bodies.mass[other] * sliding > bodies.mass[other] * 2 * speed:
            # More than its own momentum, and mostly along the face: it is a wedge, driven from behind to a stop.
            return 0.5 * impulse * sliding if sliding > SLOWEST_BLOW else 0.0, sliding, push
    if speed <= SLOWEST_BLOW:
        piece, force = contacts.pieces[contact, push & 1], impulse / duration
        if speed <= SLOWEST_CRUSH or force < graph.crushing[piece] * graph.volume[piece] ** (2 / 3):
            return 0.0, speed, push
    return impulse * work_per_impulse(bodies, body_of, contacts, solved, origin >> 1)[0], speed, origin


@routine
def _relay(bodies: Bodies, body_of: np.ndarray, contacts: Contacts, relays: Relays) -> None:
    """A loose chunk between a ball and a wall is not closing on the wall, yet it hands the ball's blow on."""
    for body in range(len(relays.impulse)):
        relays.impulse[body], relays.speed[body], relays.source[body] = 0.0, 0.0, -1
    for relay in range(RELAYS):
        for contact in range(len(contacts.pieces)):
            impulse, speed = normal_impulse_of(contacts, contact), contacts.approach[contact]
            for side in range(2):
                body = body_or_collider(body_of, contacts.pieces[contact, side])
                source = body_or_collider(body_of, contacts.pieces[contact, 1 - side])
                if not is_dynamic(bodies, body):
                    continue
                if relay == 0 and speed > SLOWEST_BLOW:
                    # The lighter of the two is the one that is driven on.
                    if not is_dynamic(bodies, source) or bodies.mass[source] > bodies.mass[body]:
                        _note_blow(relays, body, impulse, speed, source, 2 * contact + side)
                elif relay > 0 and is_dynamic(bodies, source) and relays.source[source] != body:
                    handed_on, origin = min(impulse, relays.impulse[source]), int64(relays.origin[source])
                    _note_blow(relays, body, handed_on, relays.speed[source], int64(relays.source[source]), origin)


@inline
def _note_blow(relays: Relays, body: int, impulse: float, speed: float, source: int, origin: int) -> None:
    if impulse * speed > relays.impulse[body] * relays.speed[body]:
        relays.impulse[body], relays.speed[body], relays.source[body] = impulse, speed, source
        relays.origin[body] = origin


@routine
def _rank_pushes(body_of: np.ndarray, contacts: Contacts, strongest: np.ndarray) -> None:
    for body in range(len(strongest)):
        strongest[body, 0] = strongest[body, 1] = NO_PUSH
    for rank in range(2):
        for push in range(2 * len(contacts.pieces)):
            body, pusher = pushed_by(body_of, contacts, push), pusher_of(body_of, contacts, push)
            if body < 0 or (rank and pusher == pusher_of(body_of, contacts, int64(strongest[body, 0]))):
                continue
            best = int64(strongest[body, rank])
            if best == NO_PUSH or normal_impulse_of(contacts, push >> 1) > normal_impulse_of(contacts, best >> 1):
                strongest[body, rank] = push
