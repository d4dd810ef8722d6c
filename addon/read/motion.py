"""Tells which objects cannot change over time, so that they are read once. In doubt an object counts as moving."""

from bpy.types import ID, Modifier, Object

from ..blender.curves import curves_of
from ..objects import is_baked, role_of
from .forces import is_air_field

_ROLES_WITH_KEYED_SETTINGS = ("CLOTH", "WATER", "VORTEX", "VEHICLE")

# These depend only on their settings and on the objects that they point at.
_TIMELESS_MODIFIERS = {
    *("ARRAY", "BEVEL", "BOOLEAN", "CAST", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DECIMATE", "EDGE_SPLIT"),
    *("LATTICE", "MASK", "MIRROR", "MULTIRES", "REMESH", "SCREW", "SHRINKWRAP", "SIMPLE_DEFORM", "SKIN", "SMOOTH"),
    *("SOLIDIFY", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL", "WELD", "WIREFRAME", "DISPLACE", "HOOK"),
}


def is_animated(data: ID | None) -> bool:
    """Whether it has keyframes or drivers."""
    animation = getattr(data, "animation_data", None)
    return bool(animation and (animation.action or animation.drivers or animation.nla_tracks))


def may_have_keyed_settings(obj: Object) -> bool:
    takes_keys = role_of(obj) in _ROLES_WITH_KEYED_SETTINGS and not is_baked(obj)
    return is_animated(obj) and (takes_keys or is_air_field(obj))


def last_keyed_move(obj: Object) -> int | None:
    """The frame of its last location or rotation key, if its keys move it."""
    moves = [each for each in curves_of(obj) if each.data_path.startswith(("location", "rotation_"))]
    return max((round(each.range()[1]) for each in moves if len(each.keyframe_points) > 1), default=None)


def may_move(obj: Object) -> bool:
    """Whether its transform can change, leaving aside what Flotsam's preview does to it."""
    if is_animated(obj) or obj.constraints or obj.rigid_body:
        return True
    parent = obj.parent
    return bool(parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE" or may_move(parent)))


def may_deform(obj: Object, modifiers: list[Modifier] | None = None) -> bool:
    """Whether its vertices can change in its own space, under the given modifiers (by default all)."""
    keys = getattr(obj.data, "shape_keys", None)
    if is_animated(obj.data) or is_animated(keys) or (obj.parent and obj.parent_type in ("ARMATURE", "LATTICE")):
        return True
    active = [each for each in (obj.modifiers if modifiers is None else modifiers) if each.show_viewport]
    return bool(active) and (may_move(obj) or any(_may_change(modifier) for modifier in active))


def _may_change(modifier: Modifier) -> bool:
    if modifier.type not in _TIMELESS_MODIFIERS:
        return True
    pointers = (getattr(modifier, each.identifier) for each in modifier.bl_rna.properties if each.type == "POINTER")
    return any(_may_vary(target) for target in pointers if isinstance(target, ID))


def _may_vary(target: ID) -> bool:
    if not isinstance(target, Object):
        return is_animated(target) or hasattr(target, "all_objects")
    return may_move(target) or bool(target.modifiers) or may_deform(target, [])
