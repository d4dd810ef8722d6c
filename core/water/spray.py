"""Spray: ballistic drops, thrown by fast waterlines and crests (after Chentanez and Müller 2010).

A face that advances on the surface at speed a throws a sheet at about that speed. So the spray's energy goes as a³.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..compute.jit import inline, kernel
from ..compute.vec import Vec3, dot, length, lerp, load3, normalized, store3, vec3
from ..domain import Arrays
from ..geometry.triangle import Corners, facing_of
from .grid import MARGIN, Fields, Grid, deposit, f32, locate, read, read_slope
from .raster import CellSpace, between, corners_in_cells, height_over
from .settings import WaterSettings
from .shapes import Shapes, corners_of, is_basin, swept_box
from .tuning import (
    CREST_FRACTION,
    DROP_DRAG,
    DROP_FOAM_AREA,
    DROP_RADIUS,
    LARGEST_BURST,
    SHEET_THICKNESS,
    SLAM_DEPTH,
    SLOWEST_SPRAY,
)
from .weather import Weather

if TYPE_CHECKING:
    from .pond import Displacer

_MOST_POSES = 12
_UNIT_BALL = 4 / 3 * math.pi  # its volume

_VELOCITY, _RADIUS, DROP_COLUMNS = 1, 2, 3  # rows of a drop, after its place; the last has only the first number
_FROM, _TO, _LAUNCH, _DRIFT, _AMOUNT = range(5)  # rows of a jet; the last has its volume and its drops' radius


class _Cloud(NamedTuple):
    drops: np.ndarray  # (most, 3, 3) float32
    numbers: np.ndarray  # (most,) int32, rising: each drop's own
    counts: np.ndarray  # (2,) int64: the drops in the air, and all that there have been


class Spray:
    def __init__(self, grid: Grid, settings: WaterSettings, canopy: np.ndarray) -> None:
        self._grid, self._settings, self._canopy = grid, settings, canopy
        self._roof, most = canopy.copy(), settings.most_drops
        self._cloud = _Cloud(np.zeros((most, DROP_COLUMNS, 3), f32), np.zeros(most, np.int32), np.zeros(2, np.int64))
        self._jets = np.empty((4096, 5, 3))

    @property
    def count(self) -> int:
        return int(self._cloud.counts[0])

    def step(
        self, fields: Fields, depth_rate: np.ndarray, weather: Weather, displacers: Sequence[Displacer], duration: float
    ) -> None:
        """`depth_rate` is the rate at which a flood deepens."""
        grid, cloud, duration = self._grid, self._cloud, float(duration)
        air = float(weather.gravity), float(weather.wind[0]), float(weather.wind[1])
        if self.count:
            self._cover(displacers, True)
            _fly(grid, fields, self._roof, cloud, air, float(self._settings.foam), duration)
            self._cover(displacers, False)
        while True:
            found = _find_crests(grid, fields, depth_rate, air[0], duration, self._jets)
            for displacer in displacers:
                found = _find_waterlines(grid, fields, displacer.shapes, duration, self._jets, found)
            if found <= len(self._jets):
                break
            self._jets = np.empty((2 * found, 5, 3))
        if found and weather.gravity > 0:
            _throw(self._jets[:found], cloud, float(self._settings.spray), duration)

    def output(self) -> Arrays:
        return {"spray": self._cloud.drops[: self.count].copy(), "drops": self._cloud.numbers[: self.count].copy()}

    def save(self) -> Arrays:
        return self.output() | {"spray_counts": self._cloud.counts}

    def load(self, state: Arrays) -> None:
        self._cloud.counts[:] = state["spray_counts"]
        self._cloud.drops[: self.count], self._cloud.numbers[: self.count] = state["spray"], state["drops"]

    def warm_up(self, fields: Fields, displacers: Sequence[Displacer]) -> None:
        """Compiles what it needs only once there are drops."""
        self._cover(displacers, False)
        _fly(self._grid, fields, self._roof, self._cloud, (0.0, 0.0, 0.0), 0.0, 0.0)
        _throw(self._jets[:0], self._cloud, 0.0, 0.0)

    def _cover(self, displacers: Sequence[Displacer], is_on: bool) -> None:
        grid = self._grid
        for displacer in displacers:
            _cover(CellSpace(grid.x, grid.y, grid.cell, grid.level), displacer.shapes, self._canopy, self._roof, is_on)


@kernel
def _cover(space: CellSpace, shapes: Shapes, canopy: np.ndarray, roof: np.ndarray, is_on: bool) -> None:
    """Raises the roof to the shapes' tops, or takes them off it again."""
    for shape in range(len(shapes.active)):
        for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + shapes.active[shape]]):
            a, b, c = corners = corners_in_cells(space, shapes.end, shapes.triangles[triangle])
            for row in between(a.y, b.y, c.y, roof.shape[0]):
                for column in between(a.x, b.x, c.x, roof.shape[1]):
                    top = max(roof[row, column], height_over(corners, row, column)) if is_on else canopy[row, column]
                    roof[row, column] = top


