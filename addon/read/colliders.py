"""Colliders: the objects with that role, their instances, and baked objects, which live ones cannot move."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from bpy.types import ID, Depsgraph, Object

from ...core.errors import FlotsamError
from ...core.scene.collider import Collider
from ...core.scene.trajectory import Trajectory
from ..objects import is_baked, role_of
from .dependencies import instanced_collection, instances_without_nodes, upstream
from .followers import refuse_if_carried
from .hidden import may_be_disabled, probes_in
from .instances import Instance, Instancer, comes_and_goes, joined_triangles, joined_vertices, read_instances
from .mesh import (
    Shape,
    Shapes,
    check_in_range,
    group_weights,
    local_positions,
    outward,
    own_mesh,
    relative_to,
    world_matrix,
    world_positions,
)
from .motion import may_deform, may_move
from .movers import Mover
from .scenery import Placed, Scenery
from .stage import Stage
from .surface import topology_changed


class ColliderReader:
    def __init__(self, stage: Stage, scenery: Scenery) -> None:
        self._stage, self._view_layer = stage, stage.clock.view_layer
        self._movers: list[Mover] = []
        self._moving_instancers: set[Object] = set()  # the instancers whose instances move
        self._listed: tuple[float, dict[Object, list[Instance]]] | None = None  # those instances, and the frame
        self._sources = _collider_roles(scenery.instancers())
        probes = probes_in(stage.scene)
        instancers = [Instancer(obj, probes.get(obj), takes_all) for obj, takes_all in scenery.instancers().items()]
        scattered, shapes = read_instances(instancers, self._sources, stage.depsgraph), Shapes()
        found = {each: self._read(each, shapes, scattered.get(each.obj, ())) for each in scenery.placed}
        self.colliders = tuple(collider for colliders in found.values() for collider in colliders)
        self._instancers = [each for each in instancers if each.obj in self._moving_instancers]

        with_faces = {obj for each, colliders in found.items() if colliders for obj in (each.obj, *each.holders)}
        for obj in stage.cast.by_role["COLLIDER"]:
            if obj not in with_faces and obj not in scenery.on_ragdolls:
                what = "holds" if instanced_collection(obj) else "has"
                stage.warnings.append(f'"{obj.name}" {what} no faces, so nothing collides with it. Give it some.')
        stage.warnings += filter(None, map(_instancing_warning, instancers))

    def trajectories(self) -> tuple[Trajectory, ...]:
        """Of each collider that moves, in the frame that the stage's movers are at."""
        return tuple([mover.trajectory for mover in self._movers])

    def _matrix(self, placed: Placed, depsgraph: Depsgraph) -> np.ndarray:
        if not placed.holders:
            return self._stage.matrix(placed.obj, depsgraph)
        return placed.outer_matrix(depsgraph, self._stage.metres) @ world_matrix(placed.obj, depsgraph, 1.0)

    def _own_vertices(self, placed: Placed, rest: np.ndarray, deforms: bool, depsgraph: Depsgraph) -> np.ndarray:
        local = rest
        if deforms:
            with own_mesh(placed.obj.evaluated_get(depsgraph)) as mesh:
                local = local_positions(mesh) if mesh else local[:0]
            if len(local) != len(rest):
                raise topology_changed(placed.obj, depsgraph)
        return world_positions(placed.obj, local, self._matrix(placed, depsgraph))

    def _scattered_vertices(
        self, placed: Placed, source: Object | None, count: int, depsgraph: Depsgraph
    ) -> np.ndarray:
        """Of its instances that are copies of that collider, or of none."""
        obj, scene = placed.obj, depsgraph.scene
        if not self._listed or self._listed[0] != scene.frame_current + scene.frame_subframe:
            if not all((each.probe or each.obj).visible_get(view_layer=self._view_layer) for each in self._instancers):
                raise ReferenceError("an instancer has been hidden since the scene was read")
            self._listed = (
                scene.frame_current + scene.frame_subframe,
                read_instances(self._instancers, self._sources, depsgraph),
            )
        copies = [each for each in self._listed[1][obj] if each.source == source]
        vertices = joined_vertices(copies, placed.outer_matrix(depsgraph, self._stage.metres))
        if len(vertices) != count:
            raise FlotsamError(
                f'The instances of "{obj.name}" change in number or in kind at frame {scene.frame_current}. '
                "Keep them all, and move away those that should not collide."
            )
        return check_in_range(obj, vertices)

    def _read(self, placed: Placed, shapes: Shapes, instances: Sequence[Instance]) -> list[Collider]:
        """Its own faces, then its instances, in one collider for each object that they take their settings from."""
        obj, depsgraph, colliders = placed.obj, self._stage.depsgraph, []
        objects, deforms = (obj, *placed.holders), may_deform(obj)
        is_dressed = not placed.holders and self._stage.dressing.moves(obj)
        moves = deforms or is_dressed or any(map(may_move, objects))
        # A bake of cloth blends its frames linearly, and chunks come in thousands.
        is_straight = role_of(obj) in ("CLOTH", "SOFT", "CHUNK") and is_baked(obj) and not placed.holders

        def add(
            vertices: np.ndarray,
            triangles: np.ndarray,
            settings: Object,
            read: Callable[[Depsgraph], np.ndarray],
            is_rigid: bool = False,
            approach: np.ndarray | None = None,
        ) -> None:
            body, identity = settings.flotsam.body, self._stage.identity_of(placed.outermost, (*objects, settings))
            colliders.append(
                Collider(
                    placed.name,
                    vertices,
                    triangles,
                    body.friction,
                    body.restitution,
                    moves,
                    is_rigid,
                    approach=approach,
                    **identity,
                )
            )
            if moves:
                mover = Mover(
                    placed.name, read, vertices, objects, is_rigid, is_straight=is_straight, may_carry=not is_straight
                )
                self._movers.append(self._stage.movers.add(mover))

        evaluated = obj.evaluated_get(depsgraph)
        if placed.collider and len((shape := _touching(obj, evaluated, shapes.of_object(evaluated))).triangles):
            matrix = self._matrix(placed, depsgraph)
            vertices, triangles = world_positions(obj, shape.vertices, matrix), outward(shape.triangles, matrix)
            if moves and not (deforms or is_straight or is_dressed) and np.linalg.det(matrix):
                add(vertices, triangles, placed.collider, relative_to(obj, matrix, partial(self._matrix, placed)), True)
            else:
                own = partial(self._own_vertices, placed, shape.vertices, deforms)
                way = self._stage.dressing.approach(obj, evaluated.data, vertices) if is_dressed else None
                add(vertices, triangles, placed.collider, own, approach=way)
        for source in dict.fromkeys(each.source for each in instances if each.source or placed.collider):
            copies = [each for each in instances if each.source == source]
            outer = placed.outer_matrix(depsgraph, self._stage.metres)
            vertices = check_in_range(obj, joined_vertices(copies, outer))
            # Particles take no heed of their emitter's space, so instances of what moves are listed at each frame.
            self._moving_instancers.update([obj] * moves)
            read = partial(self._scattered_vertices, placed, source, len(vertices))
            add(vertices, joined_triangles(copies, outer), source or placed.collider, read)
        for each in objects if colliders else ():
            refuse_if_carried(each)
        return colliders


