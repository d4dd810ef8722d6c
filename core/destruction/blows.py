"""Damage from collisions: the energy of a blow is spent on the struck piece first, and then on those around it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.vec import Vec3, dot, length, load3
from ..fracture.structure import WORLD
from ..ports.bodies import FREE, Bodies, Contacts, apply_impulse, mobility_at, to_rest, velocity_at
from .graph import Graph
from .health import Health, across, strike

_SLOWEST_BLOW = 0.75  # m/s; what presses more slowly is a load, and is left to stress
_RELAYS = 3  # a blow is handed on through this many loose bodies
_LEAST_DAMAGE = 0.2  # a lighter blow leaves no mark, however often it comes
# A piece that gives way takes in no more than it needs to, which is why a fast ball leaves a hole and not a heap.
_PUNCH = 2.0  # times the energy that frees the piece
_LANDING = 8.0  # the same, for an actor that falls on what cannot yield: its own weight follows through
_SHOCK = 0.25  # and this share of the piece's kinetic energy at the speed of the blow
_SPENT = 0.5  # of the energy taken in: the rest stays in the fragments' motion


class Blows(NamedTuple):
    """Scratch. The first three are by body: the blow that it takes in this solve."""

    impulse: np.ndarray  # N s
    speed: np.ndarray  # m/s
    source: np.ndarray  # int32: the body that dealt it, or -1 for a collider
    frontier: np.ndarray  # (n,) int32
    distance: np.ndarray  # (n,) m², of the frontier's pieces
    seen: np.ndarray  # (n,) int64: the last walk to reach each piece
    shattered: np.ndarray  # (n,) int64: the last blow to have paid for it in full
    walk: np.ndarray  # (1,) int64


def make_blows(count: int) -> Blows:
    impulse, speed, distance = np.zeros((3, count))
    source, frontier = np.zeros((2, count), np.int32)
    seen, shattered = np.zeros((2, count), np.int64)
    return Blows(impulse, speed, source, frontier, distance, seen, shattered, np.zeros(1, np.int64))


@inline
def body_or_collider(body_of: np.ndarray, piece: int) -> int:
    return body_of[piece] if piece >= 0 else -1


@inline
def is_free(bodies: Bodies, body: int) -> bool:
    return body >= 0 and bodies.mode[body] == FREE


@inline
def push_of(contacts: Contacts, contact: int) -> float:
    return abs(dot(load3(contacts.impulse, contact), load3(contacts.normal, contact)))


@kernel
def take_blows(
    graph: Graph,
    health: Health,
    bodies: Bodies,
    body_of: np.ndarray,
    contacts: Contacts,
    escalation: float,
    blows: Blows,
) -> None:
    """Damages the struck actors. Where bonds break, the two parties lose the speed that this has cost them.

    `escalation` scales what a piece takes in. It grows with the last solves of a tick, so that a jam clears.
    """
    _relay(bodies, body_of, contacts, blows)
    for contact in range(len(contacts.pieces)):
        for side in range(2):
            piece, other = contacts.pieces[contact, side], contacts.pieces[contact, 1 - side]
            if piece < 0 or graph.toughness[piece] == 0:
                continue
            body, shattering = int64(body_of[piece]), graph.mass[piece] * graph.toughness[piece]
            energy, speed, source = _blow_on(bodies, body, body_or_collider(body_of, other), contacts, contact, blows)
            hold = _hold(graph, health, piece) if energy > _LEAST_DAMAGE * shattering else 0.0
            if hold > 0:
                if other >= 0 and _hold(graph, health, other) > 0:  # each takes its half
                    energy *= 0.5
                reach = _LANDING if is_free(bodies, body) and not is_free(bodies, source) else _PUNCH
                energy = min(
                    energy, escalation * (reach * hold * shattering + _SHOCK * 0.5 * graph.mass[piece] * speed**2)
                )
                point, broken = load3(contacts.point, contact), health.broken_count[0]
                _spread(graph, health, body_of, piece, to_rest(bodies, body, point), energy, blows)
                if health.broken_count[0] > broken:
                    inward = load3(contacts.normal, contact) * (1.0 - 2 * side)
                    _resist(bodies, body, source, point, inward, speed, _SPENT * energy)


@inline
def _blow_on(
    bodies: Bodies, body: int, other: int, contacts: Contacts, contact: int, blows: Blows
) -> tuple[float, float, int]:
    """The energy and the speed of the blow that a body takes in a contact, and the body that is behind it."""
    impulse, speed = push_of(contacts, contact), contacts.approach[contact]
    if not is_free(bodies, body) and not is_free(bodies, other):  # an animation stops at nothing
        return math.inf, speed, other
    if is_free(bodies, other):
        if blows.source[other] != body and blows.speed[other] > max(2 * speed, 0.0):
            speed = blows.speed[other]
            return 0.5 * min(impulse, blows.impulse[other]) * speed, speed, blows.source[other]
        point = load3(contacts.point, contact)
        sliding = length(velocity_at(bodies, other, point) - velocity_at(bodies, body, point))
        if impulse > bodies.mass[other] * sliding:  # more than it has to give: it is a wedge, driven from behind
            speed = sliding
    return 0.5 * impulse * speed if speed > _SLOWEST_BLOW else 0.0, speed, other


@routine
def _relay(bodies: Bodies, body_of: np.ndarray, contacts: Contacts, blows: Blows) -> None:
    """A loose chunk between a ball and a wall is not closing on the wall, yet it hands the ball's blow on."""
    for body in range(len(blows.impulse)):
        blows.impulse[body], blows.speed[body], blows.source[body] = 0.0, 0.0, -1
    for relay in range(_RELAYS):
        for contact in range(len(contacts.pieces)):
            impulse, speed = push_of(contacts, contact), contacts.approach[contact]
            for side in range(2):
                body = body_or_collider(body_of, contacts.pieces[contact, side])
                source = body_or_collider(body_of, contacts.pieces[contact, 1 - side])
                if not is_free(bodies, body):
                    continue
                if relay == 0 and speed > _SLOWEST_BLOW:
                    # The lighter of the two is the one that is driven on.
                    if not is_free(bodies, source) or bodies.mass[source] > bodies.mass[body]:
                        _note_blow(blows, body, impulse, speed, source)
                elif relay > 0 and is_free(bodies, source) and blows.source[source] != body:
                    handed_on = min(impulse, blows.impulse[source])
                    _note_blow(blows, body, handed_on, blows.speed[source], int64(blows.source[source]))


