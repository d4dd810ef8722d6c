"""How a fracture is kept in the .blend file.

A chunk is an object with the role CHUNK, whose owner and parent is the source. Its `flotsam.chunk.lineage` holds its
number and its ancestors'. Its faces name the chunk across them, and so are the connectivity graph: bonds are measured
from the meshes as they stand, whatever has been renamed, moved or deleted.

From version 2 on, one *packed* object can hold all chunks. Its vertices then have their chunks' lineages.
"""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.errors import FlotsamError
from ...core.fracture.settings import MOST_CHUNKS
from ..blender.attributes import read_attribute
from ..objects import role_of
from .seals import seal

VERSION, UNPACKED_VERSION = 2, 1
LINEAGE = ("flotsam_chunk", "flotsam_parent_1", "flotsam_parent_2", "flotsam_parent_3")  # integers on vertices
CRACK = "flotsam_crack"  # an integer on faces: 0 on the outside, and otherwise 1 + the number of the chunk across
REST = "flotsam_rest"  # a vector on vertices: the place in the unbroken object, along its axes with its scale applied
MADE_HERE = "flotsam_made"  # marks materials, images and node trees that are deleted with their last user


def chunks_of(source: Object, candidates: Iterable[Object] | None = None) -> list[Object]:
    """In the order in which they were cut. The artist may have moved some out of their collection."""
    own = [
        obj
        for obj in (bpy.data.objects if candidates is None else candidates)
        if role_of(obj) == "CHUNK" and obj.flotsam.owner == source
    ]
    return sorted((obj for obj in own if obj.type == "MESH"), key=lambda obj: (obj.flotsam.chunk.lineage[0], obj.name))


def is_packed(obj: Object) -> bool:
    return bool(role_of(obj) == "CHUNK" and obj.flotsam.chunk.is_packed)


def has_packed_chunks(source: Object) -> bool:
    return bool(source.flotsam.fracture.version > UNPACKED_VERSION)


def packed_lineages(packed: Object) -> np.ndarray:
    """(vertices, levels)."""
    found = [packed.data.attributes.get(name) for name in LINEAGE]
    columns = [read_attribute(each) for each in found if each and (each.domain, each.data_type) == ("POINT", "INT")]
    if not (found[0] and columns) or columns[0].min(initial=0) < 0 or columns[0].max(initial=0) >= MOST_CHUNKS:
        raise FlotsamError(f'"{packed.name}" has lost its attribute "{LINEAGE[0]}". Fracture it again.')
    return np.stack(columns, axis=1)


def check_version(source: Object) -> None:
    if source.flotsam.fracture.version > VERSION:
        raise FlotsamError(f'"{source.name}" was fractured by a newer Flotsam. Update the extension.')


def made_here(data: Any) -> Any:
    """Call it once the data is complete."""
    data[MADE_HERE] = True
    return seal(data)
