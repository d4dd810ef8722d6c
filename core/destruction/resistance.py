"""Takes the energy that a blow breaks bonds with out of the bodies' motion, by equal and opposite impulses.

Those who collided pay first, along their normal. Where that is too little, the bodies that back them on either side
pay the rest: a heavy ball behind a light chunk, or the floor under a struck block. A load takes many ways through loose
chunks, so they are braked along their relative velocity. A blow may spend only what can be taken in this way.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, dot, load3, normalized, store3, vec3
from ..ports.bodies import Bodies, Contacts, apply_impulse, inverse_effective_mass_at, velocity_at
from .collisions import NO_PUSH, Relays, Solved, direction_of, is_dynamic, pushed_by, pusher_of
from .tuning import RELAYS

_SWEEPS = 4
_STILL = 1e-3  # m/s: two immovable things that close more slowly are at rest, but for rounding
_ORIGIN = -1  # in place of a number of steps back from the contact: the source of a blow that was handed on


class Collided(NamedTuple):
    bodies: Bodies  # as the step began
    body_of: np.ndarray
    contacts: Contacts
    relays: Relays
    solved: Solved


def with_own_motion(bodies: Bodies) -> Bodies:
    """The same bodies, with a copy of what impulses change."""
    return bodies._replace(
        velocity=bodies.velocity.copy(), spin=bodies.spin.copy(), still_time=bodies.still_time.copy()
    )


@routine
def affordable(collided: Collided, bodies: Bodies, trial: Bodies, blows: np.ndarray, energy: float) -> float:
    """How much of the energy `resist` could take. `trial` is scratch."""
    for body in range(len(bodies.mass)):
        store3(trial.velocity, body, load3(bodies.velocity, body))
        store3(trial.spin, body, load3(bodies.spin, body))
    return energy - resist(collided, trial, blows, energy)


@routine
def resist(collided: Collided, bodies: Bodies, blows: np.ndarray, energy: float) -> float:
    """Takes the energy out of the closing motion, and never reverses that. Returns what it could not take."""
    for blow in blows:
        is_direct = blow.origin == NO_PUSH
        _choose_parties(collided, blow, int64(blow.push if is_direct else NO_PUSH), int64(blow.push ^ 1))
    energy = _brake(bodies, blows, energy)
    for holder in range(RELAYS + 1):
        for striker in range(_ORIGIN, RELAYS + 1):
            if energy > 0:
                for blow in blows:
                    push = int64(blow.origin) if striker == _ORIGIN else _backer(collided, int64(blow.push), striker)
                    _choose_parties(collided, blow, push, _backer(collided, int64(blow.push ^ 1), holder))
                    if min(blow.brake.parties[0], blow.brake.parties[1]) >= 0:
                        store3(blow.brake.direction, (), normalized(_closing(bodies, blow.brake)))
                energy = _brake(bodies, blows, energy)
    return energy


@inline
def _backer(collided: Collided, push: int, steps: int) -> int:
    """Follows the load back from a push: to the strongest push on the pusher from another side, and so on."""
    for _ in range(steps):
        body = pusher_of(collided.body_of, collided.contacts, push) if push != NO_PUSH else -1
        if not is_dynamic(collided.bodies, body):
            return NO_PUSH
        ahead, push = pushed_by(collided.body_of, collided.contacts, push), int64(collided.relays.strongest[body, 0])
        if push != NO_PUSH and pusher_of(collided.body_of, collided.contacts, push) == ahead:
            push = int64(collided.relays.strongest[body, 1])
    return push


@inline
def _surface_velocity(collided: Collided, push: int) -> Vec3:
    """Of a collider that pushes, along its normal; zero for a body."""
    bodies, body_of, contacts = collided.bodies, collided.body_of, collided.contacts
    if pusher_of(body_of, contacts, push) >= 0:
        return vec3(0.0, 0.0, 0.0)
    velocity = velocity_at(bodies, pushed_by(body_of, contacts, push), load3(contacts.point, push >> 1))
    return direction_of(contacts, push) * (contacts.approach[push >> 1] + dot(velocity, direction_of(contacts, push)))


@routine
def _choose_parties(collided: Collided, blow: Any, push: int, hold: int) -> None:
    """Sets the blow to brake the two who give these pushes, or nothing if either is NO_PUSH."""
    body_of, contacts, brake = collided.body_of, collided.contacts, blow.brake
    brake.parties[0] = brake.parties[1] = -1
    brake.impulse = 0.0
    if push == NO_PUSH or hold == NO_PUSH:
        store3(brake.drive, (), vec3(0.0, 0.0, 0.0))
        return
    brake.parties[0], brake.parties[1] = pusher_of(body_of, contacts, push), pusher_of(body_of, contacts, hold)
    store3(brake.point, (), load3(contacts.point, push >> 1))
    store3(brake.drive, (), _surface_velocity(collided, push) - _surface_velocity(collided, hold))
    store3(brake.direction, (), direction_of(contacts, push))


@inline
def _closing(bodies: Bodies, brake: Any) -> Vec3:
    velocity = load3(brake.drive, ())
    for side in range(2):
        if brake.parties[side] >= 0:
            velocity += velocity_at(bodies, brake.parties[side], load3(brake.point, ())) * (1.0 - 2 * side)
    return velocity


@inline
def _inverse_mass(bodies: Bodies, brake: Any) -> float:
    total = 0.0
    for body in brake.parties:
        if body >= 0:
            total += inverse_effective_mass_at(bodies, body, load3(brake.point, ()), load3(brake.direction, ()))
    return total


@inline
def _apply(bodies: Bodies, brake: Any, impulse: float) -> None:
    brake.impulse += impulse
    for side in range(2):
        if brake.parties[side] >= 0:
            signed = load3(brake.direction, ()) * (impulse * (2.0 * side - 1))
            apply_impulse(bodies, brake.parties[side], signed, load3(brake.point, ()))


@routine
def _brake(bodies: Bodies, blows: np.ndarray, energy: float) -> float:
    """Stops the parties, and gives back what that takes beyond the energy. Returns what is left to take.

    The fraction f of the impulses takes f a − f² (a − w), where all of them take w, and a is Σ impulse x first speed.
    """
    if energy == 0:
        return 0.0
    for blow in blows:
        blow.brake.speed = dot(_closing(bodies, blow.brake), load3(blow.brake.direction, ()))
        if blow.brake.speed > _STILL and _inverse_mass(bodies, blow.brake) == 0:
            return 0.0  # animation pays
    work = rate = 0.0
    for _ in range(_SWEEPS):  # projected Gauss-Seidel: an impulse at one contact changes the speed at the others
        for blow in blows:
            brake, inverse_mass = blow.brake, _inverse_mass(bodies, blow.brake)
            if inverse_mass > 0 and brake.parties[0] != brake.parties[1]:
                speed = dot(_closing(bodies, brake), load3(brake.direction, ()))
                impulse = max(speed / inverse_mass, -brake.impulse)
                _apply(bodies, brake, impulse)
                work, rate = work + impulse * (speed - 0.5 * impulse * inverse_mass), rate + impulse * brake.speed
    if work <= energy:
        return energy - work
    fraction = 2 * energy / (rate + math.sqrt(max(rate * rate - 4 * (rate - work) * energy, 0.0)))
    for blow in blows:
        _apply(bodies, blow.brake, (fraction - 1) * blow.brake.impulse)
    return 0.0
