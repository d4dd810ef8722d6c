"""Reads and writes a mesh's attributes in bulk."""

from typing import NamedTuple

import numpy as np
from bpy.types import Attribute


class Layout(NamedTuple):
    field: str
    dtype: type
    width: int


LAYOUTS = {
    "BOOLEAN": Layout("value", bool, 1),
    "INT8": Layout("value", np.int32, 1),
    "INT16_2D": Layout("value", np.int32, 2),
    "INT": Layout("value", np.int32, 1),
    "INT32_2D": Layout("value", np.int32, 2),
    "FLOAT": Layout("value", np.float32, 1),
    "FLOAT2": Layout("vector", np.float32, 2),
    "FLOAT_VECTOR": Layout("vector", np.float32, 3),
    "FLOAT_COLOR": Layout("color", np.float32, 4),
    "BYTE_COLOR": Layout("color", np.float32, 4),
}


def read_attribute(attribute: Attribute) -> np.ndarray:
    """(elements,) or (elements, width)."""
    field, dtype, width = LAYOUTS[attribute.data_type]
    flat = np.empty(len(attribute.data) * width, dtype)
    attribute.data.foreach_get(field, flat)
    return flat.reshape(-1, width) if width > 1 else flat


def write_attribute(attribute: Attribute, values: np.ndarray) -> None:
    field, dtype, _ = LAYOUTS[attribute.data_type]
    attribute.data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())
