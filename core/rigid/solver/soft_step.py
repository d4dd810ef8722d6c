"""One tick of the soft-step solver: collide once, then in each substep warm start, solve, move and relax.

It works on copies of the bodies' motion, so a tick can be solved again before anything has moved.
"""

from typing import NamedTuple

import numpy as np
from numba import boolean, float32, int64

from ...compute.atomics import fetch_add
from ...compute.jit import inline, kernel, routine
from ...compute.memory import aligned_zeros
from ...compute.rotation import apply, inverse, load_mat
from ...compute.threads import parallel_for
from ...compute.vec import Vec3, add3, like, load3, store3, vec3
from ...ports.bodies import Bodies, Loads
from ...ports.inertia import plus, scaled
from ..collision.patch import PATCH_ROWS, SURFACE_SPIN, SURFACE_VELOCITY
from .batches import (
    FIRST_LISTED,
    FIRST_MOVER,
    MOVER_ROWS,
    MOVERS_END,
    OWN_END,
    Plan,
    clear_lanes,
    fill_lanes,
    node_of,
    regions_an_item,
)
from .constraints import (
    BATCH_ROWS,
    DIAGONAL,
    KICK,
    OFF_DIAGONAL,
    SHIFT,
    SPIN,
    SPIN_KICK,
    TURN,
    VELOCITY,
    Work,
    bounce,
    solve,
    warm_start,
)
from .hard_blows import mark_hard_blows, relax_hard_blows
from .preparation import prepare

_PREPARE, _WARM_START, _SOLVE, _RELAX, _BOUNCE = range(5)
_BOUNCE_PASSES = 2


class Stepping(NamedTuple):
    substeps: int
    h: float  # s
    may_bounce: bool
    bracing: np.ndarray  # (b,) kg


def make_work(plan: Plan) -> Work:
    motion, response = (aligned_zeros((len(plan.movers) * MOVER_ROWS, 4)) for _ in range(2))
    arrivals = aligned_zeros((len(plan.cursors), 8), np.int64)
    return Work(motion, response, aligned_zeros((len(plan.lanes), BATCH_ROWS, 8)), plan.lanes, arrivals)


@kernel
def solve_tick(
    work: Work, plan: Plan, patches: np.ndarray, bodies: Bodies, loads: Loads, gravity: np.ndarray, stepping: Stepping
) -> None:
    size, passes = regions_an_item(plan), 3 * stepping.substeps
    items = len(plan.regions) // size
    parallel_for(_load_regions, items, (size, work, plan, patches, bodies, loads, gravity, stepping))
    for turn in range(-1, passes + _BOUNCE_PASSES * stepping.may_bounce):
        stage = _PREPARE if turn < 0 else _WARM_START + turn % 3 if turn < passes else _BOUNCE
        parallel_for(_sweep, items, (size, work, plan, patches, stage, stepping))
        if len(plan.regions) > 1:  # the root is always this thread's, so that it stays in one cache
            _solve_node(work, plan, int64(1), patches, stage, stepping)


@routine
def _load_regions(
    item: int,
    size: int,
    work: Work,
    plan: Plan,
    patches: np.ndarray,
    bodies: Bodies,
    loads: Loads,
    gravity: np.ndarray,
    stepping: Stepping,
) -> None:
    zero = like(load3(work.motion, 0), 0)
    for region in range(item * size, (item + 1) * size):
        clear_lanes(plan, node_of(plan, region))
        fill_lanes(plan, plan.regions[region, FIRST_LISTED], plan.regions[region, OWN_END])
        for mover in range(plan.regions[region, FIRST_MOVER], plan.regions[region, MOVERS_END]):
            body, patch, row = int64(plan.movers[mover, 0]), plan.movers[mover, 1] * PATCH_ROWS, mover * MOVER_ROWS
            for part in range(MOVER_ROWS):
                store3(work.motion, row + part, zero)
                store3(work.response, row + part, zero)
            work.response[row + DIAGONAL, 3] = work.response[row + OFF_DIAGONAL, 3] = 0
            if body < 0:
                store3(work.motion, row + VELOCITY, load3(patches, patch + SURFACE_VELOCITY))
                store3(work.motion, row + SPIN, load3(patches, patch + SURFACE_SPIN))
            else:
                store3(work.motion, row + VELOCITY, load3(bodies.velocity, body))
                store3(work.motion, row + SPIN, load3(bodies.spin, body))
            if not patch:
                _load_response(work.response, row, bodies, loads, body, load3(gravity, ()), stepping)


