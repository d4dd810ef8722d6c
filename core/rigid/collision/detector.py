"""Keeps the hulls' places, pairs and manifolds up to date with the bodies."""

from collections.abc import Sequence

import numpy as np

from ...domain import Arrays
from ...errors import FlotsamError
from ...geometry.runs import owners_of, rows_of, starts_of
from ...ports.bodies import Bodies, Pieces
from ...ports.medium import Identified
from ...scene.colliders import Colliders, Interval
from ..setup import Piece
from ..shapes.hulls import Hulls
from ..tuning import RESORT_AFTER
from .continuous import stop_tunnelling, wake_near_colliders
from .filters import Party, assign_filters
from .hull_contacts import collide_hulls
from .interlocked import find_knots, release_knots
from .mesh_contacts import MeshMemory, collide_meshes
from .pairs import COUNT, FIRST, LINK, contents, no_pairs, repacked, update_pairs
from .placement import CURRENT, RENEW, Schedule, make_shapes, place_hulls, widen_by_bodies
from .sunken import find_sunken, release_sunken
from .terrain import make_terrain
from .tree import BODY, empty_tree, sort_hulls

_MOST_PAIRS, _MOST_PAIRS_A_HULL = 100_000, 40  # a dense heap has about 12 a hull
_KEPT = ("is_newborn", "knot", "skin", "way_out", "top")  # the fields of a hull that its body does not decide


