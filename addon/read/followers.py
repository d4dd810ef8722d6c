"""Finds inputs that follow what is being simulated. They would depend on the result that they help to make."""

from collections.abc import Iterable, Iterator, Mapping

from bpy.types import Modifier, Object

from ...core.errors import FlotsamError
from ..objects import (
    DEFORMING_ROLES,
    DOMAIN_OF_ROLE,
    MEMBER_ROLES,
    SURFACE_ROLES,
    carrier_of,
    is_baked,
    owner_of,
    role_of,
)
from .animation import drivers_of
from .armature import skinning_rigs
from .dependencies import active_constraints, instanced_collection, may_scatter, modifier_sources, shaping_modifiers
from .hooks import carrying_hooks
from .motion import may_deform
from .swing import Swing, hold_of, hook_holds

# A fractured source stays where it is; its chunks move. So does an armature, whose bones move.
_MOVED = {*DOMAIN_OF_ROLE, *MEMBER_ROLES} - {"FRACTURE", "BONES"}


def refuse_if_carried(obj: Object) -> None:
    if carrier := carrier_of(obj):
        cure = "Free its bake too" if is_baked(obj) else "Clear its parent"
        raise FlotsamError(
            f'"{obj.name}" is parented to "{carrier.name}", which is being simulated. '
            f'{cure}, or bake "{owner_of(carrier).name}" first.'
        )


def following_warning(obj: Object) -> str | None:
    """A constraint, a modifier or a driver may point at an object and take nothing from it, so this is no error."""
    seen, pending = {obj}, [obj]
    while pending:
        for target, takes_shape in _targets(pending.pop()):
            role = role_of(target)
            if target != obj and role in _MOVED and (takes_shape or role not in SURFACE_ROLES) and not is_baked(target):
                return (
                    f'"{obj.name}" follows "{target.name}", which is being simulated, so a bake will differ from '
                    f'playback. Use Bake Selected on "{owner_of(target).name}" first, and then on the rest.'
                )
            if target not in seen:
                seen.add(target)
                pending.append(target)
    return None


def is_rigid_collider(obj: Object) -> bool:
    return role_of(obj) == "COLLIDER" and not (may_deform(obj) or may_scatter(obj) or instanced_collection(obj))


def lag_warning(obj: Object, rig: Object) -> str:
    if role_of(obj) in DEFORMING_ROLES:
        return f'Until both are baked, "{obj.name}" follows the bones of "{rig.name}" only roughly. Click Bake.'
    return (
        f'"{obj.name}" follows bones of "{rig.name}" as they are animated, or only roughly as they are simulated. '
        f'Use Bake Selected on "{rig.name}" first, and then on the rest.'
    )


def indirect_followers(followers: Iterable[Object], swings: Mapping[Object, Swing]) -> Iterator[tuple[Object, Object]]:
    """Those that follow simulated bones without being skinned or fixed to them, each with the rig."""
    for obj in followers if swings else ():
        is_cloth = role_of(obj) in DEFORMING_ROLES
        pending = [] if hold_of(obj) and (is_cloth or is_rigid_collider(obj)) else [(obj, False)]
        riding = hook_holds(obj) if is_cloth else {}
        sources = _shape_sources(obj, [each for each in shaping_modifiers(obj) if each not in riding])
        if rig := _swinging_rig([*pending, *sources], swings):
            yield obj, rig


def swinging_parent(obj: Object, swings: Mapping[Object, Swing]) -> Object | None:
    """The rig whose simulated bones move the object as a whole."""
    return _swinging_rig([(obj, False)], swings)


def _swinging_rig(pending: list[tuple[Object, bool | str]], swings: Mapping[Object, Swing]) -> Object | None:
    """Each entry is an object and what is taken from it: a bone, its shape (True), or only its place."""
    seen = set()
    while pending:
        obj, taken = entry = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        if obj in swings and taken in swings[obj].moved:
            return obj
        if obj.parent:
            pending.append((obj.parent, obj.parent_bone if obj.parent_type == "BONE" else "VERTEX" in obj.parent_type))
        for constraint in active_constraints(obj) if taken and obj not in swings else obj.constraints:
            for aim in () if constraint.mute else (constraint, *getattr(constraint, "targets", ())):
                if target := getattr(aim, "target", None):
                    part = getattr(aim, "subtarget", "")
                    pending.append((target, part if target.pose else bool(part) or constraint.type == "SHRINKWRAP"))
        for curve in drivers_of(obj):
            aims = (aim for variable in curve.driver.variables for aim in variable.targets)
            pending += [(aim.id, aim.bone_target) for aim in aims if isinstance(aim.id, Object) and aim.id != obj]
        if taken is True:
            pending += _shape_sources(obj, shaping_modifiers(obj))
            pending += [(rig, group.name) for rig in skinning_rigs(obj) for group in obj.vertex_groups]
    return None


def _shape_sources(obj: Object, modifiers: list[Modifier]) -> list[tuple[Object, bool | str]]:
    """Apart from its skinning."""
    return [
        (source, getattr(modifier, "subtarget", "") or modifier.type != "HOOK")
        for modifier in modifiers
        for source in modifier_sources(modifier)
        if modifier.type != "ARMATURE" and isinstance(source, Object) and source != obj
    ]


def _targets(obj: Object) -> Iterator[tuple[Object, bool]]:
    """What moves or shapes the object, and whether by its vertices: cloth and water move only those."""
    if obj.parent:
        yield obj.parent, obj.parent_type.startswith("VERTEX")
    for constraint in active_constraints(obj):
        if target := getattr(constraint, "target", None):
            yield target, constraint.type == "SHRINKWRAP" or bool(getattr(constraint, "subtarget", ""))
    for modifier in (each for each in shaping_modifiers(obj) if each not in carrying_hooks(obj)):
        yield from ((each, modifier.type != "HOOK") for each in modifier_sources(modifier) if isinstance(each, Object))
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        for variable in curve.driver.variables if not curve.mute else ():
            if variable.type in ("TRANSFORMS", "LOC_DIFF", "ROTATION_DIFF"):
                yield from ((each.id, False) for each in variable.targets if isinstance(each.id, Object))
