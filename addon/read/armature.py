"""Reads an armature's bones, its pose and its skin."""

import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene

from ...core.bones.skeleton import Skeleton, Skin
from ...core.errors import FlotsamError
from ..objects import role_of
from .mesh import local_positions, read_array, world_matrix, world_positions
from .swing import Hold, Swing, hold_of, hook_holds, is_live_rig


class Armature:
    def __init__(self, rig: Object, depsgraph: Depsgraph, metres: float) -> None:
        if rig.data.is_editmode:
            raise FlotsamError(f'"{rig.name}" is in Edit Mode. Switch to Object Mode or Pose Mode to go on simulating.')
        self.rig, self._metres = rig, metres
        bones = sorted(rig.data.bones, key=lambda bone: len(bone.parent_recursive))
        names = [bone.name for bone in bones]
        self._rows = np.array([rig.pose.bones.find(name) for name in names], int)
        self.number = {name: number for number, name in enumerate(names)}
        parents = np.array([self.number[bone.parent.name] if bone.parent else -1 for bone in bones], int)
        rest = world_matrix(rig, depsgraph, metres) @ np.reshape([bone.matrix_local for bone in bones], (-1, 4, 4))
        if not (len(rest) and np.abs(np.linalg.det(rest)).min() > 0):
            raise FlotsamError(f'"{rig.name}" has no bones, or is scaled to zero. Give it bones and a scale.')
        self.skeleton = Skeleton(names, parents, np.array([bone.length for bone in bones]), rest)

    def pose(self, depsgraph: Depsgraph) -> np.ndarray:
        own = read_array(self.rig.evaluated_get(depsgraph).pose.bones, "matrix", np.float32, 16).reshape(-1, 4, 4)
        pose = world_matrix(self.rig, depsgraph, self._metres) @ own[self._rows].swapaxes(1, 2)
        if len(flat := np.flatnonzero(~(np.abs(np.linalg.det(pose)) > 0))):  # a way to hide what a bone carries
            pose[flat, :3, :3] = 1e-6 * self.skeleton.rest[flat, :3, :3]
        return np.asarray(pose)

    def bone(self, name: str, purpose: str) -> int:
        if name not in self.number:
            raise FlotsamError(f'"{self.rig.name}" has no bone "{name}". Choose another for its {purpose}.')
        return self.number[name]

    def weights(self, obj: Object, mesh: Mesh) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The vertex, the deforming bone and the value of each weight above zero, in one of the object's meshes."""
        bones = self.rig.data.bones
        of_group = {
            each.index: self.number[each.name]
            for each in obj.vertex_groups
            if each.name in bones and bones[each.name].use_deform
        }
        entries = [
            (vertex.index, of_group[each.group], each.weight)
            for vertex in mesh.vertices
            for each in vertex.groups
            if each.group in of_group and each.weight > 0
        ]
        vertices, numbers, values = np.reshape(entries, (-1, 3)).T
        return vertices.astype(int), numbers.astype(int), values

    def strongest_bones(self, obj: Object, mesh: Mesh | None = None) -> np.ndarray:
        """For each vertex of the object's mesh, or of that one, the bone with the most weight; or -1."""
        mesh = mesh or obj.data
        (vertices, bones, values), strongest = self.weights(obj, mesh), np.full(len(mesh.vertices), -1)
        rising = np.lexsort((bones, values))
        strongest[vertices[rising]] = bones[rising]
        return strongest

    def skin(self, scene: Scene, depsgraph: Depsgraph) -> Skin:
        points, bones = [np.empty((0, 3))], [np.empty(0, int)]
        for obj in skinned_by(self.rig, scene):
            if role_of(obj) != "CLOTH" and not obj.hide_render:
                points.append(
                    world_positions(obj, local_positions(obj.data), world_matrix(obj, depsgraph, self._metres))
                )
                bones.append(self.strongest_bones(obj))
        skin = Skin(np.concatenate(points), np.concatenate(bones))
        if np.count_nonzero(skin.bones >= 0) < 4:
            raise FlotsamError(
                f'"{self.rig.name}" deforms no mesh, so a ragdoll would have no shape. Parent one to it, with weights.'
            )
        return Skin(*(each[skin.bones >= 0] for each in skin))


def rigs_of(obj: Object) -> list[Object]:
    """The armatures whose bones deform it, hold it, or hold its hooks."""
    return [*skinning_rigs(obj), *(hold.rig for hold in (hold_of(obj), *hook_holds(obj).values()) if hold)]


def carrying_rigs(obj: Object) -> list[Object]:
    """Those of them whose simulated bones may move it."""
    holds = {hold_of(obj), *hook_holds(obj).values()}
    holds |= {Hold(rig, group.name) for rig in skinning_rigs(obj) for group in obj.vertex_groups}
    live = filter(is_live_rig, rigs_of(obj))
    return [rig for rig in live if any(Hold(rig, bone) in holds for bone in Swing(rig).moved)]


def skinning_rigs(obj: Object) -> list[Object]:
    rigs = [each.object for each in obj.modifiers if each.type == "ARMATURE" and each.show_viewport and each.object]
    return [*rigs, obj.parent] if obj.parent and obj.parent_type == "ARMATURE" else rigs


def skinned_by(rig: Object, scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if obj.type == "MESH" and rig in skinning_rigs(obj)]
