"""Colliders: the objects with that role, their instances, and baked objects, which live ones cannot move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import ID, Depsgraph, Object

from ...core.errors import FlotsamError
from ...core.scene.collider import Collider
from ...core.scene.trajectory import Trajectory
from ..objects import role_of
from .dependencies import instanced_collection, instances_without_nodes, upstream
from .followers import refuse_if_carried
from .hidden import may_be_disabled, probes_in
from .identity import identity_of
from .instances import Instance, Instancer, comes_and_goes, joined_triangles, joined_vertices, read_instances
from .mesh import Shapes, check_in_range, local_positions, outward, own_mesh, world_matrix, world_positions
from .motion import may_deform, may_move
from .scenery import Placed, Scenery
from .stage import Stage
from .surface import topology_changed


@dataclass(frozen=True)
class _Mover:
    """Where a moving collider's vertices come from."""

    placed: Placed
    rest: np.ndarray  # (n, 3) in the object's own space, at time zero
    deforms: bool
    is_scattered: bool = False  # they are those of its instances, and not its own
    source: Object | None = None  # the collider that those instances are copies of


class ColliderReader:
    def __init__(self, stage: Stage, scenery: Scenery) -> None:
        self._stage, self._view_layer = stage, stage.clock.view_layer
        self._movers: list[_Mover] = []
        self._sources = _collider_roles(scenery.instancers())
        probes = probes_in(stage.scene)
        instancers = [Instancer(obj, probes.get(obj), takes_all) for obj, takes_all in scenery.instancers().items()]
        scattered, shapes = read_instances(instancers, self._sources, stage.depsgraph), Shapes()
        found = {each: self._read(each, shapes, scattered.get(each.obj, ())) for each in scenery.placed}
        self.colliders = tuple(collider for colliders in found.values() for collider in colliders)
        restless = {each.placed.obj for each in self._movers if each.is_scattered and each.deforms}
        self._instancers = [each for each in instancers if each.obj in restless]

        with_faces = {obj for each, colliders in found.items() if colliders for obj in (each.obj, *each.holders)}
        for obj in stage.cast.by_role["COLLIDER"]:
            if obj not in with_faces:
                what = "holds" if instanced_collection(obj) else "has"
                stage.warnings.append(f'"{obj.name}" {what} no faces, so nothing collides with it. Give it some.')
        stage.warnings += filter(None, map(_instancing_warning, instancers))

    def vertices(self, depsgraph: Depsgraph) -> tuple[Trajectory, ...]:
        """Those of each collider that moves."""
        if not all((each.probe or each.obj).visible_get(view_layer=self._view_layer) for each in self._instancers):
            raise ReferenceError("an instancer has been hidden since the scene was read")
        scattered = read_instances(self._instancers, self._sources, depsgraph)
        return tuple(Trajectory.to(self._vertices(mover, scattered, depsgraph)) for mover in self._movers)

    def _vertices(self, mover: _Mover, scattered: Mapping[Object, list[Instance]], depsgraph: Depsgraph) -> np.ndarray:
        obj, outer = mover.placed.obj, mover.placed.outer_matrix(depsgraph, self._stage.metres)
        if mover.is_scattered and mover.deforms:
            vertices = joined_vertices([each for each in scattered[obj] if each.source == mover.source], outer)
            if len(vertices) != len(mover.rest):
                raise FlotsamError(
                    f'The instances of "{obj.name}" change in number or in kind at frame '
                    f"{depsgraph.scene.frame_current}. Keep them all, and move away those that should not collide."
                )
            return check_in_range(obj, vertices)
        local = mover.rest
        if mover.deforms:
            with own_mesh(obj.evaluated_get(depsgraph)) as mesh:
                local = local_positions(mesh) if mesh else local[:0]
            if len(local) != len(mover.rest):
                raise topology_changed(obj, depsgraph)
        return world_positions(obj, local, outer @ world_matrix(obj, depsgraph, 1.0))

    def _read(self, placed: Placed, shapes: Shapes, instances: Sequence[Instance]) -> list[Collider]:
        """Its own faces, then its instances, in one collider for each object that they take their settings from."""
        obj, depsgraph, colliders = placed.obj, self._stage.depsgraph, []
        outer, own = placed.outer_matrix(depsgraph, self._stage.metres), world_matrix(obj, depsgraph, 1.0)
        deforms = may_deform(obj)
        moves = deforms or any(map(may_move, (obj, *placed.holders)))

        def add(vertices: np.ndarray, triangles: np.ndarray, settings: Object, mover: _Mover) -> None:
            body, identity = settings.flotsam.body, identity_of(placed.outermost, self._stage.cast)
            colliders.append(
                Collider(placed.name, vertices, triangles, body.friction, body.restitution, moves, **identity)
            )
            self._movers += [mover] * moves

        if placed.collider and len((shape := shapes.of_object(obj.evaluated_get(depsgraph))).triangles):
            vertices, triangles = (
                world_positions(obj, shape.vertices, outer @ own),
                outward(shape.triangles, outer @ own),
            )
            add(vertices, triangles, placed.collider, _Mover(placed, shape.vertices, deforms))
        for source in dict.fromkeys(each.source for each in instances if each.source or placed.collider):
            copies = [each for each in instances if each.source == source]
            vertices = check_in_range(obj, joined_vertices(copies, outer))
            # Particles take no heed of their emitter's space, so instances of what moves are listed at each frame.
            mover = _Mover(placed, vertices, moves, is_scattered=True, source=source)
            add(vertices, joined_triangles(copies, outer), source or placed.collider, mover)
        for each in (obj, *placed.holders) if colliders else ():
            refuse_if_carried(each)
        return colliders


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
