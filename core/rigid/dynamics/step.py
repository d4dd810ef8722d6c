"""Solves the tasks of a step. Each substep adds the forces, bounces, warm starts, iterates, and moves the bodies.

The passes are projected Gauss-Seidel, sped up by nonlinear conjugate gradients. That carries a load through a light
body, or down a stack, in about the square root of the passes that Gauss-Seidel alone would take. Each island stops
by the rules of `passes`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, int64

from ...compute.atomics import fetch_add
from ...compute.jit import inline, kernel, routine
from ...compute.memory import aligned_zeros
from ...compute.prefetch import claim_row
from ...compute.threads import parallel_for
from ..constraints import bound, contact, line_search, restitution
from ..constraints.solver_body import (
    BETA,
    BODY_ROWS,
    ENERGY,
    ERROR,
    FIRST_IMPACT,
    IMPACT_TIME,
    IS_ACTIVE,
    OTHER,
    OWN,
    Work,
)
from ..tuning import LEAST_PASSES, MOST_REFLECTIONS, MOST_WARM_START
from . import integration
from .batches import BATCHES, CUT_TASKS, TASKS, TIES, Plan
from .exchange import Exchange, load_task, store_task
from .graph import NONE
from .integration import BLOCK_ROWS
from .passes import allowed_error, least_passes, most_passes

# Each sweep makes the threads wait for one another, so without bounces the first two stages share one.
_ADVANCE, _WARM_START, _FIND_STRIKES, _REFLECT, _SOLVE, _MEASURE_SLOPE, _RESCALE = 1, 2, 4, 8, 16, 32, 64
_LAST_ENERGY = 3  # the column of `control` that keeps a pass's energy for the next
_SUM_COLUMNS = 32  # two cache lines a row, as threads add to neighbouring rows after every batch
_FEW_BATCHES, _FEW_TIES = 32, 8  # less work is not worth waking a thread for


class Stepping(NamedTuple):
    substeps: int
    h: float  # s
    may_bounce: bool


class Sweeps(NamedTuple):
    """All that a sweep over a task's nodes reads."""

    work: Work
    nodes: np.ndarray  # as in `Plan`
    block_islands: np.ndarray  # likewise
    blocks: np.ndarray  # (blocks, BLOCK_ROWS, 8) float32
    arrivals: np.ndarray  # (nodes,) int64: how often a child of the node has finished
    types: np.ndarray  # (n, 2) int64: see `constraints.bound`


def make_sweeps(plan: Plan, types: int) -> Sweeps:
    motion, response = (aligned_zeros((len(plan.sources) * BODY_ROWS, 4)) for _ in range(2))
    control, sums = (aligned_zeros((len(plan.islands), columns)) for columns in (4, _SUM_COLUMNS))
    work = Work(
        motion, response, aligned_zeros((len(plan.indices), contact.BATCH_ROWS, 8)), plan.indices, control, sums
    )
    blocks = aligned_zeros((len(plan.block_islands), BLOCK_ROWS, 8))
    return Sweeps(
        work,
        plan.nodes,
        plan.block_islands,
        blocks,
        np.zeros(len(plan.nodes), np.int64),
        np.zeros((types, 2), np.int64),
    )


