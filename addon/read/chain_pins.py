"""Pins that go with a rig's chains. The solver blends the bones' pieces for them, as the Armature modifier would.

It takes their targets in the pose of time zero, so the animation of the bones is undone in them.
"""

import numpy as np
from bpy.types import Depsgraph, Mesh, Object
from scipy.sparse import csr_array

from ...core.bones.posing import AnimatedLinks
from ..objects import carrier_of
from .armature import skinning_rigs
from .bones import Rig
from .dependencies import sources_of
from .hooks import hook_weights
from .stage import Stage
from .swing import hold_of, hook_holds

_FLAT = 1e-6  # the determinant of a blend of bones that are half a turn apart, which cannot be undone


class ChainPins:
    """The pins of one cloth or soft body. They follow the chains and do not pull on them.

    A chain's bone is too light for that: cloth would pull on it as if it were free of its joints.
    """

    def __init__(self, rig: Rig, weights: csr_array, link: int) -> None:
        """`weights` are those of `_bone_weights`, and `link` is one of a chain that it goes with."""
        self._rig, self._links, count = rig, AnimatedLinks(rig.links, rig.poses[0]), len(rig.links)
        # What other bones move goes with the chains' anchor, so that all of the cloth jumps with that in a cut.
        base = self._links.base_of(link)
        link_of_bone = np.where(rig.link_of_bone >= 0, rig.link_of_bone, base if rig.links[base].is_anchor else count)
        shares = weights @ csr_array(np.eye(count + 1)[link_of_bone])  # the last column is the scene's
        self._shares, (links, self.shares) = shares, _strongest_first(shares)
        self.carriers = np.append(rig.rows[:count], -1)[links]
        self.leaders = tuple(rig.pieces[row].uid for row, each in enumerate(rig.links) if not each.is_part)

    def unposed(self, points: np.ndarray, vertices: np.ndarray, depsgraph: Depsgraph) -> np.ndarray:
        """Takes the animated `points` of those vertices back to the pose of time zero."""
        motions = np.concatenate([self._links.motions(self._rig.armature.pose(depsgraph)), np.eye(4)[None, :3]])
        blends = (self._shares @ motions.reshape(-1, 12))[vertices].reshape(-1, 3, 4)
        linear, arms = blends[..., :3], points - blends[..., 3]
        linear[np.abs(np.linalg.det(linear)) < _FLAT] = np.eye(3)
        return np.asarray(np.linalg.solve(linear, arms[..., None])[..., 0])


def chain_pins_of(obj: Object, mesh: Mesh, is_guided: np.ndarray, rigs: list[Rig], stage: Stage) -> ChainPins | None:
    """None unless a chain moves a guided vertex. If they can follow only roughly, it notes the object as lagging."""
    found = None
    for rig in (each for each in rigs if each.is_swinging.any() or each.is_loose.any()):
        weights = _bone_weights(rig, obj, mesh)
        is_used = weights[is_guided].sum(axis=0) > 0
        swinging = is_used & rig.is_swinging
        is_free = not (found or carrier_of(obj))  # pins go with one rig or body at most
        is_exact = is_free and _is_plain_blend(rig, obj, swinging)
        if (is_used & rig.is_loose).any() or (swinging.any() and not is_exact):
            stage.lagging[obj] = rig.obj
        if swinging.any() and is_free:
            found = ChainPins(rig, weights, int(rig.link_of_bone[swinging][0]))
    return found


def _bone_weights(rig: Rig, obj: Object, mesh: Mesh) -> csr_array:
    """(vertices, bones + 1), each row adding up to 1. The last column is for what no bone moves."""
    count, width = len(mesh.vertices), len(rig.link_of_bone)

    def all_on(bone: int, shares: np.ndarray) -> csr_array:
        return csr_array((shares, (np.arange(count), np.full(count, bone % width))), (count, width))

    weights = csr_array((count, width))
    if rig.obj in skinning_rigs(obj):
        vertices, bones, values = rig.armature.weights(obj, mesh)
        weights = csr_array((values / np.bincount(vertices, values)[vertices], (vertices, bones)), (count, width))
    weights += all_on(rig.held_bone(hold_of(obj)), 1.0 * (weights.sum(axis=1) == 0))
    for hook, hold in hook_holds(obj).items():
        own = hook_weights(obj, mesh, hook)
        weights = csr_array(weights * (1 - own[:, None])) + all_on(rig.held_bone(hold), own)
    return weights


def _is_plain_blend(rig: Rig, obj: Object, bones: np.ndarray) -> bool:
    """Whether Blender moves the object as `_bone_weights` says, as far as the chosen bones go."""
    skins = [each for each in obj.modifiers if each.type == "ARMATURE" and each.object == rig.obj]
    chosen = (rig.obj.data.bones[rig.armature.skeleton.names[bone]] for bone in np.flatnonzero(bones))
    keys = obj.data.shape_keys
    return not (
        any(each.use_deform_preserve_volume or each.use_bone_envelopes or each.vertex_group for each in skins)
        or (skins and (hold_of(obj) or any(bone.bbone_segments > 1 for bone in chosen)))
        or (keys and rig.obj in sources_of(keys))
        or any(hook.falloff_radius and hook.falloff_type != "NONE" for hook in hook_holds(obj))
    )


def _strongest_first(shares: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """(n, k) columns and values. A row with fewer repeats its first column, with the value 0."""
    shares.eliminate_zeros()
    counts = np.diff(shares.indptr)
    is_used = np.arange(counts.max()) < counts[:, None]
    order = np.lexsort((-shares.data, np.repeat(np.arange(len(counts)), counts)))
    columns, values = np.zeros(is_used.shape, np.int64), np.zeros(is_used.shape)
    columns[is_used], values[is_used] = shares.indices[order], shares.data[order]
    return np.where(is_used, columns, columns[:, :1]), values / values.sum(axis=1, keepdims=True)
