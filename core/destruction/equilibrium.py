"""The forces in the bonds of one actor, by preconditioned conjugate gradients.

Each piece is rigid, and each bond is a bed of springs over its face, of stiffness A / L (Young's modulus cancels out of
the forces). The unknown is a small twist of each piece: a shift and a turn, both about one origin. Written so, a group
of pieces moves as one by adding the same twist to each, and its load is the plain sum of their wrenches. The
preconditioner uses that: it lets every cell of a k-d tree yield as a rigid body, which carries a load across a tall
structure in one iteration instead of one piece at a time.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.rotation import apply, load_mat, store_mat
from ..compute.vec import Vec3, add3, cross, load3, store3, vec3
from ..fracture.structure import WORLD
from .graph import Graph

SHIFT, TURN = 0, 1  # the halves of a twist
FORCE, TORQUE = 0, 1  # and of a wrench

_TOLERANCE = 2e-3  # of the error's energy norm, against the solution's
_MOST_ITERATIONS = 300
_NO_NODE = -1


class Workspace(NamedTuple):
    """Nodes are the actor's pieces, followed by the cells that hold them, each after its children."""

    node: np.ndarray  # (n,) int32: of each piece
    parent: np.ndarray  # (2n,) int32
    cell: np.ndarray  # (2n,) int64
    factor: np.ndarray  # (2n, 6, 6): Cholesky factor of the stiffness of a node whose surroundings are held
    block: np.ndarray  # (6, 6)
    ends: np.ndarray  # (b, 2) int32: the nodes of each spring
    arm: np.ndarray  # (b, 3) m, from the origin
    stiffness: np.ndarray  # (b,) m
    bending: np.ndarray  # (b, 3, 3) m³
    twist: np.ndarray  # (2n, 2, 3), like the rest
    residual: np.ndarray
    gathered: np.ndarray
    guess: np.ndarray
    direction: np.ndarray
    response: np.ndarray


def make_workspace(pieces: int, bonds: int) -> Workspace:
    nodes = 2 * pieces + 1
    return Workspace(
        np.zeros(pieces, np.int32),
        np.zeros(nodes, np.int32),
        np.zeros(nodes, np.int64),
        np.zeros((nodes, 6, 6)),
        np.zeros((6, 6)),
        np.zeros((bonds, 2), np.int32),
        np.zeros((bonds, 3)),
        np.zeros(bonds),
        np.zeros((bonds, 3, 3)),
        *(np.zeros((nodes, 2, 3)) for _ in range(6)),
    )


