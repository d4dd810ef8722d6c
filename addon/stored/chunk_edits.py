"""Tells the chunks that are as they were cut from those that the artist has edited, or made into props."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..blender.digests import MATERIALS, MODIFIER, NAME, TRANSFORM, checksum, parts_of
from .chunks import REST
from .footing import Survey
from .seals import changed_parts, seal

# Flotsam changes these itself, or Blender does for all chunks at once. Places and materials are compared among them.
_FREE_IN_OBJECT = {NAME, TRANSFORM}
_FREE_IN_MESH = {NAME, MATERIALS, "flotsam_opens"}
_OWN_MODIFIERS = MODIFIER + "Flotsam "
_ROUNDING = 1e-5  # relative


def seal_chunks(chunks: Sequence[Object]) -> None:
    """New ones, which differ only in their names, places and meshes. Those are sealed already."""
    parts = parts_of(chunks[0]) if chunks else {}
    for chunk in chunks:
        seal(chunk, parts | {NAME: checksum(chunk.name)})


def sort_chunks(chunks: Sequence[Object]) -> tuple[list[Object], list[Object], list[Object]]:
    """One source's, neither baked nor previewed: the untouched, the edited, and the props."""
    if not chunks:
        return [], [], []
    changes = {chunk: changed_parts(chunk) for chunk in chunks}
    is_moved = dict(zip(chunks, _are_moved(chunks), strict=True))
    materials = {chunk: tuple(chunk.data.materials) for chunk in chunks}
    usual = Counter(materials.values()).most_common(1)[0][0]
    twins = defaultdict(list)  # a duplicate has its original's number
    for chunk in chunks:
        twins[chunk.flotsam.chunk.lineage[0]].append(chunk)
    untouched, edited, props = [], [], []
    for group in twins.values():
        first, *duplicates = sorted(group, key=lambda chunk: (NAME in changes[chunk], is_moved[chunk], len(chunk.name)))
        props += duplicates
        own = (part for part in changes[first] - _FREE_IN_OBJECT if not part.startswith(_OWN_MODIFIERS))
        if is_moved[first] and NAME in changes[first]:
            props.append(first)
        elif is_moved[first] or any(own) or materials[first] != usual or changed_parts(first.data) - _FREE_IN_MESH:
            edited.append(first)
        else:
            untouched.append(first)
    return untouched, edited, props


def _are_moved(chunks: Sequence[Object]) -> list[bool]:
    """Each implies a place for the unbroken object. Those that have not been moved agree on it."""
    survey = Survey()
    places = np.array([survey.world(chunk)[0] for chunk in chunks])
    reach = abs(places[:, :3, 3]).max()
    for chunk, place in zip(chunks, places, strict=True):
        if (rest := chunk.data.attributes.get(REST)) and rest.data:
            place[:, 3] += place[:, :3] @ (chunk.data.vertices[0].co - rest.data[0].vector)[:]
    errors = abs(places - np.median(places, axis=0))
    is_turned = errors[:, :3, :3].max(axis=(1, 2)) > _ROUNDING * abs(places[:, :3, :3]).max()
    return list(is_turned | (errors[:, :3, 3].max(axis=1) > _ROUNDING * max(reach, abs(places[:, :3, 3]).max())))
