"""The roles of a fractured source and of an anchor. Chunks are made by `fracture/job.py`."""

import bpy
from bpy.types import NodeTree, Object

from ...core.errors import FlotsamError
from ...core.fracture.settings import DENSITY
from ..read.checks import check_scale
from ..stored import notices
from ..stored.chunk_edits import sort_chunks
from ..stored.chunks import MADE_HERE, check_version, chunks_of
from ..stored.records import Withdrawal
from ..stored.seals import SEAL, changed_parts, delete_objects, discard, disown, keep
from .role import Role, show_as_bounds


def _check(obj: Object) -> None:
    if obj.type not in ("MESH", "FONT", "CURVE", "SURFACE", "META"):
        raise FlotsamError(f'"{obj.name}" has no surface to cut. Deselect it, and select a mesh, a text or a curve.')
    check_scale(obj)
    if obj.is_property_set("flotsam"):
        check_version(obj)


def stand_aside_for_chunks(source: Object) -> None:
    show_as_bounds(source)
    if not source.flotsam.body.is_property_set("density"):
        source.flotsam.body.density = DENSITY


def retire_chunks(source: Object) -> None:
    """Frees its bake and deletes its chunks, but for those that the artist has made their own. Hide previews first."""
    chunks = chunks_of(source)
    bake = Withdrawal([source, *chunks])
    bake.remove_modifiers()
    untouched, edited, props = sort_chunks(chunks)
    for chunk in (*edited, *props):
        chunk.flotsam.role, chunk.flotsam.owner = "NONE", None
    trees = [tree for chunk in (*edited, *props) for tree in _undress(chunk)]
    for prop in props:
        for data in (prop, prop.data):
            disown(data)
        notices.note(notices.LEFT, f'"{prop.name}"')
    meshes = {chunk.data for chunk in untouched}
    # Objects go first: Blender searches their queued redraw notices for every datablock that it deletes.
    used = delete_objects(untouched, edited)
    bake.discard()
    displays = {each for each in (*used, *trees) if isinstance(each, NodeTree) and MADE_HERE in each}
    discard([*used, *trees], spent=meshes | displays)


def _undress(chunk: Object) -> list[NodeTree]:
    """Takes off the modifiers by which Flotsam displays it, and returns their trees."""
    own = [each for each in chunk.modifiers if MADE_HERE in (getattr(each, "node_group", None) or ())]
    trees = [each.node_group for each in own]
    for modifier in own:
        chunk.modifiers.remove(modifier)
    return trees


def drop_material(source: Object, setting: str) -> None:
    """Forgets and deletes a material that Flotsam made. One that the artist chose or edited is kept."""
    material = getattr(source.flotsam.fracture, setting)
    if not (material and MADE_HERE in material):
        return
    if setting == "image_material" or not changed_parts(material):
        setattr(source.flotsam.fracture, setting, None)
        discard([material])
    elif not material.use_fake_user:  # the next cut takes it up again
        keep(material, notices.EDITED if SEAL in material else notices.UNSEALED)


def _take(source: Object) -> None:
    settings = source.flotsam.fracture
    retire_chunks(source)
    collection, settings.collection = settings.collection, None
    if collection and not collection.objects and not collection.children:
        bpy.data.collections.remove(collection)
    for setting in ("image_material", "inner_material"):
        drop_material(source, setting)
    for name in ("explode", "colour_level", "show_source", "report", "hits"):
        settings.property_unset(name)


ROLES = (Role("FRACTURE", _check, take=_take), Role("ANCHOR"))