@kernel
def _fly(
    grid: Grid, fields: Fields, roof: np.ndarray, cloud: _Cloud, air: tuple[float, float, float], foam: float,
    duration: float,
) -> None:  # fmt: skip
    drops, kept, fall, wind = cloud.drops, 0, vec3(0, 0, -air[0] * duration), vec3(air[1], air[2], 0)
    for drop in range(cloud.counts[0]):
        was, before = load3(drops, (drop, 0)) + wind * 0, load3(drops, (drop, _VELOCITY)) + wind * 0
        radius = drops[drop, _RADIUS, 0]
        velocity = wind + (before - wind + fall) / (1 + DROP_DRAG * length(before - wind) * duration)
        point = was + (before + velocity) * (duration / 2)
        spot, height = locate(grid, point.x, point.y), point.z - grid.level
        cell = spot[0] + np.uint32(spot[2] > 0.5), spot[1] + np.uint32(spot[3] > 0.5)
        if was.z - grid.level >= roof[cell] > height or height < -grid.bed[cell] - grid.cell:
            continue
        if velocity.z < 0 and height < fields.surface[cell]:
            if grid.wet[cell] > 0:
                deposit(grid, fields.potential, point.x, point.y, _UNIT_BALL * radius**3 * velocity.z)
                deposit(grid, fields.foam, point.x, point.y, foam * DROP_FOAM_AREA * math.pi * radius**2)
            continue
        store3(drops, (kept, 0), point)
        store3(drops, (kept, _VELOCITY), velocity)
        drops[kept, _RADIUS, 0], cloud.numbers[kept], kept = radius, cloud.numbers[drop], kept + 1
    cloud.counts[0] = kept


@inline
def _add_jet(jets: np.ndarray, found: int, line: tuple[Vec3, Vec3], launch: Vec3, drift: Vec3, amount: Vec3) -> int:
    if found < len(jets):
        for row, vector in enumerate((line[0], line[1], launch, drift, amount)):
            store3(jets, (found, row), vector)
    return found + 1


@inline
def _radius_for(grid: Grid, reach: float) -> float:
    return max(DROP_RADIUS * math.sqrt(reach), 0.05 * grid.cell)


