"""Bounces, as generalized reflections (Smith, Kaufman, Vouga, Tamstorf and Grinspun 2012).

A round reflects, all at once, the elastic points that strike within the substep. Inelastic points act as supports,
and the other elastic ones are left out: if they now strike, that is the next round. So a blow is handed on from pair
to pair, and at a restitution of 1 it keeps its energy. Friction follows in the ordinary passes, with the bounce's
impulse added to its load.
"""

from typing import Any

import numpy as np
from numba import int64

from ...compute.jit import inline
from ...compute.lanes import lane, lane_bits, load_lanes, load_lanes3, splat, store_lanes
from ...compute.reductions import lowest_bit
from ...compute.vec import maximum, minimum, select
from ..collision.manifold import UNUSED
from ..tuning import SLOWEST_BOUNCE
from . import contact as at
from .contact import POINT_ROWS, POINTS, add_lanes, along_normal, apply_impulse, begin_pass, end_pass, levers
from .solver_body import DELTA_POSITION, FIRST_IMPACT, ISLAND, VELOCITY, Work, load_motion, store_motion


@inline
def find_strikes(work: Work, batch: int, offset: int, is_first: bool, h: Any) -> None:
    """Closes the last round, sets the biases of the next, and notes each island's first time of impact."""
    rows, motion = work.batches[batch], load_motion(work, batch, int64(VELOCITY))
    normal, moved = load_lanes3(rows, (), at.NORMAL), load_motion(work, batch, int64(DELTA_POSITION))
    restitution, first = load_lanes(rows, at.RESTITUTION), splat(np.inf)
    for point in range(4):
        row = POINTS + point * POINT_ROWS
        if not is_first:
            add_lanes(rows, row + at.TOTAL, load_lanes(rows, at.BOUNCES + point))
            add_lanes(rows, at.BOUNCING, load_lanes(rows, at.BOUNCES + point))
        lever = levers(rows, row, normal)
        separation = maximum(load_lanes(rows, row + at.SEPARATION) + along_normal(moved, normal, lever), 0)
        approach = -along_normal(motion, normal, lever)
        strikes = (restitution > 0) & (approach > SLOWEST_BOUNCE) & (separation < approach * h)
        time = select(strikes, separation / approach, np.inf)
        # A substep's velocity is that of its middle, from which the impact is this much speed away.
        gained = load_lanes(rows, at.ACCELERATION) * (time - 0.5 * h)
        rebound = maximum(restitution * (approach + gained) + gained, 0)
        bias = select(strikes, -rebound, select(restitution > 0, UNUSED, separation / h))
        store_lanes(rows, row + at.BIAS, bias)
        first = minimum(first, time)
    for row in range(at.BOUNCES, at.BATCH_ROWS):
        store_lanes(rows, row, splat(0))
    waiting = lane_bits(first < np.inf)
    while waiting:
        which = lowest_bit(waiting)
        waiting &= waiting - 1
        island = work.indices[batch, ISLAND, which] + offset
        work.sums[island, FIRST_IMPACT] = min(work.sums[island, FIRST_IMPACT], lane(first, which))


@inline
def reflect(work: Work, batch: int, offset: int, accelerated: int) -> None:
    """One pass of a round."""
    is_active = begin_pass(work, batch, int64(at.BOUNCES), int64(2), accelerated)
    if not lane_bits(is_active):
        return
    rows, motion = work.batches[batch], load_motion(work, batch, int64(VELOCITY))
    normal, squares = load_lanes3(rows, (), at.NORMAL), splat(0)
    for point in range(4):
        row, before = POINTS + point * POINT_ROWS, load_lanes(rows, at.BOUNCES + point)
        lever = levers(rows, row, normal)
        speed = along_normal(motion, normal, lever) + load_lanes(rows, row + at.BIAS)
        impulse = select(is_active, maximum(before - load_lanes(rows, row + at.MASS) * speed, 0), before)
        motion = apply_impulse(motion, rows, normal, lever, impulse - before)
        store_lanes(rows, at.BOUNCES + point, impulse)
        change = (impulse - before) * load_lanes(rows, at.INVERSE_MASS)
        squares += change * change
    store_motion(work, batch, int64(VELOCITY), motion)
    end_pass(work, batch, offset, is_active, squares)
