"""Bodies, chunks and cars float, sink and make waves."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from ..domain import Arrays, Span
from ..geometry.runs import starts_of
from ..geometry.surface import norms
from ..ports.bodies import DYNAMIC, KINEMATIC, Bodies
from ..ports.medium import meet
from ..ports.solids import Solids
from .boats.helm import Helm
from .buoyancy import PROBE_COLUMNS, RESULT_ROWS
from .floaters import Exchange, Floaters, add_pond, any_near, give_loads, note_other_forces, pose
from .floating_hull import Hull, boat_hull, hull_of, with_convex_parts
from .meshes import is_closed
from .pond import Displacer
from .settings import WATER_DENSITY
from .shapes import Shapes, reach_of, skin_of
from .tuning import DRY_FULLNESS, WRECK_DENSITY

if TYPE_CHECKING:
    from .medium import PondMedium

# Drag and added mass act at the middle of each triangle. A plate with two to a side would have neither as it rocks
# about their diagonal, and would never stop. So a small body that is flatter than _FLAT is divided as if it were
# _CELLS_ACROSS cells wide.
_FLAT, _CELLS_ACROSS = 0.25, 6


class Floating:
    """Passes what the ponds do on to the solids. A body may lie in several at once."""

    def __init__(self, solids: Solids, media: Sequence[PondMedium]) -> None:
        self.solids, count = solids, len(solids.solids)
        sizes = (RESULT_ROWS, 3), (4,), (3,), (2,), (), (), (), (3,)
        self.exchange = Exchange(*(np.zeros((count, *size)) for size in sizes))
        self.flooded = np.zeros(count)  # the fullness that each piece has lost
        rotations = Rotation.from_quat(solids.pieces.orientation, scalar_first=True).as_matrix()
        self._surfaces = [  # in the rest frame
            np.einsum("ij,nj->ni", rotation, solid.vertices) + position
            for solid, rotation, position in zip(solids.solids, rotations, solids.pieces.position, strict=True)
        ]
        self._rims = {piece: list(wheels.rims) for piece, wheels in solids.wheels.items()}
        outlines = (np.concatenate([each, *self._rims.get(piece, ())]) for piece, each in enumerate(self._surfaces))
        radii = [norms(each - centre).max() for each, centre in zip(outlines, solids.pieces.centre, strict=True)]
        self._weighed = solids.pieces.mass * [solid.gravity_scale for solid in solids.solids]  # kg
        self._shapes = [PieceShapes(self, medium, np.array(radii)) for medium in media]
        for medium, shapes in zip(media, self._shapes, strict=True):
            medium.pieces = shapes
        self._key, self._is_wet = f"{solids.solids[0].uid}/floating.", False
        self._left = self._copy_of_poses()
        self._helms = [Helm(solids, piece) for piece, each in enumerate(solids.solids) if each.boat]
        solids.before_tick.insert(0, self._before_tick)  # the hooks of air and tyres read these loads

    def after_tick(self, tick: Span) -> None:
        if self._is_wet:
            note_other_forces(self.solids.bodies, self.exchange, tick.duration)
            for shapes in self._shapes:
                shapes.push_back(self.exchange.taken)
        else:
            self.exchange.memory.fill(0)
        if tick.last == 1:
            self._left = self._copy_of_poses()

    def save(self) -> Arrays:
        progress = np.array([helm.progress for helm in self._helms])
        state = {"memory": self.exchange.memory.copy(), "flooded": self.flooded.copy(), "progress": progress}
        return {self._key + name: array for name, array in state.items()}

    def load(self, state: Arrays) -> None:
        """Solids that have met no pond so far come without a state."""
        self.exchange.memory[:], self.flooded[:] = (state.get(self._key + name, 0) for name in ("memory", "flooded"))
        for helm, progress in zip(self._helms, state.get(f"{self._key}progress", ()), strict=False):
            helm.progress = float(progress)
        self._left = self._copy_of_poses()

    def hull(self, piece: int, cell: float, is_alone: bool) -> Hull:
        """A piece that `is_alone` in its body may be a vessel: a chunk of a broken bowl is no boat."""
        solids, vertices, triangles = self.solids, self._surfaces[piece], self.solids.solids[piece].triangles
        if boat := solids.solids[piece].boat:
            return boat_hull(boat.hull + solids.pieces.position[piece], boat.faces, cell)
        may_be_vessel = is_alone and (solids.is_concave[piece] or not is_closed(vertices[triangles]))
        solid = vertices, triangles, solids.pieces.volume[piece]
        hull = hull_of(*solid, cell, may_be_vessel)
        thin, middle, _ = hull.size
        if thin < _FLAT * middle and _CELLS_ACROSS * cell > middle:
            hull = hull_of(*solid, middle / _CELLS_ACROSS, may_be_vessel)
        if time := solids.solids[piece].flooding_time:
            swamped = min(solids.pieces.mass[piece] / (WRECK_DENSITY * hull.volume), hull.swamped)
            hull = hull._replace(swamped=swamped, leak=(hull.fullness - swamped) / time)
        return with_convex_parts(hull, self._rims.get(piece, ()))

    def _copy_of_poses(self) -> Bodies:
        bodies = self.solids.bodies
        return bodies._replace(centre=bodies.centre.copy(), orientation=bodies.orientation.copy())

    def _before_tick(self, tick: Span) -> None:
        solids, exchange = self.solids, self.exchange
        if tick.first == 0:
            self._find_jumps()
        for shapes in self._shapes:
            shapes.is_wet = shapes.place(solids.bodies, tick.duration)
        wet = [shapes for shapes in self._shapes if shapes.is_wet]
        self._is_wet = bool(wet)
        if not wet:
            return
        exchange.totals.fill(0)
        for shapes in wet:
            shapes.medium.catch_up_with(tick)
            pond, own = shapes.medium.pond, (solids.bodies, solids.pieces, *shapes.made, self.flooded, exchange)
            add_pond(pond.grid, pond.fields, pond.inland, *own, pond.weather.gravity, tick.duration)
        exchange.weight[:] = np.bincount(solids.pieces.body, self._weighed, len(self._weighed)) * -solids.gravity[2]
        give_loads(solids.bodies, solids.loads, exchange, tick.duration)
        for helm in self._helms:
            helm.drive(exchange, tick)

    def _find_jumps(self) -> None:
        """A cut has taken a keyframed body from where the last frame left it."""
        now, left = self.solids.bodies, self._left
        jumped = now.mode == KINEMATIC
        if jumped.any():
            jumped &= (now.centre != left.centre).any(axis=1) | (now.orientation != left.orientation).any(axis=1)
        for shapes in self._shapes:
            shapes.have_jumped = bool(jumped.any()) and any(
                shapes.place(bodies, 0.0) and shapes.made[1].active[jumped[self.solids.pieces.body]].any()
                for bodies in (left, now)
            )


class PieceShapes:
    """All pieces, as one pond meets them."""

    def __init__(self, floating: Floating, medium: PondMedium, radii: np.ndarray) -> None:
        self._floating, self._solids, self.medium = floating, floating.solids, medium
        self._own_radii = np.where([meet(medium, solid) for solid in floating.solids.solids], radii, -np.inf)
        self._radii = self._own_radii.copy()  # also -inf for the pieces that have been taken out
        self._too_large = np.zeros(len(radii), bool)
        self.have_jumped = False  # into the pond, out of it or within it, as this frame began
        self.is_wet = False  # whether any may be, in this tick

    @cached_property
    def made(self) -> tuple[Floaters, Shapes]:
        """When a body first nears the water."""
        bodies, cell = self._solids.first_bodies, self.medium.resolution
        is_alone = np.bincount(bodies)[bodies] == 1
        return _join([self._floating.hull(piece, cell, each) for piece, each in enumerate(is_alone)], self._radii)

    def place(self, bodies: Bodies, duration: float) -> bool:
        """Returns whether any has been in the pond's box within this time."""
        pieces, box = self._solids.pieces, self.medium.box()
        self._radii[:] = np.where(self._solids.is_gone, -np.inf, self._own_radii)
        return any_near(bodies, pieces, self._radii, box, duration) and pose(bodies, pieces, *self.made, box, duration)

    def displacer(self, duration: float) -> Displacer | None:
        """For the time that has just passed."""
        if not self.place(self._solids.bodies, duration):
            return None
        floaters, shapes = self.made
        is_dry = floaters.fullness - self._floating.flooded > DRY_FULLNESS
        pieces = self._solids.pieces
        # Only static, kinematic and sinking bodies dam a flood. The others slow it by their drag.
        dams = (self._solids.bodies.mode[pieces.body] != DYNAMIC) | (pieces.mass > WATER_DENSITY * floaters.volume)
        return Displacer(shapes._replace(hollow=shapes.hollow & is_dry), self._too_large, dams=dams)

    def push_back(self, taken: np.ndarray) -> None:
        """A flood loses the (bodies, 3) impulses that they have taken from it."""
        if self.medium.pond.flood and self.is_wet and len(wet := np.flatnonzero(self.made[0].wet)):
            shapes = self.made[1]
            ends = [each.reduceat(shapes.end, shapes.vertex_starts[:-1])[wet] for each in (np.minimum, np.maximum)]
            self.medium.pond.flood.push(np.stack(ends, axis=1), -taken, self._solids.pieces.body[wet])

    def too_large(self) -> list[str]:
        return [self._solids.solids[piece].name for piece in np.flatnonzero(self._too_large)]

    def save(self) -> Arrays:
        return {"pieces.too_large": self._too_large.copy()}

    def load(self, state: Arrays) -> None:
        self._too_large[:] = state.get("pieces.too_large", False)


def _join(hulls: list[Hull], radii: np.ndarray) -> tuple[Floaters, Shapes]:
    rest = np.concatenate([hull.vertices for hull in hulls])
    vertex_starts = starts_of([len(hull.vertices) for hull in hulls])
    triangles = [hull.triangles + first for hull, first in zip(hulls, vertex_starts, strict=False)]
    thin, middle, _ = np.array([hull.size for hull in hulls], float).T
    hollow = np.array([hull.is_hollow for hull in hulls])
    reach = np.maximum(reach_of(middle), 1e-4)
    floaters = Floaters(
        radius=radii,
        volume=np.array([hull.volume for hull in hulls]),
        fullness=np.array([hull.fullness for hull in hulls]),
        swamped=np.array([hull.swamped for hull in hulls]),
        leak=np.array([hull.leak for hull in hulls]),
        rest=rest,
        own_reach=reach,
        exposed=np.ones(len(hulls)),
        bulk=np.zeros((len(hulls), 2)),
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
