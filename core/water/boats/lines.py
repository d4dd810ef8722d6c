"""Takes a hull's lines from any ship's mesh, however open it is, and finds the weight that floats it as modelled."""

from typing import NamedTuple

import numpy as np

from ...errors import FlotsamError
from ...geometry.surface import cone_volumes
from ...ports.boats import Boat
from ..settings import WATER_DENSITY
from ..tuning import GYRATION_RADII, METACENTRIC_HEIGHT, USUAL_DRAUGHT

_SPOKES = 24  # corners of a waterline
_SCANS = 40


class Lines(NamedTuple):
    boat: Boat
    mass: float  # kg
    centre: np.ndarray  # (3,) m: of mass, from the piece's origin
    is_afloat: bool  # whether the water crosses it as modelled

    def inertia(self) -> np.ndarray:
        """(3, 3) kg m²."""
        boat = self.boat
        axes = np.array([boat.bow, np.cross((0, 0, 1), boat.bow), (0, 0, 1)])
        radii = np.array([GYRATION_RADII[0] * boat.beam, *[GYRATION_RADII[1] * max(boat.length, boat.beam)] * 2])
        return np.asarray(axes.T @ np.diag(self.mass * radii**2) @ axes)


def take_lines(name: str, vertices: np.ndarray, triangles: np.ndarray, water: float | None, draught: float) -> Lines:
    """`water` is the height of the surface, if any is there. A `draught` above zero overrides it."""
    edges = vertices[np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])]
    keel, top = vertices[:, 2].min(), vertices[:, 2].max()
    low = vertices[vertices[:, 2] <= keel + (top - keel) / 3, :2]
    axes = np.linalg.eigh(np.cov(low.T, bias=True))[1][:, ::-1].T.copy()
    axes[1] = -axes[0, 1], axes[0, 0]
    size = np.ptp(vertices[:, :2] @ axes.T, axis=0)
    if not min(*size, top - keel) > 1e-4 * size[0]:
        raise FlotsamError(f'"{name}" is flat, so it cannot be a boat. Give its hull some depth and width.')
    angles = (np.arange(_SPOKES) + 0.5) * 2 * np.pi / _SPOKES
    spokes = (np.column_stack([np.cos(angles), np.sin(angles)]) / size) @ axes

    # The hull ends where the outline shrinks to that of a cabin or a mast.
    heights = keel + min(top - keel, size[1]) * np.linspace(0.001, 0.999, _SCANS)
    rings = [_ring(edges, spokes, height) for height in heights]
    areas = np.array([_section(ring)[0] for ring in rings])
    deck = int(np.argmax(np.append(areas < 0.6 * np.maximum.accumulate(areas), True))) - 1
    depth = min(heights[deck] - keel, 0.6 * max(np.ptp(ring[:, :2] @ axes[1]) for ring in rings[: deck + 1]))
    is_afloat = water is not None and keel + 0.02 * depth < water < keel + 0.95 * (heights[deck] - keel)
    draught = draught or (water - keel if water is not None and is_afloat else USUAL_DRAUGHT * depth)
    if not draught < heights[deck] - keel:
        raise FlotsamError(f'The Draught of "{name}" is over its deck. Keep it under {heights[deck] - keel:.3g} m.')
    freeboard = min(heights[deck] - keel - draught, max(draught, depth - draught))
    levels = np.r_[heights[0], keel + draught * np.array([0.25, 0.6, 1]), keel + draught + freeboard * np.r_[0.5, 1]]
    hull = np.concatenate([_ring(edges, spokes, level) for level in levels])

    under = hull[: 4 * _SPOKES][_skin(4)]
    volumes = cone_volumes(under)
    if not volumes.sum() > 1e-9 * size[0] ** 3:
        raise FlotsamError(f'"{name}" displaces no water. Model a hull under it, or raise its Draught.')
    buoyancy = volumes @ under.sum(axis=1) / (4 * volumes.sum())
    waterline = hull[3 * _SPOKES : 4 * _SPOKES, :2] @ axes.T
    (length, beam), (_, middle, moment) = np.ptp(waterline, axis=0).tolist(), _section(waterline)
    metacentre = buoyancy[2] + moment / volumes.sum()
    centre = np.append(buoyancy[:2], min(metacentre - METACENTRIC_HEIGHT * beam, keel + draught))

    # A bow is finer than a stern. If they are alike, it points as Blender's models do.
    fineness = (waterline[:, 0].min() + length / 2 - middle) / length
    ahead = np.sign(fineness if abs(fineness) > 0.002 else axes[0] @ (0.1, -1))
    boat = Boat(hull, _skin(len(levels)), np.append(axes[0] * ahead, 0), length, beam)
    return Lines(boat, WATER_DENSITY * float(volumes.sum()), centre, is_afloat)


def _ring(edges: np.ndarray, spokes: np.ndarray, height: float) -> np.ndarray:
    """(_SPOKES, 3), anticlockwise: the outermost points at which (e, 2, 3) edges cross a height."""
    low, high = edges[(edges[:, 0, 2] <= height) != (edges[:, 1, 2] <= height)].swapaxes(0, 1)
    if not len(low):
        return np.tile([*edges[0, 0, :2], height], (_SPOKES, 1))
    points = low + (high - low) * ((height - low[:, 2]) / (high[:, 2] - low[:, 2]))[:, None]
    return np.asarray(points[(points[:, :2] @ spokes.T).argmax(axis=0)])


def _section(ring: np.ndarray) -> tuple[float, float, float]:
    """A polygon's area, its centre's first coordinate, and its second moment about the first axis through that."""
    (x, y), (next_x, next_y) = ring.T[:2], np.roll(ring, -1, axis=0).T[:2]
    cross = x * next_y - next_x * y
    area = max(cross.sum() / 2, 1e-30)
    across = cross @ (y + next_y) / (6 * area)
    return area, cross @ (x + next_x) / (6 * area), cross @ (y * y + y * next_y + next_y**2) / 12 - area * across**2


def _skin(rings: int) -> np.ndarray:
    """Joins that many rings, from the bottom up, and closes both ends."""
    here = np.arange(_SPOKES)
    beside, fan = (here + 1) % _SPOKES, here[1:-1]
    band = np.r_[np.c_[here, beside, beside + _SPOKES], np.c_[here, beside + _SPOKES, here + _SPOKES]]
    bottom = np.c_[0 * fan, fan + 1, fan]
    bands = (band + ring * _SPOKES for ring in range(rings - 1))
    return np.concatenate([bottom, *bands, bottom[:, ::-1] + (rings - 1) * _SPOKES])
