"""Columns of numbers, kept as the attributes of a mesh, where nodes can read them."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Mesh

from ..read.mesh import read_array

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
        flat = values.astype(np.int32) if is_whole else np.minimum(values, FOREVER).astype(np.float32)
        attribute.data.foreach_set("vector" if kind == "FLOAT_VECTOR" else "value", flat.ravel())


def read_column(mesh: Mesh, name: str) -> np.ndarray:
    attribute = mesh.attributes[name]
    width, is_whole = next(key for key, kind in _KINDS.items() if kind == attribute.data_type)
    return read_array(attribute.data, "vector" if width == 3 else "value", np.int32 if is_whole else np.float32, width)
