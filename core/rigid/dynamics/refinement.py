"""Chooses for each body the number of steps in a tick.

Contacts are found once a step, along straight paths. Whatever curves or turns too fast for that takes shorter steps,
together with all that it may meet in the tick. The rest of the scene keeps its single step, and its bits.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel, routine
from ...compute.vec import length, load3
from ...geometry.bvh import first_overlap, next_overlap
from ...geometry.union_find import find_root, unite
from ...ports.bodies import Bodies
from ..collision.filters import is_ignored
from ..collision.placement import ANIMATED, ASLEEP, AWAKE, Shapes
from ..collision.terrain import Terrain, first_moving_overlap, meets
from ..collision.tree import Tree, box_of, first_hull, next_hull
from ..tuning import ANIMATED_ANGLE, MOST_STEPS, SPINNER_BUDGET, THIN_ANGLE, THIN_RATIO
from .graph import NONE

_KNOTS_PER_ANGLE = 5  # a collider that turns has about this many knots in ANIMATED_ANGLE


class Refinement(NamedTuple):
    """By body."""

    steps: np.ndarray  # int64: the result, a power of two
    required: np.ndarray  # steps that it needs for the animation near it, for its own, or not to cut a neighbour
    spinning: np.ndarray  # and those that it should have for its own spin, if they are cheap
    root: np.ndarray  # int32, as in `Graph`
    size: np.ndarray  # int32


def make_refinement(count: int) -> Refinement:
    return Refinement(
        np.ones(count, np.int64), np.zeros(count), np.zeros(count), np.zeros(count, np.int32), np.zeros(count, np.int32)
    )


def collider_steps(tracks: np.ndarray, fraction: float) -> np.ndarray:
    """The steps that each collider needs in that fraction of the frame."""
    knots = tracks["steps"] / np.where(tracks["turn"] > 0, _KNOTS_PER_ANGLE, 1)
    return np.asarray(np.maximum(knots, tracks["turn"] / ANIMATED_ANGLE) * (tracks["travel"] > 0) * fraction)


@kernel
def find_spinners(hulls: np.ndarray, hull_body: np.ndarray, bodies: Bodies, dt: float, spinning: np.ndarray) -> bool:
    """Sets the steps that thin bodies need for their spin. Returns whether any needs more than one."""
    any_is_fast = False
    for body in range(len(spinning)):
        spinning[body] = 0.0
    for number in range(len(hulls)):
        body = hull_body[number]
        if bodies.awake[body] and bodies.radius[body] > THIN_RATIO * hulls[number].inner_radius:
            spinning[body] = length(load3(bodies.spin, body)) * dt / THIN_ANGLE
            any_is_fast |= spinning[body] > 1
    return any_is_fast


@kernel
def refine(
    state: Refinement,
    shapes: Shapes,
    tree: Tree,
    terrain: Terrain,
    collider_steps: np.ndarray,
    ties: np.ndarray,
    bodies: Bodies,
) -> None:
    """Takes the hulls as placed for the whole tick, `state.spinning`, and in `state.required` the keyframes' needs."""
    root, any_collider_is_fast = state.root, False
    for steps in collider_steps:
        any_collider_is_fast |= steps > 1
    for body in range(len(root)):
        root[body], state.size[body], state.steps[body] = body, 0, 0  # for now, `steps` flags a neighbour
    for leaf in range(len(tree.order)):
        hull = shapes.hulls[tree.order[leaf]]
        if any_collider_is_fast and hull.state != ASLEEP and hull.state != ANIMATED:
            state.required[hull.body] = max(
                state.required[hull.body], _near_colliders(shapes, tree, leaf, terrain, collider_steps)
            )
        if hull.state >= ANIMATED:
            _join_neighbours(state, shapes, tree, leaf, terrain, bodies.radius)
    for tie in range(len(ties)):
        first, second = int64(ties[tie, 0]), int64(ties[tie, 1])
        if min(first, second) != NONE and bodies.awake[first] and bodies.awake[second]:
            unite(root, first, second)
            state.steps[first] = state.steps[second] = 1
    for body in range(len(root)):
        own = find_root(root, body)
        state.spinning[body] *= state.steps[body]
        state.size[own] += 1
        state.required[own] = max(state.required[own], state.required[body])
        state.spinning[own] = max(state.spinning[own], state.spinning[body])
    for body in range(len(root)):
        own, state.steps[body] = find_root(root, body), 1
        needed = max(state.required[own], min(state.spinning[own], SPINNER_BUDGET / state.size[own]))
        while state.steps[body] < min(needed - 0.01, MOST_STEPS):
            state.steps[body] *= 2


@routine
def _near_colliders(shapes: Shapes, tree: Tree, leaf: int, terrain: Terrain, collider_steps: np.ndarray) -> float:
    (low, high), uid, most = box_of(tree, leaf), shapes.hulls[tree.order[leaf]].uid, 0.0
    walk = first_moving_overlap(terrain, low, high)
    while walk.item >= 0:
        if meets(terrain, shapes.ignored, uid, walk.item):
            most = max(most, collider_steps[terrain.mesh.owner[walk.item]])
        walk = next_overlap(terrain.mesh.tree, low, high, walk)
    return most


@inline
def _join_neighbours(
    state: Refinement, shapes: Shapes, tree: Tree, leaf: int, terrain: Terrain, radius: np.ndarray
) -> None:
    hull = shapes.hulls[tree.order[leaf]]
    body, (low, high) = int64(hull.body), box_of(tree, leaf)
    if hull.state == AWAKE and state.spinning[body] > 1 and first_overlap(terrain.mesh.tree, low, high).item >= 0:
        state.steps[body] = 1
    found, node, pending = first_hull(tree, low, high, body)
    while found >= 0:
        other = shapes.hulls[found]
        if not is_ignored(shapes.ignored, hull.uid, other.uid):
            state.steps[body] = 1
            if state.spinning[body] > 1 and radius[body] > 2 * other.inner_radius:
                # In a step its tip may not go farther than the two are thick.
                jumps = THIN_ANGLE * radius[body] / (2 * (hull.inner_radius + other.inner_radius))
                state.required[body] = max(state.required[body], state.spinning[body] * min(jumps, 1.0))
            if other.state >= ANIMATED:
                unite(state.root, body, int64(other.body))
        found, node, pending = next_hull(tree, low, high, body, node, pending)