def _touching(obj: Object, evaluated: Object, shape: Shape) -> Shape:
    """Without the triangles that its No Contact group leaves out."""
    if not (group := obj.flotsam.body.no_contact_group) or obj.type != "MESH" or not len(shape.triangles):
        return shape
    weights = group_weights(obj, evaluated.data, group, "No Contact group")
    return Shape(shape.vertices, shape.triangles[(weights[shape.triangles] <= 0.5).any(axis=1)])


def _collider_roles(instancers: Mapping[Object, bool]) -> dict[Object, None]:
    """The colliders that they may make copies of."""
    seen: set[ID] = set()
    made_from = (data for obj in instancers for data in upstream(obj, seen))
    return dict.fromkeys(obj for obj in made_from if isinstance(obj, Object) and role_of(obj) == "COLLIDER")


def _instancing_warning(instancer: Instancer) -> str | None:
    obj = instancer.obj
    if may_be_disabled(obj) and instances_without_nodes(obj):
        return (
            f'"{obj.name}" is disabled in viewports, so Blender makes no instances on it to collide with. '
            "Hide it with the eye instead."
        )
    for settings in (system.settings for system in obj.particle_systems):
        if settings.render_type in ("OBJECT", "COLLECTION") and comes_and_goes(settings):
            return f'The particles of "{obj.name}" come and go, so they do not collide. Those of the type Hair do.'
    return None