@kernel
def load_tied_tasks(sweeps: Sweeps, plan: Plan, exchange: Exchange, stepping: Stepping) -> None:
    """Other types of constraint need the solver bodies of their islands before the solve."""
    size = _tasks_an_item(plan)
    parallel_for(_load_tied, (plan.counts[TASKS] + size - 1) // size, (size, sweeps, plan, exchange, stepping))


@routine
def _load_tied(item: int, size: int, sweeps: Sweeps, plan: Plan, exchange: Exchange, stepping: Stepping) -> None:
    for number in range(item * size, min((item + 1) * size, plan.counts[TASKS])):
        if plan.tasks[number].tied_island != NONE:
            load_task(
                sweeps.work, sweeps.nodes, plan.tasks[number], plan.sources, exchange, stepping.substeps, stepping.h
            )


@kernel
def solve_tasks(sweeps: Sweeps, plan: Plan, exchange: Exchange, stepping: Stepping) -> None:
    """A cut island has all threads to itself. The other tasks get one each."""
    cut, count, size = plan.counts[CUT_TASKS], plan.counts[TASKS], _tasks_an_item(plan)
    for task in range(cut):
        _take_tasks(int64(0), task, int64(1), task + 1, sweeps, plan, exchange, stepping)
    parallel_for(_take_tasks, (count - cut + size - 1) // size, (cut, size, count, sweeps, plan, exchange, stepping))


@inline
def _tasks_an_item(plan: Plan) -> int:
    return 1 if plan.counts[BATCHES] > _FEW_BATCHES or plan.counts[TIES] > _FEW_TIES else max(plan.counts[TASKS], 1)


@routine
def _take_tasks(
    item: int, first: int, size: int, end: int, sweeps: Sweeps, plan: Plan, exchange: Exchange, stepping: Stepping
) -> None:
    """Each is loaded, solved and stored in one go, while its batches are in the cache."""
    for number in range(first + item * size, min(first + (item + 1) * size, end)):
        task = plan.tasks[number]
        if task.tied_island == NONE:
            load_task(sweeps.work, sweeps.nodes, task, plan.sources, exchange, stepping.substeps, stepping.h)
        for substep in range(stepping.substeps):
            _substep(sweeps, task, plan.islands, substep, stepping)
        store_task(sweeps.work, sweeps.nodes, task, plan.sources, exchange, stepping.h)


@inline
def _substep(sweeps: Sweeps, task: Any, islands: np.ndarray, substep: int, stepping: Stepping) -> None:
    root, h = int64(task.tied_island), stepping.h
    _sweep(sweeps, task, int64(_ADVANCE if stepping.may_bounce else _ADVANCE | _WARM_START), substep, h)
    has_bounced = stepping.may_bounce and _bounce(sweeps, task, islands, substep, stepping)
    if stepping.may_bounce:
        _sweep(sweeps, task, int64(_WARM_START), substep, h)
    needs_passes = has_bounced or bound.call_types(sweeps.types, root, int64(bound.BEGIN), substep)
    needs_passes |= islands[task.first_row].contacts > 0
    _fit_warm_start(sweeps, task, islands, h)
    while True:
        if needs_passes:
            for row in range(task.first_row, task.first_row + task.rows):
                sweeps.work.control[row, IS_ACTIVE] = 1
            _iterate(sweeps, task, islands, int64(_SOLVE), stepping)
        needs_passes = bound.call_types(sweeps.types, root, int64(bound.REVIEW), substep)
        if not needs_passes:
            break
    bound.call_types(sweeps.types, root, int64(bound.END), substep)


@inline
def _bounce(sweeps: Sweeps, task: Any, islands: np.ndarray, substep: int, stepping: Stepping) -> bool:
    """Returns whether anything struck. If so the other types of constraint have begun the substep, to take part."""
    for counter in range(MOST_REFLECTIONS + 1):
        _clear_sums(sweeps.work, task)
        _sweep(sweeps, task, int64(_FIND_STRIKES), counter, stepping.h)
        if not _begin_reflection(sweeps.work, task, islands, counter, stepping):
            return counter > 0
        if counter == 0:
            bound.call_types(sweeps.types, int64(task.tied_island), int64(bound.BEGIN), substep)
        _iterate(sweeps, task, islands, int64(_REFLECT), stepping)
    return True


@routine
def _fit_warm_start(sweeps: Sweeps, task: Any, islands: np.ndarray, h: float) -> None:
    """Scales that of each island with a heavy body to where its slope is zero, from the slopes at 1 and at a half."""
    control, rows, any_is_heavy = sweeps.work.control, range(task.first_row, task.first_row + task.rows), False
    for row in rows:
        any_is_heavy |= islands[row].has_heavy != 0
    if not any_is_heavy:
        return
    for row in rows:
        control[row, IS_ACTIVE], control[row, BETA] = islands[row].has_heavy, 0
    for is_halved in (False, True):
        _clear_sums(sweeps.work, task)
        _sweep(sweeps, task, int64(_MEASURE_SLOPE), int64(-1), h)
        for row in rows:
            slope = 0.0
            for node in range(2 * task.regions - 1):
                slope += sweeps.work.sums[row + node, ENERGY]
            if control[row, IS_ACTIVE] and is_halved:  # half the impulses do half the work
                rise = control[row, _LAST_ENERGY] - 2 * slope
                best = 1 - 0.5 * control[row, _LAST_ENERGY] / rise if rise > 0 else 1.0
                control[row, BETA] = 2 * min(max(best, 0.0), MOST_WARM_START) - 1
            elif control[row, IS_ACTIVE]:
                control[row, BETA], control[row, _LAST_ENERGY] = -0.5, slope
        _sweep(sweeps, task, int64(_RESCALE), int64(-1), h)
    for row in rows:
        control[row, IS_ACTIVE] = control[row, BETA] = 0


@inline
def _clear_sums(work: Work, task: Any) -> None:
    for row in range(task.first_row, task.first_row + task.rows + 2 * task.regions - 2):
        work.sums[row, ENERGY], work.sums[row, ERROR], work.sums[row, FIRST_IMPACT] = 0, 0, np.inf


@inline
def _begin_reflection(work: Work, task: Any, islands: np.ndarray, counter: int, stepping: Stepping) -> bool:
    """Activates the islands in which something strikes. Returns whether there is any."""
    any_is_active = False
    for row in range(task.first_row, task.first_row + task.rows):
        time = work.sums[row, FIRST_IMPACT]
        for node in range(1, 2 * task.regions - 1):
            time = min(time, work.sums[row + node, FIRST_IMPACT])
        strikes = time < np.inf and counter < min(most_passes(islands[row]) // 2, MOST_REFLECTIONS)
        work.control[row, IS_ACTIVE], work.control[row, IMPACT_TIME] = strikes, time if strikes else 0
        any_is_active |= strikes
    return any_is_active


@routine
def _iterate(sweeps: Sweeps, task: Any, islands: np.ndarray, stage: int, stepping: Stepping) -> None:
    """Makes passes until no island of the task is active."""
    work, passes, any_is_active = sweeps.work, 0, True
    while any_is_active:
        _clear_sums(work, task)
        _sweep(sweeps, task, stage, passes - LEAST_PASSES, stepping.h)
        kind = int64(bound.PASS if stage == _SOLVE else bound.BOUNCE_PASS)
        bound.call_types(sweeps.types, int64(task.tied_island), kind, passes - LEAST_PASSES)
        passes, any_is_active = passes + 1, False
        for row in range(task.first_row, task.first_row + task.rows):
            control, island = work.control[row], islands[row]
            if not control[IS_ACTIVE]:
                continue
            energy = error = 0.0
            for node in range(2 * task.regions - 1):
                energy, error = energy + work.sums[row + node, ENERGY], error + work.sums[row + node, ERROR]
            allowed = allowed_error(island, stepping.h)
            goes_on = passes < least_passes(island, stepping.h) or (error > allowed and passes < most_passes(island))
            beta = energy / control[_LAST_ENERGY]  # Fletcher-Reeves; it restarts when the residual grows
            control[BETA] = beta if goes_on and passes > LEAST_PASSES and beta <= 1 else 0.0
            control[IS_ACTIVE], control[_LAST_ENERGY] = goes_on, energy
            any_is_active |= goes_on


@inline
def _sweep(sweeps: Sweeps, task: Any, stage: int, counter: int, h: float) -> None:
    """`counter` is the substep, the round of bounces, or the number of accelerated passes so far."""
    base, regions = int64(task.base), int64(task.regions)
    if regions > 1:
        parallel_for(_climb, regions, (sweeps, base, regions, stage, counter, h))
    _sweep_node(sweeps, base, int64(1), stage, counter, h)  # the root is always this thread's, so it stays in one cache


@routine
def _climb(region: int, sweeps: Sweeps, base: int, regions: int, stage: int, counter: int, h: float) -> None:
    """From a region towards the root. Whoever finishes the second child of a node goes on with it."""
    node = regions + region
    while True:
        _sweep_node(sweeps, base, node, stage, counter, h)
        node >>= 1
        if node == 1 or not fetch_add(sweeps.arrivals.ctypes.data, base + node, 1) & 1:
            break


@routine
def _sweep_node(sweeps: Sweeps, base: int, number: int, stage: int, counter: int, duration: float) -> None:
    work, node, h = sweeps.work, sweeps.nodes[base + number], float32(duration)
    if node.first_block == node.end_block:  # a node above the regions: its bodies are in other threads' caches
        for batch in range(int64(node.first_batch), int64(node.end_batch)):
            for which in range(8):
                claim_row(work.motion, work.indices[batch, OWN, which])
                claim_row(work.motion, work.indices[batch, OTHER, which])
    for block in range(int64(node.first_block), int64(node.end_block)):
        rows = sweeps.blocks[block]
        if stage & _ADVANCE:
            if counter:
                integration.move(work, block, h)
            integration.accelerate(work, block)
        elif stage == _FIND_STRIKES:
            integration.time_bounces(work, rows, block, sweeps.block_islands, counter == 0)
        elif stage != _WARM_START and counter >= 0:
            integration.extrapolate_block(work, rows, block, sweeps.block_islands, counter == 0)
    for batch in range(int64(node.first_batch), int64(node.end_batch)):
        if stage == _SOLVE:
            contact.solve(work, batch, number - 1, counter, h)
        elif stage & _WARM_START:
            contact.warm_start(work, batch, counter, h)
        elif stage == _FIND_STRIKES:
            restitution.find_strikes(work, batch, number - 1, counter == 0, h)
        elif stage == _REFLECT:
            restitution.reflect(work, batch, number - 1, counter)
        elif stage == _MEASURE_SLOPE:
            line_search.measure_slope(work, batch, number - 1, h)
        elif stage == _RESCALE:
            line_search.rescale(work, batch)
