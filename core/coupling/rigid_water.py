"""Bodies, chunks and cars float, sink and make waves."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from ..domain import Arrays, Span
from ..geometry.runs import starts_of
from ..geometry.surface import norms
from ..rigid.setup import Piece, RigidSetup
from ..water.buoyancy import PROBE_COLUMNS, RESULT_ROWS
from ..water.floating_hull import Hull, hull_of, with_convex_parts
from ..water.meshes import is_closed
from ..water.setup import WaterSetup
from ..water.shapes import Shapes, no_shapes, reach_of, skin_of
from ..water.testbed import box, pond_of
from ..world.setup import Setup
from ..world.world import World
from .floaters import Exchange, Floaters, add_pond, any_near, give_loads, pose, take_stock

if TYPE_CHECKING:
    from ..rigid.domain import RigidDomain
    from ..water.domain import WaterDomain

_SEALED = 0.8  # of its fullness: with more water aboard than that, a vessel shows it
# Drag and added mass act at the middle of each triangle. A plate with two to a side would have neither as it rocks
# about their diagonal, and would never stop. So a small flat body is divided as if it were so many cells wide.
_FLAT, _CELLS_ACROSS = 0.25, 6


def couple(rigid: RigidDomain, water: WaterDomain) -> RigidInWater:
    return RigidInWater(rigid, water)


def warm_up() -> None:
    World(Setup({"rigid": RigidSetup((Piece("Cork", *box(0.4)),)), "water": WaterSetup((pond_of(3, 2),))})).step()


class RigidInWater:
    def __init__(self, rigid: RigidDomain, water: WaterDomain) -> None:
        self.rigid, self.water = rigid, water
        count = len(rigid.bodies.mass)
        sizes = (RESULT_ROWS, 3), (4,), (3,), (2,), (2,)
        self.exchange = Exchange(*(np.zeros((count, *size)) for size in sizes))
        self.momentum = np.zeros((1, 3))  # kg m/s that the water has taken from the bodies, buoyancy included
        self._turns = Rotation.from_quat(rigid.pieces.orientation, scalar_first=True).as_matrix()
        self._wheels = rigid.wheels
        outlines = (np.concatenate([self._surface(piece), *self._wheels.get(piece, ())]) for piece in range(count))
        self._radii = np.array(
            [norms(each - centre).max() for each, centre in zip(outlines, rigid.pieces.centre, strict=True)]
        )
        self._fullness = np.zeros(0)  # each shape's fullness, from when they are made
        self._gravity = 0.0  # m/s², in this tick
        self._no_shapes = no_shapes()
        water.add_shapes([piece.name for piece in rigid.setup.pieces], self._pose)

    def may_meet(self, frame: Span) -> bool:
        return self._any_near(frame.duration)

    def before_tick(self, tick: Span) -> None:
        rigid, (floaters, shapes) = self.rigid, self._made
        pose(rigid.bodies, rigid.pieces, floaters, shapes, self.exchange.bulk, self.water.boxes(), tick.duration)
        self.exchange.totals.fill(0)
        gravity = self._gravity = self.water.ponds[0].weather.gravity
        for pond in self.water.ponds:
            state = rigid.bodies, rigid.pieces, floaters, shapes, self._fullness, self.exchange.totals
            add_pond(pond.grid, pond.fields, pond.inland, *state, gravity, tick.duration)
        give_loads(rigid.bodies, rigid.loads, self.exchange, gravity, tick.duration)

    def after_tick(self, tick: Span) -> None:
        take_stock(self.rigid.bodies, self.exchange, self._gravity, tick.duration, self.momentum)

    def save(self) -> Arrays:
        return {
            "memory": self.exchange.memory.copy(),
            "momentum": self.momentum.copy(),
            "fullness": self._fullness.copy(),
        }

    def load(self, state: Arrays) -> None:
        self.exchange.memory[:], self.momentum[:] = state["memory"], state["momentum"]
        self._fullness = state["fullness"].copy()
        if not len(self._fullness):
            self.__dict__.pop("_made", None)

    def _any_near(self, duration: float) -> bool:
        fall = 0.5 * float(np.linalg.norm(self.rigid.gravity)) * duration**2
        boxes = self.water.boxes() + np.array([[-fall], [fall]])
        return any_near(self.rigid.bodies, self.rigid.pieces, self._radii, boxes, duration)

    def _pose(self, span: Span | None) -> tuple[Shapes, float, float]:
        duration = span.duration if span else 0.0
        if not self._any_near(duration):
            return self._no_shapes, 0.0, 1.0
        rigid, (floaters, shapes) = self.rigid, self._made
        pose(rigid.bodies, rigid.pieces, floaters, shapes, self.exchange.bulk, self.water.boxes(), duration)
        return shapes._replace(hollow=shapes.hollow & (self._fullness > _SEALED)), 0.0, 1.0

    @cached_property
    def _made(self) -> tuple[Floaters, Shapes]:
        """Made when a body first nears the water."""
        hulls = self._hulls()
        if not len(self._fullness):
            self._fullness = np.array([hull.fullness for hull in hulls])
        return _join(hulls, self._radii)

    def _surface(self, piece: int) -> np.ndarray:
        """Its vertices in the rest frame."""
        return self.rigid.setup.pieces[piece].vertices @ self._turns[piece].T + self.rigid.pieces.position[piece]

    def _hulls(self) -> list[Hull]:
        setup, volumes, cell = self.rigid.setup, self.rigid.pieces.volume, self.water.finest_cell()
        first_bodies = np.arange(len(volumes)) if setup.piece_bodies is None else setup.piece_bodies
        alone = np.bincount(first_bodies)[first_bodies] == 1  # a chunk of a broken bowl is no boat
        concave = np.bincount(self.rigid.hulls.piece, minlength=len(volumes)) > 1
        hulls = []
        for number, piece in enumerate(setup.pieces):
            may_be_vessel = alone[number] and (concave[number] or not is_closed(piece.vertices[piece.triangles]))
            solid = self._surface(number), piece.triangles, volumes[number]
            hull = hull_of(*solid, cell, may_be_vessel)
            thin, middle, _ = hull.size
            if thin < _FLAT * middle and _CELLS_ACROSS * cell > middle:
                hull = hull_of(*solid, middle / _CELLS_ACROSS, may_be_vessel)
            hulls.append(with_convex_parts(hull, self._wheels.get(number, ())))
        return hulls


def _join(hulls: list[Hull], radii: np.ndarray) -> tuple[Floaters, Shapes]:
    rest = np.concatenate([hull.vertices for hull in hulls])
    vertex_starts = starts_of([len(hull.vertices) for hull in hulls])
    triangles = [hull.triangles + first for hull, first in zip(hulls, vertex_starts, strict=False)]
    thin, middle, _ = np.array([hull.size for hull in hulls]).T
    hollow = np.array([hull.swamped < hull.fullness for hull in hulls])
    reach = np.maximum(reach_of(middle), 1e-4)
    floaters = Floaters(
        radius=radii,
        volume=np.array([hull.volume for hull in hulls]),
        swamped=np.array([hull.swamped for hull in hulls]),
        rest=rest,
        own_reach=reach,
        exposed=np.ones(len(hulls)),
        wet=np.zeros(len(hulls), bool),
        probes=np.zeros((len(rest), PROBE_COLUMNS)),
        results=np.zeros((len(hulls), RESULT_ROWS, 3)),
    )
    shapes = Shapes(
        start=rest.copy(),
        end=rest.copy(),
        triangles=np.concatenate(triangles).astype(np.int32),
        vertex_starts=vertex_starts,
        triangle_starts=starts_of([len(each) for each in triangles]),
        reach=reach.copy(),
        skin=skin_of(thin, middle),
        hollow=hollow,
        active=np.zeros(len(hulls), bool),
    )
    return floaters, shapes
