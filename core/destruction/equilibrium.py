"""The forces in the bonds of one actor, by preconditioned conjugate gradients.

Each piece is rigid, and each bond is a bed of springs over its face, of stiffness A / L (Young's modulus cancels out of
the forces). The unknown is a small twist of each piece: a shift and a turn, both about one origin. Written so, a group
of pieces moves as one by adding the same twist to each, and its load is the plain sum of their wrenches. The
preconditioner uses that: it lets each piece, and each of ever larger groups of pieces, yield as a rigid body. This
carries a load across a tall structure in one iteration instead of one piece at a time.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.rotation import apply, inverse, load_mat, store_mat
from ..compute.vec import Vec3, add3, cross, load3, store3, vec3
from ..fracture.structure import WORLD
from ..ports.inertia import plus, point_inertia, scaled
from .aggregates import NO_NODE, Aggregates, aggregate, make_aggregates
from .graph import Graph

SHIFT, TURN = 0, 1  # the halves of a twist
FORCE, TORQUE = 0, 1  # and of a wrench

# Of the error's energy norm against the solution's, and for each piece: small actors are cheap to solve well.
_TOLERANCE, _LOOSEST_TOLERANCE = 2e-5, 0.015
_MOST_ITERATIONS = 300


class Workspace(NamedTuple):
    """Nodes are the actor's pieces, followed by the groups that hold them."""

    groups: Aggregates
    node: np.ndarray  # (n,) int32: of each piece
    ends: np.ndarray  # (b, 2) int32: the nodes of each spring
    stiffness: np.ndarray  # (b,) m
    arm: np.ndarray  # (b, 3) m, from the origin
    bending: np.ndarray  # (b, 3, 3) m³
    # The springs that hold a node against its surroundings act as one, at their centre of stiffness.
    give: np.ndarray  # (2n,) 1/m
    pivot: np.ndarray  # (2n, 3) m, from the origin
    swing: np.ndarray  # (2n, 3, 3) 1/m³: its turn under a torque about the pivot
    twist: np.ndarray  # (2n, 2, 3), like the rest
    residual: np.ndarray
    guess: np.ndarray
    direction: np.ndarray
    response: np.ndarray


def make_workspace(pieces: int, bonds: int) -> Workspace:
    nodes = 2 * pieces
    return Workspace(
        make_aggregates(pieces, bonds),
        np.zeros(pieces, np.int32),
        np.zeros((bonds, 2), np.int32),
        *(np.zeros((count, *shape)) for count in (bonds, nodes) for shape in ((), (3,), (3, 3))),
        *(np.zeros((nodes, 2, 3)) for _ in range(5)),
    )


