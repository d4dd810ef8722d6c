"""Lists what the solver's patches did, for the domains that listen."""

import numpy as np
from numba import int64

from ..compute.jit import kernel
from ..compute.lanes import lane, lane_bits, load_lanes, load_lanes3, splat
from ..compute.reductions import lowest_bit
from ..compute.vec import load3, select, store3
from .batches import HULL, PATCH
from .bodies import Contacts
from .constraints import APPROACH, BATCH_ROWS, NORMAL, POINT_ROWS, POINTS, PUSHED, SLID, Work, sliding_impulse
from .patches import PATCH_ROWS


def empty_contacts(room: int) -> Contacts:
    return Contacts(np.empty((room, 2), np.int32), *np.empty((3, room, 3)), np.empty(room))  # type: ignore[call-arg]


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