class Collision:
    def __init__(
        self, bodies: Bodies, pieces: Pieces, hulls: Hulls, colliders: Colliders, given: Sequence[Piece]
    ) -> None:
        count, room = len(hulls.piece), len(bodies.mode)
        self._bodies, self._pieces, self._colliders, self._given = bodies, pieces, colliders, given
        self.shapes, self.terrain = make_shapes(hulls, pieces, given), make_terrain(colliders)
        self.tree = empty_tree(count)
        sort_hulls(self.tree.order, self.shapes.rest_centre)
        self.pairs = no_pairs(self.tree.order)
        velocity, floor = np.zeros((room, 3)), np.tile([0.0, 0.0, 1.0], (room, 1))
        self.schedule = Schedule(np.ones(room, bool), np.zeros(room, np.int8), np.zeros(room, bool), velocity, floor)
        self.hull_piece, self.hull_body = hulls.piece, pieces.body[hulls.piece]
        self.has_triangles = len(colliders.mesh.triangles) > 0
        self._has_knots = self._has_newborn = self._has_sunken = False
        self._swept = np.full((6, 8), np.nan, np.float32)  # the boxes of the tree's root, widened by each placement
        self._widest_margin, self._moving = float(self.shapes.hulls["margin"].max()), 0
        self._memory = MeshMemory(np.full((count, 3), np.inf), np.zeros((count, 4), np.float32))
        self._crossed = np.zeros(count, bool)
        self._unsorted = 0  # the hulls that moved, summed over the steps since the last sort
        self._all_are_stale = True
        objects: list[Identified] = [*given, *colliders.members]
        self._ignored = [(each.uid, uid) for each in objects for uid in each.ignore]
        self._piece_uids = np.array([each.uid for each in given], np.int64)
        self.ignore([])

    @property
    def has_moving_colliders(self) -> bool:
        """Whether any collider moves in this frame."""
        return len(self._colliders.stirred) > 0

    def ignore(self, pairs: list[tuple[Party, Party]]) -> None:
        """Sets the pairs that pass through each other, besides those that the objects name."""
        uids, keys = assign_filters(self._piece_uids, self._pieces.body, self._ignored, pairs)
        self.shapes.hulls["uid"] = uids[self.hull_piece]
        self.shapes = self.shapes._replace(ignored=keys)

    def regroup(self, changed: np.ndarray) -> None:
        """Takes note that pieces have changed body. `changed` lists the bodies that are new."""
        np.take(self._pieces.body, self.hull_piece, out=self.hull_body)
        self.shapes.hulls["is_newborn"][np.isin(self.hull_body, changed)] = 1
        self._all_are_stale = self._has_newborn = True

    def teleported(self) -> None:
        self._all_are_stale = True

    def take_out(self, is_gone: np.ndarray) -> None:
        self.shapes.hulls["is_gone"], self._all_are_stale = is_gone[self.hull_piece], True

    def begin_step(self, is_stepping: np.ndarray | bool) -> None:
        schedule = self.schedule
        schedule.is_stepping[:], schedule.velocity[:] = is_stepping, self._bodies.velocity
        schedule.stale[:] = schedule.is_stepping * RENEW

    def place(self, dt: float) -> None:
        """Sweeps the stale hulls along their paths."""
        every, self._all_are_stale = self._all_are_stale, False
        self._moving = place_hulls(
            self.shapes, self.tree, self._bodies, self.schedule, self.hull_body, float(dt), every
        )
        np.fmin(self._swept[:3], self.tree.nodes[0, :3], out=self._swept[:3])
        np.fmax(self._swept[3:], self.tree.nodes[0, 3:BODY], out=self._swept[3:])

    def refresh(self) -> None:
        """Places the hulls where their bodies stand."""
        self.begin_step(True)
        self.place(0.0)

    def restart_sweep(self) -> None:
        if self._all_are_stale:
            self.refresh()
        self._swept[:] = self.tree.nodes[0, :BODY]

    def swept_box(self) -> np.ndarray:
        """(2, 3) m: around the bodies, and all places in which contacts were looked for since the sweep began."""
        if self._all_are_stale:
            self.refresh()
        box = np.array([self._swept[:3].min(axis=1), self._swept[3:].max(axis=1)], float)
        widen_by_bodies(box, self._bodies)
        return box + [[-self._widest_margin], [self._widest_margin]]

    def wake_near_colliders(self) -> None:
        wake_near_colliders(self.shapes, self.tree, self.pairs, self.terrain, self._bodies.still_time)

    def touching(self, bodies: np.ndarray) -> np.ndarray:
        """The bodies that last touched these, and were awake then."""
        lists, links = self.pairs.lists, self.pairs.links
        found = links[rows_of(lists[:, FIRST], lists[:, COUNT])]
        chosen = (found["touches"] != 0) & np.isin(self.hull_body[found["other"]], bodies)
        return np.asarray(self.hull_body[owners_of(starts_of(lists[:, COUNT]))[chosen]])

    def collide_hulls(self) -> None:
        """Afterwards no body is stale."""
        while True:
            update_pairs(self.shapes, self.tree, self.pairs, self.schedule.stale)
            if self.pairs.used[0] <= len(self.pairs.links):
                break
            counts = self.pairs.lists[:, COUNT]
            if counts.sum() > _MOST_PAIRS + _MOST_PAIRS_A_HULL * len(counts):
                name = self._given[self.hull_piece[np.argmax(counts)]].name
                raise FlotsamError(f'"{name}" lies on the same spot as hundreds of other bodies. Move them apart.')
            self.pairs = repacked(*contents(self.pairs), self.tree.order, len(self.pairs.links) // 2)
        collide_hulls(self.shapes, self.tree, self.pairs, self.schedule, self._bodies.centre, self._bodies.still_time)
        self.schedule.stale.fill(CURRENT)

    def find_sunken(self, gravity: np.ndarray) -> np.ndarray:
        """Called at time zero, once the hulls are placed. Returns how deep each body is in a floor."""
        depths = find_sunken(self.shapes, self.terrain, gravity, len(self._bodies.mode))
        self._has_sunken = bool(depths.any())
        return depths

    def find_knots(self) -> None:
        """Called at time zero too. See `interlocked`."""
        self.collide_hulls()
        self._has_knots = find_knots(self.shapes.hulls, self.pairs)

    def collide_meshes(self, step: Interval, chosen: np.ndarray) -> None:
        if self.has_triangles and np.count_nonzero(chosen):
            collide_meshes(self.shapes, self.tree, self.pairs, self.terrain, self._memory, self._bodies, chosen, step)

    def end_step(self, step: Interval) -> None:
        """Called once the bodies have moved."""
        if self.has_triangles:
            stop_tunnelling(self.shapes, self.terrain, self._bodies, step, self._crossed)
        self._unsorted += self._moving
        if self._unsorted > RESORT_AFTER * len(self.hull_body) > RESORT_AFTER * 8:
            sort_hulls(self.tree.order, np.ascontiguousarray(self.shapes.hulls["position"]))
            self._unsorted, self._all_are_stale = 0, True

    def end_tick(self, duration: float) -> None:
        if self._has_newborn:
            self.shapes.hulls["is_newborn"], self._has_newborn = 0, False
        if self._has_knots:
            self._has_knots = release_knots(self.shapes.hulls, self.pairs)
        if self._has_sunken:
            self._has_sunken = release_sunken(self.shapes.hulls, self.pairs)

    def save(self) -> Arrays:
        """Colliders are named by keys, as their numbers change when far ones come and go."""
        lists, links, manifolds = contents(self.pairs)
        touched = self._colliders.triangle_starts[-1 - links["other"][links["other"] < 0]]
        links["other"], links["result"] = np.maximum(links["other"], -1), 0
        state = {
            "lists": lists,
            "links": links.view(np.int32),
            "manifolds": manifolds,
            "floor": self.schedule.floor.copy(),
        }
        state |= {"touched": self._colliders.keys_of(touched), "order": self.tree.order.copy()}
        state |= {name: self.shapes.hulls[name].copy() for name in _KEPT}
        return state | {f"mesh_{name}": array.copy() for name, array in self._memory._asdict().items()}

    def load(self, state: Arrays) -> None:
        self.regroup(np.empty(0, int))
        self.tree.order[:], self.schedule.floor[:] = state["order"], state["floor"]
        for name in _KEPT:
            self.shapes.hulls[name] = state[name]
        self._has_knots = bool(state["knot"].any())
        self._has_sunken = bool(state["way_out"].any())
        links = np.array(state["links"]).view(LINK)
        touched = self._colliders.triangles_of(state["touched"])
        other: np.ndarray = links["other"]
        other[other < 0] = -1 - self._colliders.mesh.owner[touched]
        self.pairs = repacked(state["lists"], links, state["manifolds"], self.tree.order)
        for name, array in self._memory._asdict().items():
            array[:] = state[f"mesh_{name}"]
