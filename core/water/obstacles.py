"""Rocks, piers and islands in a flow: the water heaps up before them, and leaves waves and foam behind."""

import numpy as np
from scipy import ndimage

from .grid import Fields, Grid, f32
from .tuning import BANK_WIDTH, FOAMING_HEAP, HIGHEST_HEAP


class Obstacles:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        land = (ndimage.binary_fill_holes(grid.outside == 0) & (grid.wet == 0)).astype(f32)
        # Towards the land, and of length 1 at a straight bank.
        slopes = [ndimage.gaussian_filter(land, BANK_WIDTH, order=order) for order in ((0, 1), (1, 0))]
        towards = np.stack(slopes) * f32(BANK_WIDTH * np.sqrt(2 * np.pi))
        self._cells = np.nonzero((np.hypot(*towards) > 0.02) & (grid.wet > 0))
        self._towards = towards[:, self._cells[0], self._cells[1]]

    def disturb(self, fields: Fields, unbent: np.ndarray, gravity: float, foam: float, duration: float) -> None:
        """Water that runs at a bank rises by v² / 2g, and in the lee it falls. `unbent` is the flow without land."""
        if not (len(self._cells[0]) and gravity > 0):
            return
        flow = unbent[:, self._cells[0], self._cells[1]]
        speed, cell = np.hypot(*flow), self.grid.cell
        heap = (flow * self._towards).sum(axis=0) * speed / (2 * gravity * cell)
        heap /= 1 + np.abs(heap) / HIGHEST_HEAP
        fields.potential[self._cells] += gravity * cell * duration * heap
        passing = np.minimum(speed * duration / (2 * BANK_WIDTH * cell), 1)
        fields.foam[self._cells] += foam * passing * np.clip(np.abs(heap) - FOAMING_HEAP, 0, 0.3)
