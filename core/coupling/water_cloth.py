"""Cloth floats, drifts and ripples the water."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..cloth.air import Medium
from ..cloth.setup import Cloth, ClothSetup
from ..compute.jit import kernel
from ..compute.vec import add3, clamp, length, load3, store3, vec3
from ..domain import Arrays, Span
from ..particles.state import Particles
from ..water.grid import Fields, Grid, locate, read, spread, water_velocity
from ..water.settings import WATER_DENSITY
from ..water.setup import WaterSetup
from ..water.testbed import pond_of
from ..world.setup import Setup
from ..world.world import World

if TYPE_CHECKING:
    from ..cloth.domain import ClothDomain
    from ..water.domain import WaterDomain

_FREEBOARD = 0.1  # cells above the surface, so that the two meshes do not flicker through each other
_CREEP, _DRAG = 0.008, 0.05  # m/s, and a coefficient: the drag on a limp sheet, between that along it and across it
_LEAST_RATE = 20.0  # 1/s at which wet cloth takes on the water's velocity
_SURFACING, _FASTEST_RISE = 12.0, 0.4  # 1/s of its depth, and m/s


class _Sheet(NamedTuple):
    particles: Particles
    medium: Medium
    origin: np.ndarray  # (3,) m
    area: np.ndarray  # (n,) m²
    mass: np.ndarray  # (n,) kg


def couple(water: WaterDomain, cloth: ClothDomain) -> ClothOnWater:
    return ClothOnWater(water, cloth)


def warm_up() -> None:
    pond, triangle = pond_of(2, 2), np.array([(0, 1, 2)])
    edges, face_starts = np.array([(0, 1), (1, 2), (2, 0)]), np.array([0, 3])
    rag = Cloth("Rag", pond.positions[:3] / 4, edges, triangle[0], face_starts, triangle, np.zeros(1, int), np.zeros(3))
    World(Setup({"water": WaterSetup((pond,)), "cloth": ClothSetup((rag,))})).step()


class ClothOnWater:
    def __init__(self, water: WaterDomain, cloth: ClothDomain) -> None:
        self.water, self.cloth = water, cloth

    def may_meet(self, frame: Span) -> bool:
        cloth, (rows, _, velocity) = self.cloth, self.cloth.particles
        fall = float(np.linalg.norm(frame.after.gravity)) * frame.duration**2
        boxes = self.water.boxes() - cloth.origin + np.array([[-fall], [fall]])
        return _any_near(rows, velocity, cloth.net.count, boxes, frame.duration)

    def before_tick(self, tick: Span) -> None:
        cloth, medium = self.cloth, self.cloth.model.medium
        medium.flow.fill(0)
        medium.push.fill(0)
        sheet = _Sheet(cloth.particles, medium, cloth.origin, cloth.net.area, cloth.net.mass)
        for pond in self.water.ponds:
            cloth.immersed |= _wet(pond.grid, pond.fields, sheet, pond.weather.gravity, tick.duration)

    def after_tick(self, tick: Span) -> None:
        self.cloth.immersed = False

    def save(self) -> Arrays:
        return {}

    def load(self, state: Arrays) -> None:
        """It keeps nothing from one tick to the next."""


@kernel
def _any_near(rows: np.ndarray, velocity: np.ndarray, count: int, boxes: np.ndarray, duration: float) -> bool:
    for box in range(len(boxes)):
        low, high = load3(boxes, (box, 0)), load3(boxes, (box, 1))
        for particle in range(count):
            point, margin = load3(rows, particle), 2 * duration * abs(load3(velocity, particle))
            over, under = point - margin - high, low - point - margin
            if max(over.z, under.z) < 0 and max(over.x, over.y, under.x, under.y) < 0:
                return True
    return False


@kernel
def _wet(grid: Grid, fields: Fields, sheet: _Sheet, gravity: float, duration: float) -> bool:
    """Sets the medium of the particles in this pond, and gives the water the momentum that stops their fall."""
    freeboard, touched = _FREEBOARD * grid.cell, False
    for particle in range(len(sheet.mass)):
        point = load3(sheet.particles.rows, particle) + load3(sheet.origin, ())
        spot, velocity = locate(grid, point.x, point.y), load3(sheet.particles.velocity, particle)
        depth = grid.level + read(fields.surface, spot) + freeboard - point.z
        arriving = depth - 0.5 * duration * min(velocity.z, 0.0)
        wetness = clamp(1 + arriving / freeboard, 0.0, 1.0) * read(grid.covered, spot)
        if wetness == 0 or point.z < grid.level - grid.depth - freeboard:
            continue
        water = water_velocity(grid, fields, spot, 1 / (1 + max(depth, 0.0) / (8 * grid.cell)))
        relative = velocity - water
        per_speed = WATER_DENSITY * sheet.area[particle] / sheet.mass[particle]
        rate = wetness * max(per_speed * (_CREEP + _DRAG * length(relative)), _LEAST_RATE)
        store3(sheet.medium.flow, particle, water + vec3(0, 0, min(_SURFACING * depth, _FASTEST_RISE)))
        sheet.medium.flow[particle, 3] = rate
        add3(sheet.medium.push, particle, vec3(0, 0, wetness * gravity))
        if sheet.particles.rows[particle, 3] > 0:
            impulse = sheet.mass[particle] * relative.z * rate * duration / (1 + rate * duration)
            spread(grid, fields.potential, point.x, point.y, impulse / WATER_DENSITY)
        touched = True
    return touched