@kernel
def _find_crests(
    grid: Grid, fields: Fields, depth_rate: np.ndarray, gravity: float, duration: float, jets: np.ndarray
) -> int:
    """Bores, breakers, and waves that run up a wall."""
    found, (rows, columns) = 0, grid.wet.shape
    for row in range(MARGIN, rows - MARGIN):
        of_waves = fields.rise[row]
        of_flood = depth_rate[row]
        of_swell = fields.swell_velocity[2, row]
        fast_cells = np.int32(0)
        for column in range(columns):
            fast_cells += np.int32(of_waves[column] + of_flood[column] + of_swell[column] > f32(SLOWEST_SPRAY))
        for column in range(MARGIN, columns - MARGIN if fast_cells else 0):
            rise = of_waves[column] + of_flood[column] + of_swell[column]
            if (
                rise <= SLOWEST_SPRAY
                or grid.outside[row, column]
                or abs(fields.displaced[row, column]) > 0.1 * grid.cell
            ):
                continue
            # A front can be no sharper than a cell, so a fine grid overstates its rate of rise: cap that at √(2 g d).
            speed = min(rise, math.sqrt(2 * gravity * grid.wave_depth[row, column])) * grid.wet[row, column]
            if speed > SLOWEST_SPRAY:
                x, y = grid.x + column * grid.cell, grid.y + row * grid.cell
                point = vec3(x, y, grid.level + fields.surface[row, column])
                in_x, in_y = read_slope(fields.surface, locate(grid, x - grid.cell / 2, y - grid.cell / 2))
                along = normalized(vec3(in_y + 1e-9, -in_x, 0.0)) * (grid.cell / 2)
                drift = vec3(fields.flow[0, row, column], fields.flow[1, row, column], 0.0) + along * 0
                volume = CREST_FRACTION * (rise - SLOWEST_SPRAY) * grid.cell**2 * duration
                amount = vec3(volume, _radius_for(grid, speed * speed / gravity), 0.0)
                found = _add_jet(jets, found, (point - along, point + along), vec3(0.0, 0.0, speed), drift, amount)
    return found


@inline
def _mixed(first: Corners, second: Corners, t: float) -> Corners:
    return lerp(first[0], second[0], t), lerp(first[1], second[1], t), lerp(first[2], second[2], t)


@inline
def _depth(grid: Grid, fields: Fields, point: Vec3) -> float:
    return float(grid.level + read(fields.ambient, locate(grid, point.x, point.y)) - point.z)


@kernel
def _find_waterlines(grid: Grid, fields: Fields, shapes: Shapes, duration: float, jets: np.ndarray, found: int) -> int:
    for shape in range(len(shapes.active)):
        if not shapes.active[shape]:
            continue
        low, high, travel = swept_box(shapes, shape, 0.0, 1.0)
        if is_basin(grid, shapes, shape, high - low - travel):
            continue
        keel_from, keel_to = swept_box(shapes, shape, 0.0, 0.0)[0].z, swept_box(shapes, shape, 1.0, 1.0)[0].z
        reach = shapes.reach[shape]
        poses = int(min(abs(keel_to - keel_from) / (0.1 * reach) + 1, _MOST_POSES))
        for pose in range(poses):
            t = (pose + 0.5) / poses
            keel = keel_from + (keel_to - keel_from) * t
            for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
                own = shapes.triangles[triangle]
                way = corners_of(shapes.start, own), corners_of(shapes.end, own)
                found = _add_waterline(grid, fields, way, t, (reach, keel, duration, poses), jets, found)
    return found


