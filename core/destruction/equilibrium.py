"""The forces in the bonds of one actor, by preconditioned conjugate gradients.

Each piece is rigid, and each bond is a bed of springs over its face, of stiffness E A / L.
The unknown is a small twist of each piece: a translation and a rotation, both about one origin. Written so, a group
of pieces moves as one by adding the same twist to each, and its load is the plain sum of their wrenches. The
preconditioner uses that: it lets each piece, and each of ever larger groups of pieces, yield as a rigid body. This
carries a load across a tall structure in one iteration instead of one piece at a time.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.rotation import Mat3, apply, inverse, load_mat, store_mat
from ..compute.vec import Vec3, add3, cross, dot, load3, store3, vec3
from ..fracture.structure import WORLD
from ..ports.inertia import plus, point_inertia, scaled
from .aggregates import NO_NODE, Aggregates, aggregate, make_aggregates
from .graph import Graph
from .health import NORMAL, SLIDING, Health, across
from .tuning import MOST_ITERATIONS

TRANSLATION, ROTATION = 0, 1  # the halves of a twist
FORCE, TORQUE = 0, 1  # and of a wrench


class Workspace(NamedTuple):
    """Nodes are the actor's pieces, followed by the groups that hold them."""

    groups: Aggregates
    node: np.ndarray  # (n,) int32: of each piece, or NO_NODE
    origin: np.ndarray  # (3,) m
    springs: np.ndarray  # (1,) int64: their number
    ends: np.ndarray  # (s, 2) int32: the nodes of each spring
    sliding: np.ndarray  # (s,) N/m, in all directions
    axial: np.ndarray  # (s, 3): its normal, times the root of its extra stiffness along that
    stiffness: np.ndarray  # (s,) N/m: the mean over directions
    arm: np.ndarray  # (s, 3) m, from the origin
    bending: np.ndarray  # (s, 3, 3) N m
    # The springs that hold a node against its surroundings act as one, at their centre of stiffness.
    compliance: np.ndarray  # (2n,) m/N
    pivot: np.ndarray  # (2n, 3) m, from the origin
    angular_compliance: np.ndarray  # (2n, 3, 3) rad/(N m): its rotation under a torque about the pivot
    twist: np.ndarray  # (2n, 2, 3), like the rest
    residual: np.ndarray
    preconditioned: np.ndarray
    direction: np.ndarray
    response: np.ndarray


def make_workspace(pieces: int, bonds: int) -> Workspace:
    nodes, springs = 2 * pieces, bonds + pieces
    return Workspace(
        make_aggregates(pieces, bonds),
        np.full(pieces, NO_NODE, np.int32),
        np.zeros(3),
        np.zeros(1, np.int64),
        np.zeros((springs, 2), np.int32),
        np.zeros(springs),
        np.zeros((springs, 3)),
        *(np.zeros((count, *shape)) for count in (springs, nodes) for shape in ((), (3,), (3, 3))),
        *(np.zeros((nodes, 2, 3)) for _ in range(5)),
    )


