"""Seams."""

import bpy
import numpy as np


def stitch(obj: bpy.types.Object, pairs: np.ndarray) -> bpy.types.Object:
    """Joins each of the (n, 2) pairs of vertices by a loose edge."""
    edges = obj.data.edges
    edges.add(len(pairs))
    for edge, pair in zip(edges[-len(pairs) :], pairs.tolist(), strict=True):
        edge.vertices = pair
    obj.data.update()
    return obj
