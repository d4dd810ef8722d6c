"""Keeps the hulls' places, pairs and patches up to date with the bodies."""

import numpy as np

from ...domain import Arrays
from ...errors import FlotsamError
from ...ports.bodies import Bodies, Pieces
from ...scene.colliders import Colliders, Interval
from ..shapes.hulls import Hulls
from .continuous import stir_sleepers, stop_tunnelling
from .hull_contacts import collide_hulls
from .interlocked import find_knots, release_knots
from .mesh_contacts import MeshMemory, collide_meshes
from .pairs import COUNT, LINK, contents, no_pairs, repacked
from .placement import make_shapes, place_hulls
from .terrain import make_terrain
from .tree import empty_tree, sort_hulls

_SORT_AFTER = 12  # ticks of motion, on average over the hulls
_MOST_PAIRS, _MOST_PAIRS_A_HULL = 100_000, 40  # a dense heap has about 12 a hull
_KEPT = ("is_newborn", "knot", "slick")  # the fields of a hull that its body does not decide


class Collision:
    def __init__(self, bodies: Bodies, pieces: Pieces, hulls: Hulls, colliders: Colliders, names: list[str]) -> None:
        self._names = names
        count = len(hulls.piece)
        self._bodies, self._pieces, self.hull_piece = bodies, pieces, hulls.piece
        self.shapes, self.terrain = make_shapes(hulls, pieces), make_terrain(colliders)
        self.tree, self.pairs = empty_tree(count), no_pairs(count)
        self.hull_body = pieces.body[hulls.piece]
        self.has_triangles = len(colliders.mesh.triangles) > 0
        self.has_moving_triangles = colliders.first_moving_triangle < len(colliders.mesh.triangles)
        self._memory = MeshMemory(np.full((count, 3), np.inf), np.zeros((count, 4), np.float32))
        self._crossed = np.zeros(count, bool)
        self._unsorted = 0  # the sum over ticks of the hulls that moved
        self._all_are_stale, self._has_newborn = True, False
        self._has_knots = self._has_slick = False
        sort_hulls(self.tree.order, self.shapes.rest_centre)

    def regroup(self, changed: np.ndarray) -> None:
        """Takes note that pieces have changed body. `changed` lists the bodies that are new."""
        np.take(self._pieces.body, self.hull_piece, out=self.hull_body)
        self.shapes.hulls["is_newborn"][np.isin(self.hull_body, changed)] = 1
        self._all_are_stale = self._has_newborn = True

    def make_slick(self, bodies: np.ndarray, duration: float) -> None:
        self.shapes.hulls["slick"][np.isin(self.hull_body, bodies)], self._has_slick = duration, True

    def place(self, dt: float, velocity: np.ndarray | None = None) -> int:
        """Sweeps the hulls at their bodies' velocities, or at others. Returns the number of hulls that move."""
        every, self._all_are_stale = self._all_are_stale, False
        bodies = self._bodies if velocity is None else self._bodies._replace(velocity=velocity)
        return place_hulls(self.shapes, self.tree, bodies, self.hull_body, dt, every)

    def stir_sleepers(self) -> None:
        stir_sleepers(self.shapes, self.tree, self.terrain, self._bodies.still_time)

    def collide_hulls(self, only_add: bool) -> None:
        while True:
            collide_hulls(self.shapes, self.tree, self.pairs, self._bodies.centre, self._bodies.still_time, only_add)
            if self.pairs.used[0] <= len(self.pairs.links):
                return
            if self.pairs.lists[:, COUNT].sum() > _MOST_PAIRS + _MOST_PAIRS_A_HULL * len(self.hull_body):
                name = self._names[self.hull_piece[np.argmax(self.pairs.lists[:, COUNT])]]
                raise FlotsamError(f'"{name}" lies on the same spot as hundreds of other bodies. Move them apart.')
            self.pairs = repacked(*contents(self.pairs), self.tree.order, len(self.pairs.links) // 2)

    def find_knots(self) -> None:
        """Called at time zero, once the hulls are placed."""
        if np.bincount(self.hull_body[self._bodies.awake[self.hull_body]], minlength=1).max() > 1:
            self.collide_hulls(only_add=False)
            self._has_knots = find_knots(self.shapes.hulls, self.pairs)

    def collide_meshes(self, tick: Interval) -> None:
        if self.has_triangles:
            collide_meshes(self.shapes, self.tree, self.pairs, self.terrain, self._memory, self._bodies, tick)

    def finish(self, tick: Interval, moving: int) -> None:
        """Called once the bodies have moved."""
        if self.has_triangles:
            stop_tunnelling(self.shapes, self.terrain.mesh, self._bodies, tick, self._crossed)
        if self._has_newborn:
            self.shapes.hulls["is_newborn"], self._has_newborn = 0, False
        if self._has_knots:
            self._has_knots = release_knots(self.shapes.hulls, self.pairs)
        if self._has_slick:
            slick = self.shapes.hulls["slick"]
            self._has_slick = bool(np.maximum(slick - tick.duration, 0, out=slick).any())
        self._unsorted += moving
        if self._unsorted > _SORT_AFTER * len(self.hull_body) > _SORT_AFTER * 8:
            sort_hulls(self.tree.order, np.ascontiguousarray(self.shapes.hulls["position"]))
            self._unsorted, self._all_are_stale = 0, True

    def save(self) -> Arrays:
        lists, links, patches = contents(self.pairs)
        state = {"lists": lists, "links": links.view(np.int32), "patches": patches, "order": self.tree.order.copy()}
        state |= {name: self.shapes.hulls[name].copy() for name in _KEPT} | {"unsorted": np.array([self._unsorted])}
        return state | {f"mesh_{name}": array.copy() for name, array in self._memory._asdict().items()}

    def load(self, state: Arrays) -> None:
        self.regroup(np.empty(0, int))
        self.tree.order[:], self._unsorted = state["order"], int(state["unsorted"][0])
        for name in _KEPT:
            self.shapes.hulls[name] = state[name]
        self._has_knots, self._has_slick = bool(state["knot"].any()), bool(state["slick"].any())
        links = np.ascontiguousarray(state["links"]).view(LINK)
        self.pairs = repacked(state["lists"], links, state["patches"], self.tree.order)
        for name, array in self._memory._asdict().items():
            array[:] = state[f"mesh_{name}"]
