"""Takes a hull's lines from any ship's mesh, however open it is, and finds the weight that floats it as modelled."""

from typing import NamedTuple

import numpy as np

from ...errors import FlotsamError
from ...geometry.surface import cone_volumes
from ...ports.boats import Boat
from ..settings import WATER_DENSITY
from ..tuning import GYRATION_RADII, METACENTRIC_HEIGHT, USUAL_DRAUGHT
from .hulls import Hulls, edges_between, side_by_side

_SPOKES = 24  # corners of a waterline
_RINGS = 6  # of a hull. The fourth is its waterline
_SCANS = 40


class Lines(NamedTuple):
    boat: Boat
    span: float  # m across all its hulls, at the waterline
    mass: float  # kg
    centre: np.ndarray  # (3,) m: of mass, from the piece's origin
    is_afloat: bool  # whether the water crosses it as modelled

    def inertia(self) -> np.ndarray:
        """(3, 3) kg m²."""
        boat = self.boat
        axes = np.array([boat.bow, np.cross((0, 0, 1), boat.bow), (0, 0, 1)])
        radii = np.array([GYRATION_RADII[0] * self.span, *[GYRATION_RADII[1] * max(boat.length, self.span)] * 2])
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
    spokes = _spokes(axes, size)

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
    levels = keel + draught + freeboard * np.r_[0, 0.5, 1]
    if several := side_by_side(vertices[triangles], levels[0]):
        axes, hulls = several.axes, _loft_each(vertices[triangles], several, levels)
    else:
        hulls = _loft(edges, spokes, keel, heights[0], levels)[None]

    under = hulls[:, : 4 * _SPOKES][:, _skin(4)].reshape(-1, 3, 3)
    volumes = cone_volumes(under)
    if not volumes.sum() > 1e-9 * size[0] ** 3:
        raise FlotsamError(f'"{name}" displaces no water. Model a hull under it, or raise its Draught.')
    buoyancy = volumes @ under.sum(axis=1) / (4 * volumes.sum())
    waterlines = hulls[:, 3 * _SPOKES : 4 * _SPOKES, :2] @ axes.T
    (length, span), (lengths, beams) = np.ptp(waterlines, axis=(0, 1)).tolist(), np.ptp(waterlines, axis=1).T
    areas, middles, sideways, moments = np.array([_section(each) for each in waterlines]).T
    moment = moments.sum() + areas @ np.square(sideways - np.average(sideways, weights=areas))
    metacentre = buoyancy[2] + moment / volumes.sum()
    centre = np.append(buoyancy[:2], min(metacentre - METACENTRIC_HEIGHT * span, keel + draught))

    # A bow is finer than a stern. If they are alike, it points as Blender's models do.
    fineness = np.average(waterlines[..., 0].min(axis=1) + lengths / 2 - middles, weights=areas) / length
    ahead = np.sign(fineness if abs(fineness) > 0.002 else axes[0] @ (0.1, -1))
    faces = np.concatenate([_skin(_RINGS) + number * _RINGS * _SPOKES for number in range(len(hulls))])
    beam = float(np.linalg.norm(beams))  # planing lift goes with the sum of their squares
    boat = Boat(hulls.reshape(-1, 3), faces, np.append(axes[0] * ahead, 0), length, beam)
    return Lines(boat, span, WATER_DENSITY * float(volumes.sum()), centre, is_afloat)


def _spokes(axes: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The directions in which an outline of that length and width has its corners."""
    angles = (np.arange(_SPOKES) + 0.5) * 2 * np.pi / _SPOKES
    return np.asarray((np.column_stack([np.cos(angles), np.sin(angles)]) / size) @ axes)


def _loft(edges: np.ndarray, spokes: np.ndarray, keel: float, lowest: float, levels: np.ndarray) -> np.ndarray:
    """The rings of one hull, from the bottom up. `levels` are the waterline's, and those above it."""
    heights = np.r_[lowest, keel + (levels[0] - keel) * np.array([0.25, 0.6]), levels]
    return np.concatenate([_ring(edges, spokes, height) for height in heights])


def _loft_each(corners: np.ndarray, hulls: Hulls, levels: np.ndarray) -> np.ndarray:
    """Above the water each may flare by a quarter of its beam. What bridges them is left out."""
    lows, highs = np.sort(hulls.sides, axis=0).T
    room = np.minimum(np.ptp(hulls.sides, axis=1) / 4, (lows[1:] - highs[:-1]).min() / 2)
    lofted = []
    for (low, high), flare in zip(hulls.sides, np.maximum(room, 0), strict=True):
        edges = edges_between(corners, hulls.axes[1], low - flare, high + flare)
        keel, top = edges[..., 2].min(), edges[..., 2].max()
        spokes = _spokes(hulls.axes, np.array([np.ptp(edges[..., :2] @ hulls.axes[0]), high - low]))
        margin = 0.001 * (min(top, levels[0]) - keel)
        lofted.append(_loft(edges, spokes, keel, keel + margin, np.minimum(levels, top - margin)))
    return np.array(lofted)


def _ring(edges: np.ndarray, spokes: np.ndarray, height: float) -> np.ndarray:
    """(_SPOKES, 3), anticlockwise: the outermost points at which (e, 2, 3) edges cross a height."""
    low, high = edges[(edges[:, 0, 2] <= height) != (edges[:, 1, 2] <= height)].swapaxes(0, 1)
    if not len(low):
        return np.tile([*edges[0, 0, :2], height], (_SPOKES, 1))
    points = low + (high - low) * ((height - low[:, 2]) / (high[:, 2] - low[:, 2]))[:, None]
    return np.asarray(points[(points[:, :2] @ spokes.T).argmax(axis=0)])


def _section(ring: np.ndarray) -> tuple[float, float, float, float]:
    """A polygon's area, its centre's coordinates, and its second moment about the first axis through that."""
    (x, y), (next_x, next_y) = ring.T[:2], np.roll(ring, -1, axis=0).T[:2]
    cross = x * next_y - next_x * y
    area = max(cross.sum() / 2, 1e-30)
    across = cross @ (y + next_y) / (6 * area)
    along = cross @ (x + next_x) / (6 * area)
    return area, along, across, cross @ (y * y + y * next_y + next_y**2) / 12 - area * across**2


def _skin(rings: int) -> np.ndarray:
    """Joins that many rings, from the bottom up, and closes both ends."""
    here = np.arange(_SPOKES)
    beside, fan = (here + 1) % _SPOKES, here[1:-1]
    band = np.r_[np.c_[here, beside, beside + _SPOKES], np.c_[here, beside + _SPOKES, here + _SPOKES]]
    bottom = np.c_[0 * fan, fan + 1, fan]
    bands = (band + ring * _SPOKES for ring in range(rings - 1))
    return np.concatenate([bottom, *bands, bottom[:, ::-1] + (rings - 1) * _SPOKES])
