"""Carries Separate, or the deleting of faces, from a baked mesh to the artist's own."""

from typing import Any

import bmesh
import numpy as np
from bpy.types import Mesh, Object

from ..blender.attributes import read_attribute, write_attribute
from .seals import disown

_NUMBER = ".flotsam_number"  # of each face of a baked mesh, or each vertex of a rope, from 1. What is joined on has 0
_COUNT = "flotsam_count"


def number_elements(baked: Mesh) -> None:
    if _NUMBER in baked.attributes:  # the artist's mesh is an earlier bake
        baked.attributes.remove(baked.attributes[_NUMBER])
    if baked.edges:
        numbers = baked.attributes.new(_NUMBER, "INT", "FACE" if baked.polygons else "POINT")
        count = len(numbers.data)
        write_attribute(numbers, np.arange(count) + 1)
        baked[_COUNT] = count


def remaining_elements(baked: Mesh) -> np.ndarray | None:
    """Their indices as baked, if some have gone and none have come."""
    if _NUMBER not in baked.attributes or _COUNT not in baked:
        return None
    numbers = read_attribute(baked.attributes[_NUMBER]) - 1
    is_part = 0 < len(numbers) == len(np.unique(numbers)) < baked[_COUNT] and numbers.min() >= 0
    return numbers if is_part else None


def give_part(obj: Object, baked: Mesh, remaining: np.ndarray) -> bool:
    """Gives the object a new mesh: that part of the one it has. Returns whether modifiers are already applied to it.

    They are if they made the faces, since those are not in the artist's mesh. The part is then the bake's first frame.
    """
    own, by_faces = obj.data, baked.attributes[_NUMBER].domain == "FACE"
    if len(own.polygons if by_faces else own.vertices) != baked[_COUNT]:
        obj.data = part = baked.copy()
        obj.shape_key_clear()
        part.attributes.remove(part.attributes[_NUMBER])
        part.name = own.name
        disown(part)
        return True
    obj.data, draft, kept = own.copy(), bmesh.new(), set(remaining.tolist())
    draft.from_mesh(own)
    elements: Any = draft.faces if by_faces else draft.verts
    gone = [each for index, each in enumerate(elements) if index not in kept]
    bmesh.ops.delete(draft, geom=gone, context="FACES" if by_faces else "VERTS")
    draft.to_mesh(obj.data)
    draft.free()
    return False
