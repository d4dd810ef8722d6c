"""Finds what a joint's end stands for now. Its body may have been deleted, or its chunk cut away by Fracture Again."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.errors import FlotsamError
from ..blender.attributes import read_attribute
from ..objects import Cast, is_deleted
from .chunks import REST


def rest_centre(chunk: Object) -> np.ndarray:
    """Its place in the unbroken object, wherever it has fallen."""
    rest = chunk.data.attributes.get(REST) if chunk.type == "MESH" else None
    return read_attribute(rest).reshape(-1, 3).mean(axis=0) if rest and len(rest.data) else np.zeros(3)


class EndFinder:
    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._rest_centres: dict[Object, np.ndarray] = {}  # of the chunks of each source

    def find(self, joint: Any, name: str) -> Object | None:
        """`name` is "first" or "second". None is the world."""
        obj, memory = getattr(joint, name), getattr(joint, f"{name}_memory")
        # Chunks go on without the box that stood for their source.
        is_present = obj and (not is_deleted(obj) or self._cast.members.get(obj))
        source = memory.source
        if source and not (is_present and obj in self._cast.members.get(source, ())):
            return self._chunk_at(source, memory.place[:]) if self._cast.members.get(source) else source
        if not is_present and (obj or memory.last_name):
            raise FlotsamError(f'its {name} body, "{memory.last_name}", has been deleted. Choose another')
        return obj

    def _chunk_at(self, source: Object, place: tuple[float, ...]) -> Object:
        chunks = self._cast.members[source]
        if source not in self._rest_centres:
            self._rest_centres[source] = np.array([rest_centre(chunk) for chunk in chunks])
        return chunks[np.linalg.norm(self._rest_centres[source] - place, axis=1).argmin()]
