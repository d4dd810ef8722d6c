"""The roles of a fractured source and of an anchor. Chunks are made by `fracture/job.py`."""

from collections.abc import Sequence

import bpy
from bpy.types import Object

from ...core.errors import FlotsamError
from ...core.fracture.settings import DENSITY
from ..blender.datablocks import delete_unused
from ..read.checks import check_scale
from ..stored.chunks import MADE_HERE, check_version, chunks_of
from ..stored.records import Recorder
from .role import Role

_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")


def _check(obj: Object) -> None:
    if obj.type not in ("MESH", "FONT", "CURVE", "SURFACE", "META"):
        raise FlotsamError(f'"{obj.name}" has no surface to cut. Deselect it, and select a mesh, a text or a curve.')
    check_scale(obj)
    if obj.is_property_set("flotsam"):
        check_version(obj)


def stand_down(source: Object) -> None:
    """Its chunks are seen in its place. It stays as a box, by which the artist can select and move them all."""
    recorder = Recorder(source, "role_record")
    for name, value in {"display_type": "BOUNDS", "show_in_front": False, "hide_render": True}.items():
        recorder.set(source, name, value)
    for ray in _RAYS:  # Cycles' viewport ignores the display type
        recorder.set(source, f"visible_{ray}", False)
    if not source.flotsam.body.is_property_set("density"):
        source.flotsam.body.density = DENSITY


def delete_chunks(chunks: Sequence[Object]) -> None:
    """What the artist has parented to them stays where it is."""
    doomed = set(chunks)
    for obj in bpy.data.objects:
        if obj.parent in doomed and obj not in doomed:
            place = obj.matrix_world.copy()
            obj.parent, obj.matrix_world = None, place
    trees = [getattr(modifier, "node_group", None) for chunk in chunks for modifier in chunk.modifiers]
    meshes = {chunk.data for chunk in chunks}
    unshared = {mesh for mesh in meshes if mesh.users == 1}
    bpy.data.batch_remove([*doomed, *unshared])
    delete_unused([*(meshes - unshared), *(tree for tree in trees if tree and MADE_HERE in tree)])


def drop_material(source: Object, setting: str) -> None:
    """Forgets and deletes a material that Flotsam made. One that the artist chose is kept."""
    material = getattr(source.flotsam.fracture, setting)
    if material and MADE_HERE in material:
        setattr(source.flotsam.fracture, setting, None)
        images = [getattr(node, "image", None) for node in material.node_tree.nodes]
        delete_unused([material, *(image for image in images if image and MADE_HERE in image)])


def _take(source: Object) -> None:
    settings = source.flotsam.fracture
    delete_chunks(chunks_of(source))
    collection, settings.collection = settings.collection, None
    if collection and not collection.objects and not collection.children:
        bpy.data.collections.remove(collection)
    for setting in ("image_material", "inner_material"):
        drop_material(source, setting)
    for name in ("explode", "colour_level", "show_source", "report"):
        settings.property_unset(name)


ROLES = (Role("FRACTURE", _check, take=_take), Role("ANCHOR"))
