"""What a struck loose body is pressed against, such as the floor under a lump on which a weight lands.

Without it only inertia would resist the blow, and a slow one could crush nothing. The rigid solver has shown which
contacts take the blow, and how far the bodies behind them give way.
"""

from __future__ import annotations

import math

import numpy as np

from ..compute.jit import inline, routine
from ..compute.rotation import load_quat, unrotate
from ..compute.vec import Vec3, dot, length, load3, store3, vec3
from .collisions import direction_of, is_dynamic, normal_impulse_of, pushed_by, pusher_of, velocity_gained
from .graph import Graph
from .resistance import Collided
from .tuning import BACKING_COSINE

BACKING = np.dtype(
    [
        ("push", "f8", 3),  # in the rest frame: the impulse on the piece, over that of a mean contact of the blow
        ("give", "f8"),  # 1/kg: the speed that what pushes it gains, over the impulse
    ]
)


@routine
def find_backing(collided: Collided, blows: np.ndarray, backing: np.ndarray) -> None:
    """For each piece of the struck body, the strongest contact that pushes against the strongest of the blows."""
    bodies, body_of, contacts, _, solved = collided
    body, main, dealt = blows[0].body, 0, 0.0
    for number in range(len(blows)):
        dealt += normal_impulse_of(contacts, blows[number].push >> 1) / len(blows)
        main = number if blows[number].energy > blows[main].energy else main
    for push in range(2 * len(contacts.pieces) if is_dynamic(bodies, body) and dealt > 0 else 0):
        if pushed_by(body_of, contacts, push) != body:
            continue
        own, direction = backing[contacts.pieces[push >> 1, push & 1]], direction_of(contacts, push)
        impulse = normal_impulse_of(contacts, push >> 1)
        opposes = dot(direction, load3(blows[main].inward, ())) < -BACKING_COSINE
        if opposes and impulse / dealt > length(load3(own.push, ())):
            gained = velocity_gained(
                bodies, solved, pusher_of(body_of, contacts, push), load3(contacts.point, push >> 1)
            )
            store3(own.push, (), unrotate(load_quat(bodies.orientation, body), direction) * (impulse / dealt))
            own.give = max(-dot(gained, direction), 0.0) / impulse


@inline
def backing_spring(graph: Graph, backing: np.ndarray, piece: int, time: float) -> Vec3:
    """Its direction times the root of its stiffness: the contact in series with the inertia m / τ² behind it."""
    push = load3(backing[piece].push, ())
    share = length(push)
    if share == 0:
        return push
    contact = min(share, 1.0) * graph.modulus[piece] * graph.volume[piece] ** (1 / 3)
    return push / (share * math.sqrt(1 / contact + backing[piece].give * time**2))


@inline
def clear_backing(backing: np.ndarray) -> None:
    for piece in range(len(backing)):
        store3(backing[piece].push, (), vec3(0.0, 0.0, 0.0))