@inline
def _load_response(
    response: np.ndarray, row: int, bodies: Bodies, loads: Loads, body: int, gravity: Vec3, stepping: Stepping
) -> None:
    h, mass, own = stepping.h, bodies.mass[body] + stepping.bracing[body], load_mat(bodies.inverse_inertia, body)
    inverse_mass, share = 1 / (mass + loads.added_mass[body]), bodies.mass[body] / mass
    turning = scaled(own, share)
    added = load_mat(loads.added_inertia, body)
    if added[0].x + added[1].y + added[2].z > 0:
        turning = inverse(plus(inverse(turning), added))
    store3(response, row + DIAGONAL, vec3(turning[0].x, turning[1].y, turning[2].z))
    store3(response, row + OFF_DIAGONAL, vec3(turning[0].y, turning[0].z, turning[1].z))
    response[row + DIAGONAL, 3] = inverse_mass
    store3(response, row + KICK, (gravity * bodies.mass[body] + load3(loads.force, body)) * (inverse_mass * h))
    store3(response, row + SPIN_KICK, apply(turning, load3(loads.torque, body)) * h)


@routine
def _sweep(item: int, size: int, work: Work, plan: Plan, patches: np.ndarray, stage: int, stepping: Stepping) -> None:
    """Climbs from each region towards the root. Whoever finishes the second child of a node goes on with it."""
    for region in range(item * size, (item + 1) * size):
        _integrate(
            work, plan.regions[region, FIRST_MOVER], plan.regions[region, MOVERS_END], stage, float32(stepping.h)
        )
        node, last = node_of(plan, region), node_of(plan, len(plan.regions) - 1)
        while True:
            _solve_node(work, plan, node, patches, stage, stepping)
            has_sibling = node ^ 1 <= last
            node, last = node >> 1, last >> 1
            if node <= 1 or (has_sibling and not fetch_add(work.arrivals.ctypes.data, 8 * node, 1) & 1):
                break


@routine
def _solve_node(work: Work, plan: Plan, node: int, patches: np.ndarray, stage: int, stepping: Stepping) -> None:
    first, end, inverse_h = plan.node_start[node], plan.node_start[node + 1], float32(1 / stepping.h)
    if stage == _RELAX:
        relax_hard_blows(work, first, end, inverse_h)
    for batch in range(first, end):
        if stage == _PREPARE:
            prepare(work, batch, patches, stepping.substeps)
        elif stage == _WARM_START:
            warm_start(work, batch)
        elif stage == _BOUNCE:
            bounce(work, batch, inverse_h)
        else:
            solve(work, batch, inverse_h, stage == _RELAX, boolean(False))
    if stage == _PREPARE:
        mark_hard_blows(work, first, end, stepping.h * (stepping.substeps + 1))


@inline
def _integrate(work: Work, first: int, end: int, stage: int, h: float) -> None:
    motion = work.motion
    if stage == _RELAX:
        for row in range(first * MOVER_ROWS, end * MOVER_ROWS, MOVER_ROWS):
            add3(motion, row + SHIFT, load3(motion, row + VELOCITY) * h)
            add3(motion, row + TURN, load3(motion, row + SPIN) * h)
    elif stage == _WARM_START:
        for row in range(first * MOVER_ROWS, end * MOVER_ROWS, MOVER_ROWS):
            add3(motion, row + VELOCITY, load3(work.response, row + KICK))
            add3(motion, row + SPIN, load3(work.response, row + SPIN_KICK))
