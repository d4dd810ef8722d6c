"""Model DISPERSIVE: linear waves, by leapfrog on h' = G φ and φ' = -g (h + displaced)."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import clamp, minimum
from ..domain import Arrays
from .dispersion import LARGEST_EIGENVALUE
from .grid import MARGIN, Fields, Grid, band_count, band_rows, f32, flushed, inner_shape
from .pyramid import build_pyramid, find_rise
from .settings import WaterSettings
from .tuning import BREAKING_HEIGHT, BREAKING_STEEPNESS, FINEST_DAMPING, FLOOD_WAVE_DEPTH, PHASE_STEP, SPONGE_STRENGTH


class _Rates(NamedTuple):
    """Of one substep."""

    duration: np.float32
    kick: np.float32  # g dt
    kept: np.float32  # of φ. Only that is damped, so the volume is kept
    absorbed: np.float32  # at the far side of the sponge
    steepness: np.float32  # times G φ times L φ, it gives the square of a wave's steepness
    most_braking: np.float32  # m: more would overshoot
    spilling: np.float32  # of φ, for a wave twice as high as the depth allows


class Waves:
    def __init__(self, grid: Grid, settings: WaterSettings) -> None:
        self.grid, self.settings = grid, settings
        if grid.floods:
            depth = FLOOD_WAVE_DEPTH * grid.cell
            grid = grid._replace(depth=depth, wave_depth=np.full_like(grid.wave_depth, depth))
        self.pyramid = build_pyramid(grid)
        self.potential, self.rise = (array[: len(grid.wet)] for array in (self.pyramid.potential, self.pyramid.rise))
        once, twice = self.pyramid.weights[0].tolist()
        # ω² / g of the finest wave
        self._largest_response = LARGEST_EIGENVALUE * (once + twice * LARGEST_EIGENVALUE)
        self._sponge_width = grid.cell * float(grid.outside[grid.wet > 0].max(initial=1.0))

    def longest_substep(self, gravity: float) -> float:
        return PHASE_STEP / max(math.sqrt(gravity * self._largest_response), 1e-9)

    def settle(self, fields: Fields) -> None:
        """Makes room for the bodies that start in the water, so that the surface starts calm."""
        np.negative(fields.displaced, out=fields.height)

    def make_room(self, fields: Fields, change: np.ndarray) -> None:
        """For a change of `displaced`, so that the surface stays where it is."""
        fields.height[:] -= change

    def advance(self, fields: Fields, gravity: float, duration: float) -> None:
        phase = duration * math.sqrt(gravity * self._largest_response)
        find_rise(self.pyramid, FINEST_DAMPING * phase / LARGEST_EIGENVALUE**2)
        width = self._sponge_width
        speed = math.sqrt(gravity * min(self.grid.depth, width / 8))  # of the longest waves that the sponge can hold
        rates = _Rates(
            duration=f32(duration),
            kick=f32(gravity * duration),
            kept=f32(math.exp(-2 * self.settings.decay_rate * duration)),
            absorbed=f32(SPONGE_STRENGTH * speed / width * duration),
            steepness=f32(1 / (max(gravity, 1e-6) * self.grid.cell**2)),
            most_braking=f32(0.5 / self._largest_response),
            spilling=f32(phase / 4),
        )
        _leapfrog(self.grid, fields, self.pyramid.curvature, rates)

    def save(self) -> Arrays:
        return {}

    def load(self, state: Arrays) -> None:
        """All of the waves' state is in the fields."""


@kernel
def _leapfrog(grid: Grid, fields: Fields, curvature: np.ndarray, rates: _Rates) -> None:
    parallel_for(_leapfrog_band, band_count(inner_shape(grid.wet)[0]), (grid, fields, curvature, rates))


@inline
def _breaking(rise: np.float32, curvature: np.float32, rates: _Rates) -> np.float32:
    """What a wave that is too steep loses of φ: a pressure against its rising and falling, as ½ ρ C w²."""
    excess = abs(rise * curvature) * rates.steepness - f32(BREAKING_STEEPNESS**2)
    return rise * minimum(rates.duration * abs(rise) * clamp(f32(3) * excess, 0, 1), rates.most_braking)


@routine
def _leapfrog_band(band: int, grid: Grid, fields: Fields, curvatures: np.ndarray, rates: _Rates) -> None:
    rows, columns = inner_shape(grid.wet)
    for row in band_rows(band, rows):
        height, potential, rise = fields.height[row], fields.potential[row], fields.rise[row]
        displaced, wet, sponge, curvature = fields.displaced[row], grid.wet[row], grid.sponge[row], curvatures[row]
        wave_depth = grid.wave_depth[row]
        for column in range(columns):
            i = MARGIN + column
            # The sponge damps h and φ alike: that leaves the impedance as it is, so little is reflected.
            left = wet[i] / (f32(1) + rates.absorbed * sponge[i])
            risen = flushed(left * (height[i] + rates.duration * rise[i]))
            lost = rates.kick * (risen + displaced[i]) + _breaking(rise[i], curvature[i], rates)
            excess = abs(risen + displaced[i]) / (f32(BREAKING_HEIGHT) * wave_depth[i] + f32(1e-9)) - f32(1)
            lost += potential[i] * rates.spilling * clamp(excess, 0, 1)
            height[i], potential[i] = risen, flushed(left * (rates.kept * potential[i] - lost))
