"""Seals what an earlier Flotsam made without a seal, as far as it can be told to be untouched.

Sculpted frames, materials, images and visible node groups show no trace of an edit, so those are left to be kept.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import ID, Action, Mesh, NodeTree, Object

from ..blender.attributes import read_attribute
from ..blender.curves import all_curves
from ..blender.digests import MODIFIER, PROPERTIES, Parts, parts_of
from ..objects import peek, role_of
from .chunks import REST
from .footing import Survey, has_footing, store_footing, with_present_mesh
from .kept_keys import baked_paths
from .kept_looks import is_baked_mesh
from .records import Change, changes_of, recorded_basis
from .seals import SEAL, UNKNOWN, seal

_ADDITIONS = (PROPERTIES, "/constraints", "/vertex groups", "/keys")


def seal_earlier_work() -> None:
    """Call it on opening a file, so that all edits from then on are noticed."""
    everyone = [obj for obj in bpy.data.objects if role_of(obj) != "NONE" and not (obj.library or obj.override_library)]
    families = defaultdict(list)
    for obj in everyone:
        if role_of(obj) == "CHUNK" and obj.type == "MESH" and SEAL not in obj:
            families[obj.flotsam.owner].append(obj)
    for chunks in families.values():
        _seal_chunks(chunks)
    baked = [obj for obj in everyone if peek(obj, "bake_record").version and not has_footing(obj)]
    for obj in sorted(baked, key=_depth):
        changes = changes_of(obj)
        _note_footing(obj, changes)
        for change in changes:
            if change.kind == "CREATED" and change.data and SEAL not in change.data and _looks_untouched(change.data):
                seal(change.data)


def _depth(obj: Object) -> int:
    return 1 + _depth(obj.parent) if obj.parent else 0


def _note_footing(obj: Object, changes: list[Change]) -> None:
    is_posed = any(change.kind == "ACTION" for change in changes)
    own = next((change.data for change in changes if change.path == "data"), None)
    if not (is_posed or own):
        return
    footing = Survey().measure(obj, is_posed)
    if is_posed:
        footing = footing._replace(rest=recorded_basis(obj, changes))
    store_footing(obj, with_present_mesh(obj, footing))


def _looks_untouched(data: ID) -> bool:
    if isinstance(data, Action):
        return all(map(_has_no_handles, _baked_curves(data)))
    if isinstance(data, Object):
        return len(data.modifiers) <= 1 and not _has_additions(parts_of(data), "/animation")
    if isinstance(data, Mesh):
        return not (is_baked_mesh(data) and data.edges)
    return isinstance(data, NodeTree) and data.name.startswith(".")


def _baked_curves(action: Action) -> Iterable[bpy.types.FCurve]:
    paths = baked_paths(action)
    return (curve for curve in all_curves(action) if not paths or curve.data_path in paths)


def _has_no_handles(curve: bpy.types.FCurve) -> bool:
    """A bake leaves them on their keys. Blender works them out as soon as a curve is edited."""
    keys, handles = np.empty((2, 2 * len(curve.keyframe_points)), np.float32)
    curve.keyframe_points.foreach_get("co", keys)
    curve.keyframe_points.foreach_get("handle_left", handles)
    return not curve.modifiers and np.array_equal(keys, handles)


def _has_additions(parts: Parts, *more: str) -> bool:
    return any(name in parts for name in (*_ADDITIONS, *more))


def _seal_chunks(chunks: list[Object]) -> None:
    """One that differs from how chunks are made, or from most of the others, gets a seal that never matches."""
    found = [(chunk, parts_of(chunk), parts_of(chunk.data)) for chunk in chunks]
    common = Counter(_signature(own, mesh) for _, own, mesh in found).most_common(1)[0][0]
    for chunk, own, mesh in found:
        is_modified = any(name.startswith(MODIFIER) and not name.startswith(MODIFIER + "Flotsam") for name in own)
        is_edited = (
            is_modified or _has_additions(own | mesh) or _signature(own, mesh) != common or _is_reshaped(chunk.data)
        )
        own.pop("/animation", None)  # a bake's, or else it shows as a change
        seal(chunk, own | {UNKNOWN: 1} if is_edited else own)
        seal(chunk.data, mesh)


def _signature(own: Parts, mesh: Parts) -> tuple[int, frozenset[str]]:
    return own["/rendering"], frozenset(mesh.keys() - {"material_index", "sharp_face"})


def _is_reshaped(mesh: Mesh) -> bool:
    """As cut, all its vertices are one step from their places in the unbroken object."""
    if REST not in mesh.attributes or not mesh.vertices:
        return True
    rest = read_attribute(mesh.attributes[REST])
    steps = rest - read_attribute(mesh.attributes["position"])
    return bool(np.ptp(steps, axis=0).max() > 1e-6 * abs(rest).max())
