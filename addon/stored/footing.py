"""Follows Blender's Set Origin, Apply and parenting on an object that is previewed or baked.

These keep the look of the pose that is shown. They move the mesh by some T, change the socket (the parent's matrix
with the parent inverse) from S to S', and rewrite the basis B as L B T⁻¹, where L = S'⁻¹ S. What Flotsam has put
aside needs the same treatment, so a *footing* notes a few vertices and the socket, from which T and L are found.
"""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ..blender.curves import curves_of
from ..blender.digests import checksum
from ..blender.transforms import animated_channels, fitted_transform, is_close, rotation_channel, rotation_matrix
from ..objects import MEMBER_ROLES, is_set, peek, role_of

IDENTITY = Matrix.Identity(4)
_IDENTITY_ROWS = np.eye(4).ravel().tolist()
_SAMPLES = 12
_SPREAD = [number * 0.6180339887 % 1 for number in range(_SAMPLES)]  # even steps could follow a grid's diagonal
_LAYOUT = struct.Struct(f"<?BIi{3 * _SAMPLES}f10f3f64f")


class ParentMotion(IntEnum):
    """What moves its parents. The highest along the chain counts."""

    FREE = 0  # it has none
    STILL = 1
    SIMULATED = 2
    ANIMATED = 3


class Footing(NamedTuple):
    is_posed: bool  # else only its mesh is stood in for
    hanging: int
    name: int  # a checksum, by which a duplicate is known
    vertex_count: int  # -1 while the mesh cannot be read
    samples: tuple[float, ...]  # positions
    channels: tuple[float, ...]  # its own location, rotation (4) and scale
    scale: tuple[float, ...]  # with the delta
    rest: Matrix  # the basis as modelled
    socket: Matrix  # with its parents as modelled
    parent_inverse: Matrix
    applied: Matrix  # all that its mesh has been transformed by

    def packed(self) -> str:
        matrices = (*_rows(self.rest), *_rows(self.socket), *_rows(self.parent_inverse), *_rows(self.applied))
        return _LAYOUT.pack(*self[:4], *self.samples, *self.channels, *self.scale, *matrices).hex()


def _rows(matrix: Matrix) -> Sequence[float]:
    return _IDENTITY_ROWS if matrix == IDENTITY else (*matrix[0][:], *matrix[1][:], *matrix[2][:], *matrix[3][:])


def has_footing(obj: Object) -> bool:
    return bool(is_set(obj, "flotsam") and _packed(obj))


def _packed(obj: Object) -> str:
    """A preview's, or else a bake's."""
    is_baked = peek(obj, "bake_record").version
    return str(peek(obj, "pose").footing or (peek(obj, "footing").packed if is_baked else ""))


def stored_footing(obj: Object) -> Footing | None:
    if not has_footing(obj):
        return None
    values, at = _LAYOUT.unpack(bytes.fromhex(_packed(obj))), 4 + 3 * _SAMPLES
    rows = [values[first : first + 4] for first in range(at + 13, len(values), 4)]
    matrices = (Matrix(rows[first : first + 4]) for first in range(0, 16, 4))
    return Footing(*values[:4], values[4:at], values[at : at + 10], values[at + 10 : at + 13], *matrices)  # type: ignore[call-arg]


def store_footing(obj: Object, footing: Footing | None) -> None:
    """That of its bake."""
    obj.flotsam.footing.packed = footing.packed() if footing else ""


def with_present_mesh(obj: Object, footing: Footing) -> Footing:
    count, samples = _samples(obj)
    return footing._replace(vertex_count=count, samples=samples)


def _samples(obj: Object) -> tuple[int, tuple[float, ...]]:
    if obj.type != "MESH" or obj.mode != "OBJECT" or not (vertices := obj.data.vertices):
        return -1, (0.0,) * (3 * _SAMPLES)
    count = len(vertices)
    rows = [int(each * count) for each in _SPREAD] if count > _SAMPLES else [row % count for row in range(_SAMPLES)]
    return count, tuple(value for row in rows for value in vertices[row].co[:])


