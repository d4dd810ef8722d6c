"""How a fracture is kept in the .blend file.

A chunk is an object with the role CHUNK, whose owner and parent is the source. Its `flotsam.chunk.lineage` holds its
number and its ancestors'. Its faces name the chunk across them, and so are the connectivity graph: bonds are measured
from the meshes as they stand, whatever has been renamed, moved or deleted.
"""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ...core.errors import FlotsamError
from .seals import seal

VERSION = 1
CRACK = "flotsam_crack"  # an integer on faces: 0 on the outside, and otherwise 1 + the number of the chunk across
REST = "flotsam_rest"  # a vector on vertices: the place in the unbroken object, along its axes with its scale applied
MADE_HERE = "flotsam_made"  # marks materials, images and node trees that are deleted with their last user


def chunks_of(source: Object, candidates: Iterable[Object] | None = None) -> list[Object]:
    """In the order in which they were cut. The artist may have moved some out of their collection."""
    own = [
        obj
        for obj in (bpy.data.objects if candidates is None else candidates)
        if obj.is_property_set("flotsam") and obj.flotsam.owner == source and obj.flotsam.role == "CHUNK"
    ]
    return sorted((obj for obj in own if obj.type == "MESH"), key=lambda obj: (obj.flotsam.chunk.lineage[0], obj.name))


def check_version(source: Object) -> None:
    if source.flotsam.fracture.version > VERSION:
        raise FlotsamError(f'"{source.name}" was fractured by a newer Flotsam. Update the extension.')


def made_here(data: Any) -> Any:
    """Call it once the data is complete."""
    data[MADE_HERE] = True
    return seal(data)
