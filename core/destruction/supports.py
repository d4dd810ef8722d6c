"""How a loose actor's weight is distributed over its supports.

With rigid contacts the distribution is statically indeterminate. So each supported piece also gets a stiff spring. The
springs' forces sum to zero, and give the distribution of an elastic body on a rigid ground.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, add3, dot, length, load3, normalized, store3, vec3
from .aggregates import NO_NODE
from .equilibrium import ROTATION, Workspace, add_spring, displacement_at
from .graph import Graph
from .tuning import CRACK_FRICTION, SUPPORT_STIFFNESS

_POINT, _FORCE = range(2)
_LIFTED, _SLIDES, _STICKS = range(3)


class Supports(NamedTuple):
    """By piece, in the rest frame."""

    carried: np.ndarray  # (n, 2, 3) since the last check: the points times their normal impulses, and those impulses
    weight: np.ndarray  # (n,) N s: the sum of the impulses' sizes
    applied: np.ndarray  # (n, 2, 3): the point, and the normal force
    state: np.ndarray  # (n,) int8 scratch


def make_supports(count: int) -> Supports:
    return Supports(np.zeros((count, 2, 3)), np.zeros(count), np.zeros((count, 2, 3)), np.zeros(count, np.int8))


@inline
def note_support(supports: Supports, piece: int, point: Vec3, impulse: Vec3) -> None:
    add3(supports.carried, (piece, _POINT), point * length(impulse))
    add3(supports.carried, (piece, _FORCE), impulse)
    supports.weight[piece] += length(impulse)


@inline
def apply_support(supports: Supports, piece: int, rate: float) -> None:
    store3(
        supports.applied, (piece, _POINT), load3(supports.carried, (piece, _POINT)) / (supports.weight[piece] + 1e-300)
    )
    store3(supports.applied, (piece, _FORCE), load3(supports.carried, (piece, _FORCE)) * rate)


@inline
def clear_support(supports: Supports, piece: int) -> None:
    store3(supports.carried, (piece, _POINT), vec3(0.0, 0.0, 0.0))
    store3(supports.carried, (piece, _FORCE), vec3(0.0, 0.0, 0.0))
    supports.weight[piece] = 0.0


@routine
def engage_supports(supports: Supports, pieces: np.ndarray) -> bool:
    """Returns whether there is any."""
    count = 0
    for piece in pieces:
        is_supported = length(load3(supports.applied, (piece, _FORCE))) > 0
        supports.state[piece], count = _STICKS if is_supported else _LIFTED, count + is_supported
    return count > 0


@inline
def _stiffness(graph: Graph, piece: int) -> float:
    return SUPPORT_STIFFNESS * graph.modulus[piece] * graph.volume[piece] ** (1 / 3)


@routine
def add_supports(graph: Graph, supports: Supports, pieces: np.ndarray, work: Workspace) -> None:
    for piece in pieces:
        if supports.state[piece] != _LIFTED:
            full = _stiffness(graph, piece)
            sliding = full if supports.state[piece] == _STICKS else 0.0
            axial = normalized(load3(supports.applied, (piece, _FORCE))) * math.sqrt(full - sliding)
            turning = sliding * graph.volume[piece] ** (2 / 3) / 12
            bending = vec3(turning, 0, 0), vec3(0, turning, 0), vec3(0, 0, turning)
            add_spring(work, piece, NO_NODE, load3(supports.applied, (piece, _POINT)), sliding, axial, bending)


@routine
def release_supports(graph: Graph, supports: Supports, pieces: np.ndarray, twist: np.ndarray) -> bool:
    """Releases those that would pull, or would hold more than friction does. Returns whether any did."""
    has_changed = False
    for piece in pieces:
        if supports.state[piece] != _LIFTED:
            normal_force, point = load3(supports.applied, (piece, _FORCE)), load3(supports.applied, (piece, _POINT))
            normal = normalized(normal_force)
            force = displacement_at(graph, twist, piece, point) * -_stiffness(graph, piece)
            pressure, sideways = length(normal_force) + dot(force, normal), length(force - normal * dot(force, normal))
            turning = (
                length(load3(twist, (piece, ROTATION))) * _stiffness(graph, piece) * graph.volume[piece] ** (1 / 3) / 6
            )
            holds = sideways <= CRACK_FRICTION * pressure and turning <= pressure
            state = _LIFTED if pressure < 0 else _STICKS if holds else _SLIDES
            has_changed |= state < supports.state[piece]
            supports.state[piece] = min(state, supports.state[piece])
    return has_changed
