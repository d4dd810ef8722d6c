"""Tells the wearer of a cloth from what brushes it: the wearer is on the side that touches more of its rows."""

import numpy as np

from .pairs import GAP, NORMAL, Pairs
from .scene import Scene
from .tree import Tree

_FACES = 4  # of those around a row, which give its normal


class Sides:
    def __init__(self, scene: Scene, tree: Tree, contacts: Pairs) -> None:
        self._scene, self._tree, self._contacts = scene, tree, contacts

    def are_on_wearer(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For pairs of cloth and an obstacle, going by all present contacts."""
        contacts, sheets = self._contacts, self._scene.sheets
        first, last = contacts.rows.T[::3]
        on_obstacle = np.flatnonzero(np.maximum(first, last) >= self._scene.cloth_rows)
        one_a_row = on_obstacle[np.unique(np.minimum(first, last)[on_obstacle], return_index=True)[1]]
        touched, sides = self._sides(contacts.rows[one_a_row], contacts.values[one_a_row])
        wearer = np.bincount(sheets.number[touched], sides, len(sheets.members))
        touched, sides = self._sides(rows, values)
        return np.asarray(sides * wearer[sheets.number[touched]] >= 0)

    def _sides(self, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row of cloth of each pair, and 1 or -1 as it is pushed along its normal or against it. A rope gets 0."""
        touched, stars = np.minimum(rows[:, 0], rows[:, 3]), self._scene.surface.neighbourhood.stars
        normals = self._tree.normals[stars[touched >> 3, :_FACES, touched & 7], :3]
        along = np.einsum("ikj,ij->i", normals, values[:, NORMAL:GAP])
        return touched, np.sign(np.where(rows[:, 0] == touched, along, -along))
