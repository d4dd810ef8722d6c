"""Finds missing files behind the inputs. Blender shows such an object standing still, which would bake in silence."""

import os
from collections.abc import Iterable, Iterator

import bpy
from bpy.types import ID, CacheFile, Object

from ...core.errors import FlotsamError
from .dependencies import shaping_modifiers, upstream


def check_files(inputs: Iterable[Object]) -> None:
    seen: set[ID] = set()
    for obj in inputs:
        for data in upstream(obj, seen):
            for path in _paths(data):
                file = os.path.normpath(bpy.path.abspath(path, library=data.library))
                if not (os.path.isfile(file) and os.path.getsize(file)):
                    through = f' through "{data.name}"' if isinstance(data, Object) and data != obj else ""
                    raise FlotsamError(
                        f'"{obj.name}" takes its motion{through} from {file}, which is missing or empty. Put the '
                        "file back, or use File > External Data > Find Missing Files."
                    )


def _paths(data: ID) -> Iterator[str]:
    """Alembic and USD archives, and MDD and PC2 files."""
    if isinstance(data, CacheFile):
        yield from filter(None, (data.filepath, *(each.filepath for each in data.layers if not each.hide_layer)))
    elif isinstance(data, Object):
        yield from (each.filepath for each in shaping_modifiers(data) if each.type == "MESH_CACHE" and each.filepath)
