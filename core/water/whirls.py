"""What a pond remembers of its vortices: how far they have turned the mesh, and how much foam they have shed."""

import numpy as np

from .flow import RADIUS, SPEED, X, Y, streak
from .grid import Fields, Grid
from .tuning import MOST_TWIST, STREAKS_PER_RADIAN, UNWINDING_TIME


class Whirls:
    """Takes its vortices as rows of x, y, radius, speed."""

    def __init__(self, grid: Grid, count: int, edge: float) -> None:
        self.grid, self.edge = grid, edge
        self.twist = np.zeros(count)  # rad
        self.streaks = np.zeros(count)  # how many each has dropped

    def advance(self, fields: Fields, vortices: np.ndarray, foam: float, gravity: float, duration: float) -> None:
        # The twist starts at the water's angular velocity, and approaches its limit exponentially.
        rate = vortices[:, SPEED] / vortices[:, RADIUS]
        slip = np.abs(rate) / MOST_TWIST + 1 / UNWINDING_TIME
        self.twist += (self.twist - rate / slip) * np.expm1(-slip * duration)

        dropped = self.streaks + STREAKS_PER_RADIAN * np.minimum(np.abs(rate) * duration, 2.0)
        for vortex, first, end in zip(vortices, self.streaks, dropped, strict=True):
            froude = abs(vortex[SPEED]) / max(np.sqrt(gravity * vortex[RADIUS]), 1e-9)
            streak(self.grid, fields, vortex, int(first), int(end), foam * min(1.5 * froude, 0.8))
        self.streaks = dropped

    def twists(self, vortices: np.ndarray, clearance: np.ndarray) -> np.ndarray:
        """For `Vertices.twist`. `clearance` is each cell's distance from the mesh's edge, which stays where it is."""
        grid, centres, radii = self.grid, vortices[:, [X, Y]], vortices[:, RADIUS]
        cells = np.clip(np.round((centres - [grid.x, grid.y]) / grid.cell), 0, np.subtract(clearance.shape[::-1], 1))
        room = np.maximum(0.9 * (clearance[tuple(cells.astype(int).T[::-1])] - 2), 0) * grid.cell
        near = np.linalg.norm(centres - centres[:, None], axis=2) < radii + radii[:, None]
        together = np.maximum(near @ np.abs(self.twist) / MOST_TWIST, 1)
        resolved = np.minimum(np.minimum(radii, room) / (4 * self.edge), 1)
        return np.column_stack([centres, radii, room, self.twist * resolved / together])[self.twist != 0]