@inline
def _add_waterline(
    grid: Grid, fields: Fields, way: tuple[Corners, Corners], t: float, part: tuple[float, float, float, int],
    jets: np.ndarray, found: int,
) -> int:  # fmt: skip
    reach, keel, duration, poses = part
    a, b, c = corners = _mixed(way[0], way[1], t)
    of_a, of_b, of_c = _depth(grid, fields, a), _depth(grid, fields, b), _depth(grid, fields, c)
    if (of_a > 0) == (of_b > 0) == (of_c > 0):
        return found
    while (of_a > 0) == (of_b > 0) or (of_a > 0) == (of_c > 0):
        a, b, c, of_a, of_b, of_c = b, c, a, of_b, of_c, of_a
    line = lerp(a, b, of_a / (of_a - of_b)), lerp(a, c, of_a / (of_a - of_c))
    spot = locate(grid, line[0].x, line[0].y)
    flow = vec3(read(fields.flow[0], spot), read(fields.flow[1], spot), 0.0) + a * 0
    moved = way[1][0] + way[1][1] + way[1][2] - way[0][0] - way[0][1] - way[0][2]
    velocity = moved / (3 * duration) - flow - vec3(0.0, 0.0, read(fields.swell_velocity[2], spot))
    normal = normalized(facing_of(corners))
    speed = max(dot(velocity, normal), -velocity.z * math.exp(min(keel - line[0].z, 0.0) / (SLAM_DEPTH * reach)))
    if not speed > SLOWEST_SPRAY or read(grid.wet, spot) * read(grid.covered, spot) < 0.5:
        return found
    outward = vec3(normal.x, normal.y, 0.0) / max(math.hypot(normal.x, normal.y), 1e-9)
    # The sheet leaves along the face, so a blunt bottom throws it wide, and a steep side throws it up.
    launch = normalized(outward * (0.15 + 0.5 * normal.z**2) + vec3(0.0, 0.0, 1.0)) * speed
    drift = flow + outward * max(dot(velocity, outward), 0.0)
    sheet = min(SHEET_THICKNESS * reach, 0.1 * read(grid.wave_depth, spot))
    volume = sheet * length(line[1] - line[0]) * (speed - SLOWEST_SPRAY) * duration / poses
    return _add_jet(jets, found, line, launch, drift, vec3(volume, _radius_for(grid, reach), 0.0))


@inline
def _random(number: int, which: int) -> float:
    """From 0 to 1, by SplitMix64."""
    bits = np.uint64(number * 8 + which + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return float((bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB) >> np.uint64(11)) * 2.0**-53


@kernel
def _throw(jets: np.ndarray, cloud: _Cloud, amount: float, duration: float) -> None:
    """Near the cap, all jets throw fewer and larger drops alike."""
    wanted = 1e-30
    for jet in range(len(jets)):
        wanted += amount * jets[jet, _AMOUNT, 0] / (_UNIT_BALL * jets[jet, _AMOUNT, 1] ** 3)
    thinning = min(LARGEST_BURST * (len(cloud.drops) - cloud.counts[0]) / wanted, 1.0)
    owed, growth = _random(cloud.counts[1], 7), min(max(thinning, 1e-9) ** (-1 / 3), 2.5)
    for jet in range(len(jets)):
        owed += thinning * amount * jets[jet, _AMOUNT, 0] / (_UNIT_BALL * jets[jet, _AMOUNT, 1] ** 3)
        launch, start, end = load3(jets, (jet, _LAUNCH)), load3(jets, (jet, _FROM)), load3(jets, (jet, _TO))
        while owed >= 1 and cloud.counts[0] < len(cloud.drops):
            drop, number, owed = cloud.counts[0], cloud.counts[1], owed - 1
            # A sheet breaks into fingers: small, fast drops at their tips and large, slow ones at their roots.
            tip, finger = _random(number, 0) ** 1.5, _random(number - drop % 16, 1)
            scatter = vec3(_random(number, 2), _random(number, 3), _random(number, 4)) - 0.5
            velocity = launch * (0.35 + tip * (0.6 + 0.8 * finger)) + scatter * (0.14 * length(launch))
            velocity += load3(jets, (jet, _DRIFT))
            place = lerp(start, end, _random(number - drop % 16, 5)) + velocity * (duration * _random(number, 6))
            store3(cloud.drops, (drop, 0), place)
            store3(cloud.drops, (drop, _VELOCITY), velocity)
            cloud.drops[drop, _RADIUS, 0] = growth * jets[jet, _AMOUNT, 1] * (1.4 - tip) * (0.4 + _random(number, 7))
            cloud.numbers[drop] = number & 0x7FFFFFFF
            cloud.counts[0], cloud.counts[1] = drop + 1, number + 1
