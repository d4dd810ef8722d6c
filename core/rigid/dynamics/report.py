"""Lists what the manifolds did, for the domains that listen."""

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel
from ...compute.vec import cross, dot, load3, store3
from ...ports.bodies import DYNAMIC, STATIC, Bodies, Contacts, velocity_at
from ..collision import manifold
from ..collision.manifold import MANIFOLD_ROWS
from ..collision.pairs import COUNT, FIRST, ON_MESH, Pairs, first_mesh_slot
from ..collision.placement import ANIMATED
from ..constraints.contact import PRESSURE, RESULT_ROWS, TOTAL_IMPULSE
from .graph import Graph


@kernel
def list_contacts(
    graph: Graph,
    pairs: Pairs,
    results: np.ndarray,
    chosen: np.ndarray,
    hull_piece: np.ndarray,
    centre: np.ndarray,
    contacts: Contacts,
) -> int:
    """Those of the chosen bodies that had a normal impulse. Returns their number."""
    count = 0
    for index in range(graph.found[0]):
        contact = graph.contacts[index]
        link = pairs.links[contact.slot]
        result = link.result * RESULT_ROWS
        if chosen[contact.body] and results[result + PRESSURE, 3] > 0:
            contacts.pieces[count, 0] = hull_piece[contact.hull]
            contacts.pieces[count, 1] = hull_piece[link.other] if link.other >= 0 else link.other
            store3(contacts.point, count, load3(centre, contact.body) + load3(results, result + PRESSURE))
            store3(contacts.normal, count, load3(pairs.manifolds, contact.slot * MANIFOLD_ROWS + manifold.NORMAL))
            store3(contacts.impulse, count, load3(results, result + TOTAL_IMPULSE))
            contacts.approach[count] = results[result + TOTAL_IMPULSE, 3]
            count += 1
    return count


@inline
def _is_ram(bodies: Bodies, animated: int, other: int) -> bool:
    """Whether impulses can move neither, and one is static."""
    return bool(bodies.mode[other] != DYNAMIC and STATIC in (bodies.mode[animated], bodies.mode[other]))


@kernel
def list_rams(
    hulls: np.ndarray, pairs: Pairs, bodies: Bodies, chosen: np.ndarray, dt: float, contacts: Contacts, count: int
) -> int:
    """Adds the places where animation drives into a static body, of the chosen ones. The count may exceed the room."""
    for number in range(len(hulls)):
        hull, run = hulls[number], pairs.lists[number]
        body, is_animated = int64(hull.body), hull.state == ANIMATED
        if not chosen[body]:
            continue
        for index in range(-run[ON_MESH] * (bodies.mode[body] == STATIC), run[COUNT] * is_animated):
            slot = int64(run[FIRST] + index if index >= 0 else first_mesh_slot(number) - 1 - index)
            row, other = slot * MANIFOLD_ROWS, pairs.links[slot].other
            if not pairs.links[slot].touches or (index >= 0 and not _is_ram(bodies, body, hulls[other].body)):
                continue
            nearest = row + manifold.POINTS
            for point in range(nearest, nearest + 4):
                nearest = point if pairs.manifolds[point, 3] < pairs.manifolds[nearest, 3] else nearest
            arm, normal = load3(pairs.manifolds, nearest), load3(pairs.manifolds, row + manifold.NORMAL)
            place = load3(bodies.centre, body) + arm
            if index < 0:
                surface = load3(pairs.manifolds, row + manifold.SURFACE_VELOCITY)
                surface += cross(load3(pairs.manifolds, row + manifold.SURFACE_SPIN), arm)
                approach = dot(normal, surface) - dot(normal, velocity_at(bodies, body, place))
            else:
                approach = dot(normal, velocity_at(bodies, hulls[other].body, place) - velocity_at(bodies, body, place))
            if approach * dt <= max(pairs.manifolds[nearest, 3], 1e-3 * hull.margin):
                continue
            if count < len(contacts.approach):
                contacts.pieces[count, 0] = hull.piece
                contacts.pieces[count, 1] = hulls[other].piece if index >= 0 else other
                store3(contacts.point, count, place)
                store3(contacts.normal, count, normal)
                store3(contacts.impulse, count, normal * 0)
                contacts.approach[count] = approach
            count += 1
    return count