@inline
def _note_blow(blows: Blows, body: int, impulse: float, speed: float, source: int) -> None:
    if impulse * speed > blows.impulse[body] * blows.speed[body]:
        blows.impulse[body], blows.speed[body], blows.source[body] = impulse, speed, source


@inline
def _hold(graph: Graph, health: Health, piece: int) -> float:
    """The sound health of the strongest bond that the piece still has, anchors apart."""
    hold = 0.0
    for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
        bond = graph.links[link]
        if health.left[bond] > 0 and graph.brittleness[bond] > 0:
            hold = max(hold, graph.sound_health[bond])
    return hold


@routine
def _spread(
    graph: Graph, health: Health, body_of: np.ndarray, struck: int, point: Vec3, energy: float, blows: Blows
) -> None:
    """Walks outward through the actor. A piece's damage is the energy over the cost of shattering all that is nearer.

    So damage falls with the mass behind it, and reaches further along a pane or a rod than into a block.
    """
    blows.walk[0] += 1
    blows.frontier[0], blows.distance[0], blows.seen[struck] = struck, 0.0, blows.walk[0]
    waiting, cost = 1, 0.0
    while waiting:
        nearest = 0
        for place in range(1, waiting):
            if blows.distance[place] < blows.distance[nearest]:
                nearest = place
        piece, waiting = blows.frontier[nearest], waiting - 1
        blows.frontier[nearest], blows.distance[nearest] = blows.frontier[waiting], blows.distance[waiting]
        if piece == struck or blows.shattered[piece] != health.blow[0]:
            cost += graph.mass[piece] * graph.toughness[piece]
        damage = energy / cost
        if damage < _LEAST_DAMAGE:
            return
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            bond = int64(graph.links[link])
            other = across(graph, bond, piece)
            strike(graph, health, bond, damage * graph.brittleness[bond])
            if other != WORLD and body_of[other] == body_of[piece] and blows.seen[other] != blows.walk[0]:
                offset = load3(graph.centre, other) - point
                blows.frontier[waiting], blows.distance[waiting] = other, dot(offset, offset)
                blows.seen[other] = blows.walk[0]
                waiting += 1
        if damage >= 1 and _hold(graph, health, piece) == 0:
            blows.shattered[piece] = health.blow[0]


@routine
def _resist(bodies: Bodies, body: int, source: int, point: Vec3, inward: Vec3, speed: float, work: float) -> None:
    """The equal and opposite impulses that take `work` out of the closing motion, and never reverse it."""
    closing, mobility = -velocity_at(bodies, body, point), mobility_at(bodies, body, point, inward)
    if source >= 0:
        closing = closing + velocity_at(bodies, source, point)
        mobility += mobility_at(bodies, source, point, inward)
    speed = min(dot(closing, inward), speed)
    if speed > 0 and mobility > 0:
        impulse = inward * ((speed - math.sqrt(max(speed * speed - 2 * work * mobility, 0.0))) / mobility)
        apply_impulse(bodies, body, impulse, point)
        if source >= 0:
            apply_impulse(bodies, source, -impulse, point)
