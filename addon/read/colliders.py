"""Colliders: the objects with that role, and baked objects, which live ones cannot move."""

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.scene.collider import Collider
from ...core.scene.trajectory import Trajectory
from ..objects import is_baked, owner_of, role_of
from .followers import refuse_if_carried
from .mesh import local_positions, mesh_triangles, outward, world_positions
from .motion import may_deform, may_move
from .stage import Stage
from .surface import topology_changed


class ColliderReader:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._moving: list[tuple[Object, np.ndarray, bool]] = []  # with its local vertices, and whether they change
        cast = stage.cast
        frozen = cast.with_members([obj for obj in cast.simulated() if is_baked(obj)])
        solid = [obj for obj in frozen if role_of(obj) not in ("WATER", "FRACTURE")]  # chunks stand for their source
        found = (self._read(obj) for obj in (*cast.by_role["COLLIDER"], *solid) if obj.type == "MESH")
        self.colliders = tuple(collider for collider in found if collider)

    def vertices(self, depsgraph: Depsgraph) -> tuple[Trajectory, ...]:
        """Those of each collider that moves."""
        moved = []
        for obj, rest, deforms in self._moving:
            local = local_positions(obj.evaluated_get(depsgraph).data) if deforms else rest
            if len(local) != len(rest):
                raise topology_changed(obj, depsgraph)
            moved.append(Trajectory.to(world_positions(obj, local, self._stage.matrix(obj, depsgraph))))
        return tuple(moved)

    def _read(self, obj: Object) -> Collider | None:
        refuse_if_carried(obj)
        mesh, matrix = obj.evaluated_get(self._stage.depsgraph).data, self._stage.matrix(obj)
        if not mesh.polygons:
            if not is_baked(obj):
                self._stage.warnings.append(
                    f'"{obj.name}" has no faces, so nothing collides with it. Realise any instances.'
                )
            return None
        local, deforms, body = local_positions(mesh), may_deform(obj), owner_of(obj).flotsam.body
        moves = deforms or may_move(obj)
        if moves:
            self._moving.append((obj, local, deforms))
        triangles = outward(mesh_triangles(mesh), matrix)
        return Collider(
            obj.name, world_positions(obj, local, matrix), triangles, body.friction, body.restitution, moves
        )
