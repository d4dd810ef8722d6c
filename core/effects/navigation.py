"""Keeps a navigation surface up to date as solids leave and come to rest.

Each solid is turned into spans once where it rests. The grid is divided into tiles, and only those that such a change
touches are built again: floors with headroom, joined within a step, and eroded from edges by the agent's radius.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..errors import FlotsamError
from ..geometry.box import box_corners
from ..geometry.edges import edge_numbers
from ..geometry.surface import coincident, cone_volumes, norms
from .settings import Agent
from .spans import Spans, merged, spans_of
from .walkable import Walkable, in_next_column

MOST_CELLS = 1_000_000
_RINGS = 2  # cells eroded from each edge; the centre of the next is 2.5 cells from it
_TILE = 24  # cells
_HALO = _RINGS + 1  # cells around a tile that bear on it
_RESTING_SPEED = 0.1  # m/s
_HEIGHT_STEP = 1e-3  # m

Tile = tuple[int, int]
Solid = tuple[np.ndarray, np.ndarray]  # vertices in the world at time zero, and triangles


def grid_window(bounds: np.ndarray, agent: Agent) -> tuple[float, np.ndarray]:
    """The cell size, and the first and end cell along X and Y."""
    size = agent.radius / (_RINGS + 0.5)
    window = np.array([np.floor(bounds[0, :2] / size), np.ceil(bounds[1, :2] / size)])
    if np.ptp(window, axis=0).prod() > MOST_CELLS:
        cure = "Raise the Agent Radius, or lower the Margin."
        raise FlotsamError(f"The navigation surface would have over {MOST_CELLS:,} cells. {cure}")
    return size, window.astype(np.int64)


class Navigator:
    def __init__(self, agent: Agent, bounds: np.ndarray, scenery: Sequence[Solid], pieces: Sequence[Solid]) -> None:
        """`bounds` is (2, 3), of which X and Y count. Scenery never moves."""
        self.agent, self.tiles_built = agent, 0
        self._cell_size, self._window = grid_window(bounds, agent)
        self._pieces = [_oriented(*piece) for piece in pieces]
        self._boxes = np.reshape([box_corners(each.min(axis=0), each.max(axis=0)) for each, _ in pieces], (-1, 8, 3))
        self._placed = np.full_like(self._boxes, np.nan)  # where each box was when its piece was last put down
        self._contents: defaultdict[Tile, dict[int, Spans]] = defaultdict(dict)
        self._tiles_of: dict[int, list[Tile]] = {}
        self._dirty: set[Tile] = set()
        self._standing: defaultdict[Tile, dict[tuple[int, ...], float]] = defaultdict(dict)  # cells, and since when
        self._gone: list[tuple[float, ...]] = []
        for number, solid in enumerate(scenery):
            self._put(~number, *_oriented(*solid))

    def update(self, time: float, motions: np.ndarray, later: np.ndarray, interval: float) -> None:
        """Takes each piece's (4, 4) motion since time zero, now and an interval later."""
        boxes = _moved(self._boxes, motions)
        rests = norms(_moved(self._boxes, later) - boxes).max(axis=1) <= _RESTING_SPEED * interval
        has_left = norms(boxes - self._placed).max(axis=1) > self._cell_size / 4
        for piece in np.flatnonzero(has_left).tolist():
            self._lift(piece)
        self._placed[has_left] = np.nan
        for piece in np.flatnonzero(np.isnan(self._placed[:, 0, 0]) & rests).tolist():
            corners, is_closed = self._pieces[piece]
            self._put(piece, _moved(corners.reshape(-1, 3), motions[piece]).reshape(-1, 3, 3), is_closed)
            self._placed[piece] = boxes[piece]
        for tile in sorted(self._dirty):
            before, now = self._standing[tile], set(map(tuple, self._build(tile).tolist()))
            self._gone += [(*cell, since, time) for cell, since in before.items() if cell not in now]
            self._standing[tile] = {cell: before.get(cell, time) for cell in sorted(now)}
        self.tiles_built += len(self._dirty)
        self._dirty.clear()

    def surface(self) -> Walkable:
        standing = [(*cell, since, np.inf) for cells in self._standing.values() for cell, since in cells.items()]
        rows = np.array(self._gone + standing, float).reshape(-1, 5)
        centres = (rows[:, :3] + (0.5, 0.5, 0)) * (self._cell_size, self._cell_size, _HEIGHT_STEP)
        return Walkable(self._cell_size, self.agent.step, centres, rows[:, 3], rows[:, 4])

    def _put(self, solid: int, corners: np.ndarray, is_closed: bool) -> None:
        spans = spans_of(corners, is_closed, self._cell_size, self._window, self.agent.slope)
        tiles = self._tiles_of[solid] = []
        if not len(spans.low):
            return
        first, last = (spans.cells.min(axis=0) - _HALO) // _TILE, (spans.cells.max(axis=0) + _HALO) // _TILE
        for x in range(first[0], last[0] + 1):
            strip = spans.where(_is_near(spans.cells[:, 0], x))
            for y in range(first[1], last[1] + 1):
                if (near := _is_near(strip.cells[:, 1], y)).any():
                    self._contents[x, y][solid] = strip.where(near)
                    tiles.append((x, y))
        self._dirty.update(tiles)

    def _lift(self, solid: int) -> None:
        for tile in self._tiles_of.pop(solid):
            del self._contents[tile][solid]
            self._dirty.add(tile)

    def _build(self, tile: Tile) -> np.ndarray:
        """(n, 3) integers: the column and height of each cell of the tile."""
        if not self._contents[tile]:
            return np.empty((0, 3), int)
        agent, spans = self.agent, merged(Spans(*map(np.concatenate, zip(*self._contents[tile].values(), strict=True))))
        is_covered = np.append((spans.cells[1:] == spans.cells[:-1]).all(axis=1), False)
        ceilings = np.where(is_covered, np.roll(spans.low, -1), np.inf)
        # Rubble too steep to stand on can still be stepped over, if it is low. It may lie clear of the floor.
        treads = np.maximum(spans.tread, np.where(np.roll(is_covered, 1), np.roll(spans.tread, 1), -np.inf))
        is_floor = (spans.high - treads <= agent.step + 1e-6) & (ceilings - spans.high >= agent.height)
        cells, floors, ceilings = spans.cells[is_floor], spans.high[is_floor], ceilings[is_floor]

        columns, links = cells @ (1 << 32, 1), np.full((4, len(cells) + 1), -1)  # the last stands for no cell
        for way, offset in enumerate((1 << 32, 1, -(1 << 32), -1)):
            own, other = in_next_column(columns, columns + offset)
            headroom = np.minimum(ceilings[own], ceilings[other]) - np.maximum(floors[own], floors[other])
            passes = (np.abs(floors[own] - floors[other]) <= agent.step) & (headroom >= agent.height)
            links[way, own[passes]] = other[passes]
        is_clear = np.arange(len(cells) + 1) < len(cells)
        for ring in range(_RINGS):  # across edges and across corners by turns, which erodes by an octagon
            diagonals = [links[(way + 1) % 4, links[way]] for way in range(4)] if ring % 2 else []
            is_clear = is_clear & is_clear[np.vstack([links, *diagonals])].all(axis=0)
        kept = is_clear[:-1] & (cells // _TILE == tile).all(axis=1)
        return np.c_[cells[kept], np.rint(floors[kept] / _HEIGHT_STEP).astype(int)]


def _is_near(cells: np.ndarray, tile: int) -> np.ndarray:
    return (cells >= tile * _TILE - _HALO) & (cells < (tile + 1) * _TILE + _HALO)


def _oriented(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, bool]:
    """Its triangles' corners, facing out if it is closed, and whether it is."""
    corners = np.asarray(vertices, float)[triangles]
    is_closed = bool((edge_numbers(triangles)[1] % 2 == 0).all())
    if not is_closed:
        is_closed = bool((edge_numbers(coincident(vertices, 1e-5)[triangles])[1] % 2 == 0).all())
    return (corners[:, ::-1] if is_closed and cone_volumes(corners).sum() < 0 else corners), is_closed


def _moved(points: np.ndarray, motions: np.ndarray) -> np.ndarray:
    return points @ motions[..., :3, :3].swapaxes(-1, -2) + motions[..., None, :3, 3]
