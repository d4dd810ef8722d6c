"""Checksums of a datablock's parts, which tell whether it was edited. Selection and editor layout do not count."""

import zlib
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, Attribute, Image, Material, Mesh, NodeTree, Object

from .attributes import LAYOUTS, Layout
from .curves import all_curves
from .datablocks import plain_name

Parts = dict[str, int]  # by an attribute's name, a curve's data path, or a word after a slash

NAME, PROPERTIES, MATERIALS, TRANSFORM = "/name", "/properties", "/materials", "/transform"
FACES, LAYERS, TEXTURE_SPACE, MODIFIER = "/faces", "/layers", "/texture space", "/modifier "

_LAYOUTS = LAYOUTS | {"QUATERNION": Layout("value", np.float32, 4), "FLOAT4X4": Layout("value", np.float32, 16)}
_HIDDEN_CONTENT = (".edge_verts", ".corner_vert", ".uv_seam")  # other hidden attributes are selections
_OPTIONAL = ("sharp_face", "sharp_edge", "material_index", "uv_seam", ".uv_seam")  # Edit Mode drops them if all 0
_RENDER_SETTINGS = attrgetter(
    *("hide_render", "pass_index", "is_holdout", "is_shadow_catcher", "instance_type", "lightgroup"),
    *(f"visible_{ray}" for ray in ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")),
)
_EDITOR_STATE = ("paint_active_slot", "preview_render_type", "use_preview_world", "use_nodes", "active_index")


def parts_of(data: ID) -> Parts:
    """A part that is empty is left out."""
    values: dict[str, Any] = {
        NAME: data.name if isinstance(data, Object) else plain_name(data),
        PROPERTIES: [(key, _plain(value)) for key, value in sorted(custom_properties(data).items())],
        "/animation": _is_animated(data),
    }
    for kind, describe in _DESCRIPTIONS:
        if isinstance(data, kind):
            values |= describe(data)
    return {name: checksum(value) for name, value in values.items() if isinstance(value, np.ndarray) or value}


def parts_of_sibling(sibling: Parts, filled: dict[str, np.ndarray]) -> Parts:
    """Quicker, for a mesh that differs from another only in arrays that were just set."""
    parts = sibling.copy()
    for name, values in filled.items():
        if name in _OPTIONAL and not np.count_nonzero(values):
            parts.pop(name, None)
        elif name[0] != "." or name in _HIDDEN_CONTENT:
            parts[name] = zlib.crc32(values)  # type: ignore[arg-type]
    return parts


def checksum(value: Any) -> int:
    return zlib.crc32(value.data if isinstance(value, np.ndarray) else repr(value).encode())


def custom_properties(data: ID) -> dict[str, Any]:
    """Without add-ons' settings, which appear as soon as they are read, and without Flotsam's notes."""
    own = ((key, value) for key, value in data.items() if not key.startswith("flotsam"))
    return {key: value for key, value in own if not getattr(data.bl_rna.properties.get(key), "is_runtime", False)}


def _is_animated(data: ID | None) -> bool:
    animation = getattr(data, "animation_data", None)
    return bool(animation and (animation.action or animation.drivers or animation.nla_tracks))


def _plain(value: Any) -> Any:
    if isinstance(value, ID):
        return plain_name(value)
    if hasattr(value, "items"):
        return [(key, _plain(each)) for key, each in sorted(value.items())]
    if isinstance(value, set):
        return sorted(value)
    return value if value is None or isinstance(value, (str, bytes, int, float)) else [_plain(each) for each in value]


def _settings(struct: Any, base: Any) -> list[Any]:
    """What can be set on it, apart from what it inherits from `base`."""
    skipped = {*base.bl_rna.properties.keys(), *_EDITOR_STATE}
    fields = (each for each in struct.bl_rna.properties if not (each.is_readonly or each.identifier in skipped))
    values = ((each.type, getattr(struct, each.identifier)) for each in fields)
    return [_plain(value) for kind, value in values if kind != "POINTER" or isinstance(value, ID)]


def _array(rows: Any, field: str, dtype: type, width: int = 1) -> np.ndarray:
    flat = np.empty(len(rows) * width, dtype)
    rows.foreach_get(field, flat)
    return flat


def _of_object(obj: Object) -> dict[str, Any]:
    return {
        TRANSFORM: (_plain(obj.matrix_basis), bool(obj.parent)),
        MATERIALS: [_plain(slot.material) for slot in obj.material_slots if slot.link == "OBJECT"],
        "/rendering": _RENDER_SETTINGS(obj),
        "/constraints": len(obj.constraints),
        "/vertex groups": obj.vertex_groups.keys(),
        **{MODIFIER + each.name: (each.type, each.show_render) for each in obj.modifiers},
    }


def _values(attribute: Attribute) -> np.ndarray:
    if layout := _LAYOUTS.get(attribute.data_type):
        return _array(attribute.data, *layout)
    return np.array([checksum(each.value) for each in attribute.data], np.uint32)


def _of_mesh(mesh: Mesh) -> dict[str, Any]:
    maps, colours = mesh.uv_layers, mesh.color_attributes
    parts: dict[str, Any] = {
        MATERIALS: [_plain(material) for material in mesh.materials],
        LAYERS: (maps.active_index, [each.active_render for each in maps], colours.default_color_name),
        TEXTURE_SPACE: not mesh.use_auto_texspace
        and np.array([mesh.texspace_location, mesh.texspace_size], np.float32),
        FACES: _array(mesh.polygons, "loop_start", np.int32),
    }
    for name, attribute in mesh.attributes.items():
        if name[0] != "." or name in _HIDDEN_CONTENT:
            values = _values(attribute)
            parts[name] = values if name not in _OPTIONAL or values.any() else None
    if "custom_normal" not in parts and mesh.has_custom_normals:  # an attribute only from Blender 4.5 on
        parts["/normals"] = _array(mesh.corner_normals, "vector", np.float32, 3)
    if keys := mesh.shape_keys:
        animation = keys.animation_data
        parts["/keys"] = [
            (key.name, key.mute, key.vertex_group, checksum(_array(key.points, "co", np.float32, 3)))
            for key in keys.key_blocks
        ]
        parts["/key animation"] = animation and (
            len(animation.drivers),
            len(animation.nla_tracks),
            animation.action and sorted(parts_of(animation.action).items()),
        )
    return parts


def _of_action(action: Action) -> dict[str, Any]:
    parts: dict[str, Any] = {"/markers": [(each.name, each.frame) for each in action.pose_markers]}
    for curve in all_curves(action):
        keys = curve.keyframe_points
        shape = checksum(_array(keys, "co", np.float32, 2)), checksum(_array(keys, "interpolation", np.int32))
        parts.setdefault(curve.data_path, []).append((shape, curve.mute, curve.extrapolation, len(curve.modifiers)))
    return parts


def _sockets(sockets: Iterable[Any]) -> list[Any]:
    return [_plain(getattr(socket, "default_value", None)) for socket in sockets]


def _of_node(node: Any) -> Any:
    ramp = getattr(node, "color_ramp", None)
    stops = ramp and (ramp.interpolation, ramp.color_mode, [(each.position, each.color[:]) for each in ramp.elements])
    sockets = _sockets((*node.inputs, *node.outputs))
    return node.bl_idname, node.label, node.mute, _settings(node, bpy.types.Node), sockets, stops


def _of_tree(tree: NodeTree) -> dict[str, Any]:
    ends = attrgetter("from_node.name", "from_socket.identifier", "to_node.name", "to_socket.identifier", "is_muted")
    return {
        "/nodes": sorted((node.name, checksum(_of_node(node))) for node in tree.nodes),
        "/links": sorted(map(ends, tree.links)),
        "/node animation": _is_animated(tree),
    }


def _of_material(material: Material) -> dict[str, Any]:
    return {"/settings": _settings(material, ID), **(_of_tree(material.node_tree) if material.node_tree else {})}


def _of_image(image: Image) -> dict[str, Any]:
    packed = image.packed_file
    return {"/pixels": (image.is_dirty, zlib.crc32(packed.data) if packed else image.filepath)}


_DESCRIPTIONS: tuple[tuple[type, Any], ...] = (
    (Object, _of_object),
    (Mesh, _of_mesh),
    (Action, _of_action),
    (NodeTree, _of_tree),
    (Material, _of_material),
    (Image, _of_image),
)
