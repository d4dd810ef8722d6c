"""Bodies, chunks and cars float, sink and make waves."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from ..domain import Arrays, Span
from ..geometry.surface import norms
from ..rigid.setup import Piece, RigidSetup
from ..water.buoyancy import PROBE_COLUMNS, RESULT_ROWS
from ..water.hulls import Hull, convex_solid, hull_of
from ..water.setup import WaterSetup
from ..water.shapes import Shapes, no_shapes, reach_of, skin_of, starts_of
from ..water.warmup import TETRAHEDRON, small_pond
from ..world import Setup, World
from .floaters import Exchange, Floaters, add_pond, any_near, give_loads, pose, take_stock

if TYPE_CHECKING:
    from ..rigid.domain import RigidDomain
    from ..water.domain import WaterDomain

_SEALED = 0.8  # of its fullness: with more water aboard than that, a vessel shows it


def couple(rigid: RigidDomain, water: WaterDomain) -> RigidInWater:
    return RigidInWater(rigid, water)


def warm_up() -> None:
    World(Setup({"rigid": RigidSetup((Piece("Cork", *TETRAHEDRON),)), "water": WaterSetup((small_pond(),))})).step()


class RigidInWater:
    def __init__(self, rigid: RigidDomain, water: WaterDomain) -> None:
        self.rigid, self.water = rigid, water
        count = len(rigid.bodies.mass)
        sizes = (RESULT_ROWS, 3), (4,), (3,), (2,), (2,)
        self.exchange = Exchange(*(np.zeros((count, *size)) for size in sizes))
        self.momentum = np.zeros((1, 3))  # kg m/s that the water has taken from the bodies, buoyancy included
        self._wheels = _wheels(water)
        self._owners = np.array([*range(count), *(piece for piece, _ in self._wheels)], np.int32)
        self._radii = rigid.pieces.radius.copy()
        for piece, points in self._wheels:
            self._radii[piece] = max(self._radii[piece], norms(points - rigid.pieces.centre[piece]).max())
        self._fullness = np.zeros(0)  # each shape's fullness, from when they are made
        self._gravity = 0.0  # m/s², in this tick
        self._no_shapes = no_shapes()
        water.add_shapes([rigid.setup.pieces[piece].name for piece in self._owners], self._pose)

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
        return _join(hulls, self._owners)

    def _hulls(self) -> list[Hull]:
        setup, pieces, cell = self.rigid.setup, self.rigid.pieces, self.water.finest_cell()
        turns = Rotation.from_quat(pieces.orientation, scalar_first=True).as_matrix()
        first_bodies = np.arange(len(turns)) if setup.piece_bodies is None else setup.piece_bodies
        alone = np.bincount(first_bodies)[first_bodies] == 1
        concave = np.bincount(self.rigid.hulls.piece, minlength=len(turns)) > 1
        hulls = []
        for number, piece in enumerate(setup.pieces):
            vertices, volume = piece.vertices @ turns[number].T + pieces.position[number], pieces.volume[number]
            thin = volume < 0.2 * np.ptp(piece.vertices, axis=0).prod()
            hulls.append(hull_of(vertices, piece.triangles, volume, cell, alone[number] and (concave[number] or thin)))
        return hulls + [convex_solid(points, cell) for _, points in self._wheels]


def _wheels(water: WaterDomain) -> list[tuple[int, np.ndarray]]:
    """Each wheel's chassis, and points on its rims. In a ford they may be all of a car that is wet."""
    cars, wheels = water.surroundings.domains.get("vehicle"), []
    angles = np.arange(12)[:, None] * np.pi / 6
    for vehicle in cars.setup.vehicles if cars else ():
        for wheel in vehicle.layout.wheels:
            _, up, ahead = np.linalg.svd(wheel.axle[None])[2]
            rim = wheel.hub + wheel.radius * (np.cos(angles) * up + np.sin(angles) * ahead)
            side = wheel.axle * max(wheel.width, 0.05 * wheel.radius) / 2
            wheels.append((vehicle.piece, np.concatenate([rim + side, rim - side])))
    return wheels


def _join(hulls: list[Hull], owners: np.ndarray) -> tuple[Floaters, Shapes]:
    rest = np.concatenate([hull.vertices for hull in hulls])
    vertex_starts = starts_of([hull.vertices for hull in hulls])
    triangles = [hull.triangles + first for hull, first in zip(hulls, vertex_starts, strict=False)]
    thin, middle, _ = np.array([hull.size for hull in hulls]).T
    centres = np.array([hull.vertices.mean(axis=0) for hull in hulls])
    hollow = np.array([hull.swamped < hull.fullness for hull in hulls])
    reach = np.maximum(reach_of(middle), 1e-4)
    floaters = Floaters(
        piece=owners,
        centre=centres,
        radius=np.array([norms(hull.vertices - centre).max() for hull, centre in zip(hulls, centres, strict=True)]),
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
        triangle_starts=starts_of(triangles),
        reach=reach.copy(),
        skin=skin_of(thin, middle),
        hollow=hollow,
        active=np.zeros(len(hulls), bool),
    )
    return floaters, shapes
