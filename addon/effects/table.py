"""Columns of numbers, kept as the attributes of a mesh, where nodes can read them."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Mesh

from ..blender.attributes import read_attribute, write_attribute

FOREVER = 1e9  # stands for an infinite time
# By a column's width, and whether it holds integers.
_KINDS = {(1, False): "FLOAT", (3, False): "FLOAT_VECTOR", (1, True): "INT", (2, True): "INT32_2D"}


def point_table(name: str, columns: Mapping[str, np.ndarray]) -> Mesh:
    """Loose vertices, at the column "position"."""
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(columns["position"]))
    write_columns(mesh, "POINT", columns)
    return mesh


def write_columns(mesh: Mesh, domain: str, columns: Mapping[str, np.ndarray]) -> None:
    for name, values in columns.items():
        is_whole = values.dtype.kind in "iu"
        kind = _KINDS[values.shape[1] if values.ndim > 1 else 1, is_whole]
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
        write_attribute(attribute, values if is_whole else np.minimum(values, FOREVER))


def read_column(mesh: Mesh, name: str) -> np.ndarray:
    return read_attribute(mesh.attributes[name])
