"""Joints whose springs follow an animation."""

import math
from collections.abc import Sequence

import numpy as np

from ...compute.jit import inline, kernel
from ...domain import Inputs, Span
from ..tuning import LIMP_DAMPING
from .records import Record
from .setup import Joint

_FIRST_ANGLE, _TWIST, _STRENGTH = 3, 2, 3  # among a joint's rows; and in its orders
_NO_ORDERS = (0.0, 0.0, 0.0, 1.0)  # the first pose, at full strength


class Muscles:
    def __init__(self, given: Sequence[Joint], rows: np.ndarray) -> None:
        """`rows` are the (joints, 6) ROW records, which it keeps up to date."""
        self.numbers = np.flatnonzero([bool(joint.muscle) for joint in given])
        self._place_of = {given[number].uid: place for place, number in enumerate(self.numbers)}
        self._rows, self._as_set = rows, rows.copy()
        self._follows = np.array([joint.muscle == "FOLLOWING" for joint in given], bool)
        self._recent: list[tuple[Inputs, np.ndarray]] = []

    def aim(self, tick: Span) -> np.ndarray:
        """Returns the numbers of the joints whose orders are changing."""
        before, after = self._orders(tick.before), self._orders(tick.after)
        times = float(tick.first + tick.last) / 2, float(tick.last - tick.first) / tick.duration
        _aim(self._rows, self._as_set, self.numbers, self._follows, before, after, *times)
        return np.asarray(self.numbers[(before != after).any(axis=1)])

    def _orders(self, inputs: Inputs) -> np.ndarray:
        for known, orders in self._recent:
            if known is inputs:
                return orders
        orders = np.tile(_NO_ORDERS, (len(self.numbers), 1))
        if given := getattr(inputs.domains.get("rigid"), "muscles", None):
            orders[[self._place_of[uid] for uid in given]] = list(given.values())
        self._recent = [*self._recent[-1:], (inputs, orders)]
        return orders


@kernel
def _aim(
    rows: np.ndarray,
    as_set: np.ndarray,
    numbers: np.ndarray,
    follows: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    fraction: float,
    frame_rate: float,
) -> None:
    """For that fraction of the frame. The orders change linearly through it."""
    for place, number in enumerate(numbers):
        strength = before[place, _STRENGTH] + (after[place, _STRENGTH] - before[place, _STRENGTH]) * fraction
        vigour = math.sqrt(strength)
        for angle in range(3):
            row, own = rows[number, _FIRST_ANGLE + angle], as_set[number, _FIRST_ANGLE + angle]
            start, change = before[place, angle], after[place, angle] - before[place, angle]
            if angle == _TWIST:  # the short way round
                change -= math.tau * math.floor(change / math.tau + 0.5)
            row.target = start + change * fraction
            row.target_speed = change * frame_rate * min(vigour / LIMP_DAMPING, 1.0)
            row.stiffness, row.damping = own.stiffness * strength, own.damping * max(vigour, LIMP_DAMPING)
            _set_limits(row, own, follows[number], start, start + change)


@inline
def _set_limits(row: Record, own: Record, follows: bool, start: float, end: float) -> None:
    if follows:
        row.lower, row.upper = row.target + own.lower, row.target + own.upper
    else:
        row.lower, row.upper = min(own.lower, start, end), max(own.upper, start, end)


@kernel
def copy_aims(rows: np.ndarray, joints: np.ndarray, acting_rows: np.ndarray) -> None:
    """From the rows of all joints to those of the `joints` that act."""
    for index in range(len(joints)):
        for which in range(_FIRST_ANGLE, joints[index].rows):
            acting_rows[index, which] = rows[joints[index].number, which]
