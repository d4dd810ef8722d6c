"""Model DISPERSIVE: linear waves, by leapfrog on h' = G φ and φ' = -g (h + displaced)."""

import math

import numpy as np

from ..compute.jit import kernel, routine
from ..compute.threads import parallel_for
from ..domain import Arrays
from .dispersion import LARGEST_EIGENVALUE
from .grid import MARGIN, Fields, Grid, band_count, band_rows, f32, flushed, inner_shape
from .pyramid import build_pyramid, find_rise
from .settings import WaterSettings

_PHASE_STEP = 1.25  # rad of the fastest wave in one substep; 2 is the limit of stability
_FINEST_DAMPING = 0.25  # of its frequency: waves two cells long are noise
_SPONGE_STRENGTH = 4.5  # weaker lets waves return from its far side; stronger reflects long waves from its near side


class Waves:
    def __init__(self, grid: Grid, settings: WaterSettings) -> None:
        self.grid, self.settings = grid, settings
        self.pyramid = build_pyramid(grid)
        self.potential, self.rise = (array[: len(grid.wet)] for array in (self.pyramid.potential, self.pyramid.rise))
        once, twice = self.pyramid.weights[0].tolist()
        # ω² / g of the finest wave
        self._largest_response = LARGEST_EIGENVALUE * (once + twice * LARGEST_EIGENVALUE)
        self._sponge_width = grid.cell * float(grid.outside[grid.wet > 0].max(initial=1.0))

    def longest_substep(self, gravity: float) -> float:
        return _PHASE_STEP / max(math.sqrt(gravity * self._largest_response), 1e-9)

    def settle(self, fields: Fields) -> None:
        """Makes room for the bodies that start in the water, so that the surface starts calm."""
        np.negative(fields.displaced, out=fields.height)

    def advance(self, fields: Fields, gravity: float, duration: float) -> None:
        phase = duration * math.sqrt(gravity * self._largest_response)
        find_rise(self.pyramid, _FINEST_DAMPING * phase / LARGEST_EIGENVALUE**2)
        width = self._sponge_width
        speed = math.sqrt(gravity * min(self.grid.depth, width / 8))  # of the longest waves that the sponge can hold
        kept = math.exp(-2 * self.settings.decay_rate * duration)  # only φ is damped, so the volume is kept
        _leap(self.grid, fields, duration, gravity, kept, _SPONGE_STRENGTH * speed / width)

    def save(self) -> Arrays:
        return {}

    def load(self, state: Arrays) -> None:
        """All of the waves' state is in the fields."""


@kernel
def _leap(grid: Grid, fields: Fields, duration: float, gravity: float, kept: float, absorption: float) -> None:
    rates = f32(duration), f32(gravity * duration), f32(kept), f32(absorption * duration)
    parallel_for(_leap_band, band_count(inner_shape(grid.wet)[0]), (grid, fields, rates))


@routine
def _leap_band(band: int, grid: Grid, fields: Fields, rates: tuple[np.float32, ...]) -> None:
    duration, kick, kept, absorbed = rates
    rows, columns = inner_shape(grid.wet)
    for row in band_rows(band, rows):
        height, potential, rise = fields.height[row], fields.potential[row], fields.rise[row]
        displaced, wet, sponge = fields.displaced[row], grid.wet[row], grid.sponge[row]
        for column in range(columns):
            i = MARGIN + column
            # The sponge damps h and φ alike: that leaves the impedance as it is, so little is reflected.
            left = wet[i] / (f32(1) + absorbed * sponge[i])
            height[i] = flushed(left * (height[i] + duration * rise[i]))
            potential[i] = flushed(left * (kept * potential[i] - kick * (height[i] + displaced[i])))
