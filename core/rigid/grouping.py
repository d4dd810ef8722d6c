"""Makes bodies of pieces, at time zero and when they split."""

import numpy as np
from numba import int64

from ..compute.jit import kernel
from ..compute.rotation import load_mat, store_mat
from ..compute.vec import add3, length, load3, store3
from ..ports.bodies import DYNAMIC, STATIC, Bodies, Pieces, to_world, update_inverses, velocity_at
from ..ports.inertia import plus, point_inertia


def unused_bodies(count: int) -> Bodies:
    return Bodies(
        centre=np.zeros((count, 3)),
        orientation=np.tile([1.0, 0.0, 0.0, 0.0], (count, 1)),
        velocity=np.zeros((count, 3)),
        spin=np.zeros((count, 3)),
        rest_centre=np.zeros((count, 3)),
        mass=np.zeros(count),
        inertia=np.zeros((count, 3, 3)),
        inverse_mass=np.zeros(count),
        inverse_inertia=np.zeros((count, 3, 3)),
        radius=np.zeros(count),
        mode=np.full(count, STATIC, np.int8),
        awake=np.zeros(count, bool),
        still_time=np.zeros(count),
    )


def split_bodies(
    bodies: Bodies, pieces: Pieces, count: int, chosen: np.ndarray, labels: np.ndarray, fixed: np.ndarray
) -> np.ndarray:
    """Moves the chosen pieces into new bodies by label, and returns each label's body. `count` bodies are in use."""
    parents = np.full(len(fixed), -1)
    parents[labels] = pieces.body[chosen]
    if (parents < 0).any() or (parents[labels] != pieces.body[chosen]).any():
        raise ValueError("each label needs pieces, all from one body")
    left = np.bincount(pieces.body, minlength=count) - np.bincount(pieces.body[chosen], minlength=count)
    is_heir = np.zeros(len(parents), bool)  # the first child of a body that is left empty takes its number
    is_heir[np.unique(parents, return_index=True)[1]] = True
    is_heir &= left[parents] == 0
    children = np.where(is_heir, parents, count - 1 + np.cumsum(~is_heir))

    for array in (bodies.centre, bodies.orientation, bodies.velocity, bodies.spin, bodies.rest_centre):
        array[children] = array[parents]
    bodies.mode[children], bodies.awake[children] = np.where(fixed, STATIC, DYNAMIC), ~fixed | bodies.awake[parents]
    pieces.body[chosen] = children[labels]
    changed = np.zeros(len(bodies.mode), bool)
    changed[parents] = changed[children] = True
    bodies.still_time[changed] = 0.0
    update_masses(bodies, pieces, changed)
    return children


def update_masses(bodies: Bodies, pieces: Pieces, changed: np.ndarray) -> None:
    """Sums the changed bodies' pieces. Each point keeps its place and speed, so mass and both momenta are kept."""
    bodies.mass[changed] = bodies.inertia[changed] = bodies.radius[changed] = 0.0
    _update_masses(bodies, pieces, changed, np.zeros((len(changed), 3)))


@kernel
def _update_masses(bodies: Bodies, pieces: Pieces, changed: np.ndarray, moment: np.ndarray) -> None:
    for piece in range(len(pieces.body)):
        body = int64(pieces.body[piece])
        if changed[body]:
            bodies.mass[body] += pieces.mass[piece]
            add3(moment, body, load3(pieces.centre, piece) * pieces.mass[piece])
    for body in range(len(changed)):
        if changed[body]:
            rest_centre = load3(moment, body) / bodies.mass[body]
            centre = to_world(bodies, body, rest_centre)
            store3(bodies.velocity, body, velocity_at(bodies, body, centre))
            store3(bodies.centre, body, centre)
            store3(bodies.rest_centre, body, rest_centre)
    for piece in range(len(pieces.body)):
        body = int64(pieces.body[piece])
        if changed[body]:
            arm, mass = load3(pieces.centre, piece) - load3(bodies.rest_centre, body), pieces.mass[piece]
            own = plus(load_mat(pieces.inertia, piece), point_inertia(arm, mass))
            store_mat(bodies.inertia, body, plus(load_mat(bodies.inertia, body), own))
            bodies.radius[body] = max(bodies.radius[body], length(arm) + pieces.radius[piece])
    for body in range(len(changed)):
        if changed[body]:
            update_inverses(bodies, body)
