"""Carries what an artist does to a baked mesh (materials, shading, UVs, paint, weights) back to their own."""

import json
import re
import zlib

from bpy.types import Mesh, Object

from ..blender.attributes import LAYOUTS, read_attribute, write_attribute
from ..blender.materials import copy_materials

_AS_BAKED = "flotsam_as_baked"  # on the baked mesh: a checksum of each of those things
_MATERIALS, _WEIGHTS = "/materials", "/weights"  # stand beside the attributes' names
_BAKED_KEY = re.compile(r"Basis|Frame -?\d+")  # the shape keys that a bake makes

Weights = dict[str, list[tuple[int, float]]]


def note_looks(obj: Object) -> None:
    """Call it once the object has its baked mesh."""
    obj.data[_AS_BAKED] = json.dumps(_checksums(obj))


class LookEdits:
    """What has changed on the object's baked mesh since the bake. Make it while that mesh is still on the object."""

    def __init__(self, obj: Object) -> None:
        self._obj, self._baked = obj, obj.data
        self._changed: list[str] = []
        self._has_added_keys = False
        if obj.type == "MESH" and obj.data.get(_AS_BAKED):
            keys = obj.data.shape_keys.key_blocks.keys() if obj.data.shape_keys else ()
            self._has_added_keys = not all(map(_BAKED_KEY.fullmatch, keys))
            then, now = json.loads(obj.data[_AS_BAKED]), _checksums(obj)
            self._changed = [name for name in then | now if then.get(name) != now.get(name)]
        self._weights = _weights(obj) if _WEIGHTS in self._changed else {}

    def carry_over(self) -> None:
        """Onto the mesh that the object has now. The baked one stays in the file if anything does not fit."""
        own, baked = self._obj.data, self._baked
        if self._has_added_keys:
            baked.use_fake_user = True
        if _MATERIALS in self._changed:
            copy_materials(baked, own)
        per_element = [name for name in self._changed if name != _MATERIALS]
        if per_element and _counts(own) != _counts(baked):
            if per_element == ["sharp_face"]:
                is_flat = baked.polygons and not baked.polygons[0].use_smooth
                (own.shade_flat if is_flat else own.shade_smooth)()
            else:
                baked.use_fake_user = True
            return
        for name in per_element:
            if name == _WEIGHTS:
                self._copy_weights()
            else:
                _copy_attribute(baked, own, name)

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
    lists = {_MATERIALS: [each and each.name for each in mesh.materials], _WEIGHTS: _weights(obj)}
    return sums | {name: zlib.crc32(json.dumps(value).encode()) for name, value in lists.items()}


def _copy_attribute(source: Mesh, target: Mesh, name: str) -> None:
    edited, present = source.attributes.get(name), target.attributes.get(name)
    if present and not (edited and (edited.data_type, edited.domain) == (present.data_type, present.domain)):
        target.attributes.remove(present)
    if edited:
        copy = target.attributes.get(name) or target.attributes.new(name, edited.data_type, edited.domain)
        write_attribute(copy, read_attribute(edited))
    target.update()
