"""Which bones the solver moves, and which objects are fixed to a bone. The scene itself is read as it is animated."""

from typing import NamedTuple

from bpy.types import Modifier, Object, PoseBone

from ..objects import MEMBER_ROLES, SOLID_ROLES, is_baked, role_of
from .animation import varies
from .hooks import hooks_of

_OWN_MOTION = ("location", "rotation_", "scale", "delta_", "constraints")
_CHILD_OF_CHANNELS = [f"use_{channel}_{axis}" for channel in ("location", "rotation") for axis in "xyz"]
_COINCIDENT = 0.01  # of a bone's length


class Hold(NamedTuple):
    rig: Object
    bone: str


def is_live_rig(obj: Object | None) -> bool:
    return role_of(obj) == "BONES" and obj.type == "ARMATURE" and not is_baked(obj)


def hold_of(obj: Object) -> Hold | None:
    """The bone that it is fixed to, through parents and Child Of constraints, with no motion of its own."""
    seen = set()
    while obj and obj not in seen and role_of(obj) not in (*SOLID_ROLES, *MEMBER_ROLES):
        seen.add(obj)
        constraints = [each for each in obj.constraints if not each.mute]
        if constraints and not obj.parent and len(constraints) == 1 and _is_plain_child_of(constraints[0]):
            holder, bone = constraints[0].target, constraints[0].subtarget  # type: ignore[attr-defined]
        elif obj.parent and not constraints and obj.parent_type in ("OBJECT", "BONE"):
            holder, bone = obj.parent, obj.parent_bone if obj.parent_type == "BONE" else ""
        else:
            return None
        if varies(obj, _OWN_MOTION):
            return None
        if bone:
            return Hold(holder, bone) if holder.type == "ARMATURE" else None
        obj = holder
    return None


def hook_holds(obj: Object) -> dict[Modifier, Hold]:
    """Its hooks that are fixed to a bone."""
    holds = {
        hook: Hold(hook.object, hook.subtarget) if hook.subtarget else hold_of(hook.object)  # type: ignore[attr-defined]
        for hook in hooks_of(obj)
    }
    return {hook: hold for hook, hold in holds.items() if hold}


def _is_plain_child_of(constraint: object) -> bool:
    is_whole = all(getattr(constraint, name, False) for name in (*_CHILD_OF_CHANNELS, "target"))
    return is_whole and getattr(constraint, "influence", 0) == 1


class Swing:
    """The bones of a rig whose pose depends on its chains and its ragdoll, by name."""

    def __init__(self, rig: Object) -> None:
        own, bones = rig.flotsam.bones, sorted(rig.pose.bones, key=lambda bone: len(bone.parent_recursive))
        roots, parts, chained = {each.root for each in own.chains}, {each.bone for each in own.parts}, set[str]()
        for bone in bones:
            if bone.name in roots or (bone.parent and bone.parent.name in chained):
                chained.add(bone.name)
        simulated = [bone for bone in bones if bone.name in chained or bone.name in parts]
        self.moved = {bone.name for bone in simulated}
        sources = {bone: _sources(bone) for bone in bones if bone.name not in self.moved}
        while more := {bone.name for bone, names in sources.items() if names & self.moved} - self.moved:
            self.moved |= more

        self.leaders = {name: name for name in (bone.name for bone in simulated)}  # the simulated bone it goes with
        self.loose: set[str] = set()  # those that do not simply go with one
        is_scaled = varies(rig, ("scale", "delta_scale"))
        for bone in (each for each in simulated if each.name in chained):  # the pieces of a chain only rotate
            is_stretched = varies(rig, (bone.path_from_id("location"), bone.path_from_id("scale")))
            if is_scaled or is_stretched or (bone.parent and bone.parent.name in self.loose):
                self.loose.add(bone.name)
        for bone in (each for each in sources if each.name in self.moved):
            constraints = [each for each in bone.constraints if not each.mute]
            is_led = constraints and all(each.influence == 1 for each in constraints)
            if is_led and (twin := next((each for each in simulated if _coincide(bone, each)), None)):
                self.leaders[bone.name] = twin.name  # as a deforming bone copies its control
                self.loose |= {bone.name} if twin.name in self.loose else set()
                continue
            parent = bone.parent.name if bone.parent else ""
            if parent in self.leaders:
                self.leaders[bone.name] = self.leaders[parent]
            if constraints or parent in self.loose or varies(rig, (bone.path_from_id(),)):
                self.loose.add(bone.name)


def _sources(bone: PoseBone) -> set[str]:
    """The bones of its own rig that its pose is made from."""
    constraints = [each for each in bone.constraints if not each.mute]
    aims = [aim for each in constraints for aim in (each, *getattr(each, "targets", ()))]
    names = {getattr(aim, "subtarget", "") for aim in aims if getattr(aim, "target", None) == bone.id_data}
    return names | {bone.parent.name} if bone.parent else names


def _coincide(first: PoseBone, second: PoseBone) -> bool:
    gaps = first.bone.head_local - second.bone.head_local, first.bone.tail_local - second.bone.tail_local
    return bool(max(gap.length for gap in gaps) < _COINCIDENT * first.bone.length)
