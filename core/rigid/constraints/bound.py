"""Types of constraint that the step calls by address, so that a scene without them compiles none of their code.

Joints and wheels are such types. Each binds one task, which is called with an island and a stage, and does that stage
for all of its own constraints in that island.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from numba import int64

from ...compute.atomics import call_task
from ...compute.jit import inline
from ...ports.bodies import Contacts
from ...scene.colliders import Interval
from .solver_body import Work

# A substep's stages. BEGIN returns 1 if the island needs passes even without a contact, and REVIEW if it needs more.
BEGIN, BOUNCE_PASS, PASS, REVIEW, END = range(5)
_STAGES, _COUNTERS, _EARLIEST = 8, 1 << 20, 8


class Islands(NamedTuple):
    """What a type needs of the solver. Only the dirty islands are solved."""

    work: Work
    root: np.ndarray  # as in `Graph`
    records: np.ndarray  # likewise: `islands`
    solver_body: np.ndarray  # as in `Plan`
    substeps: int


class ConstraintType(Protocol):
    """A step may be solved several times, each time from the same state, before it is kept."""

    def begin_step(self) -> None: ...

    def ties(self, duration: float) -> np.ndarray:
        """(t, 2) int32: bodies, or -1, that must step and sleep as one, as the hulls are placed. It may wake them."""

    def bind(self, islands: Islands, step: Interval) -> tuple[int, int]:
        """The addresses of its task and of that task's closure."""

    def end_solve(self, delta_rotation: np.ndarray, is_turned: np.ndarray) -> None:
        """If it has followed a body's turning itself, it corrects the first and sets the second."""

    def contacts(self, chosen: np.ndarray) -> Contacts | None:
        """What the chosen bodies pressed on."""

    def keep(self, root: np.ndarray) -> None: ...


@inline
def call_types(types: np.ndarray, root: int, stage: int, counter: int) -> bool:
    """`counter` is the substep, or a pass's number as for contacts. Returns whether any type asks for passes."""
    asks = False
    for number in range(len(types) if root >= 0 else 0):
        answer = call_task(
            types[number, 0], types[number, 1], (int64(root) * _STAGES + stage) * _COUNTERS + counter + _EARLIEST
        )
        if answer < 0:
            raise RuntimeError("A constraint failed")
        asks |= answer > 0
    return asks


@inline
def unpack(item: int) -> tuple[int, int, int]:
    """The root of the island, the stage and the counter."""
    return item // (_STAGES * _COUNTERS), item // _COUNTERS % _STAGES, item % _COUNTERS - _EARLIEST
