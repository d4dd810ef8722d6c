"""One tick of the soft-step solver: collide once, then in each substep warm start, solve, move and relax.

It works on copies of the bodies' motion, so a tick can be solved again before anything has moved.
"""

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.memory import aligned_zeros
from ..compute.rotation import apply, inverse, load_mat
from ..compute.threads import parallel_for
from ..compute.vec import Vec3, add3, like, load3, store3, vec3
from .batches import BATCHES, COLOURS, MOVER_ROWS, MOVERS, Plan
from .bodies import Bodies, Loads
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
    prepare,
    solve,
    warm_start,
)
from .patches import PATCH_ROWS, SURFACE_SPIN, SURFACE_VELOCITY

BATCHES_AN_ITEM = 4
MOVERS_AN_ITEM = 128
_WARM_START, _SOLVE, _RELAX, _BOUNCE = range(4)
_BOUNCE_PASSES = 2


def make_work(plan: Plan) -> Work:
    motion, response = (aligned_zeros((len(plan.movers) * MOVER_ROWS, 4)) for _ in range(2))
    return Work(motion, response, aligned_zeros((len(plan.lanes), BATCH_ROWS, 8)), plan.lanes)


@inline
def items_for(count: int, size: int) -> int:
    return (count + size - 1) // size


@kernel
def load_movers(
    work: Work, plan: Plan, patches: np.ndarray, bodies: Bodies, loads: Loads, gravity: np.ndarray, h: float
) -> None:
    items = items_for(plan.counts[MOVERS], np.int64(MOVERS_AN_ITEM))
    parallel_for(_load_some, items, (work, plan.movers[: plan.counts[MOVERS]], patches, bodies, loads, gravity, h))


@routine
def _load_some(
    item: int,
    work: Work,
    movers: np.ndarray,
    patches: np.ndarray,
    bodies: Bodies,
    loads: Loads,
    gravity: np.ndarray,
    h: float,
) -> None:
    zero = like(load3(work.motion, 0), 0)
    for mover in range(item * MOVERS_AN_ITEM, min((item + 1) * MOVERS_AN_ITEM, len(movers))):
        body, patch, row = np.int64(movers[mover, 0]), movers[mover, 1] * PATCH_ROWS, mover * MOVER_ROWS
        for part in range(MOVER_ROWS):
            store3(work.motion, row + part, zero)
            store3(work.response, row + part, zero)
        work.response[row + DIAGONAL, 3] = 0
        if body < 0:
            store3(work.motion, row + VELOCITY, load3(patches, patch + SURFACE_VELOCITY))
            store3(work.motion, row + SPIN, load3(patches, patch + SURFACE_SPIN))
        elif mover:
            store3(work.motion, row + VELOCITY, load3(bodies.velocity, body))
            store3(work.motion, row + SPIN, load3(bodies.spin, body))
            if not patch:
                _load_response(work.response, row, bodies, loads, body, load3(gravity, ()), h)


@inline
def _load_response(
    response: np.ndarray, row: int, bodies: Bodies, loads: Loads, body: int, gravity: Vec3, h: float
) -> None:
    inverse_mass, turning = 1 / (bodies.mass[body] + loads.added_mass[body]), load_mat(bodies.inverse_inertia, body)
    added = load_mat(loads.added_inertia, body)
    if added[0].x + added[1].y + added[2].z > 0:
        own = inverse(turning)
        turning = inverse((own[0] + added[0], own[1] + added[1], own[2] + added[2]))
    store3(response, row + DIAGONAL, vec3(turning[0].x, turning[1].y, turning[2].z))
    store3(response, row + OFF_DIAGONAL, vec3(turning[0].y, turning[0].z, turning[1].z))
    response[row + DIAGONAL, 3] = inverse_mass
    store3(response, row + KICK, (gravity * bodies.mass[body] + load3(loads.force, body)) * (inverse_mass * h))
    store3(response, row + SPIN_KICK, apply(turning, load3(loads.torque, body)) * h)


@kernel
def run_substeps(work: Work, plan: Plan, patches: np.ndarray, substeps: int, h: float, may_bounce: bool) -> None:
    step, movers, batches = np.float32(h), plan.counts[MOVERS], plan.counts[BATCHES]
    mover_items = items_for(movers, np.int64(MOVERS_AN_ITEM))
    parallel_for(_prepare_some, items_for(batches, np.int64(BATCHES_AN_ITEM)), (work, batches, patches, step))
    for _ in range(substeps):
        for stage in (_WARM_START, _SOLVE, _RELAX):
            if stage != _SOLVE:
                parallel_for(_integrate_some, mover_items, (work, movers, stage == _RELAX, step))
            _sweep(work, plan.colour_start, stage, step)
    for _ in range(_BOUNCE_PASSES if may_bounce else 0):
        _sweep(work, plan.colour_start, np.int64(_BOUNCE), step)


@routine
def _prepare_some(item: int, work: Work, batches: int, patches: np.ndarray, h: float) -> None:
    for batch in range(item * BATCHES_AN_ITEM, min((item + 1) * BATCHES_AN_ITEM, batches)):
        prepare(work, batch, patches, h)


@routine
def _integrate_some(item: int, work: Work, movers: int, moves: bool, h: float) -> None:
    motion, end = work.motion, min((item + 1) * MOVERS_AN_ITEM, movers)
    for row in range(item * MOVERS_AN_ITEM * MOVER_ROWS, end * MOVER_ROWS, MOVER_ROWS):
        if moves:
            add3(motion, row + SHIFT, load3(motion, row + VELOCITY) * h)
            add3(motion, row + TURN, load3(motion, row + SPIN) * h)
        else:
            add3(motion, row + VELOCITY, load3(work.response, row + KICK))
            add3(motion, row + SPIN, load3(work.response, row + SPIN_KICK))


@inline
def _sweep(work: Work, colour_start: np.ndarray, stage: int, h: float) -> None:
    for colour in range(COLOURS + 1):
        first, end = colour_start[colour], colour_start[colour + 1]
        if first == end:
            break
        is_shared = colour < COLOURS and end - first >= 4 * BATCHES_AN_ITEM
        size = BATCHES_AN_ITEM if is_shared else end - first
        parallel_for(_solve_some, items_for(end - first, size), (work, first, end, size, stage, np.float32(1) / h))


@routine
def _solve_some(item: int, work: Work, first: int, end: int, size: int, stage: int, inverse_h: float) -> None:
    for batch in range(first + item * size, min(first + (item + 1) * size, end)):
        if stage == _WARM_START:
            warm_start(work, batch)
        elif stage == _BOUNCE:
            bounce(work, batch, inverse_h)
        else:
            solve(work, batch, inverse_h, stage == _RELAX)
