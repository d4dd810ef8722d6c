"""Tells the wearer of a cloth from what brushes it: the wearer is on the side that touches more of its rows."""

from functools import cached_property

import numpy as np

from .pairs import GAP, NORMAL, Pairs
from .scene import Scene
from .tree import Tree

_FACES = 4  # of those around a row, which give its normal


class Sides:
    """Good for as long as the contacts stay as they are."""

    def __init__(self, scene: Scene, tree: Tree, contacts: Pairs) -> None:
        self._scene, self._tree, self._contacts = scene, tree, contacts

    def are_on_wearer(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For pairs of cloth and an obstacle."""
        touched, sides = self._sides(rows, values)
        return np.asarray(sides * self._wearer[self._scene.sheets.number[touched]] >= 0)

    def is_wearer(self, part: np.ndarray) -> bool:
        """Whether these rows of an obstacle mostly carry the cloth, as a knee does that has a hem in its crook."""
        is_part = np.zeros(len(self._scene.paths.now), bool)
        is_part[part] = True
        return bool(self._votes(is_part) @ np.sign(self._wearer) > 0)

    @cached_property
    def _wearer(self) -> np.ndarray:
        return self._votes(np.arange(len(self._scene.paths.now)) >= self._scene.cloth_rows)

    def _votes(self, is_chosen: np.ndarray) -> np.ndarray:
        """For each sheet: the rows that these obstacles' rows push along their normal, less those pushed against it."""
        contacts, sheets = self._contacts, self._scene.sheets
        first, last = contacts.rows.T[::3]
        chosen = np.flatnonzero(is_chosen[np.maximum(first, last)])
        one_a_row = chosen[np.unique(np.minimum(first, last)[chosen], return_index=True)[1]]
        touched, sides = self._sides(contacts.rows[one_a_row], contacts.values[one_a_row])
        return np.bincount(sheets.number[touched], sides, len(sheets.members))

    def _sides(self, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row of cloth of each pair, and 1 or -1 as it is pushed along its normal or against it. A rope gets 0."""
        touched, stars = np.minimum(rows[:, 0], rows[:, 3]), self._scene.surface.neighbourhood.stars
        normals = self._tree.normals[stars[touched >> 3, :_FACES, touched & 7], :3]
        along = np.einsum("ikj,ij->i", normals, values[:, NORMAL:GAP])
        return touched, np.sign(np.where(rows[:, 0] == touched, along, -along))
