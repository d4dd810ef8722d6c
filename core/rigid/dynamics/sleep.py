"""Bodies that touch form an island. It sleeps when all have stayed put for a while, and wakes as one."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel
from ...compute.rotation import compose, conjugate, load_quat, store_quat
from ...compute.vec import length, like, load3, store3
from ...ports.bodies import DYNAMIC, Bodies
from ..tuning import LARGEST_SLEEP_DRIFT, SLEEP_AFTER, SLEEP_DRIFT, UNCONSTRAINED_DRIFT
from .graph import NONE, Graph, is_constrained

_FARTHEST = 1e12  # m
_MOMENT = 1e-9  # s: the least still time, since 0 asks to wake a body


class SleepState(NamedTuple):
    """By body."""

    centre: np.ndarray  # (b, 3): its pose when it came to rest
    orientation: np.ndarray  # (b, 4)
    island: np.ndarray  # (b,) int32: the root of its island in its last step
    is_held: np.ndarray  # (b,) bool: that island had a constraint
    moved: np.ndarray  # (b,) bool: since the last output
    flag: np.ndarray  # (b,) bool scratch
    tally: np.ndarray  # (b,) int32 scratch
    fell_asleep: np.ndarray  # (b,) int32: a list


def make_sleep_state(count: int) -> SleepState:
    numbers, (is_held, moved, flag) = np.arange(count, dtype=np.int32), np.zeros((3, count), bool)
    return SleepState(
        np.zeros((count, 3)), np.zeros((count, 4)), numbers, is_held, moved, flag, numbers.copy(), numbers.copy()
    )


@inline
def is_resting(bodies: Bodies, state: SleepState, body: int) -> bool:
    """Whether it lies on something, and has stayed put for a frame or more."""
    return bool(state.is_held[body] and bodies.still_time[body] > _MOMENT)


@kernel
def note_islands(graph: Graph, awake: np.ndarray, state: SleepState) -> None:
    """After each step."""
    for body in range(len(awake)):
        state.moved[body] |= awake[body]
        if graph.root[body] != NONE:
            state.island[body], state.is_held[body] = graph.root[body], is_constrained(graph, body)


@kernel
def wake_islands(
    mode: np.ndarray, awake: np.ndarray, still_time: np.ndarray, island: np.ndarray, flag: np.ndarray
) -> int:
    """Wakes each island in which a still time has been reset. Returns the number of bodies woken."""
    any_is_reset, woken = False, 0
    for body in range(len(mode)):
        flag[body] = False
        any_is_reset |= (still_time[body] == 0) & (mode[body] == DYNAMIC) & (not awake[body])
    if not any_is_reset:
        return 0
    for body in range(len(mode)):
        if still_time[body] == 0 and mode[body] == DYNAMIC and not awake[body]:
            flag[island[body]] = True
    for body in range(len(mode)):
        if mode[body] == DYNAMIC and not awake[body] and flag[island[body]]:
            awake[body], still_time[body] = True, min(still_time[body], 0.5 * SLEEP_AFTER)
            woken += 1
    return woken


@kernel
def settle(bodies: Bodies, state: SleepState, dt: float) -> int:
    """Once a frame. Returns the number of bodies that fell asleep, or -1 - b if the body b has diverged."""
    is_restless, count = state.flag, 0
    for body in range(len(is_restless)):
        is_restless[body] = False
    for body in range(len(bodies.mode)):
        if not bodies.awake[body]:
            continue
        centre, orientation = load3(bodies.centre, body), load_quat(bodies.orientation, body)
        if not length(centre) + abs(orientation[0]) + length(load3(bodies.velocity, body)) < _FARTHEST:
            return -1 - body
        angle = 2 * length(compose(orientation, conjugate(load_quat(state.orientation, body)))[1])
        drift = length(centre - load3(state.centre, body)) + angle * bodies.radius[body]
        allowed = min(SLEEP_DRIFT * bodies.radius[body], LARGEST_SLEEP_DRIFT) * (
            1.0 if state.is_held[body] else UNCONSTRAINED_DRIFT
        )
        if drift > allowed or bodies.still_time[body] == 0:
            store3(state.centre, body, centre)
            store_quat(state.orientation, body, orientation)
            bodies.still_time[body] = _MOMENT
        else:
            bodies.still_time[body] += dt
        if bodies.mode[body] == DYNAMIC and bodies.still_time[body] <= SLEEP_AFTER:
            is_restless[state.island[body]] = True
    for body in range(len(bodies.mode)):
        if bodies.awake[body] and bodies.mode[body] == DYNAMIC and not is_restless[state.island[body]]:
            bodies.awake[body], state.fell_asleep[count] = False, body
            store3(bodies.velocity, body, like(load3(bodies.velocity, body), 0))
            store3(bodies.spin, body, like(load3(bodies.spin, body), 0))
            count += 1
    return count
