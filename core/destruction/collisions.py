"""Finds the blows among the contacts: which piece is struck, by what, and with how much energy."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.vec import dot, length, load3, store3
from ..ports.bodies import DYNAMIC, Bodies, Contacts, apply_impulse, inverse_effective_mass_at, velocity_at
from .graph import Graph
from .health import Health
from .tuning import RELAYS, SLOWEST_BLOW

_SWEEPS = 4

BLOW = np.dtype(
    [
        ("piece", "i8"),
        ("body", "i8"),
        ("source", "i8"),  # the body that dealt it, perhaps through others; -1 for a collider
        ("point", "f8", 3),  # m
        ("inward", "f8", 3),  # unit
        ("speed", "f8"),  # m/s
        ("energy", "f8"),  # J, if nothing gave way
        ("crushing", "f8"),  # N: the most that the contact can carry
        ("compliance", "f8"),  # m/N, of the material under it
        ("force", "f8"),  # N, at its peak
        ("cost", "f8"),  # J that breaking took from it; 0 if nothing broke
    ]
)


class Relays(NamedTuple):
    """By body: the blow that it takes in this solve."""

    impulse: np.ndarray  # N s
    speed: np.ndarray  # m/s
    source: np.ndarray  # int32: the body that dealt it, or -1 for a collider


def make_relays(count: int) -> Relays:
    return Relays(np.zeros(count), np.zeros(count), np.zeros(count, np.int32))


@inline
def body_or_collider(body_of: np.ndarray, piece: int) -> int:
    return body_of[piece] if piece >= 0 else -1


@inline
def is_dynamic(bodies: Bodies, body: int) -> bool:
    return body >= 0 and bodies.mode[body] == DYNAMIC


@inline
def normal_impulse_of(contacts: Contacts, contact: int) -> float:
    return abs(dot(load3(contacts.impulse, contact), load3(contacts.normal, contact)))


@kernel
def find_blows(
    graph: Graph, health: Health, bodies: Bodies, body_of: np.ndarray, contacts: Contacts, is_ground: np.ndarray,
    relays: Relays, blows: np.ndarray,
) -> int:  # fmt: skip
    """Returns their number, which is at most twice that of the contacts. A collider that `is_ground` rams nothing."""
    _relay(bodies, body_of, contacts, relays)
    count = 0
    for contact in range(len(contacts.pieces)):
        for side in range(2):
            piece, other = contacts.pieces[contact, side], contacts.pieces[contact, 1 - side]
            if piece < 0 or graph.toughness[piece] == 0:
                continue
            body = int64(body_of[piece])
            energy, speed, source = _blow_on(bodies, body, body_or_collider(body_of, other), contacts, contact, relays)
            if energy == 0 or (energy == math.inf and other < 0 and is_ground[-1 - other]):
                continue
            strength = _strength_of(graph, health, piece)
            if strength > 0:
                blow = blows[count]
                blow.piece, blow.body, blow.source, blow.speed, blow.cost = piece, body, source, speed, 0.0
                store3(blow.point, (), load3(contacts.point, contact))
                store3(blow.inward, (), load3(contacts.normal, contact) * (1.0 - 2 * side))
                _describe_contact(graph, blow, other, strength)
                is_shared = other >= 0 and _strength_of(graph, health, other) > 0
                size = graph.volume[piece] ** (1 / 3)  # no blow does more than to crush right through the piece
                blow.energy = min(energy * (0.5 if is_shared else 1.0), blow.crushing * size)
                count += 1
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
    bodies: Bodies, body: int, other: int, contacts: Contacts, contact: int, relays: Relays
) -> tuple[float, float, int]:
    """The energy and the speed of the blow that a body takes in a contact, and its source."""
    impulse, speed = normal_impulse_of(contacts, contact), contacts.approach[contact]
    if not is_dynamic(bodies, body) and not is_dynamic(bodies, other):  # animation has unlimited energy
        return math.inf, speed, other
    if is_dynamic(bodies, other):
        if relays.source[other] != body and relays.speed[other] > max(2 * speed, 0.0):
            speed = relays.speed[other]
            return 0.5 * min(impulse, relays.impulse[other]) * speed, speed, relays.source[other]
        point = load3(contacts.point, contact)
        sliding = length(velocity_at(bodies, other, point) - velocity_at(bodies, body, point))
        if impulse > bodies.mass[other] * sliding:  # more than its own momentum: it is a wedge, driven from behind
            speed = sliding
    return 0.5 * impulse * speed if speed > SLOWEST_BLOW else 0.0, speed, other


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
                        _note_blow(relays, body, impulse, speed, source)
                elif relay > 0 and is_dynamic(bodies, source) and relays.source[source] != body:
                    handed_on = min(impulse, relays.impulse[source])
                    _note_blow(relays, body, handed_on, relays.speed[source], int64(relays.source[source]))


@inline
def _note_blow(relays: Relays, body: int, impulse: float, speed: float, source: int) -> None:
    if impulse * speed > relays.impulse[body] * relays.speed[body]:
        relays.impulse[body], relays.speed[body], relays.source[body] = impulse, speed, source


@kernel
def resist(bodies: Bodies, blows: np.ndarray) -> None:
    """The equal and opposite impulses that take each blow's cost out of the closing motion, and never reverse it."""
    for _ in range(_SWEEPS):  # Gauss-Seidel: an impulse at one contact changes the speed at the others
        for blow in blows:
            body, source, point, inward = blow.body, blow.source, load3(blow.point, ()), load3(blow.inward, ())
            closing = -velocity_at(bodies, body, point)
            inverse_mass = inverse_effective_mass_at(bodies, body, point, inward)
            if source >= 0:
                closing = closing + velocity_at(bodies, source, point)
                inverse_mass += inverse_effective_mass_at(bodies, source, point, inward)
            speed = dot(closing, inward)
            if speed > 0 and inverse_mass > 0 and blow.cost > 0:
                work = min(blow.cost, speed * speed / (2 * inverse_mass))
                impulse = inward * (
                    (speed - math.sqrt(max(speed * speed - 2 * work * inverse_mass, 0.0))) / inverse_mass
                )
                blow.cost -= work
                apply_impulse(bodies, body, impulse, point)
                if source >= 0:
                    apply_impulse(bodies, source, -impulse, point)
