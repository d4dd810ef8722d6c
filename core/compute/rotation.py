"""Rotations for kernels. A quaternion is (w, xyz vector), stored as w, x, y, z; a matrix is its three rows."""

import math
from typing import Any, TypeAlias

from .jit import inline
from .vec import Real, Vec3, cross, dot, length, like, load3, sqrt, store3, vec3

Quat: TypeAlias = tuple[Real, Vec3]
Mat3: TypeAlias = tuple[Vec3, Vec3, Vec3]


@inline
def load_quat(array: Any, row: int) -> Quat:
    return array[row, 0], vec3(array[row, 1], array[row, 2], array[row, 3])


@inline
def store_quat(array: Any, row: int, q: Quat) -> None:
    array[row, 0], array[row, 1], array[row, 2], array[row, 3] = q[0], q[1].x, q[1].y, q[1].z


@inline
def conjugate(q: Quat) -> Quat:
    return q[0], -q[1]


@inline
def compose(second: Quat, first: Quat) -> Quat:
    """The rotation `first`, then `second`."""
    (a, u), (b, v) = second, first
    return a * b - dot(u, v), v * a + u * b + cross(u, v)


@inline
def unit_quat(q: Quat) -> Quat:
    scale = like(q[0], 1) / sqrt(q[0] * q[0] + dot(q[1], q[1]))
    return q[0] * scale, q[1] * scale


@inline
def quat_from_turn(turn: Vec3) -> Quat:
    """The rotation about `turn` by its length in radians. Not for lanes."""
    angle = length(turn)
    scale = math.sin(0.5 * angle) / angle if angle > 1e-12 else 0.5
    return like(angle, math.cos(0.5 * angle)), turn * scale


@inline
def rotation_between(start: Quat, end: Quat) -> Vec3:
    """The shorter way, as an axis times an angle."""
    w, axis = compose(end, conjugate(start))
    sine = length(axis)
    return axis * (math.copysign(2 * math.atan2(sine, abs(w)), w) / sine) if sine > 1e-12 else axis * 0


@inline
def rotate(q: Quat, v: Vec3) -> Vec3:
    twice = cross(q[1], v) * 2
    return v + twice * q[0] + cross(q[1], twice)


@inline
def unrotate(q: Quat, v: Vec3) -> Vec3:
    return rotate(conjugate(q), v)


@inline
def load_mat(array: Any, index: int) -> Mat3:
    return load3(array, (index, 0)), load3(array, (index, 1)), load3(array, (index, 2))


@inline
def store_mat(array: Any, index: int, m: Mat3) -> None:
    store3(array, (index, 0), m[0])
    store3(array, (index, 1), m[1])
    store3(array, (index, 2), m[2])


@inline
def mat_from_quat(q: Quat) -> Mat3:
    w, v = q
    twice = v * 2
    cosine = w * w - dot(v, v)
    return (
        twice * v.x + vec3(cosine, -w * twice.z, w * twice.y),
        twice * v.y + vec3(w * twice.z, cosine, -w * twice.x),
        twice * v.z + vec3(-w * twice.y, w * twice.x, cosine),
    )


@inline
def transposed(m: Mat3) -> Mat3:
    return vec3(m[0].x, m[1].x, m[2].x), vec3(m[0].y, m[1].y, m[2].y), vec3(m[0].z, m[1].z, m[2].z)


@inline
def apply(m: Mat3, v: Vec3) -> Vec3:
    """M v."""
    return vec3(dot(m[0], v), dot(m[1], v), dot(m[2], v))


@inline
def apply_transposed(m: Mat3, v: Vec3) -> Vec3:
    """Mᵀ v."""
    return m[0] * v.x + m[1] * v.y + m[2] * v.z


@inline
def product(a: Mat3, b: Mat3) -> Mat3:
    """A B."""
    return apply_transposed(b, a[0]), apply_transposed(b, a[1]), apply_transposed(b, a[2])


@inline
def inverse(m: Mat3) -> Mat3:
    first, second, third = cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])
    scale = like(first.x, 1) / dot(m[0], first)
    return transposed((first * scale, second * scale, third * scale))
