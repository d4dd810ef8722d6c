"""The bulk of a flood, and all that feeds, drives and dams it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from ...compute.jit import kernel
from ...domain import Arrays
from ...errors import FlotsamError
from ..flow import SPEED, set_flow
from ..grid import Fields, Grid, f32
from ..ground import Ground
from ..raster import CellSpace
from ..settings import WATER_DENSITY
from ..setup import Pond
from ..tuning import DRIVING_TIME, DRYING_TIME
from ..weather import Weather
from .barriers import LAYERS, add_shapes, add_walls, no_barriers
from .border import find_border
from .crests import lift_onto_crests
from .publishing import Shown, StepRates, publish
from .shallow import FASTEST, WALL, Bulk, make_bulk, run

if TYPE_CHECKING:
    from ..pond import Displacer
    from ..swell import Swell

_MOST_SUBSTEPS = 2000


class Flood:
    """It keeps the grid's `wet`, `covered` and `wave_depth` up to date, and the fields' `dip` and `flow`."""

    def __init__(self, pond: Pond, grid: Grid, ground: Ground) -> None:
        self._name, self._settings, self._grid = pond.name, pond.settings, grid
        self._space, self._is_meshed = CellSpace(grid.x, grid.y, grid.cell, grid.level), np.isfinite(ground.surface)
        self._border = border = find_border(
            self._is_meshed, pond.settings.border == "OPEN", max(grid.width, grid.length)
        )
        height, surface = np.where(self._is_meshed, -grid.bed, WALL), ground.surface.copy()
        hidden = np.minimum(ndimage.minimum_filter(height, 5), -grid.bed) - f32(grid.cell / 2)
        height[border.rows()], surface[border.rows()] = height[border.inner_rows()], surface[border.inner_rows()]
        depth = np.maximum(surface - height, 0)
        self.bulk = make_bulk(height, depth, grid.cell)
        self._shown = Shown(
            hidden.astype(f32), np.zeros(height.shape, f32), np.zeros(height.shape, f32), np.zeros(height.shape, bool)
        )
        self.wetness, self.depth_rate = self._shown.wetness, self._shown.depth_rate

        # A rising level floods the dry part of the border from the sea upward, not from wherever the mesh lies.
        levels, is_wet = surface[border.rows()], depth[border.rows()] > 0
        self._levels = np.where(is_wet, levels, np.minimum(levels, levels[is_wet].min(initial=np.inf)))
        self._raised = 0.0
        self._walls = no_barriers(self.bulk.depth.shape, max(grid.cell / 4, 1.5 * float(depth.max()) / LAYERS))
        for each in pond.scenery:
            mesh = np.ascontiguousarray(each.vertices, float), np.ascontiguousarray(each.triangles, np.int32)
            add_walls(self._walls, self.bulk.ground, self._space, *mesh)
        self._barriers, self._spare = self._walls, no_barriers(self.bulk.depth.shape, self._walls.thickness)
        self._drive: tuple[bytes, np.ndarray, np.ndarray] | None = None

    def start(self, fields: Fields, weather: Weather) -> None:
        fields.dip[:] = self._shown.hidden
        self._drive_on(fields, weather, math.inf)
        self._raise_level(weather.level)
        self.publish(fields, 0.0)

    def fastest(self) -> float:
        return float(self.bulk.extremes[:, 0].max())

    def dam_with(self, displacers: Sequence[Displacer], duration: float) -> None:
        self._barriers = self._walls
        self._shown.sealed.fill(False)
        for displacer in displacers:
            if len(chosen := np.flatnonzero(displacer.shapes.active & displacer.dams)):
                if self._barriers is self._walls:
                    self._barriers = self._spare
                    for own, still in zip(self._spare[:3], self._walls[:3], strict=True):
                        own[:] = still
                add_shapes(self._barriers, self.bulk.ground, self._space, displacer.shapes, chosen, float(duration))
        if self._barriers is self._spare:
            in_x, in_y = self._spare.layers[..., : self.bulk.columns]
            self._shown.sealed[1:, 1:] = in_x[1:, 1:] & in_x[1:, :-1] & in_y[1:, 1:] & in_y[:-1, 1:] & 1

    def advance(self, fields: Fields, weather: Weather, swell: Swell | None, duration: float) -> None:
        border = self._border
        self._raise_level(weather.level)
        border.level[:], border.current[:] = self._levels + self._raised, weather.current
        if swell and len(border.level):
            depths = np.maximum(border.level - self.bulk.ground[border.rows()], 0)
            border.level[:] += swell.entering(border.cells[:, 1::-1], border.outward(), depths)
        self._drive_on(fields, weather, duration)
        for source in weather.sources:
            self._pour(source, duration)
        numbers = float(weather.gravity), float(self._settings.bed_friction), float(duration)
        depth, lift = self.bulk.depth, self.bulk.lift
        lift_onto_crests(self.bulk, self._barriers, self._shown.sealed)
        depth += lift
        has_finished = run(self.bulk, self._barriers, border, *numbers, _MOST_SUBSTEPS)
        np.maximum(depth - lift, 0, out=depth)
        if not has_finished:
            raise FlotsamError(f'"{self._name}" flows too fast for its cells. Lower its Detail, or use a coarser mesh.')
        self.publish(fields, duration)

    def publish(self, fields: Fields, duration: float) -> None:
        rates = 1 / duration if duration else 0, duration * self._settings.foam, math.exp(-duration / DRYING_TIME)
        lifted = self.bulk._replace(ground=self.bulk.ground + self.bulk.lift)
        publish(lifted, self._shown, self._grid, fields, StepRates(*map(f32, rates)))

    @contextmanager
    def dents_held(self, fields: Fields) -> Iterator[None]:
        """The bulk already goes round a dam, so the flow must not carry off the dent that it makes in the waves."""
        sealed = self._shown.sealed
        near = np.nonzero(ndimage.maximum_filter(sealed, 5)) if sealed.any() else np.s_[:0]
        fields.height[near] += fields.displaced[near]
        yield
        fields.height[near] -= fields.displaced[near]

    def push(self, boxes: np.ndarray, impulses: np.ndarray, owners: np.ndarray) -> None:
        """Each of the (k, 3) impulses goes evenly to the water in the (n, 2, 3) boxes that it owns."""
        cells = np.floor((boxes[..., :2] - self._space[:2]) / self._space.cell) + [[-1], [2]]
        windows = np.clip(cells, 1, np.subtract(self._is_meshed.shape[::-1], 2)).astype(np.int64, order="C")
        _push(
            self.bulk, windows, np.ascontiguousarray(impulses, float), owners.astype("i8"), np.zeros((len(impulses), 2))
        )

    def volume(self) -> float:
        """In m³."""
        return float(self.bulk.depth[:, : self.bulk.columns][self._is_meshed].sum(dtype=float)) * self.bulk.cell**2

    def momentum(self) -> np.ndarray:
        """(2,) N s."""
        depth = self.bulk.depth.astype(float)
        face_depth = np.stack([depth + np.roll(depth, -1, 1), depth + np.roll(depth, -1, 0)]) / 2
        return np.asarray((face_depth * self.bulk.velocity).sum(axis=(1, 2)) * WATER_DENSITY * self.bulk.cell**2)

    def _state(self) -> Arrays:
        bulk = self.bulk
        return {
            "sealed": self._shown.sealed,
            "depth": bulk.depth,
            "lift": bulk.lift,
            "velocity": bulk.velocity,
            "outflow": self._border.outflow,
            "wet": self.wetness,
        }

    def save(self) -> Arrays:
        return {f"flood.{name}": array for name, array in self._state().items()}

    def load(self, state: Arrays, fields: Fields, weather: Weather) -> None:
        for name, array in self._state().items():
            array[:] = state[f"flood.{name}"]
        self._raised = float(weather.level)
        self.publish(fields, 0.0)
        self.wetness[:] = state["flood.wet"]

    def _raise_level(self, level: float) -> None:
        """Between walls the water rises where it is. Otherwise it comes in over the border."""
        if level != self._raised and not len(self._levels):
            depth = self.bulk.depth
            np.maximum(depth + f32(level - self._raised), 0, out=depth, where=depth > 0)
        self._raised = float(level)

    def _drive_on(self, fields: Fields, weather: Weather, duration: float) -> None:
        vortices = weather.vortices[weather.vortices[:, SPEED] != 0]
        if not (len(vortices) or weather.current.any()):
            return
        key = np.r_[weather.current, vortices.ravel()].tobytes()
        if not self._drive or self._drive[0] != key:
            wanted = fields._replace(flow=np.empty_like(fields.flow), dip=np.empty_like(fields.dip))
            set_flow(self._grid, wanted, vortices, tuple(weather.current.tolist()), 0.0)
            weight = np.ones_like(fields.dip)
            if not weather.current.any():  # a vortex leaves the water far from it alone
                weight = np.minimum(
                    np.square(wanted.flow).sum(axis=0) * f32(4 / np.square(vortices[:, SPEED]).max()), 1
                )
            self._drive = key, wanted.flow, weight
        bulk, (_, flow, weight) = self.bulk, self._drive
        velocity, is_wet = bulk.velocity[..., : bulk.columns], bulk.depth[:, : bulk.columns] > 0
        velocity += (flow - velocity) * (weight * is_wet * f32(-math.expm1(-duration / DRIVING_TIME)))

    def _pour(self, source: np.ndarray, duration: float) -> None:
        x, y, radius, rate, in_x, in_y = source.tolist()
        grid, bulk = self._grid, self.bulk
        centre, reach = np.array([y - grid.y, x - grid.x]) / grid.cell, max(radius / grid.cell, 1.5)
        corners = np.clip([centre - reach, centre + reach + 1], 0, self._is_meshed.shape).astype(int)
        window = np.s_[corners[0, 0] : corners[1, 0], corners[0, 1] : corners[1, 1]]
        rows, columns = np.ogrid[window]
        weights = np.maximum(1 - ((rows - centre[0]) ** 2 + (columns - centre[1]) ** 2) / reach**2, 0)
        depth = bulk.depth[window]
        weights *= self._is_meshed[window] * (depth if rate < 0 else 1)
        if rate and weights.any():
            added = weights * (rate * duration / (weights.sum() * grid.cell**2))
            depth[:] = np.maximum(depth + added, 0)
            for velocity, own in zip(bulk.velocity, (in_x, in_y), strict=True) if rate > 0 else ():
                velocity[window] += (own - velocity[window]) * added / np.maximum(depth, 1e-12)


@kernel
def _push(bulk: Bulk, windows: np.ndarray, impulses: np.ndarray, owners: np.ndarray, masses: np.ndarray) -> None:
    for is_weighed in (False, True):
        for box in range(len(windows)):
            owner = owners[box]
            for row in range(windows[box, 0, 1], windows[box, 1, 1] + 1):
                for column in range(windows[box, 0, 0], windows[box, 1, 0] + 1):
                    for axis in range(2):
                        near, far = bulk.depth[row, column], bulk.depth[row + axis, column + 1 - axis]
                        if min(near, far) == 0:
                            continue
                        if is_weighed:
                            speed = bulk.velocity[axis, row, column] + impulses[owner, axis] / masses[owner, axis]
                            bulk.velocity[axis, row, column] = min(max(speed, -FASTEST), FASTEST)
                        else:
                            masses[owner, axis] += WATER_DENSITY * bulk.cell**2 * (near + far) / 2
