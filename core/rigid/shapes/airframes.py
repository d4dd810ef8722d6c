"""What the air sees of each body: drag along three axes, and against turning about them.

A face that meets the air at an angle θ to its normal feels ½ ρ u² C cos³ θ. With a flat plate's C, that gives the
measured drag coefficients of a cylinder (0.69) and of a sphere (0.47) too.
"""

from typing import Any

import numpy as np
from numba import int64
from scipy.spatial.transform import Rotation

from ...compute.jit import inline, kernel
from ...compute.rotation import Mat3, apply
from ...compute.vec import Vec3, add3, cross, length, load3, maximum, minimum, store3, vec3
from ...ports.bodies import Bodies, Pieces
from ...scene.air import AIR_DENSITY
from .hulls import Hulls

_PRESSURE = 0.5 * AIR_DENSITY * 1.17  # kg/m³
AIRFRAME = np.dtype(
    [
        ("axes", "f8", (3, 3)),  # rows, in the rest frame: those of its inertia
        ("centre", "f8", 3),  # m: of its area, from its centre of mass. This and the rest are along those axes
        ("half_size", "f8", 3),  # m
        ("drag", "f8", 3),  # N / (m/s)²
        ("spin_drag", "f8", 3),  # N m / (rad/s)², in still air
        ("flow_drag", "f8", 3),  # N m / (rad/s x m/s), in a flow
    ]
)


def piece_airframes(pieces: Pieces, hulls: Hulls) -> np.ndarray:
    """For each piece as a body by itself."""
    frames = np.zeros(len(pieces.mass), AIRFRAME)
    # Where its inertia is the same about several axes, as a cube's is, its own are taken.
    own = Rotation.from_quat(pieces.orientation, scalar_first=True).as_matrix()
    bias = (own * [1e-6, 2e-6, 3e-6]) @ own.swapaxes(1, 2) * np.trace(pieces.inertia, axis1=1, axis2=2)[:, None, None]
    frames["axes"] = _principal(pieces.inertia + bias)[1]
    _measure(frames, hulls, pieces.centre, np.searchsorted(hulls.piece, np.arange(len(frames) + 1)))
    return frames


def box_airframes(bodies: Bodies, chosen: np.ndarray) -> np.ndarray:
    """For bodies of several pieces, whose inner faces the air does not reach: the box that has the same inertia."""
    frames = np.zeros(len(chosen), AIRFRAME)
    moments, axes = _principal(bodies.inertia[chosen] / bodies.mass[chosen, None, None])
    half = np.sqrt(3 * np.maximum(moments.sum(axis=1, keepdims=True) / 2 - moments, 0))
    first, second = np.roll(half, 1, axis=1), np.roll(half, 2, axis=1)
    frames["axes"], frames["half_size"], frames["drag"] = axes, half, 4 * _PRESSURE * first * second
    frames["spin_drag"] = _PRESSURE * half * (first**4 + second**4)
    frames["flow_drag"] = 4 / 3 * _PRESSURE * half * (first**3 + second**3)
    return frames


def _principal(inertia: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The moments, and their axes as right-handed rows."""
    moments, columns = np.linalg.eigh(inertia)
    return moments, columns.swapaxes(1, 2) * np.sign(np.linalg.det(columns))[:, None, None]


@kernel
def _measure(frames: np.ndarray, hulls: Hulls, centres: np.ndarray, hull_start: np.ndarray) -> None:
    for piece in range(len(frames)):
        frame, area = frames[piece], 0.0
        axes, low, high = axes_of(frame), vec3(np.inf, np.inf, np.inf), vec3(-np.inf, -np.inf, -np.inf)
        for hull in range(hull_start[piece], hull_start[piece + 1]):
            offset = load3(hulls.centre, hull) - load3(centres, piece)
            for face in range(hulls.face_start[hull], hulls.face_start[hull + 1]):
                first, end = int64(hulls.corner_start[face]), int64(hulls.corner_start[face + 1])
                a = b = apply(axes, offset + load3(hulls.vertices, hulls.corners[first]))
                low, high = minimum(low, a), maximum(high, a)
                for corner in range(first + 1, end):
                    c = apply(axes, offset + load3(hulls.vertices, hulls.corners[corner]))
                    area += _add_triangle(frames, piece, a, b, c)
                    low, high, b = minimum(low, c), maximum(high, c), c
        # The hulls of a concave piece hide one another, so it has no more drag than the box around it.
        size = high - low
        most = vec3(size.y * size.z, size.z * size.x, size.x * size.y) * _PRESSURE
        store3(frame.drag, (), minimum(load3(frame.drag, ()), most))
        store3(frame.centre, (), load3(frame.centre, ()) / area)
        store3(frame.half_size, (), size * 0.5)


@inline
def axes_of(frame: Any) -> Mat3:
    return load3(frame.axes, 0), load3(frame.axes, 1), load3(frame.axes, 2)


@inline
def _add_triangle(frames: np.ndarray, piece: int, a: Vec3, b: Vec3, c: Vec3) -> float:
    """Returns its area. Half of all faces meet the air, whichever way it comes."""
    frame, facing = frames[piece], cross(b - a, c - a)
    area = 0.5 * length(facing)
    if area > 0:
        normal, weight = facing / (2 * area), 0.5 * _PRESSURE * area
        add3(frame.centre, (), (a + b + c) * (area / 3))
        add3(frame.drag, (), normal * normal * normal * normal * weight)
        for corner in (a, b, c):  # Hammer and Stroud's three points
            lever = abs(cross((a + b + c) / 6 + corner * 0.5, normal))
            add3(frame.flow_drag, (), lever * lever * (weight / 3))
            add3(frame.spin_drag, (), lever * lever * lever * (weight / 3))
    return area
