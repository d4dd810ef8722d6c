"""A line search along an island's warm start: all of its contacts' impulses, scaled together.

That is the direction in which the passes are slowest under a heavy body. Without it the impulses that have stopped one
would throw it back up when they are applied again, and those that are too small would let it sink.
The passes lower a quadratic in the impulses, whose slope in this direction is their work against the present motion.
"""

from typing import Any

import numpy as np
from numba import int64

from ...compute.jit import routine
from ...compute.lanes import gather_rows, lane, lane_bits, load_lanes, splat, store_lanes
from ...compute.reductions import lowest_bit
from ...compute.vec import dot
from .contact import IMPULSES, POINT_ROWS, POINTS, apply_impulse, spring_speed, wrench_of
from .solver_body import ENERGY, ISLAND, VELOCITY, Work, load_motion, store_motion


@routine
def measure_slope(work: Work, batch: int, offset: int, h: Any) -> None:
    """Adds the impulses' work to the ENERGY of each active island."""
    rows, motion = work.batches[batch], load_motion(work, batch, int64(VELOCITY))
    linear, angular = wrench_of(rows)
    slope = dot(linear, motion[0] - motion[2]) + (dot(angular[0], motion[1]) - dot(angular[1], motion[3]))
    for point in range(4):
        impulse = load_lanes(rows, IMPULSES + point)
        slope += impulse * spring_speed(rows, POINTS + point * POINT_ROWS, impulse, h)
    waiting = lane_bits(gather_rows(work.control, work.indices, (batch, ISLAND))[0].y > 0)
    while waiting:
        which = lowest_bit(waiting)
        waiting &= waiting - 1
        work.sums[np.uint64(work.indices[batch, ISLAND, which] + offset), ENERGY] += lane(slope, which)


@routine
def rescale(work: Work, batch: int) -> None:
    """Adds to each island's impulses the multiple BETA of themselves."""
    rows, change = work.batches[batch], gather_rows(work.control, work.indices, (batch, ISLAND))[0].x
    linear, angular = wrench_of(rows)
    motion = apply_impulse(load_motion(work, batch, int64(VELOCITY)), rows, linear, angular, change)
    store_motion(work, batch, int64(VELOCITY), motion)
    for row in range(IMPULSES, POINTS):
        store_lanes(rows, row, load_lanes(rows, row) * (splat(1) + change))
