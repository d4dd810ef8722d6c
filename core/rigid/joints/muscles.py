"""Joints whose springs follow an animation."""

from collections.abc import Sequence

import numpy as np

from ...domain import Inputs, Span
from ..tuning import LIMP_DAMPING
from .records import Joints
from .setup import Joint

_ANGULAR = slice(3, 6)
_DRIVEN = ("target", "target_speed", "stiffness", "damping", "lower", "upper")


class Muscles:
    def __init__(self, given: Sequence[Joint], rows: np.ndarray) -> None:
        """`rows` are the (joints, 6) ROW records, which it keeps up to date."""
        self.numbers = np.flatnonzero([bool(joint.muscle) for joint in given])
        self._uids, self._rows = [given[number].uid for number in self.numbers], rows
        self._own = rows[self.numbers, _ANGULAR]
        self._follows = np.array([given[number].muscle == "FOLLOWING" for number in self.numbers], bool)[:, None]
        self._recent: list[tuple[Inputs, np.ndarray]] = []

    def aim(self, tick: Span) -> np.ndarray:
        """Returns the numbers of the joints whose orders are changing."""
        before, after = self._orders(tick.before), self._orders(tick.after)
        change, own = after - before, self._own
        change[:, 2] = (change[:, 2] + np.pi) % (2 * np.pi) - np.pi
        target, strength = np.hsplit(before + change * (tick.first + tick.last) / 2, [3])
        vigour = np.sqrt(strength)
        damping = own["damping"] * np.maximum(vigour, LIMP_DAMPING)
        speed = change[:, :3] * (tick.last - tick.first) / tick.duration * np.minimum(vigour / LIMP_DAMPING, 1)
        reached = before[:, :3], before[:, :3] + change[:, :3]
        lower = np.where(self._follows, target + own["lower"], np.minimum.reduce([own["lower"], *reached]))
        upper = np.where(self._follows, target + own["upper"], np.maximum.reduce([own["upper"], *reached]))
        for name, values in zip(
            _DRIVEN, (target, speed, own["stiffness"] * strength, damping, lower, upper), strict=True
        ):
            self._rows[name][self.numbers, _ANGULAR] = values
        return np.asarray(self.numbers[change.any(axis=1)])

    def apply(self, tables: Joints) -> None:
        for name in _DRIVEN:
            tables.rows[name] = self._rows[name][tables.joints["number"]]

    def _orders(self, inputs: Inputs) -> np.ndarray:
        for known, orders in self._recent:
            if known is inputs:
                return orders
        given = getattr(inputs.domains.get("rigid"), "muscles", {})
        orders = np.array([given.get(uid, (0, 0, 0, 1)) for uid in self._uids], float)
        self._recent = [*self._recent[-1:], (inputs, orders)]
        return orders