def _channels(obj: Object) -> tuple[float, ...]:
    return *obj.location[:], *(*getattr(obj, rotation_channel(obj))[:], 0.0)[:4], *obj.scale[:]


class Survey:
    """One look at the objects. Ask about all of them before changing any.

    `frame` is given straight after an edit, when channels still hold what Blender wrote in place of their keys.
    """

    def __init__(self, frame: float | None = None) -> None:
        self._frame = frame
        self._footings: dict[Object, Footing | None] = {}
        self._worlds: dict[Object, tuple[Matrix, int]] = {}
        self._transforms: dict[Object, Matrix] = {}  # T
        self.rewritten: dict[Object, tuple[Matrix, Matrix]] = {}  # L, and the scale that it had times T⁻¹
        self.changed: set[Object] = set()  # those whose stored footing is out of date

    def measure(self, obj: Object, is_posed: bool = True) -> Footing:
        """A footing for the object as it stands."""
        socket, hanging = self._socket(obj)
        name, scale, inverse = checksum(obj.name), (obj.scale * obj.delta_scale)[:], obj.matrix_parent_inverse.copy()
        basis = obj.matrix_basis.copy()
        return Footing(is_posed, hanging, name, *_samples(obj), _channels(obj), scale, basis, socket, inverse, IDENTITY)

    def footing(self, obj: Object) -> Footing | None:
        """The stored one, brought up to date."""
        if obj not in self._footings:
            then = stored_footing(obj)
            now = self._footings[obj] = then and self._followed(obj, then)
            if then and (now != then or obj.parent in self.changed):
                self.changed.add(obj)
        return self._footings[obj]

    def world(self, obj: Object) -> tuple[Matrix, int]:
        """Its world matrix as modelled, and the `ParentMotion` of its children."""
        if obj not in self._worlds:
            (socket, hanging), footing = self._socket(obj), self.footing(obj)
            is_posed = footing is not None and footing.is_posed
            if not is_posed and (obj.constraints or obj.type == "CURVE" or animated_channels(obj)):
                own = ParentMotion.ANIMATED
            else:
                own = (
                    ParentMotion.SIMULATED
                    if role_of(obj) in ("RIGID", "VEHICLE", *MEMBER_ROLES)
                    else ParentMotion.STILL
                )
            self._worlds[obj] = socket @ (footing.rest if footing and is_posed else obj.matrix_basis), max(hanging, own)
        return self._worlds[obj]

    def _socket(self, obj: Object) -> tuple[Matrix, int]:
        if not obj.parent:
            return IDENTITY, ParentMotion.FREE
        world, hanging = self.world(obj.parent)
        return world @ obj.matrix_parent_inverse, hanging if obj.parent_type == "OBJECT" else ParentMotion.ANIMATED

    def _followed(self, obj: Object, then: Footing) -> Footing:
        now = self.measure(obj, then.is_posed)
        moved = self._mesh_transform(obj, then, now)
        hung = self._socket_change(obj, then, now, moved) if then.is_posed else None
        if moved is not None:
            self._transforms[obj] = moved
        if moved is None and hung is None:
            growth = [new / old if old else 1.0 for new, old in zip(now.scale, then.scale, strict=True)]
            rest = then.rest @ Matrix.Diagonal([*growth, 1])
        else:
            scaled = Matrix.Diagonal([*then.scale, 1]) @ (moved or IDENTITY).inverted_safe()
            self.rewritten[obj] = hung or IDENTITY, scaled
            rest = (hung or IDENTITY) @ then.rest @ (moved or IDENTITY).inverted_safe()
        is_keyed = then.is_posed and peek(obj, "bake_record").version
        channels = (*then.channels[:7], *now.channels[7:]) if is_keyed else now.channels
        return now._replace(name=then.name, channels=channels, rest=rest, applied=(moved or IDENTITY) @ then.applied)

    def _mesh_transform(self, obj: Object, then: Footing, now: Footing) -> Matrix | None:
        """T. A mesh that has moved while its object stood still was edited by hand, so nothing must follow it."""
        if now.samples == then.samples or now.vertex_count != then.vertex_count:
            return None
        old, new = (np.reshape(each.samples, (-1, 3)) for each in (then, now))
        moved = fitted_transform(old, new, then.scale, now.scale)
        if moved is None or (self._frame is None and peek(obj, "bake_record").version):
            return moved
        is_rewritten = not is_close(self._expected_basis(obj, then), obj.matrix_basis)
        return moved if is_rewritten or (obj.flotsam.pose.stash and _has_lost_deltas(obj, moved)) else None

    def _socket_change(self, obj: Object, then: Footing, now: Footing, moved: Matrix | None) -> Matrix | None:
        """L. A parent that is simply moved takes the object along, so nothing must follow it."""
        if then.hanging and (of_parent := self._transforms.get(obj.parent)):
            return now.parent_inverse.inverted_safe() @ of_parent @ then.parent_inverse
        is_hung_anew = now.parent_inverse != then.parent_inverse or bool(now.hanging) != bool(then.hanging)
        is_baked, hanging = peek(obj, "bake_record").version, max(now.hanging, then.hanging)
        if hanging == ParentMotion.ANIMATED:  # the two sockets are of different frames
            if not is_hung_anew or (is_baked and self._frame is None):
                return None
            return obj.matrix_basis @ (moved or IDENTITY) @ self._expected_basis(obj, then).inverted_safe()
        if is_close(now.socket, then.socket):
            return None
        hung = now.socket.inverted_safe() @ then.socket
        is_certain = moved is not None or (is_hung_anew and (is_baked or hanging == ParentMotion.SIMULATED))
        return hung if is_certain or is_close(hung @ self._expected_basis(obj, then), obj.matrix_basis) else None

    def _expected_basis(self, obj: Object, then: Footing) -> Matrix:
        """What its keys and its present deltas would make of its channels, had nothing rewritten them."""
        values, present, rotation_path = list(then.channels), _channels(obj), rotation_channel(obj)
        starts = {"location": 0, rotation_path: 3, "scale": 7}
        unknown = animated_channels(obj) | ({"rotation_axis_angle"} if obj.flotsam.pose.stash else set())
        for path in unknown & starts.keys():
            span = slice(starts[path], starts[path] + (4 if path == rotation_path else 3))
            values[span] = present[span]
        is_plain = self._frame is not None and obj.animation_data and not obj.animation_data.nla_tracks
        for curve in curves_of(obj) if is_plain else ():
            if curve.data_path in starts and not curve.mute:
                values[starts[curve.data_path] + curve.array_index] = curve.evaluate(self._frame)
        rotation = _delta_rotation(obj) @ rotation_matrix(obj.rotation_mode, values[3:7])
        return Matrix.LocRotScale(
            Vector(values[:3]) + obj.delta_location, rotation, Vector(values[7:]) * obj.delta_scale
        )


def _delta_rotation(obj: Object) -> Matrix:
    delta: Any = getattr(obj, f"delta_{rotation_channel(obj)}", None)
    return Matrix.Identity(3) if delta is None else rotation_matrix(obj.rotation_mode, delta[:])


def _has_lost_deltas(obj: Object, moved: Matrix) -> bool:
    """Apply clears the deltas, which is all that there is to see if its own channels were zero."""
    is_unrotated = is_close(obj.matrix_basis.to_3x3().normalized(), Matrix.Identity(3))
    is_rotated = not is_close(moved.to_3x3().normalized(), Matrix.Identity(3))
    return (any(moved.translation) and not any(obj.matrix_basis.translation)) or (is_rotated and is_unrotated)