@routine
def solve(
    graph: Graph, health: np.ndarray, pieces: np.ndarray, load: np.ndarray, twist: np.ndarray, work: Workspace
) -> int:
    """Brings `twist` into balance with `load`, starting from its last value. Returns the number of iterations.

    Both are (n, 2, 3), about each piece's own centre. `pieces` are one actor's, sorted by `graph.cell`.
    """
    count, origin = len(pieces), load3(graph.centre, pieces[len(pieces) // 2])
    for node in range(count):
        piece = pieces[node]
        arm, turn = load3(graph.centre, piece) - origin, load3(twist, (piece, TURN))
        force = load3(load, (piece, FORCE))
        work.node[piece], work.cell[node] = node, graph.cell[piece]
        _store6(work.twist, node, load3(twist, (piece, SHIFT)) - cross(turn, arm), turn)
        _store6(work.residual, node, force, load3(load, (piece, TORQUE)) + cross(arm, force))
    nodes = _grow_tree(work, count)
    springs = _gather_springs(graph, health, pieces, origin, work)
    _factorise(work, nodes, springs)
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
def _grow_tree(work: Workspace, count: int) -> int:
    """Each level has at most a third of the nodes of the one below. Returns the number of all nodes."""
    first, end = 0, count
    while end - first > 1:
        groups, shift = end - first, 0
        while 3 * groups > end - first and groups > 1:
            groups, shift = 1, shift + 1
            for node in range(first + 1, end):
                groups += work.cell[node] >> shift != work.cell[node - 1] >> shift
        parent = end - 1
        for node in range(first, end):
            parent += node == first or work.cell[node] >> shift != work.cell[parent]
            work.parent[node], work.cell[parent] = parent, work.cell[node] >> shift
        first, end = end, parent + 1
    work.parent[first] = _NO_NODE
    return end


@routine
def _gather_springs(graph: Graph, health: np.ndarray, pieces: np.ndarray, origin: Vec3, work: Workspace) -> int:
    spring = 0
    for node in range(len(pieces)):
        for link in range(graph.link_starts[pieces[node]], graph.link_starts[pieces[node] + 1]):
            bond = graph.links[link]
            if health[bond] > 0 and graph.ends[bond, 0] == pieces[node]:
                other, stiffness = graph.ends[bond, 1], graph.area[bond] / graph.span[bond]
                work.ends[spring, 0], work.ends[spring, 1] = node, _NO_NODE if other == WORLD else work.node[other]
                work.stiffness[spring] = stiffness
                store3(work.arm, spring, load3(graph.face_centre, bond) - origin)
                x, y, z = load_mat(graph.spread, bond)  # a turn θ meets the torque k (tr C - C) θ
                trace = x.x + y.y + z.z
                x, y, z = vec3(trace, 0, 0) - x, vec3(0, trace, 0) - y, vec3(0, 0, trace) - z
                store_mat(work.bending, spring, (x * stiffness, y * stiffness, z * stiffness))
                spring += 1
    return spring


@inline
def _wrench(work: Workspace, spring: int, shift: Vec3, turn: Vec3) -> tuple[Vec3, Vec3]:
    """What it takes to twist one end of a spring against the other."""
    arm = load3(work.arm, spring)
    force = (shift + cross(turn, arm)) * work.stiffness[spring]
    return force, cross(arm, force) + apply(load_mat(work.bending, spring), turn)


@routine
def _factorise(work: Workspace, nodes: int, springs: int) -> None:
    factor, block = work.factor, work.block
    for node in range(nodes):
        for row in range(6):
            for column in range(6):
                factor[node, row, column] = 0.0
    for spring in range(springs):
        for row in range(6):
            shift = vec3(1.0 * (row == 0), 1.0 * (row == 1), 1.0 * (row == 2))
            turn = vec3(1.0 * (row == 3), 1.0 * (row == 4), 1.0 * (row == 5))
            force, torque = _wrench(work, spring, shift, turn)
            store3(block, row, force)
            block[row, 3], block[row, 4], block[row, 5] = torque.x, torque.y, torque.z
        first, second = work.ends[spring, 0], work.ends[spring, 1]
        while first != second:  # the spring holds every cell that has just one of its ends
            if second > first and first != _NO_NODE or second == _NO_NODE:
                node, first = first, work.parent[first]
            else:
                node, second = second, work.parent[second]
            for row in range(6):
                for column in range(6):
                    factor[node, row, column] += block[row, column]
    for node in range(nodes):
        _cholesky(factor, node)


@inline
def _cholesky(factor: np.ndarray, node: int) -> None:
    """In place, with the diagonal inverted. A direction that nothing holds, as for a whole free actor, gets zero."""
    for row in range(6):
        for column in range(row + 1):
            rest = factor[node, row, column]
            for k in range(column):
                rest -= factor[node, row, k] * factor[node, column, k]
            if column < row:
                factor[node, row, column] = rest * factor[node, column, column]
            else:
                factor[node, row, row] = 1 / math.sqrt(rest) if rest > 1e-13 * factor[node, row, row] else 0.0


@routine
def _precondition(work: Workspace, count: int, nodes: int) -> None:
    """`guess` = the sum, over a piece and the cells that hold it, of how each alone would yield to `residual`."""
    gathered, guess, factor, zero = work.gathered, work.guess, work.factor, vec3(0.0, 0.0, 0.0)
    for node in range(count):
        _store6(gathered, node, load3(work.residual, (node, FORCE)), load3(work.residual, (node, TORQUE)))
    for node in range(count, nodes):
        _store6(gathered, node, zero, zero)
    for node in range(nodes - 1):
        _add6(gathered, work.parent[node], load3(gathered, (node, FORCE)), load3(gathered, (node, TORQUE)))
    for node in range(nodes - 1, -1, -1):
        for row in range(6):
            rest = gathered[node, row // 3, row % 3]
            for k in range(row):
                rest -= factor[node, row, k] * guess[node, k // 3, k % 3]
            guess[node, row // 3, row % 3] = rest * factor[node, row, row]
        for row in range(5, -1, -1):
            rest = guess[node, row // 3, row % 3]
            for k in range(row + 1, 6):
                rest -= factor[node, k, row] * guess[node, k // 3, k % 3]
            guess[node, row // 3, row % 3] = rest * factor[node, row, row]
        parent = work.parent[node]
        if parent != _NO_NODE:
            _add6(guess, node, load3(guess, (parent, SHIFT)), load3(guess, (parent, TURN)))


@routine
def _respond(work: Workspace, twist: np.ndarray, count: int, springs: int) -> None:
    """`response` = K twist."""
    zero = vec3(0.0, 0.0, 0.0)
    for node in range(count):
        _store6(work.response, node, zero, zero)
    for spring in range(springs):
        first, second = work.ends[spring, 0], work.ends[spring, 1]
        shift, turn = load3(twist, (first, SHIFT)), load3(twist, (first, TURN))
        if second != _NO_NODE:
            shift, turn = shift - load3(twist, (second, SHIFT)), turn - load3(twist, (second, TURN))
        force, torque = _wrench(work, spring, shift, turn)
        _add6(work.response, first, force, torque)
        if second != _NO_NODE:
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
    energy, last = fit * done, math.inf
    for iteration in range(_MOST_ITERATIONS):
        _precondition(work, count, nodes)
        error = _inner(work.residual, work.guess, count)
        if not error > _TOLERANCE**2 * energy:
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
