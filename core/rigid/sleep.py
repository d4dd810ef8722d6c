"""Bodies that touch form an island. It sleeps when all have stayed put for a while, and wakes as one."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import compose, conjugate, load_quat, store_quat
from ..compute.vec import length, like, load3, store3
from ..ports.bodies import FREE, Bodies
from .solver.batches import (
    Plan,
    bodies_of,
    is_touching,
    listed_rows,
)
from .tolerances import ADRIFT, LARGEST_STIR, SLEEP_AFTER, STIR

_FARTHEST = 1e12  # m
_MOMENT = 1e-9  # s; a still time of 0 is a call to wake up


class SleepState(NamedTuple):
    """By body."""

    centre: np.ndarray  # (b, 3): its pose when it last stirred
    orientation: np.ndarray  # (b, 4)
    island: np.ndarray  # (b,) int32: while it sleeps, one body of its island
    moved: np.ndarray  # (b,) bool: since the last output
    flag: np.ndarray  # (b,) bool scratch
    fell_asleep: np.ndarray  # (b,) int32: a list


def make_sleep_state(count: int) -> SleepState:
    numbers, flags = np.arange(count, dtype=np.int32), np.zeros(count, bool)
    return SleepState(np.zeros((count, 3)), np.zeros((count, 4)), numbers, flags, flags.copy(), numbers.copy())


@kernel
def wake_islands(
    mode: np.ndarray, awake: np.ndarray, still_time: np.ndarray, island: np.ndarray, flag: np.ndarray
) -> int:
    """Wakes each island in which a still time has been reset. Returns the number of bodies woken."""
    stirred, woken = False, 0
    for body in range(len(mode)):
        flag[body] = False
        stirred |= (still_time[body] == 0) & (mode[body] == FREE) & (not awake[body])
    if not stirred:
        return 0
    for body in range(len(mode)):
        if still_time[body] == 0 and mode[body] == FREE and not awake[body]:
            flag[island[body]] = True
    for body in range(len(mode)):
        if mode[body] == FREE and not awake[body] and flag[island[body]]:
            awake[body], still_time[body] = True, min(still_time[body], 0.5 * SLEEP_AFTER)
            woken += 1
    return woken


@kernel
def settle(bodies: Bodies, state: SleepState, plan: Plan, dt: float) -> int:
    """Once a frame. Returns the number of bodies that fell asleep, or -1 - b if the body b has diverged."""
    any_is_ready = False
    for body in range(len(bodies.mode)):
        if not bodies.awake[body]:
            continue
        state.moved[body] = True
        centre, orientation = load3(bodies.centre, body), load_quat(bodies.orientation, body)
        if not length(centre) + abs(orientation[0]) + length(load3(bodies.velocity, body)) < _FARTHEST:
            return -1 - body
        angle = 2 * length(compose(orientation, conjugate(load_quat(state.orientation, body)))[1])
        strayed = length(centre - load3(state.centre, body)) + angle * bodies.radius[body]
        allowed = min(STIR * bodies.radius[body], LARGEST_STIR) * (1.0 if is_touching(plan, body) else ADRIFT)
        if strayed > allowed or bodies.still_time[body] == 0:
            store3(state.centre, body, centre)
            store_quat(state.orientation, body, orientation)
            bodies.still_time[body] = _MOMENT
        else:
            bodies.still_time[body] += dt
        any_is_ready |= bodies.still_time[body] > SLEEP_AFTER
    return _put_to_sleep(bodies, state, plan) if any_is_ready else 0


@inline
def _root(island: np.ndarray, body: int) -> int:
    """Union-find, with path halving."""
    while island[body] != body:
        island[body] = island[island[body]]
        body = island[body]
    return body


@routine
def _put_to_sleep(bodies: Bodies, state: SleepState, plan: Plan) -> int:
    island, is_restless, count = state.island, state.flag, 0
    for body in range(len(island)):
        if plan.mover_of[body, 0]:
            island[body], is_restless[body] = body, bodies.still_time[body] <= SLEEP_AFTER
    for run in range(2 * len(plan.regions)):
        for row in listed_rows(plan, run):
            one, other, both_move = bodies_of(plan, row)
            if both_move:
                a, b = _root(island, one), _root(island, other)
                island[max(a, b)], is_restless[min(a, b)] = min(a, b), is_restless[a] or is_restless[b]
    for body in range(len(island)):
        if plan.mover_of[body, 0] and not is_restless[_root(island, body)]:
            island[body], bodies.awake[body], state.fell_asleep[count] = _root(island, body), False, body
            store3(bodies.velocity, body, like(load3(bodies.velocity, body), 0))
            store3(bodies.spin, body, like(load3(bodies.spin, body), 0))
            count += 1
    return count
