"""Lists what the solver's patches did, for the domains that listen."""

import numpy as np
from numba import int64

from ...compute.jit import kernel
from ...compute.lanes import lane, lane_bits, load_lanes, load_lanes3, splat
from ...compute.reductions import lowest_bit
from ...compute.vec import cross, dot, load3, select, store3
from ...ports.bodies import FIXED, Bodies, Contacts, velocity_at
from ..collision import patch
from ..collision.pairs import COUNT, FIRST, ON_MESH, Pairs, first_mesh_slot
from ..collision.patch import PATCH_ROWS
from ..collision.placement import DRIVEN
from .batches import HULL, PATCH
from .constraints import APPROACH, BATCH_ROWS, NORMAL, POINT_ROWS, POINTS, PUSHED, SLID, Work, sliding_impulse


@kernel
def list_contacts(
    work: Work,
    batches: int,
    links: np.ndarray,
    hull_piece: np.ndarray,
    hull_body: np.ndarray,
    centre: np.ndarray,
    contacts: Contacts,
) -> int:
    count = 0
    for batch in range(batches):
        rows = work.batches[batch]
        normal = load_lanes3(rows, (), NORMAL)
        load, approach, moment = splat(0), splat(0), normal * 0
        for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
            pushed = load_lanes(rows, row + PUSHED)
            load, moment = load + pushed, moment + load_lanes3(rows, (), row) * pushed
            approach += select(pushed > 0, load_lanes(rows, row + APPROACH) * pushed, 0)
        impulse, waiting = normal * load + sliding_impulse(rows, int64(SLID)), lane_bits(load > 0)
        while waiting:
            which = lowest_bit(waiting)
            waiting &= waiting - 1
            hull, other = work.lanes[batch, HULL, which], links[work.lanes[batch, PATCH, which] // PATCH_ROWS].other
            contacts.pieces[count, 0] = hull_piece[hull]
            contacts.pieces[count, 1] = hull_piece[other] if other >= 0 else other
            store3(contacts.point, count, load3(centre, hull_body[hull]) + lane(moment / load, which))
            store3(contacts.normal, count, lane(normal, which))
            store3(contacts.impulse, count, lane(impulse, which))
            contacts.approach[count] = lane(approach / load, which)
            count += 1
    return count


@kernel
def list_rams(hulls: np.ndarray, pairs: Pairs, bodies: Bodies, dt: float, contacts: Contacts, count: int) -> int:
    """Adds the places where animation drives into a fixed body during the tick. The count may exceed the room."""
    for number in range(len(hulls)):
        hull, run = hulls[number], pairs.lists[number]
        body, is_driven = int64(hull.body), hull.state == DRIVEN
        first = int64(run[FIRST]) if is_driven else first_mesh_slot(number)
        for slot in range(first, first + (run[COUNT] if is_driven else run[ON_MESH] * (bodies.mode[body] == FIXED))):
            row, other = slot * PATCH_ROWS, pairs.links[slot].other
            if not pairs.links[slot].touches or (is_driven and bodies.mode[hulls[other].body] != FIXED):
                continue
            nearest = row + patch.POINTS
            for point in range(nearest, nearest + 4):
                nearest = point if pairs.patches[point, 3] < pairs.patches[nearest, 3] else nearest
            arm, normal = load3(pairs.patches, nearest), load3(pairs.patches, row + patch.NORMAL)
            place = load3(bodies.centre, body) + arm
            surface = load3(pairs.patches, row + patch.SURFACE_VELOCITY)
            surface += cross(load3(pairs.patches, row + patch.SURFACE_SPIN), arm)
            approach = -dot(normal, velocity_at(bodies, body, place)) if is_driven else dot(normal, surface)
            if approach * dt <= max(pairs.patches[nearest, 3], 1e-3 * hull.margin):
                continue
            if count < len(contacts.approach):
                contacts.pieces[count, 0] = hull.piece
                contacts.pieces[count, 1] = hulls[other].piece if is_driven else other
                store3(contacts.point, count, place)
                store3(contacts.normal, count, normal)
                store3(contacts.impulse, count, normal * 0)
                contacts.approach[count] = approach
            count += 1
    return count
