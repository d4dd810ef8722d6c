"""The role of an armature with swinging chains or a ragdoll."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from bpy.types import Context, Object

from ...core.errors import FlotsamError
from ..blender.units import metres_in_a_unit
from ..objects import is_baked
from ..read.armature import Armature
from ..stored.bone_preview import hide_bones
from .role import Role, check_free_for, give_role


def check_rig(obj: Object | None) -> Object:
    if obj is None or obj.type != "ARMATURE":
        problem = f'"{obj.name}" is not an armature' if obj else "No object is active"
        raise FlotsamError(f"{problem}. Click on an armature.")
    check_free_for(obj, "BONES")
    if is_baked(obj):
        raise FlotsamError(f'"{obj.name}" is baked. Click Free Bake first.')
    return obj


def make_chains(context: Context, rig: Object, roots: Sequence[str]) -> None:
    armature = Armature(rig, context.evaluated_depsgraph_get(), 1.0)
    if not roots:
        raise FlotsamError(
            f'No bone of "{rig.name}" is selected. Select the first bone that should swing, in Pose Mode.'
        )
    for root in roots:
        armature.bone(root, "chain")
    give_role(context.scene, [rig], "BONES")
    own = rig.flotsam.bones
    for root in (each for each in roots if all(chain.root != each for chain in own.chains)):
        own.chains.add().root = root
        own.active_chain = len(own.chains) - 1


def make_ragdoll(context: Context, rig: Object, release_frame: int) -> None:
    """On a ragdoll, it fits the parts afresh."""
    from ...core.bones.fitting import choose_parts  # late: it brings in scipy

    depsgraph = context.evaluated_depsgraph_get()
    armature = Armature(rig, depsgraph, metres_in_a_unit(context.scene))
    skin, is_free = armature.skin(context.scene, depsgraph), np.ones(len(armature.number), bool)
    for chain in rig.flotsam.bones.chains if rig.is_property_set("flotsam") else ():
        is_free &= ~armature.skeleton.descendants(armature.bone(chain.root, "chain"))
    if not is_free[skin.bones].any():
        raise FlotsamError(f'All of "{rig.name}" swings as chains. Remove a chain first.')
    parts = choose_parts(armature.skeleton, skin, is_free)
    give_role(context.scene, [rig], "BONES")
    own = rig.flotsam.bones
    own.parts.clear()
    own.release_frame = release_frame
    for part in parts:
        stored = own.parts.add()
        for name, value in asdict(part).items():
            setattr(stored, name, value)


def _take(rig: Object) -> None:
    hide_bones([rig])
    rig.flotsam.bones.chains.clear()
    rig.flotsam.bones.parts.clear()


ROLES = (Role("BONES", take=_take),)
