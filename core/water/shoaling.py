"""The swell over uneven ground.

The swell s is made for open water, and faded out towards land by a factor m. What the ground does to it is a further
wave on the grid, driven by G(m φ) - m G₀(φ), where G₀ is for open water. The sum obeys the true G: it slows, steepens
and bends in the shallows, comes back from walls, and leaves calm water behind them.
"""

import numpy as np
from scipy import ndimage

from .grid import Fields, Grid, f32
from .pyramid import Pyramid, build_pyramid, find_rise


class Shoaling:
    def __init__(self, grid: Grid, pyramid: Pyramid) -> None:
        self._wet = grid.wet
        wet = np.maximum(grid.wet, ndimage.binary_fill_holes(grid.outside == 0), dtype=f32)
        self._open = build_pyramid(grid._replace(wet=wet, wave_depth=np.full_like(wet, grid.depth)))
        scratch = ("potential", "curvature", "rise")
        self._true = pyramid._replace(**{name: np.zeros_like(getattr(pyramid, name)) for name in scratch})

    def scatter(self, fields: Fields, fade: np.ndarray, duration: float) -> None:
        rows, potential = len(fade), fields.swell[4]
        self._open.potential[:rows], self._true.potential[:rows] = potential, potential * fade
        for pyramid in (self._open, self._true):
            find_rise(pyramid, 0.0)
        fields.height[:] += f32(duration) * self._wet * (self._true.rise[:rows] - fade * self._open.rise[:rows])
