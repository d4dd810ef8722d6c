"""The joint role, and placing new joints between objects."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix, Vector

from ..properties.joint import TETHERS
from .role import Role

_PROJECTIONS = 8
_SPRING_RATE = 2 * math.pi * 1.5  # rad/s: it sags by 11 cm
_SPRING_DAMPING = 0.1  # of critical damping
_MOTOR_RESERVE = 20.0  # m/s²: twice what lifts it


class Box(NamedTuple):
    """An object's bounds, along its own axes and in Blender units."""

    centre: np.ndarray
    axes: np.ndarray  # (3, 3) unit columns
    half: np.ndarray  # (3,) sizes

    @classmethod
    def around(cls, obj: Object, depsgraph: Depsgraph) -> "Box":
        shown = obj.evaluated_get(depsgraph)
        corners, (_, rotation, scale) = np.array(shown.bound_box), shown.matrix_world.decompose()
        centre = shown.matrix_world @ Vector(corners.mean(axis=0))
        return cls(np.array(centre), np.array(rotation.to_matrix()), np.abs(np.ptp(corners, axis=0) * scale[:]) / 2)

    def nearest(self, point: np.ndarray) -> np.ndarray:
        return self.centre + self.axes @ np.clip((point - self.centre) @ self.axes, -self.half, self.half)

    def distance(self, point: np.ndarray) -> float:
        return float(np.linalg.norm(self.nearest(point) - point))


def fit_joint(empty: Object, first: Box | None, second: Box, metres: float) -> None:
    """Puts it where they meet, with its axis along the edge. With one body it stays, and is only sized."""
    joint = empty.flotsam.joint
    if first:
        place = _meeting_point(first, second)
        towards = second.centre - first.centre
        axis = towards if joint.kind in (*TETHERS, "SLIDER") else _edge(second, place - second.centre, towards)
        empty.location = Vector(first.nearest(second.centre) if joint.kind in TETHERS else place)
        empty.rotation_euler = _facing(axis).to_euler()
    empty.empty_display_size = max(float(np.median(second.half)), 0.01)
    if joint.second:
        _match_strength(joint, 2 * second.half * metres)


def neighbours(boxes: Sequence[Box], root: int) -> list[tuple[int, int]]:
    """Each with the one that it hangs from: a minimum spanning tree (Prim 1957) by the gaps between their bounds."""
    centres, reach = np.array([box.centre for box in boxes]), np.array([np.abs(box.axes) @ box.half for box in boxes])
    nearest, parents = np.full(len(boxes), np.inf), np.zeros(len(boxes), int)
    is_free, latest, pairs = np.ones(len(boxes), bool), root, []
    for _ in boxes[1:]:
        is_free[latest] = False
        apart = np.abs(centres - centres[latest])
        gaps = np.linalg.norm(np.maximum(apart - reach - reach[latest], 0), axis=1)
        gaps += 0.01 * np.linalg.norm(apart, axis=1)  # decides among those that overlap
        parents[gaps < nearest], nearest = latest, np.minimum(gaps, nearest)
        latest = int(np.where(is_free, nearest, np.inf).argmin())
        pairs.append((int(parents[latest]), latest))
    return pairs


def _meeting_point(first: Box, second: Box) -> np.ndarray:
    """By alternating projections, from the middle of the smaller one: a link meets a wide ceiling right above it."""
    small, large = sorted((first, second), key=lambda box: float(np.linalg.norm(box.half)))
    point = (large.nearest(small.centre) + small.nearest(large.nearest(small.centre))) / 2
    if np.linalg.norm(large.half) < 1.5 * np.linalg.norm(small.half):
        point = (first.centre + second.centre) / 2  # links that interlock meet in the middle of their overlap
    for _ in range(_PROJECTIONS):
        point = (first.nearest(point) + second.nearest(point)) / 2
    return point


def _edge(box: Box, offset: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """The longer side of the face that the offset points at."""
    facing = np.abs((offset if offset.any() else fallback) @ box.axes) / np.maximum(box.half, 1e-9)
    return box.axes[:, np.where(np.arange(3) == facing.argmax(), -1, box.half).argmax()]


def _facing(axis: np.ndarray) -> Matrix:
    return Vector((0, 0, 1)).rotation_difference(Vector(axis) if axis.any() else Vector((0, 0, 1))).to_matrix()


def _match_strength(joint: Any, size: np.ndarray) -> None:
    """So that a spring or a motor, once switched on, suits a pebble and a truck alike."""
    owner = joint.second.flotsam.owner or joint.second
    mass = owner.flotsam.body.density * float(size.prod())
    if mass > 0:
        lever = float(size.max()) / 2 if joint.kind in ("HINGE", "BALL") else 1.0
        joint.stiffness = mass * lever**2 * _SPRING_RATE**2
        joint.damping = 2 * _SPRING_DAMPING * mass * lever**2 * _SPRING_RATE
        joint.motor_strength = mass * lever * _MOTOR_RESERVE


def _take(empty: Object) -> None:
    if body := empty.flotsam.joint.stands_in_for:
        if body.rigid_body_constraint:
            body.rigid_body_constraint.enabled = True
        if not empty.children:
            bpy.data.objects.remove(empty)


ROLES = (Role("JOINT", take=_take),)
