"""Finds the structures that cannot carry their own weight, as opposed to those that a blow or a load has broken."""

import numpy as np

from ..geometry.surface import norms, unit
from .setup import Breakable
from .tuning import LEAST_LOAD, SUPPORT_COSINE


class SelfWeight:
    """A pinned structure is judged at time zero, before anything touches it.

    A loose one feels its weight only through its supports. So it is judged by its first cracks, if it was left alone.
    """

    def __init__(self, breakables: tuple[Breakable, ...], mass: np.ndarray, is_pinned: np.ndarray) -> None:
        self._breakables, self._mass, self.is_pinned = breakables, mass, is_pinned
        self.disturbed = np.zeros(len(mass), bool)  # pieces that something has hit or loaded
        self.overload = np.zeros(len(breakables))  # its stress, as a multiple of what it can bear

    def note_loads(self, forces: np.ndarray, gravity: np.ndarray) -> None:
        """Takes the force of the contacts on each piece."""
        loads = norms(forces) * (unit(forces) @ unit(-gravity) < SUPPORT_COSINE)
        for each in self._breakables:
            if loads[each.pieces].sum() > LEAST_LOAD * self._mass[each.pieces].sum() * norms(gravity):
                self.disturbed[each.pieces] = True

    def judge(self, usage: np.ndarray, is_time_zero: bool) -> None:
        """Takes the stress at each piece, as a fraction of the limit."""
        usage = usage if is_time_zero else usage * ~self.is_pinned
        for number, each in enumerate(self._breakables):
            if self.overload[number] <= 1 and not self.disturbed[each.pieces].any():
                self.overload[number] = usage[each.pieces].max(initial=0.0)

    def warnings(self) -> list[str]:
        return [
            f'"{each.name}" cannot carry its own weight: its stress is {overload:.1f} times what it can bear. '
            "Raise its Strength, choose a stronger material, or give it more support."
            for each, overload in zip(self._breakables, self.overload, strict=True)
            if overload > 1
        ]
