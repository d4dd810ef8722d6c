"""Tells which objects cannot change over time, so that they are read once. In doubt an object counts as moving."""

from bpy.types import ID, CacheFile, Image, Modifier, Object

from ..objects import is_baked, role_of
from ..properties.boat import is_boat
from .animation import animated_paths
from .dependencies import has_node, instanced_collection, modifier_sources
from .forces import is_air_field

_ROLES_WITH_KEYED_SETTINGS = (
    "CLOTH",
    "SOFT",
    "BONES",
    "WATER",
    "VORTEX",
    "SOURCE",
    "VEHICLE",
    "JOINT",
    "FRACTURE",
    "ANCHOR",
)

# These depend only on their settings and on the data that they point at.
_TIMELESS_MODIFIERS = {
    *("ARRAY", "BEVEL", "BOOLEAN", "CAST", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DECIMATE", "EDGE_SPLIT"),
    *("LATTICE", "MASK", "MIRROR", "MULTIRES", "REMESH", "SCREW", "SHRINKWRAP", "SIMPLE_DEFORM", "SKIN", "SMOOTH"),
    *("SOLIDIFY", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL", "WELD", "WIREFRAME", "DISPLACE", "HOOK", "NODES"),
    *("ARMATURE", "LAPLACIANSMOOTH", "NORMAL_EDIT", "UV_PROJECT", "UV_WARP", "DATA_TRANSFER"),
}
_NODES_OF_TIME = {
    *("GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput", "GeometryNodeBake"),
    "GeometryNodeInputActiveCamera",
}


def is_animated(data: ID | None) -> bool:
    """Whether it has keyframes or drivers."""
    animation = getattr(data, "animation_data", None)
    return bool(animation and (animation.action or animation.drivers or animation.nla_tracks))


def may_have_keyed_settings(obj: Object) -> bool:
    takes_keys = (
        role_of(obj) in _ROLES_WITH_KEYED_SETTINGS or role_of(obj) == "RIGID" and is_boat(obj)
    ) and not is_baked(obj)
    return is_animated(obj) and (takes_keys or is_air_field(obj))


def may_move(obj: Object) -> bool:
    """Whether its transform can change, leaving aside what Flotsam's preview does to it."""
    if is_animated(obj) or obj.constraints or (obj.rigid_body and obj.rigid_body.type == "ACTIVE"):
        return True
    parent = obj.parent
    return bool(parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE" or may_move(parent)))


def may_deform(obj: Object, modifiers: list[Modifier] | None = None) -> bool:
    """Whether its vertices or its instances can change in its own space, under the given modifiers (by default all)."""
    if changes_in_place(obj, modifiers):
        return True
    return may_move(obj) and depends_on_place(obj, modifiers)


def changes_in_place(obj: Object, modifiers: list[Modifier] | None = None, asking: tuple[Object, ...] = ()) -> bool:
    """Whether its shape can change while it stands still."""
    if obj.type == "META" or is_animated(obj.data) or is_animated(getattr(obj.data, "shape_keys", None)):
        return True
    active = _active(obj, modifiers)
    if active and any(path.startswith("modifiers") for path in animated_paths(obj)):
        return True
    if not all(map(_is_timeless, active)):
        return True
    return any(_may_vary(data, (*asking, obj)) for data in _shaped_by(obj, active))


def depends_on_place(obj: Object, modifiers: list[Modifier] | None = None) -> bool:
    """Whether moving it can change its shape, as when a rig or a Boolean's cutter stays behind."""
    active = _active(obj, modifiers)
    if any(getattr(each, "texture_coords", "") == "GLOBAL" for each in active):
        return True
    return any(
        isinstance(data, Object) and not _rides_on(data, obj) or has_node(data, {"GeometryNodeSelfObject"})
        for data in _shaped_by(obj, active)
    )


def reshapes_as_it_moves(body: Object) -> bool:
    """Node groups are left out: their result may be instances, which no mesh can hold."""
    return depends_on_place(body, [each for each in body.modifiers if each.type not in ("NODES", "PARTICLE_SYSTEM")])


def _active(obj: Object, modifiers: list[Modifier] | None) -> list[Modifier]:
    return [each for each in (obj.modifiers if modifiers is None else modifiers) if each.show_viewport]


def _is_timeless(modifier: Modifier) -> bool:
    if modifier.type == "PARTICLE_SYSTEM":
        system = modifier.particle_system
        return system.settings.type == "HAIR" and not system.use_hair_dynamics
    return modifier.type in _TIMELESS_MODIFIERS


def _shaped_by(obj: Object, modifiers: list[Modifier]) -> list[ID]:
    found = [data for modifier in modifiers for data in modifier_sources(modifier)]
    if obj.parent and obj.parent_type in ("ARMATURE", "LATTICE"):
        found.append(obj.parent)
    if obj.instance_type in ("VERTS", "FACES"):
        found += obj.children
    return found + [data for name in ("bevel_object", "taper_object") if (data := getattr(obj.data, name, None))]


def _rides_on(part: Object, obj: Object) -> bool:
    """Whether it is parented to the object, with no motion of its own."""
    while part != obj:
        if not part.parent or part.parent_type != "OBJECT" or is_animated(part) or part.constraints:
            return False
        part = part.parent
    return True


def _may_vary(data: ID, asking: tuple[Object, ...]) -> bool:
    """`asking` are the objects whose shape waits for the answer. Their modifiers may point at one another."""
    if not isinstance(data, Object):
        is_film = isinstance(data, Image) and data.source in ("SEQUENCE", "MOVIE")
        image = getattr(data, "image", None)
        is_timed = isinstance(data, CacheFile) or has_node(data, _NODES_OF_TIME)
        return is_animated(data) or is_film or is_timed or bool(image and _may_vary(image, asking))
    if data in asking:
        return False
    bones, collection = data.pose.bones if data.pose else (), instanced_collection(data)
    if any(bone.constraints for bone in bones) or (may_move(data) and not _rides_on(data, asking[-1])):
        return True
    members = collection.all_objects if collection else ()
    return changes_in_place(data, None, asking) or any(_may_vary(each, (*asking, data)) for each in members)
