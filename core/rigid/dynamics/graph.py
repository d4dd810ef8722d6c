"""The constraint graph of a step, and its islands: the dynamic bodies that constraints connect.

Everything is listed in the order of the hulls and bodies, which other objects do not change.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel
from ...compute.prefetch import prefetch
from ...geometry.union_find import unite
from ...ports.bodies import DYNAMIC
from ..collision.manifold import FORCES, MANIFOLD_ROWS
from ..collision.pairs import COUNT, FIRST, ON_MESH, Pairs, first_mesh_slot, prefetch_links
from ..collision.placement import Schedule

NONE = -1
_AHEAD = 24  # contacts
CONTACT = np.dtype(
    [
        ("slot", "i4"),
        ("hull", "i4"),  # the owner
        ("body", "i4"),
        ("other", "i4"),  # a body, or NONE for a collider
        ("is_dynamic", "i2"),  # the other body is
        ("is_animated", "i2"),  # or else it moves by its animation
    ]
)
ISLAND_RECORD = np.dtype(
    [
        ("bodies", "i4"),
        ("contacts", "i4"),
        ("ties", "i4"),
        ("is_dirty", "i4"),
        ("slenderness", "f4"),  # 1/s²: see `passes`
        ("effort", "f4"),  # likewise
        ("has_heavy", "i4"),  # likewise
        ("task", "i4"),  # these two are for `batches`
        ("row", "i4"),
    ]
)


class Graph(NamedTuple):
    contacts: np.ndarray  # (room,) CONTACT: the manifolds that have a dynamic body in this step
    places: np.ndarray  # (room, 2) int32: the node and the colour that `batches` gives each
    found: np.ndarray  # (1,) int64: the number of those. Unless it is less than the room, the graph is not valid
    root: np.ndarray  # (b,) int32: the first body of its island, or NONE if it is not a dynamic body of this step
    islands: np.ndarray  # (b,) ISLAND_RECORD, by root


def make_graph(bodies: int, contacts: int) -> Graph:
    return Graph(
        np.zeros(contacts, CONTACT),
        np.zeros((contacts, 2), np.int32),
        np.zeros(1, np.int64),
        np.zeros(bodies, np.int32),
        np.zeros(bodies, ISLAND_RECORD),
    )


@kernel
def find_islands(
    graph: Graph,
    pairs: Pairs,
    hull_body: np.ndarray,
    ties: np.ndarray,
    schedule: Schedule,
    mode: np.ndarray,
    awake: np.ndarray,
) -> None:
    """`ties` are (t, 2) bodies, or NONE, that a constraint other than a contact joins.

    Afterwards a body is dirty if any of its island was.
    """
    root = graph.root
    for body in range(len(root)):
        root[body] = body if awake[body] and mode[body] == DYNAMIC and schedule.is_stepping[body] else NONE
        island = graph.islands[body]
        island.bodies = island.contacts = island.ties = island.is_dirty = island.has_heavy = 0
        island.slenderness, island.effort = 0, 1
    graph.found[0] = _gather_contacts(graph, pairs, hull_body)
    for contact in graph.contacts[: graph.found[0]]:
        if contact.is_dynamic and root[contact.body] != root[contact.other]:
            unite(root, int64(contact.body), int64(contact.other))
    for tie in range(len(ties)):
        first, second = int64(ties[tie, 0]), int64(ties[tie, 1])
        if min(first, second) != NONE and min(root[first], root[second]) != NONE:
            unite(root, first, second)
    _count_members(graph, ties, schedule.is_dirty)


@inline
def _gather_contacts(graph: Graph, pairs: Pairs, hull_body: np.ndarray) -> int:
    """Writes every link, and keeps those that touch: a branch on that would often be mispredicted."""
    count, last = int64(0), len(graph.contacts) - 1
    for hull in range(len(hull_body)):
        body, run = int64(hull_body[hull]), pairs.lists[hull]
        if graph.root[body] == NONE:
            continue
        soon = min(hull + 8, len(hull_body) - 1)
        prefetch_links(pairs, soon)
        prefetch(pairs.links[:, None], first_mesh_slot(soon) * (pairs.lists[soon, ON_MESH] > 0))
        for index in range(-run[ON_MESH], run[COUNT]):
            slot = run[FIRST] + index if index >= 0 else first_mesh_slot(hull) - 1 - index
            link, contact = pairs.links[slot], graph.contacts[min(count, last)]
            other = int64(hull_body[max(link.other, 0)])
            contact.slot, contact.hull, contact.body, contact.other = slot, hull, body, other if index >= 0 else NONE
            contact.is_dynamic, contact.is_animated = (index >= 0) & (graph.root[other] != NONE), link.is_animated
            count += link.touches != 0
    return count


@inline
def _count_members(graph: Graph, ties: np.ndarray, is_dirty: np.ndarray) -> None:
    root, islands = graph.root, graph.islands
    for body in range(len(root)):
        if root[body] != NONE:
            root[body] = root[root[body]]  # a parent comes first, and so has its root already
            islands[root[body]].bodies += 1
            islands[root[body]].is_dirty |= is_dirty[body]
    for index in range(min(graph.found[0], len(graph.contacts))):
        islands[root[graph.contacts[index].body]].contacts += 1
    for tie in range(len(ties)):
        island = max(
            root[ties[tie, 0]] if ties[tie, 0] != NONE else NONE, root[ties[tie, 1]] if ties[tie, 1] != NONE else NONE
        )
        if island != NONE:
            islands[island].ties += 1
    for body in range(len(root)):
        if root[body] != NONE:
            is_dirty[body] = islands[root[body]].is_dirty != 0


@inline
def prefetch_manifold(contacts: np.ndarray, index: int, manifolds: np.ndarray) -> None:
    """For a loop over the contacts: fetches the normal and the forces of one that it will soon reach."""
    prefetch(manifolds, contacts[min(index + _AHEAD, len(contacts) - 1)].slot * MANIFOLD_ROWS + FORCES)


@inline
def is_constrained(graph: Graph, body: int) -> bool:
    island = graph.islands[graph.root[body]]
    return bool(island.contacts + island.ties > 0)