@routine
def begin(graph: Graph, health: Health, pieces: np.ndarray, closure: np.ndarray, work: Workspace) -> None:
    """Makes springs of the pieces' bonds, and of their cracks as far as those are closed. Other pieces stand still."""
    store3(work.origin, (), load3(graph.centre, pieces[len(pieces) // 2]))
    work.springs[0] = 0
    for node in range(len(pieces)):
        work.node[pieces[node]] = node
    for piece in pieces:
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            bond = graph.links[link]
            other, is_whole = across(graph, bond, piece), health.left[bond] > 0
            other_node = NO_NODE if other == WORLD else work.node[other]
            if other_node < work.node[piece] and (is_whole or closure[bond, NORMAL] > 0):
                full = graph.area[bond] * graph.stiffness[bond]
                sliding, pressing = (1.0, 1.0) if is_whole else (closure[bond, SLIDING], closure[bond, NORMAL])
                x, y, z = load_mat(graph.second_moment, bond)  # a rotation θ takes the torque k (tr C - C) θ
                trace = x.x + y.y + z.z
                bending = vec3(trace, 0, 0) - x, vec3(0, trace, 0) - y, vec3(0, 0, trace) - z
                axial = load3(graph.normal, bond) * math.sqrt(full * (pressing - sliding))
                point = load3(graph.face_centre, bond)
                add_spring(work, piece, other_node, point, full * sliding, axial, scaled(bending, full * sliding))


@inline
def add_spring(
    work: Workspace, piece: int, other_node: int, point: Vec3, sliding: float, axial: Vec3, bending: Mat3
) -> None:
    spring = work.springs[0]
    work.springs[0] += 1
    work.ends[spring, 0], work.ends[spring, 1] = work.node[piece], other_node
    work.sliding[spring], work.stiffness[spring] = sliding, sliding + dot(axial, axial) / 3
    store3(work.axial, spring, axial)
    store3(work.arm, spring, point - load3(work.origin, ()))
    store_mat(work.bending, spring, bending)


@routine
def solve(
    graph: Graph, pieces: np.ndarray, load: np.ndarray, twist: np.ndarray, tolerance: float, work: Workspace
) -> None:
    """After `begin`: brings `twist` into balance with `load`, starting from its last value.

    Both are (n, 2, 3), about each piece's own centre. The tolerance is of the error's energy norm, over the solution's.
    """
    count, springs, origin = len(pieces), work.springs[0], load3(work.origin, ())
    for node in range(count):
        piece = pieces[node]
        arm, rotation = load3(graph.centre, piece) - origin, load3(twist, (piece, ROTATION))
        force, work.node[piece] = load3(load, (piece, FORCE)), NO_NODE
        _store6(work.twist, node, load3(twist, (piece, TRANSLATION)) - cross(rotation, arm), rotation)
        _store6(work.residual, node, force, load3(load, (piece, TORQUE)) + cross(arm, force))
    nodes = aggregate(work.groups, count, work.ends[:springs], work.stiffness)
    _find_supports(work, nodes, springs)
    _conjugate_gradients(work, count, nodes, springs, tolerance)
    for node in range(count):
        arm, rotation = load3(graph.centre, pieces[node]) - origin, load3(work.twist, (node, ROTATION))
        _store6(twist, pieces[node], load3(work.twist, (node, TRANSLATION)) + cross(rotation, arm), rotation)


@inline
def displacement_at(graph: Graph, twist: np.ndarray, piece: int, point: Vec3) -> Vec3:
    return load3(twist, (piece, TRANSLATION)) + cross(
        load3(twist, (piece, ROTATION)), point - load3(graph.centre, piece)
    )


@inline
def _store6(array: np.ndarray, row: int, first: Vec3, second: Vec3) -> None:
    store3(array, (row, 0), first)
    store3(array, (row, 1), second)


@inline
def _add6(array: np.ndarray, row: int, first: Vec3, second: Vec3) -> None:
    add3(array, (row, 0), first)
    add3(array, (row, 1), second)


@inline
def _wrench(work: Workspace, spring: int, translation: Vec3, rotation: Vec3) -> tuple[Vec3, Vec3]:
    """The force and torque for a relative twist of a spring's two ends."""
    arm, axial = load3(work.arm, spring), load3(work.axial, spring)
    stretch = translation + cross(rotation, arm)
    force = stretch * work.sliding[spring] + axial * dot(axial, stretch)
    return force, cross(arm, force) + apply(load_mat(work.bending, spring), rotation)


@routine
def _find_supports(work: Workspace, nodes: int, springs: int) -> None:
    """Fills `compliance`, `pivot` and `angular_compliance`, which first hold the sums that they are made from."""
    parent, zero = work.groups.parent, vec3(0.0, 0.0, 0.0)
    for node in range(nodes):
        work.compliance[node] = 0.0
        store3(work.pivot, node, zero)
        store_mat(work.angular_compliance, node, (zero, zero, zero))
    for spring in range(springs):
        arm, stiffness = load3(work.arm, spring), work.stiffness[spring]
        turning = plus(point_inertia(arm, stiffness), load_mat(work.bending, spring))
        first, second = work.ends[spring, 0], work.ends[spring, 1]
        while first != second:  # the spring holds every group that has just one of its ends
            if second == NO_NODE or NO_NODE < first < second:
                node, first = first, parent[first]
            else:
                node, second = second, parent[second]
            work.compliance[node] += stiffness
            add3(work.pivot, node, arm * stiffness)
            store_mat(work.angular_compliance, node, plus(load_mat(work.angular_compliance, node), turning))
    for node in range(nodes):
        stiffness = work.compliance[node]
        if stiffness > 0:  # nothing holds the whole of a free actor
            pivot = load3(work.pivot, node) / stiffness
            work.compliance[node] = 1 / stiffness
            store3(work.pivot, node, pivot)
            turning = plus(load_mat(work.angular_compliance, node), point_inertia(pivot, -stiffness))
            if _is_regular(turning):
                store_mat(work.angular_compliance, node, inverse(turning))
            else:
                store_mat(work.angular_compliance, node, (zero, zero, zero))


@inline
def _is_regular(m: Mat3) -> bool:
    """Springs without bending, on a point or a line, leave a rotation free."""
    return bool(dot(m[0], cross(m[1], m[2])) > 1e-12 * (m[0].x + m[1].y + m[2].z) ** 3 > 0)


@routine
def _precondition(work: Workspace, count: int, nodes: int) -> None:
    """`preconditioned` = the sum, over a piece and the groups that hold it, of how each alone would yield to
    `residual`.
    """
    residual, preconditioned, parent, zero = work.residual, work.preconditioned, work.groups.parent, vec3(0.0, 0.0, 0.0)
    for node in range(count, nodes):
        _store6(residual, node, zero, zero)
    for node in range(nodes):
        if parent[node] != NO_NODE:
            _add6(residual, parent[node], load3(residual, (node, FORCE)), load3(residual, (node, TORQUE)))
    for node in range(nodes - 1, -1, -1):
        force, pivot = load3(residual, (node, FORCE)), load3(work.pivot, node)
        rotation = apply(load_mat(work.angular_compliance, node), load3(residual, (node, TORQUE)) - cross(pivot, force))
        translation = force * work.compliance[node] - cross(rotation, pivot)
        if parent[node] != NO_NODE:
            translation = translation + load3(preconditioned, (parent[node], TRANSLATION))
            rotation = rotation + load3(preconditioned, (parent[node], ROTATION))
        _store6(preconditioned, node, translation, rotation)


@routine
def _respond(work: Workspace, twist: np.ndarray, count: int, springs: int) -> None:
    """`response` = K twist."""
    zero = vec3(0.0, 0.0, 0.0)
    for node in range(count):
        _store6(work.response, node, zero, zero)
    for spring in range(springs):
        first, second = work.ends[spring, 0], work.ends[spring, 1]
        translation, rotation = load3(twist, (first, TRANSLATION)), load3(twist, (first, ROTATION))
        if second != NO_NODE:
            translation = translation - load3(twist, (second, TRANSLATION))
            rotation = rotation - load3(twist, (second, ROTATION))
        force, torque = _wrench(work, spring, translation, rotation)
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
def _combine(target: np.ndarray, keep: float, other: np.ndarray, scale: float, count: int) -> None:
    """target = keep · target + scale · other."""
    for node in range(count):
        for half in range(2):
            store3(target, (node, half), load3(target, (node, half)) * keep + load3(other, (node, half)) * scale)


@routine
def _conjugate_gradients(work: Workspace, count: int, nodes: int, springs: int, tolerance: float) -> None:
    """Takes the load in `residual`, and the first guess in `twist`."""
    _respond(work, work.twist, count, springs)
    stored, done = _inner(work.twist, work.response, count), _inner(work.twist, work.residual, count)
    fit = done / stored if stored > 1e-9 * abs(done) else 0.0  # scales the warm start to fit the new load
    _combine(work.twist, fit, work.twist, 0.0, count)
    _combine(work.residual, 1.0, work.response, -fit, count)
    energy, last = fit * done, math.inf
    for _ in range(MOST_ITERATIONS):
        _precondition(work, count, nodes)
        error = _inner(work.residual, work.preconditioned, count)
        if not error > tolerance**2 * energy:
            return
        _combine(work.direction, error / last, work.preconditioned, 1.0, count)
        _respond(work, work.direction, count, springs)
        curvature = _inner(work.direction, work.response, count)
        if not curvature > 0:
            return
        step, last = error / curvature, error
        _combine(work.twist, 1.0, work.direction, step, count)
        _combine(work.residual, 1.0, work.response, -step, count)
        energy += step * error
