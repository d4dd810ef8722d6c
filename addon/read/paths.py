"""Reads the curve that a driver or a helmsman follows."""

import bpy
import numpy as np
from bpy.types import Object, Spline

from ...core.errors import FlotsamError
from ...core.vehicle.setup import Path
from .mesh import local_positions, world_positions

_CURVE_RESOLUTION = 64


def read_path(obj: Object, follower: Object, matrix: np.ndarray, warnings: list[str]) -> Path:
    splines = [each for each in getattr(obj.data, "splines", ()) if _point_count(each) > 1]
    if obj.type != "CURVE" or not splines:
        raise FlotsamError(
            f'The path "{obj.name}" of "{follower.name}" is empty. Draw a curve in it, or clear the Path.'
        )
    longest = max(splines, key=lambda each: each.calc_length())
    if len(splines) > 1:
        warnings.append(f'The path "{obj.name}" is in {len(splines)} parts, and "{follower.name}" follows the longest.')
    local = _centre_line(obj, list(obj.data.splines).index(longest))
    return Path(obj.name, world_positions(obj, local, matrix), longest.use_cyclic_u)


def _point_count(spline: Spline) -> int:
    return len(spline.bezier_points) + len(spline.points)


def _centre_line(obj: Object, number: int) -> np.ndarray:
    """One spline as Blender draws it, but finely, and without the bevel that may make it a road."""
    curve = obj.data.copy()
    bare = bpy.data.objects.new("", curve)
    try:
        kept = curve.splines[number]
        for spline in [each for each in curve.splines if each != kept]:
            curve.splines.remove(spline)
        curve.bevel_mode, curve.bevel_object, curve.taper_object = "ROUND", None, None
        curve.bevel_depth = curve.extrude = curve.offset = 0
        curve.dimensions, kept.resolution_u = "3D", _CURVE_RESOLUTION
        mesh = bare.to_mesh()
        return local_positions(mesh) if mesh else np.empty((0, 3))
    finally:
        bpy.data.objects.remove(bare)
        bpy.data.curves.remove(curve)
