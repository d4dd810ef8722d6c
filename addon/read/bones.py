"""Reads an armature's chains and ragdoll, as pieces and joints of the rigid setup."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene

from ...core.bones.linking import Link, Muscles, add_chain, finished, ragdoll_links
from ...core.bones.posing import Poser
from ...core.bones.skeleton import MOST_BONES, ChainSettings, Part
from ...core.errors import FlotsamError
from ...core.rigid.setup import Piece
from .animation import varies
from .armature import Armature, skinned_by, skinning_rigs
from .followers import is_rigid_collider, refuse_if_carried
from .hooks import hook_weights
from .leaders import Leaders
from .riders import Load, collider_number, points_by_bone, riders_of
from .stage import Stage, settings_from
from .swing import Hold, Swing, hold_of, hook_holds

_NEVER = 10**9
_LOOK_BACK = 2  # frames before the one at hand that `Movers` may read again


def links_of(
    armature: Armature, scene: Scene, depsgraph: Depsgraph, model: Piece, flesh: Mapping[int, np.ndarray]
) -> list[Link]:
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
        settings = settings_from(ChainSettings, roots[root])
        add_chain(links, skeleton, np.flatnonzero(chain_of == root), settings, pose, model, flesh)
    return links


class Rig:
    """An armature's pieces and joints. It keeps each frame's animated pose, since the preview overrides that."""

    def __init__(self, obj: Object, stage: Stage, first_piece: int, leaders: Leaders) -> None:
        refuse_if_carried(obj)
        self.obj, self._stage, self.armature = obj, stage, Armature(obj, stage.depsgraph, stage.metres)
        body, identity, uids = obj.flotsam.body, stage.identity_of(obj), stage.cast.uids
        self.swing, self._first_piece, names = Swing(obj), first_piece, self.armature.skeleton.names
        self.poses = {0: (first := self.armature.pose(stage.depsgraph))}
        # These, `link_of_bone` and `is_swinging` are by bone, and last for none.
        self._leaders = np.array([self.armature.number.get(self.swing.leaders.get(name), -1) for name in (*names, "")])
        self.is_loose = np.array([name in self.swing.loose for name in (*names, "")])
        loads = list(filter(None, map(self._load_of, stage.cast.by_role["COLLIDER"])))
        # It passes through the mesh that it deforms, and through all that ignores the armature.
        passed = [uids[each] for each in skinned_by(obj, stage.scene) if each in uids and self._bends(each)]
        passed += [uid for each, uid in uids.items() if identity["uid"] in stage.ignored.by(each)]
        shared = {name: getattr(body, name) for name in ("density", "friction", "restitution", "gravity_scale")}
        model = Piece(obj.name, np.empty(0), np.empty(0), ignore=(*identity["ignore"], *passed), **shared)
        self.links = links_of(self.armature, stage.scene, stage.depsgraph, model, points_by_bone(stage, loads))
        if not self.links:
            raise FlotsamError(f'"{obj.name}" has no chain and no ragdoll. Make one, or click Remove.')
        self.pieces, self.joints = finished(self.links, identity["uid"], first_piece)
        self.places = {0: stage.matrix(obj)}  # of the armature itself
        self._muscles, self._inverse_first = Muscles(self.links, first), np.linalg.inv(first)
        self._limp_orders: dict[int, np.ndarray] = {}
        is_weak = not (obj.flotsam.bones.strength or varies(obj, ("flotsam.bones.strength",)))
        self.is_limp_for_good = is_weak and all(link.is_part for link in self.links)  # from its release on
        self.has_readers = True  # whether other inputs depend on its bones
        self.poser = Poser(
            self.armature.skeleton, [(-1 if each.is_anchor else each.bone, each.is_part) for each in self.links], first
        )
        self.release = max(math.ceil(stage.timeline.index_at(obj.flotsam.bones.release_frame)), 0)
        for number, link in enumerate(self.links):
            if link.is_anchor or link.is_part:
                self.pieces[number] = piece = replace(self.pieces[number], keyframed=True)
                leaders.follow(obj, piece, self.release if link.is_part else _NEVER, partial(self._motion, link.bone))

        own = {link.bone: number for number, link in enumerate(self.links) if not link.is_anchor}
        self.link_of_bone = np.array([own.get(leader, -1) for leader in self._leaders])
        self.is_swinging = np.array([*(not link.is_part for link in self.links), False])[self.link_of_bone]
        bones = {bone: (first_piece + number, self.pieces[number]) for bone, number in own.items()}
        riders = [rider for load in loads for rider in riders_of(stage, load, bones, self.pieces)]
        self.riders = dict(enumerate(riders, first_piece + len(self.pieces)))  # by the numbers of their pieces
        self.pieces += [each.piece for each in riders]
        self.rows = np.arange(len(self.pieces)) + first_piece

    def needs_animation(self, index: int) -> bool:
        """Whether its preview must be off while that frame is read, which costs a second evaluation of its skin."""
        return self.has_readers or not self._is_limp_at(index - _LOOK_BACK)

    def _is_limp_at(self, index: int) -> bool:
        return self.is_limp_for_good and index > self.release and self.release in self.poses

    def muscles(self, depsgraph: Depsgraph) -> dict[int, np.ndarray]:
        """The joints' orders. A ragdoll with no strength asks for the pose in which it was let go, so it can sleep."""
        index = self._stage.movers.index
        self.poses[index] = pose = self.armature.pose(depsgraph)
        self.places[index] = self._stage.matrix(self.obj, depsgraph)
        if self._is_limp_at(index):
            self._limp_orders = self._limp_orders or self._orders(index, pose, 0.0)
            return self._limp_orders
        return self._orders(index, pose, self.obj.evaluated_get(depsgraph).flotsam.bones.strength)

    def _orders(self, index: int, pose: np.ndarray, strength: float) -> dict[int, np.ndarray]:
        is_part, is_limp = self._muscles.is_part, not strength and index > self.release and self.release in self.poses
        targets = self._muscles.targets(pose)
        if is_limp and is_part.any():
            targets[is_part] = self._muscles.targets(self.poses[self.release])[is_part]
        rows = np.column_stack([targets.round(5) + 0.0, np.where(is_part, strength, 1)])
        # One that is left out holds its first pose at full strength, and need not be hashed.
        return {
            self.joints[each].uid: rows[each] for each in np.flatnonzero((rows != (0, 0, 0, 1)).any(axis=1)).tolist()
        }

    def carriers(self, obj: Object, mesh: Mesh) -> np.ndarray:
        """For each vertex of a cloth or a soft body, the ragdoll's piece that it goes with; or -1."""
        bones = self._bones_of(obj, mesh)
        return np.where((self.link_of_bone >= 0) & ~self.is_swinging, self._first_piece + self.link_of_bone, -1)[bones]

    def swinging_uids(self) -> set[int]:
        """Of the chains' pieces, and of those that ride on them."""
        rows = {row for row, link in enumerate(self.links, self._first_piece) if not link.is_part}
        rows |= {row for row, rider in self.riders.items() if rider.carrier in rows}
        return {self.pieces[row - self._first_piece].uid for row in rows}

    def held_bone(self, hold: Hold | None) -> int:
        return self.armature.number.get(hold.bone, -1) if hold and hold.rig == self.obj else -1

    def _bones_of(self, obj: Object, mesh: Mesh) -> np.ndarray:
        """For each vertex, the bone that does most to move it; or -1."""
        bones = np.full(len(mesh.vertices), self.held_bone(hold_of(obj)))
        if self.obj in skinning_rigs(obj):
            strongest = self.armature.strongest_bones(obj, mesh)
            bones = np.where(strongest >= 0, strongest, bones)
        for hook, hold in hook_holds(obj).items():
            bones[hook_weights(obj, mesh, hook) > 0.5] = self.held_bone(hold)
        return bones

    def _load_of(self, obj: Object) -> Load | None:
        """Which faces of a collider go with which simulated bones, if it is skinned or fixed to the rig."""
        stage, bone, pose = self._stage, self.held_bone(hold_of(obj)), self.poses[0]
        is_skin = obj.type == "MESH" and self.obj in skinning_rigs(obj) and self._bends(obj)
        if not (is_skin or (bone >= 0 and is_rigid_collider(obj))) or (number := collider_number(obj, stage)) is None:
            return None
        collider = stage.colliders[number]
        bones = np.full(len(collider.triangles), bone)
        if is_skin:
            of_vertices = self._bones_of(obj, obj.evaluated_get(stage.depsgraph).data)
            if len(of_vertices) != len(collider.vertices):  # it has only instances
                return None
            centres = collider.vertices[collider.triangles].mean(axis=1)
            bones = self.armature.skeleton.nearest(pose, centres, of_vertices[collider.triangles])
        if self.is_loose[bones].any():
            stage.lagging[obj] = self.obj
        return Load(number, self._leaders[bones], is_skin)

    def _bends(self, obj: Object) -> bool:
        return obj.flotsam.role == "COLLIDER" and not self.swing.moved.isdisjoint(obj.vertex_groups.keys())

    def _motion(self, bone: int, depsgraph: Depsgraph) -> np.ndarray:
        shown = self.obj.evaluated_get(depsgraph)
        matrix = np.array(shown.pose.bones[self.armature.skeleton.names[bone]].matrix)
        return np.asarray(self._stage.matrix(self.obj, depsgraph) @ matrix @ self._inverse_first[bone])