@routine
def solve(
    graph: Graph, health: np.ndarray, pieces: np.ndarray, load: np.ndarray, twist: np.ndarray, work: Workspace
) -> int:
    """Brings `twist` into balance with `load`, starting from its last value. Returns the number of iterations.

    Both are (n, 2, 3), about each piece's own centre. `pieces` are one actor's.
    """
    count, origin = len(pieces), load3(graph.centre, pieces[len(pieces) // 2])
    for node in range(count):
        piece = pieces[node]
        arm, turn = load3(graph.centre, piece) - origin, load3(twist, (piece, TURN))
        force = load3(load, (piece, FORCE))
        work.node[piece] = node
        _store6(work.twist, node, load3(twist, (piece, SHIFT)) - cross(turn, arm), turn)
        _store6(work.residual, node, force, load3(load, (piece, TORQUE)) + cross(arm, force))
    springs = _gather_springs(graph, health, pieces, origin, work)
    nodes = aggregate(work.groups, count, work.ends[:springs], work.stiffness)
    _find_supports(work, nodes, springs)
    iterations = _conjugate_gradients(work, count, nodes, springs)
    for node in range(count):
        arm, turn = load3(graph.centre, pieces[node]) - origin, load3(work.twist, (node, TURN))
        _store6(twist, pieces[node], load3(work.twist, (node, SHIFT)) + cross(turn, arm), turn)
    return iterations


@inline
def _store6(array: np.ndarray, row: int, first: Vec3, second: Vec3) -> None:
    store3(array, (row, 0), first)
    store3(array, (row, 1), second)


@inline
def _add6(array: np.ndarray, row: int, first: Vec3, second: Vec3) -> None:
    add3(array, (row, 0), first)
    add3(array, (row, 1), second)


@routine
def _gather_springs(graph: Graph, health: np.ndarray, pieces: np.ndarray, origin: Vec3, work: Workspace) -> int:
    spring = 0
    for node in range(len(pieces)):
        for link in range(graph.link_starts[pieces[node]], graph.link_starts[pieces[node] + 1]):
            bond = graph.links[link]
            if health[bond] > 0 and graph.ends[bond, 0] == pieces[node]:
                other, stiffness = graph.ends[bond, 1], graph.area[bond] / graph.span[bond]
                work.ends[spring, 0], work.ends[spring, 1] = node, NO_NODE if other == WORLD else work.node[other]
                work.stiffness[spring] = stiffness
                store3(work.arm, spring, load3(graph.face_centre, bond) - origin)
                x, y, z = load_mat(graph.spread, bond)  # a turn θ meets the torque k (tr C - C) θ
                trace = x.x + y.y + z.z
                x, y, z = vec3(trace, 0, 0) - x, vec3(0, trace, 0) - y, vec3(0, 0, trace) - z
                store_mat(work.bending, spring, scaled((x, y, z), stiffness))
                spring += 1
    return spring


@inline
def _wrench(work: Workspace, spring: int, shift: Vec3, turn: Vec3) -> tuple[Vec3, Vec3]:
    """What it takes to twist one end of a spring against the other."""
    arm = load3(work.arm, spring)
    force = (shift + cross(turn, arm)) * work.stiffness[spring]
    return force, cross(arm, force) + apply(load_mat(work.bending, spring), turn)


@routine
def _find_supports(work: Workspace, nodes: int, springs: int) -> None:
    """Fills `give`, `pivot` and `swing`, which first hold the sums that they are made from."""
    parent, zero = work.groups.parent, vec3(0.0, 0.0, 0.0)
    for node in range(nodes):
        work.give[node] = 0.0
        store3(work.pivot, node, zero)
        store_mat(work.swing, node, (zero, zero, zero))
    for spring in range(springs):
        arm, stiffness = load3(work.arm, spring), work.stiffness[spring]
        turning = plus(point_inertia(arm, stiffness), load_mat(work.bending, spring))
        first, second = work.ends[spring, 0], work.ends[spring, 1]
        while first != second:  # the spring holds every group that has just one of its ends
            if second == NO_NODE or NO_NODE < first < second:
                node, first = first, parent[first]
            else:
                node, second = second, parent[second]
            work.give[node] += stiffness
            add3(work.pivot, node, arm * stiffness)
            store_mat(work.swing, node, plus(load_mat(work.swing, node), turning))
    for node in range(nodes):
        stiffness = work.give[node]
        if stiffness > 0:  # nothing holds the whole of a free actor
            pivot = load3(work.pivot, node) / stiffness
            work.give[node] = 1 / stiffness
            store3(work.pivot, node, pivot)
            store_mat(work.swing, node, inverse(plus(load_mat(work.swing, node), point_inertia(pivot, -stiffness))))


@routine
def _precondition(work: Workspace, count: int, nodes: int) -> None:
    """`guess` = the sum, over a piece and the groups that hold it, of how each alone would yield to `residual`."""
    residual, guess, parent, zero = work.residual, work.guess, work.groups.parent, vec3(0.0, 0.0, 0.0)
    for node in range(count, nodes):
        _store6(residual, node, zero, zero)
    for node in range(nodes):
        if parent[node] != NO_NODE:
            _add6(residual, parent[node], load3(residual, (node, FORCE)), load3(residual, (node, TORQUE)))
    for node in range(nodes - 1, -1, -1):
        force, pivot = load3(residual, (node, FORCE)), load3(work.pivot, node)
        turn = apply(load_mat(work.swing, node), load3(residual, (node, TORQUE)) - cross(pivot, force))
        shift = force * work.give[node] - cross(turn, pivot)
        if parent[node] != NO_NODE:
            shift, turn = shift + load3(guess, (parent[node], SHIFT)), turn + load3(guess, (parent[node], TURN))
        _store6(guess, node, shift, turn)


@routine
def _respond(work: Workspace, twist: np.ndarray, count: int, springs: int) -> None:
    """`response` = K twist."""
    zero = vec3(0.0, 0.0, 0.0)
    for node in range(count):
        _store6(work.response, node, zero, zero)
    for spring in range(springs):
        first, second = work.ends[spring, 0], work.ends[spring, 1]
        shift, turn = load3(twist, (first, SHIFT)), load3(twist, (first, TURN))
        if second != NO_NODE:
            shift, turn = shift - load3(twist, (second, SHIFT)), turn - load3(twist, (second, TURN))
        force, torque = _wrench(work, spring, shift, turn)
        _add6(work.response, first, force, torque)
        if second != NO_NODE:
            _add6(work.response, second, -force, -torque)


@routine
def _inner(a: np.ndarray, b: np.ndarray, count: int) -> float:
    total = 0.0
    for node in range(count):
        products = load3(a, (node, 0)) * load3(b, (node, 0)) + load3(a, (node, 1)) * load3(b, (node, 1))
        total += products.x + products.y + products.z
    return total


@routine
def _combine(target: np.ndarray, keep: float, other: np.ndarray, share: float, count: int) -> None:
    """target = keep · target + share · other."""
    for node in range(count):
        for half in range(2):
            store3(target, (node, half), load3(target, (node, half)) * keep + load3(other, (node, half)) * share)


@routine
def _conjugate_gradients(work: Workspace, count: int, nodes: int, springs: int) -> int:
    """Takes the load in `residual`, and the first guess in `twist`."""
    _respond(work, work.twist, count, springs)
    stored, done = _inner(work.twist, work.response, count), _inner(work.twist, work.residual, count)
    fit = done / stored if stored > 1e-9 * abs(done) else 0.0  # the old shape, at the size that suits the new load
    _combine(work.twist, fit, work.twist, 0.0, count)
    _combine(work.residual, 1.0, work.response, -fit, count)
    energy, last, tolerance = fit * done, math.inf, min(_TOLERANCE * count, _LOOSEST_TOLERANCE)
    for iteration in range(_MOST_ITERATIONS):
        _precondition(work, count, nodes)
        error = _inner(work.residual, work.guess, count)
        if not error > tolerance**2 * energy:
            return iteration
        _combine(work.direction, error / last, work.guess, 1.0, count)
        _respond(work, work.direction, count, springs)
        curvature = _inner(work.direction, work.response, count)
        if not curvature > 0:
            return iteration
        step, last = error / curvature, error
        _combine(work.twist, 1.0, work.direction, step, count)
        _combine(work.residual, 1.0, work.response, -step, count)
        energy += step * error
    return _MOST_ITERATIONS
