"""An actor is a connected part of the graph, and one rigid body. It is static while it has a bond to the world.

What is pinned to a body is part of that body instead.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import kernel, routine
from ..fracture.structure import WORLD, Bonds
from ..geometry.surface import components
from .graph import Graph
from .health import Health, across

LOOSE, GROUNDED, CARRIED = range(3)  # a body's footing: its chunks have no pins; have pins to the world; or to itself


def first_actors(piece_count: int, bonds: Bonds, carriers: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """`piece_bodies` and `fixed` for the rigid setup. `carriers` has for each piece the one that it is pinned to."""
    first, second = bonds.chunks[bonds.strengths > 0].T
    if carriers is not None:
        second = np.where(second == WORLD, carriers[first], second)
    joined = second != WORLD
    piece_bodies = components(piece_count, first[joined], second[joined])
    return piece_bodies, np.bincount(piece_bodies[first[~joined]], minlength=piece_bodies.max(initial=-1) + 1) > 0


class Parts(NamedTuple):
    """The actors that broken bonds have left behind."""

    label: np.ndarray  # (n,) int32: each piece's part, or -1 if its actor lost no bond
    pieces: np.ndarray  # (n,) int32: those of each part in turn
    starts: np.ndarray  # (n + 1,) int32
    pinned: np.ndarray  # (n,) bool, of each part
    leaves: np.ndarray  # (n,) bool, of each part: it needs a new body
    heir: np.ndarray  # (n,) int32, of each body: the part that keeps it, or -1


def make_parts(count: int) -> Parts:
    label, pieces, heir = np.zeros((3, count), np.int32)
    return Parts(label, pieces, np.zeros(count + 1, np.int32), np.zeros(count, bool), np.zeros(count, bool), heir)


@kernel
def find_parts(
    graph: Graph, health: Health, body_of: np.ndarray, footing: np.ndarray, broken: np.ndarray, parts: Parts
) -> int:
    """Returns their number. Of each body's parts the largest keeps it, unless that has lost its pins."""
    for piece in range(len(parts.label)):
        parts.label[piece] = parts.heir[piece] = -1
    count = int64(0)
    for bond in broken:
        for side in range(2):
            piece = graph.ends[bond, side]
            if piece != WORLD and parts.label[piece] < 0:
                _flood(graph, health, parts, piece, count)
                body, heir = body_of[piece], parts.heir[body_of[piece]]
                size = parts.starts[count + 1] - parts.starts[count]
                larger = heir < 0 or size > parts.starts[heir + 1] - parts.starts[heir]
                if larger and parts.pinned[count] == (footing[body] != LOOSE):
                    parts.heir[body] = count
                count += 1
    for part in range(count):
        body = body_of[parts.pieces[parts.starts[part]]]
        parts.leaves[part] = not parts.pinned[part] if footing[body] == CARRIED else parts.heir[body] != part
    return count


@routine
def _flood(graph: Graph, health: Health, parts: Parts, seed: int, part: int) -> None:
    visited = parts.starts[part]
    end = visited + 1
    parts.pieces[visited], parts.label[seed], parts.pinned[part] = seed, part, False
    while visited < end:
        piece = parts.pieces[visited]
        visited += 1
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            if health.left[graph.links[link]] > 0:
                other = across(graph, graph.links[link], piece)
                if other == WORLD:
                    parts.pinned[part] = True
                elif parts.label[other] < 0:
                    parts.pieces[end], parts.label[other] = other, part
                    end += 1
    parts.starts[part + 1] = end
