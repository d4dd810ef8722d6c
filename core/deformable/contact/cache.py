"""Keeps the contacts of resting cloth from one contact step to the next.

Finding them afresh lets go of friction's anchors and changes the order in which they are solved. Both shift the
equilibrium a little, so a pile would tremble and creep for ever.
"""

import numpy as np

from ...compute.jit import kernel
from ...compute.lanes import lane_bits, load_rows
from ...compute.vec import dot
from ...domain import Arrays
from .constraints import LEVEL, RISE, Constraints


class ContactCache:
    """Constraints hold while no row has moved by half its thickness: pairs are found farther out than that."""

    def __init__(self) -> None:
        self._constraints: Constraints | None = None
        self._pose = np.empty((0, 4), np.float32)  # when they were found: positions, and half the thickness
        self._conditions = np.empty(0)

    def clear(self) -> None:
        self._constraints = None

    def keep(self, constraints: Constraints, pose: np.ndarray, conditions: np.ndarray) -> None:
        """`conditions` are any numbers that the constraints depend on besides the pose."""
        self._constraints, self._pose, self._conditions = constraints, pose.copy(), conditions

    def find(self, rows: np.ndarray, conditions: np.ndarray) -> Constraints | None:
        if self._constraints and (not np.array_equal(conditions, self._conditions) or _has_strayed(rows, self._pose)):
            self.clear()
        return self._constraints

    def age(self, substeps: int) -> None:
        """Overlaps go on opening from where the last step left them."""
        if self._constraints:
            self._constraints.values[:, LEVEL] += substeps * self._constraints.values[:, RISE]

    def save(self) -> Arrays:
        if not self._constraints:
            return {}
        state: Arrays = self._constraints._asdict() | {"pose": self._pose, "conditions": self._conditions}
        return {f"contact/cache/{name}": array.copy() for name, array in state.items()}

    def load(self, state: Arrays) -> None:
        self.clear()
        if "contact/cache/pose" in state:
            constraints = Constraints(*(state[f"contact/cache/{name}"].copy() for name in Constraints._fields))
            self.keep(constraints, state["contact/cache/pose"], state["contact/cache/conditions"])


@kernel
def _has_strayed(rows: np.ndarray, pose: np.ndarray) -> bool:
    for first in range(0, len(rows), 8):
        then, radius = load_rows(pose, first)
        move = load_rows(rows, first)[0] - then
        if lane_bits((dot(move, move) > radius * radius) & (radius > 0)):
            return True
    return False
