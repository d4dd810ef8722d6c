"""What the samples share. Lengths are in metres, angles in radians, and colours are sRGB hex codes."""

from .looks import material, paint, smooth, stripes
from .roles import add, configure, fracture, group, joint, keyframes, make, select, timeline, wind
from .shapes import ball, box, cylinder, grid, join, mesh, parent, path, points, reshape
from .stage import camera, daylight, ground

__all__ = [
    "add",
    "ball",
    "box",
    "camera",
    "configure",
    "cylinder",
    "daylight",
    "fracture",
    "grid",
    "ground",
    "group",
    "join",
    "joint",
    "keyframes",
    "make",
    "material",
    "mesh",
    "paint",
    "parent",
    "path",
    "points",
    "reshape",
    "select",
    "smooth",
    "stripes",
    "timeline",
    "wind",
]
