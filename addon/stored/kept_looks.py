"""Carries what an artist does to a baked mesh (materials, shading, UVs, paint, weights) back to their own."""

import json
import zlib

from bpy.types import Mesh, Object

from ..blender.attributes import LAYOUTS, read_attribute, write_attribute
from ..blender.digests import LAYERS, MATERIALS, PROPERTIES, TEXTURE_SPACE, custom_properties
from ..blender.materials import copy_materials
from .seals import changed_parts
from .separated import number_elements

AS_BAKED = "flotsam_as_baked"  # on the baked mesh: a checksum of each of those things
_WEIGHTS = "/weights"  # stands beside the attributes' names
_TOPOLOGY = {".edge_verts", ".corner_vert", "/faces"}
_BOX_CORNERS = 8

Weights = dict[str, list[tuple[int, float]]]


def note_looks(obj: Object) -> None:
    """Call it once the object has its baked mesh."""
    number_elements(obj.data)
    obj.data[AS_BAKED] = json.dumps(_checksums(obj))


def is_baked_mesh(mesh: Mesh) -> bool:
    return AS_BAKED in mesh


class LookEdits:
    """What has changed on the object's baked mesh since the bake. Make it while that mesh is still on the object."""

    def __init__(self, obj: Object) -> None:
        self._obj, self._baked = obj, obj.data
        self._changed: list[str] = []
        self._parts = changed_parts(obj.data)
        if is_baked_mesh(obj.data):
            then, now = json.loads(obj.data[AS_BAKED]), _checksums(obj)
            self._changed = [name for name in then | now if then.get(name) != now.get(name)]
        self._weights = _weights(obj) if _WEIGHTS in self._changed else {}

    def carry_over(self) -> bool:
        """Onto the mesh that the object has now. Returns whether the baked one holds nothing more of the artist's."""
        own, baked = self._obj.data, self._baked
        left = self._parts | set(self._changed)
        if not baked.edges and len(baked.vertices) == _BOX_CORNERS:  # a source's box has no shape to lose
            left.discard("position")
        if own.library:
            return not left
        per_element = [name for name in self._changed if name != MATERIALS]
        if _counts(own) == _counts(baked) and not left & _TOPOLOGY:
            for name in per_element:
                self._copy_weights() if name == _WEIGHTS else _copy_attribute(baked, own, name)
            left -= set(per_element)
        elif per_element == ["sharp_face"] and len({face.use_smooth for face in baked.polygons}) == 1:
            (own.shade_smooth if baked.polygons[0].use_smooth else own.shade_flat)()
            left.discard("sharp_face")
        for part, copy in _WHOLE_MESH.items():
            if part in left:
                copy(baked, own)
        return not left - _WHOLE_MESH.keys()

    def _copy_weights(self) -> None:
        groups = self._obj.vertex_groups
        for name, entries in self._weights.items():
            group = groups.get(name) or groups.new(name=name)
            group.remove(range(len(self._obj.data.vertices)))
            for vertex, weight in entries:
                group.add([vertex], weight, "REPLACE")


def _counts(mesh: Mesh) -> tuple[int, ...]:
    return len(mesh.vertices), len(mesh.edges), len(mesh.loops)


def _weights(obj: Object) -> Weights:
    names = obj.vertex_groups.keys()
    weights: Weights = {name: [] for name in names}
    for vertex in obj.data.vertices if names else ():
        for entry in vertex.groups:
            if entry.group < len(names):
                weights[names[entry.group]].append((vertex.index, entry.weight))
    return weights


def _checksums(obj: Object) -> dict[str, int]:
    mesh = obj.data
    visible = (each for each in mesh.attributes if each.name[0] != "." and each.name != "position")
    sums = {each.name: zlib.crc32(read_attribute(each)) for each in visible if each.data_type in LAYOUTS}
    lists = {MATERIALS: [each and each.name for each in mesh.materials], _WEIGHTS: _weights(obj)}
    return sums | {name: zlib.crc32(json.dumps(value).encode()) for name, value in lists.items()}


def _copy_attribute(source: Mesh, target: Mesh, name: str) -> None:
    edited, present = source.attributes.get(name), target.attributes.get(name)
    if present and not (edited and (edited.data_type, edited.domain) == (present.data_type, present.domain)):
        target.attributes.remove(present)
    if edited:
        copy = target.attributes.get(name) or target.attributes.new(name, edited.data_type, edited.domain)
        write_attribute(copy, read_attribute(edited))
    target.update()


def _copy_properties(source: Mesh, target: Mesh) -> None:
    for key, value in custom_properties(source).items():
        target[key] = value


def _copy_layer_choice(source: Mesh, target: Mesh) -> None:
    """Which UV map and which colours are active, and which render."""
    for layer in source.uv_layers:
        if own := target.uv_layers.get(layer.name):
            for flag in ("active", "active_render"):
                if getattr(layer, flag):
                    setattr(own, flag, True)
    for choice in ("active_color_name", "default_color_name"):
        if (name := getattr(source.color_attributes, choice)) in target.color_attributes:
            setattr(target.color_attributes, choice, name)


def _copy_texture_space(source: Mesh, target: Mesh) -> None:
    target.use_auto_texspace = source.use_auto_texspace
    if not source.use_auto_texspace:
        target.texspace_location, target.texspace_size = source.texspace_location, source.texspace_size


_WHOLE_MESH = {
    MATERIALS: copy_materials,
    PROPERTIES: _copy_properties,
    LAYERS: _copy_layer_choice,
    TEXTURE_SPACE: _copy_texture_space,
}
