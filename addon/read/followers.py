"""Finds inputs that follow what is being simulated. They would depend on the result that they help to make."""

from collections.abc import Iterator

from bpy.types import Object

from ...core.errors import FlotsamError
from ..objects import DOMAIN_OF_ROLE, MEMBER_ROLES, SURFACE_ROLES, carrier_of, is_baked, owner_of, role_of
from .dependencies import active_constraints, modifier_sources, shaping_modifiers
from .hooks import carrying_hooks

# A fractured source stays where it is; its chunks move. Bones are always read as they are animated.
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
