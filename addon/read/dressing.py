"""Works out how posed rigs come from their rest poses, for cloth that has a warm-up to be dressed in.

The scene is not touched: skinned vertices are taken back through their blended bone matrices, and forth through those
of each pose on the way. So the way ends exactly at the first frame, whatever else has shaped them.
"""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from bpy.types import Mesh, Modifier, Object
from mathutils import Matrix
from mathutils.bvhtree import BVHTree

from .dependencies import modifiers_above
from .mesh import local_positions, mesh_triangles, weight_table, world_positions

if TYPE_CHECKING:
    from .stage import Stage

_POSES = 13
_AT_REST = 1e-4


class Dressing:
    def __init__(self, stage: "Stage") -> None:
        self._stage = stage
        cloths = [obj for obj in stage.cast.live("CLOTH") if not obj.flotsam.cloth.start_pose]
        self.cloths: set[Object] = set()  # those that are dressed
        self._bones: dict[Object, dict[str, np.ndarray]] = {}  # by rig and name: (poses, 4, 4) from the rest pose
        self._corrections: dict[Object, np.ndarray] = {}  # by rig: (poses, 4, 4)
        self.warm_up = 0.0  # s
        warming = [obj for obj in cloths if obj.flotsam.cloth.warm_up > 0]
        bodies = stage.cast.by_role["COLLIDER"] if warming else []
        worn = {obj: rig_of(obj, modifiers_above(obj)) for obj in cloths} if warming else {}
        for rig in dict.fromkeys(filter(None, [*worn.values(), *map(rig_of, bodies)])):
            if not self._pose(rig):
                continue
            skinned = [obj for obj in cloths if worn[obj] == rig]
            own = [obj for obj in bodies if rig_of(obj) == rig and obj.type == "MESH"]
            unskinned = [obj for obj in warming if not worn[obj] and self._fits_at_rest(obj, own)]
            if not (unskinned or set(skinned) & set(warming)):
                del self._bones[rig]
                continue
            self.cloths.update(skinned, unskinned)
            if not unskinned:
                self._stay_in_place(rig, skinned[0])
        self.warm_up = max((obj.flotsam.cloth.warm_up for obj in self.cloths), default=0.0)

    def moves(self, obj: Object) -> bool:
        return bool(self._bones) and obj.type == "MESH" and rig_of(obj) in self._bones

    def approach(
        self, obj: Object, mesh: Mesh, points: np.ndarray, modifiers: list[Modifier] | None = None
    ) -> np.ndarray:
        """(poses, n, 3) m: from the rest pose to these points of the mesh."""
        rig = rig_of(obj, modifiers)
        if rig is None or rig not in self._bones:
            return np.array([points, points])
        bones = self._bones[rig]
        if bone := _parent_bone(obj, modifiers):
            weights, matrices = np.ones((len(points), 1)), bones[bone][None]
        else:
            groups = [group for group in obj.vertex_groups if _deforms(rig, group.name)]
            weights = weight_table(mesh, [group.index for group in groups])
            matrices = np.reshape([bones[group.name] for group in groups], (-1, _POSES, 4, 4))
        total = weights.sum(axis=1)
        weights = np.c_[weights / np.maximum(total, 1e-9)[:, None], total == 0]
        matrices = np.concatenate([matrices, np.broadcast_to(np.eye(4), (1, _POSES, 4, 4))])
        posed = np.tensordot(weights, matrices[:, -1, :3], 1)
        rest = np.einsum("nij,nj->ni", np.linalg.pinv(posed[..., :3], 0.05), points - posed[..., 3])
        way = np.empty((_POSES, *points.shape))
        for step, correction in enumerate(self._corrections[rig]):
            way[step] = np.einsum(
                "nij,nj->ni",
                np.tensordot(weights, (correction @ matrices[:, step])[:, :3], 1),
                np.c_[rest, np.ones(len(rest))],
            )
        return way + (points - way[-1]) * np.linspace(0, 1, _POSES)[:, None, None]

    def _pose(self, rig: Object) -> bool:
        """Each bone turns evenly about its parent. False if the rig is in its rest pose."""
        evaluated, world = rig.evaluated_get(self._stage.depsgraph), self._stage.matrix(rig)
        if evaluated.data.pose_position == "REST" or not abs(np.linalg.det(world)) > 1e-30:
            return False
        deformed: dict[str, np.ndarray] = {}
        for bone in sorted(evaluated.pose.bones, key=lambda each: len(each.parent_recursive)):
            rest = np.array(bone.bone.matrix_local)
            parent = deformed[bone.parent.name] if bone.parent else np.eye(4)[None]
            own = Matrix((np.linalg.pinv(parent[-1] @ rest) @ np.array(bone.matrix)).tolist())
            steps = [Matrix().lerp(own, fraction) for fraction in np.linspace(0, 1, _POSES)[:-1]]
            deformed[bone.name] = parent @ rest @ np.array([*steps, own]) @ np.linalg.inv(rest)
        if all(np.abs(each[-1] - np.eye(4)).max() < _AT_REST for each in deformed.values()):
            return False
        self._bones[rig] = {name: world @ each @ np.linalg.inv(world) for name, each in deformed.items()}
        self._corrections[rig] = np.broadcast_to(np.eye(4), (_POSES, 4, 4))
        return True

    def _shown(self, obj: Object) -> tuple[Mesh, np.ndarray]:
        mesh = cast(Mesh, obj.evaluated_get(self._stage.depsgraph).data)
        return mesh, world_positions(obj, local_positions(mesh), self._stage.matrix(obj))

    def _fits_at_rest(self, cloth: Object, bodies: list[Object]) -> bool:
        """Whether it crosses them less there than in the first frame's pose, as a blanket over a sleeper does not."""
        mesh, points = self._shown(cloth)
        tree, gain = _tree(mesh, points), 0
        for body in bodies:
            mesh, points = self._shown(body)
            if posed := len(tree.overlap(_tree(mesh, points))):
                rest = self.approach(body, mesh, points)[0]
                gain += posed - len(tree.overlap(_tree(mesh, rest)))
        return gain > 0

    def _stay_in_place(self, rig: Object, cloth: Object) -> None:
        """Removes the whole figure's translation and rotation from the approach, which would fling its clothes."""
        way, corrections = self.approach(cloth, *self._shown(cloth)), np.tile(np.eye(4), (_POSES, 1, 1))
        for correction, points in zip(corrections, way, strict=True):
            centre, goal = points.mean(axis=0), way[-1].mean(axis=0)
            left, _, right = np.linalg.svd((way[-1] - goal).T @ (points - centre))
            correction[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
            correction[:3, 3] = goal - correction[:3, :3] @ centre
        corrections[-1] = np.eye(4)
        self._corrections[rig] = corrections


def rig_of(obj: Object, modifiers: list[Modifier] | None = None) -> Object | None:
    """The armature that deforms it under these modifiers (by default all), or whose bone it is parented to."""
    if rig := _skinning_rig(obj, modifiers):
        return rig
    return obj.parent if _parent_bone(obj, modifiers) else None


def _skinning_rig(obj: Object, modifiers: list[Modifier] | None) -> Object | None:
    for modifier in obj.modifiers if modifiers is None else modifiers:
        if modifier.type == "ARMATURE" and modifier.show_viewport and modifier.object:
            return cast(Object, modifier.object)
    return obj.parent if obj.parent and obj.parent_type == "ARMATURE" else None


def _parent_bone(obj: Object, modifiers: list[Modifier] | None) -> str:
    is_held = obj.parent and obj.parent_type == "BONE" and obj.parent_bone in getattr(obj.parent.data, "bones", ())
    return str(obj.parent_bone) if is_held and not _skinning_rig(obj, modifiers) else ""


def _tree(mesh: Mesh, points: np.ndarray) -> Any:
    return BVHTree.FromPolygons(points.tolist(), mesh_triangles(mesh).tolist())


def _deforms(rig: Object, name: str) -> bool:
    return name in rig.data.bones and bool(rig.data.bones[name].use_deform)
