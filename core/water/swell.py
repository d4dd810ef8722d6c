"""The waves that wind raises: a sum of trochoidal waves with the spectrum of a sea of limited fetch."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import Real
from .grid import Fields, Grid, f32
from .settings import WaterSettings
from .tuning import LONG_SWELL, SHALLOW_SWELL, SHORTEST_SWELL, SWELL_FADING_DEPTH, SWELL_RESPONSE_TIME, SWELL_WAVES

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class _Tables(NamedTuple):
    """Of the rows and columns under the mesh."""

    first_row: int
    first_column: int
    along: np.ndarray  # (waves, 2, columns): the cosine and sine of each wave's phase along X
    across: np.ndarray  # (rows, waves, 2): along Y
    freedom: np.ndarray  # on the whole grid: how freely the water moves sideways, 0 to 1
    fade: np.ndarray  # and the fraction of the swell that the depth allows


class Swell:
    """Each wave keeps its length and direction. The wind sets only its height, so a turning wind slides nothing."""

    def __init__(self, grid: Grid, settings: WaterSettings, freedom: np.ndarray) -> None:
        self.grid, self.settings = grid, settings
        rows, columns = (np.flatnonzero((grid.outside < 1.5).any(axis=axis)) for axis in (1, 0))
        size = max(len(rows), len(columns)) * grid.cell
        self.k = 2 * np.pi / np.geomspace(size, min(SHORTEST_SWELL * grid.cell, size / 2), SWELL_WAVES)
        angles = _GOLDEN_ANGLE * np.arange(SWELL_WAVES)
        self.direction = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        # exp(i k·x) is a product of one factor for the row and one for the column, so no cell needs a sine.
        along = np.outer(self.k * self.direction[:, 0], np.arange(columns[0], columns[-1] + 1) * grid.cell)
        across = np.outer(np.arange(rows[0], rows[-1] + 1) * grid.cell, self.k * self.direction[:, 1])
        self._tables = _Tables(
            first_row=int(rows[0]),
            first_column=int(columns[0]),
            along=np.stack([np.cos(along), np.sin(along)], axis=1).astype(f32),
            across=np.stack([np.cos(across), np.sin(across)], axis=2).astype(f32),
            freedom=freedom,
            fade=np.ones_like(freedom),
        )
        self.fade = self._tables.fade
        is_fed = grid.floods and settings.border == "OPEN"
        self._is_long = is_fed & (self.k * grid.cell * LONG_SWELL < 2 * np.pi) & (self.k * grid.depth < SHALLOW_SWELL)
        self.amplitude = np.zeros(SWELL_WAVES)  # m
        self.phase = np.random.default_rng(0).uniform(0, 2 * np.pi, SWELL_WAVES)

    def raised_by(self, wind: np.ndarray, gravity: float) -> np.ndarray:
        """The amplitudes under a steady wind: the JONSWAP spectrum, up to a fully grown sea."""
        speed = math.hypot(*wind)
        if speed < 1e-3 or gravity <= 0:
            return np.zeros(SWELL_WAVES)
        fetch = gravity * self.settings.fetch / speed**2
        peak = max(22.0**2 * fetch ** (-2 / 3), 0.77) * gravity / speed**2
        peak = max(peak, 3 * self.k[0])  # a pond holds no waves as long as itself
        saturation = min(max(0.076 * fetch**-0.22, 0.0081), 0.025)
        variance = saturation / 2 / self.k**2 * np.exp(-1.25 * (peak / self.k) ** 2) * math.log(self.k[1] / self.k[0])
        variance *= np.interp(fetch, [3e3, 15e3], [3.3, 1]) ** np.exp(-0.5 * ((np.sqrt(self.k / peak) - 1) / 0.08) ** 2)
        amplitude = np.sqrt(8 * variance) * np.maximum(self.direction @ wind / speed, 0) * self.settings.swell
        return amplitude / max(1, 8 * _deviation(amplitude) / self.grid.depth)  # higher waves would break in this depth

    def advance(self, fields: Fields, wind: np.ndarray, current: np.ndarray, gravity: float, duration: float) -> None:
        """With no duration, the waves are at once as the wind would raise them."""
        lag = math.exp(-duration / SWELL_RESPONSE_TIME) if duration else 0.0
        self.amplitude = lag * self.amplitude + (1 - lag) * self.raised_by(wind, gravity)
        frequency = np.sqrt(gravity * self.k * np.tanh(self.k * self.grid.depth))
        self.phase = (self.phase - (frequency + self.k * (self.direction @ current)) * duration) % (2 * np.pi)

        slopes = self.amplitude * self.k
        slope = max(_deviation(slopes), 1e-9)
        chop = min(self.settings.choppiness, 0.27 / slope)  # any more and crests would curl through themselves
        felt = np.flatnonzero((slopes > max(0.02 * slopes.max(), 1e-5)) & ~self._is_long)
        phasor = self.amplitude * np.exp(1j * self.phase)
        # Whitecaps follow a measure between the height and the steepness.
        crests = np.sqrt(self.k) / max(_deviation(self.amplitude * np.sqrt(self.k)), 1e-9)
        potentials = gravity / np.maximum(frequency, 1e-9)
        waves = np.column_stack([phasor.real, phasor.imag, -chop * self.direction, crests, potentials])
        np.minimum(
            self.grid.wave_depth * f32(1 / max(SWELL_FADING_DEPTH * _deviation(self.amplitude), 1e-9)), 1, out=self.fade
        )
        # Whitecaps form on the crests that are this many deviations above the mean: more of them in a stronger wind.
        threshold = max(3.7 - 0.14 * math.hypot(*wind), 1.5) * max(1.0, 0.08 / slope)
        rates = f32(threshold), f32(1 / duration if duration else 0)
        _sum_waves(fields, self._tables, felt.astype(np.int64), waves[felt].astype(f32), rates)

    def entering(self, cells: np.ndarray, outward: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """What the long waves add to the level of a flood's border, at (k, 2) columns and rows.

        That border absorbs outgoing waves, which halves a wave that comes straight in. So it is given twice the height.
        """
        own = self._is_long & (self.amplitude > 0)
        phases = (cells * self.grid.cell) @ (self.direction[own].T * self.k[own]) + self.phase[own]
        heights = (np.cos(phases) * (1 - outward @ self.direction[own].T)) @ self.amplitude[own]
        return np.asarray(heights * np.minimum(depths / self.grid.depth, 1))

    def highest(self) -> float:
        return 5 * _deviation(self.amplitude)


def _deviation(amplitudes: np.ndarray) -> float:
    """The standard deviation of a sum of sines."""
    return math.sqrt(float(np.square(amplitudes).sum()) / 2)


@kernel
def _sum_waves(fields: Fields, tables: _Tables, felt: np.ndarray, waves: np.ndarray, rates: tuple[Real, Real]) -> None:
    """`waves` has for each of those `felt`: its phasor, its displacement in X and Y, its weight in a crest, g / ω."""
    parallel_for(_sum_row, len(tables.across), (fields, tables, felt, waves, rates))


@routine
def _sum_row(
    item: int, fields: Fields, tables: _Tables, felt: np.ndarray, waves: np.ndarray, rates: tuple[Real, Real]
) -> None:
    first_row, first, along, across, freedom, fade = tables
    row, end = first_row + item, first + along.shape[2]
    threshold, per_second = rates
    swell, velocity = fields.swell, fields.swell_velocity
    for axis in range(3):
        for column in range(first, end):
            velocity[axis, row, column], swell[axis, row, column] = swell[axis, row, column], 0
    x, y = swell[0, row][first:end], swell[1, row][first:end]
    z, crest = swell[2, row][first:end], swell[3, row][first:end]
    potential = swell[4, row][first:end]
    crest[:], potential[:] = -threshold, 0
    for wave in range(len(felt)):
        real, imaginary = waves[wave, 0], waves[wave, 1]
        in_x, in_y, steepness, per_height = waves[wave, 2], waves[wave, 3], waves[wave, 4], waves[wave, 5]
        cosine, sine = across[item, felt[wave], 0], across[item, felt[wave], 1]
        real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
        cosines, sines = along[felt[wave], 0], along[felt[wave], 1]
        for i in range(end - first):
            up, sideways = real * cosines[i] - imaginary * sines[i], real * sines[i] + imaginary * cosines[i]
            x[i] += in_x * sideways
            y[i] += in_y * sideways
            z[i] += up
            crest[i] += steepness * up
        for i in range(end - first):
            potential[i] += per_height * (real * sines[i] + imaginary * cosines[i])
    for column in range(first, end):
        swell[3, row, column] *= fade[row, column]
        for axis in range(3):
            swell[axis, row, column] *= fade[row, column] * (freedom[row, column] if axis < 2 else f32(1))
            velocity[axis, row, column] = per_second * (swell[axis, row, column] - velocity[axis, row, column])
