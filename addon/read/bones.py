"""Reads an armature's chains and ragdoll, as pieces and joints of the rigid setup."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene

from ...core.bones.linking import Link, Muscles, add_chain, finished, ragdoll_links
from ...core.bones.posing import Poser
from ...core.bones.skeleton import MOST_BONES, ChainSettings, Part
from ...core.errors import FlotsamError
from ...core.rigid.setup import Piece
from .armature import Armature, skinned_by
from .followers import refuse_if_carried
from .leaders import Leaders
from .stage import Stage, settings_from

_NEVER = 10**9


def links_of(armature: Armature, scene: Scene, depsgraph: Depsgraph, model: Piece) -> list[Link]:
    rig, skeleton, pose = armature.rig, armature.skeleton, armature.pose(depsgraph)
    own, links = rig.flotsam.bones, list[Link]()
    roots = {armature.bone(chain.root, "chain"): chain for chain in own.chains}
    chain_of = np.full(len(pose), -1)
    for root in sorted(roots):  # a chain within a chain has its own settings
        chain_of[skeleton.descendants(root)] = root
    if np.count_nonzero(chain_of >= 0) + len(own.parts) > MOST_BONES:
        raise FlotsamError(f'"{rig.name}" has over {MOST_BONES:,} simulated bones. Remove some of its chains.')
    parts = {
        part.bone: settings_from(Part, part) for part in own.parts if chain_of[armature.bone(part.bone, "part")] < 0
    }
    if parts:
        skin = armature.skin(scene, depsgraph)
        skin = type(skin)(*(each[chain_of[skin.bones] < 0] for each in skin))
        links = ragdoll_links(skeleton, skin, list(parts.values()), pose, model)
    for root in sorted(roots):
        add_chain(
            links, skeleton, np.flatnonzero(chain_of == root), settings_from(ChainSettings, roots[root]), pose, model
        )
    return links


class Rig:
    """It keeps each frame's animated pose, since the preview overrides that."""

    def __init__(self, obj: Object, stage: Stage, first_piece: int, leaders: Leaders) -> None:
        refuse_if_carried(obj)
        self.obj, self._stage, self.armature = obj, stage, Armature(obj, stage.depsgraph, stage.metres)
        body, identity, uids = obj.flotsam.body, stage.identity_of(obj), stage.cast.uids
        self._swings = np.zeros(len(self.armature.number) + 1, bool)  # by bone, and last for none
        for chain in obj.flotsam.bones.chains:
            self._swings[:-1] |= self.armature.skeleton.descendants(self.armature.bone(chain.root, "chain"))
        for each in (*stage.cast.by_role["COLLIDER"], *stage.cast.deforming()):
            is_on_bone = each.parent == obj and each.parent_type == "BONE"
            if is_on_bone and self._swings[self.armature.number.get(each.parent_bone, -1)]:
                self._warn_of_follower(each)
        # It passes through the mesh that it deforms, and through all that ignores the armature.
        passed = [uids[each] for each in skinned_by(obj, stage.scene) if each in uids and self._bends(each)]
        passed += [uid for each, uid in uids.items() if identity["uid"] in stage.ignored.by(each)]
        shared = {name: getattr(body, name) for name in ("density", "friction", "restitution", "gravity_scale")}
        model = Piece(obj.name, np.empty(0), np.empty(0), ignore=(*identity["ignore"], *passed), **shared)
        self.links = links_of(self.armature, stage.scene, stage.depsgraph, model)
        if not self.links:
            raise FlotsamError(f'"{obj.name}" has no chain and no ragdoll. Make one, or click Remove.')
        self.pieces, self.joints = finished(self.links, identity["uid"], first_piece)
        self.rows = np.arange(len(self.pieces)) + first_piece
        self.poses = {0: (first := self.armature.pose(stage.depsgraph))}
        self.places = {0: stage.matrix(obj)}  # of the armature itself
        self._muscles, self._inverse_first = Muscles(self.links, first), np.linalg.inv(first)
        self._release_targets = np.empty((0, 3))  # the muscles' targets at the release
        self.poser = Poser(
            self.armature.skeleton, [(-1 if each.is_anchor else each.bone, each.is_part) for each in self.links], first
        )
        self.release = max(math.ceil(stage.timeline.index_at(obj.flotsam.bones.release_frame)), 0)
        for number, link in enumerate(self.links):
            if link.is_anchor or link.is_part:
                self.pieces[number] = piece = replace(self.pieces[number], keyframed=True)
                leaders.follow(obj, piece, self.release if link.is_part else _NEVER, partial(self._motion, link.bone))

    def muscles(self, depsgraph: Depsgraph) -> dict[int, np.ndarray]:
        """For `RigidInputs`. A ragdoll with no strength asks for the pose in which it was let go, so it can sleep."""
        index = self._stage.movers.index
        self.poses[index] = pose = self.armature.pose(depsgraph)
        self.places[index] = self._stage.matrix(self.obj, depsgraph)
        strength = self.obj.evaluated_get(depsgraph).flotsam.bones.strength
        is_part, is_limp = self._muscles.is_part, not strength and index > self.release and self.release in self.poses
        if is_limp and not len(self._release_targets):
            self._release_targets = self._muscles.targets(self.poses[self.release])
        targets = self._release_targets if is_limp and is_part.all() else self._muscles.targets(pose)
        if is_limp:
            targets = np.where(is_part[:, None], self._release_targets, targets)
        rows = np.column_stack([targets.round(5) + 0.0, np.where(is_part, strength, 1)])
        return {joint.uid: row for joint, row in zip(self.joints, rows, strict=True)}

    def carriers(self, obj: Object, mesh: Mesh) -> np.ndarray:
        """For each vertex of a mesh that the rig deforms, the ragdoll's piece that it goes with; or -1."""
        piece = np.full(len(self.poses[0]) + 1, -1)
        own = {link.bone: row for link, row in zip(self.links, self.rows, strict=True) if link.is_part}
        for bone, parent in enumerate(self.armature.skeleton.parents):
            piece[bone] = own.get(bone, piece[parent])
        return np.asarray(piece[self.armature.strongest_bones(obj, mesh)])

    def check_pins(self, obj: Object, mesh: Mesh, weights: np.ndarray) -> None:
        """Of a cloth or a soft body that the rig deforms."""
        if self._swings.any() and self._swings[self.armature.strongest_bones(obj, mesh)][weights > 0].any():
            self._warn_of_follower(obj)

    def _warn_of_follower(self, obj: Object) -> None:
        self._stage.warnings.append(
            f'"{obj.name}" follows a chain of "{self.obj.name}" as it is animated, and not as it swings. '
            f'Use Bake Selected on "{self.obj.name}" first, and then on the rest.'
        )

    def _bends(self, obj: Object) -> bool:
        names = {self.armature.skeleton.names[bone] for bone in np.flatnonzero(self._swings)}
        return obj.flotsam.role == "COLLIDER" and not names.isdisjoint(obj.vertex_groups.keys())

    def _motion(self, bone: int, depsgraph: Depsgraph) -> np.ndarray:
        shown = self.obj.evaluated_get(depsgraph)
        matrix = np.array(shown.pose.bones[self.armature.skeleton.names[bone]].matrix)
        return np.asarray(self._stage.matrix(self.obj, depsgraph) @ matrix @ self._inverse_first[bone])
