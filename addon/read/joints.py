"""Reads joints. One that cannot act is left out, with a warning that says why."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.errors import FlotsamError
from ...core.rigid.joints.setup import Axis, End, Joint
from ...core.rigid.setup import Piece
from ..objects import ROLE_LABELS, SURFACE_ROLES, carrier_of, is_baked, owner_of, role_of
from ..properties.joint import FREEDOMS, TETHERS
from ..rotations import quaternions_of
from ..stored.joint_ends import EndFinder
from .animation import animated_paths, last_move
from .stage import Stage

MOTORISED = ("HINGE", "SLIDER", "ROPE", "GENERIC")
LIMITED = SPRUNG = ("BALL", "HINGE", "SLIDER")
_MOTOR_PATHS = ("flotsam.joint.use_motor", "flotsam.joint.motor_")


class Link(NamedTuple):
    """A joint, and what it was read from."""

    obj: Object
    setup: Joint
    bodies: tuple[Object | None, ...]  # the first and the second; None is the world
    rest: tuple[np.ndarray, ...]  # their matrices at time zero
    axes: np.ndarray  # (3, 3) its frame at time zero


def joint_axes(matrix: np.ndarray, joint: Any) -> np.ndarray:
    """(3, 3): a right-handed frame, in columns, whose Z is the joint's axis. Mirroring the empty keeps that axis."""
    axes = np.roll(matrix[:3, :3], 0 if joint.kind == "GENERIC" else 2 - "XYZ".index(joint.axis), axis=1)
    if not (np.isfinite(matrix).all() and abs(np.linalg.det(axes)) > 0):
        raise FlotsamError("it is scaled to zero along an axis. Give it a scale on all three")
    z = axes[:, 2] / np.linalg.norm(axes[:, 2])
    y = np.cross(z, axes[:, 0])
    y /= np.linalg.norm(y)
    return np.stack([np.cross(y, z), y, z], axis=1)


class JointReader:
    def __init__(
        self, stage: Stage, objects: list[Object], pieces: list[Piece], packed: dict[Object, list[int]]
    ) -> None:
        self._packed = packed
        self._stage, self._objects, self._finder = stage, objects, EndFinder(stage.cast)
        self._piece_of = {obj: number for number, obj in enumerate(objects)}
        self._places = np.array([piece.position for piece in pieces])
        self._acting = set(stage.cast.everyone())
        self.links: list[Link] = []
        self.watched: list[Object] = []
        for obj in stage.cast.by_role["JOINT"]:
            try:
                self._read(obj)
            except FlotsamError as error:
                stage.warnings.append(f'The joint "{obj.name}" does nothing: {error}.')
        self.keyed = [link for link in self.links if link.setup.use_motor and _has_keyed_motor(link.obj)]

    def motors(self, depsgraph: Depsgraph) -> dict[int, tuple[float, float]]:
        return {link.setup.uid: _motor(link.obj.evaluated_get(depsgraph).flotsam.joint) for link in self.keyed}

    def _read(self, obj: Object) -> None:
        stage, joint = self._stage, obj.flotsam.joint
        chosen = [self._finder.find(joint, name) for name in ("first", "second")]
        matrix, far_end = stage.matrix(obj), None
        place, axes = matrix[:3, 3], joint_axes(matrix, joint)
        if joint.kind in TETHERS and joint.far_end:
            far_end = stage.matrix(joint.far_end)[:3, 3]
            self.watched.append(joint.far_end)
        far_place = place if joint.kind not in TETHERS else far_end
        bodies = self._body(chosen[0], place), self._body(chosen[1], far_place)
        if bodies[0] and bodies[0] == bodies[1]:
            raise FlotsamError(f'both its ends are on "{bodies[0].name}". Choose another body, or none for the world')
        if not any(body in self._piece_of for body in bodies):
            if any(body and is_baked(body) for body in bodies):
                return
            raise FlotsamError("neither end is simulated. Choose a rigid body, a fractured object or a car")
        if joint.kind in TETHERS and far_end is None and bodies[1] not in self._piece_of:
            far_end = self._middle(bodies[1] or bodies[0])
            if bodies[1] is None:  # the empty is the world's end
                bodies = bodies[::-1]
        first, second = (self._end(obj, body, near) for body, near in zip(bodies, (place, far_place), strict=True))
        if not (carrier_of(obj) or obj.parent in bodies) and last_move(obj, stage.scene) is not None:
            stage.warnings.append(
                f'The animation of the joint "{obj.name}" is ignored. Join to an animated collider to move its end.'
            )
        setup = Joint(
            obj.name,
            joint.kind,
            first,
            second,
            position=tuple(place.tolist()),
            orientation=tuple(quaternions_of(axes).tolist()),
            far_end=None if far_end is None else tuple(far_end.tolist()),
            break_force=joint.break_force,
            break_torque=joint.break_torque,
            collide=joint.collide == "ALWAYS" or (joint.collide == "AUTO" and joint.kind in TETHERS),
            uid=stage.cast.uids[obj],
            **_behaviour(obj, joint),
        )
        if not (setup.lower <= 0 <= setup.upper and all(axis.lower <= 0 <= axis.upper for axis in setup.axes)):
            stage.warnings.append(
                f'The joint "{obj.name}" starts outside its limits, so they are widened to reach the start pose. '
                "Limits count from that pose: make Lower at most 0, and Upper at least 0."
            )
        rest = tuple(stage.matrix(body) if body else np.eye(4) for body in bodies)
        self.links.append(Link(obj, setup, bodies, rest, axes))

    def _body(self, obj: Object | None, near: np.ndarray | None) -> Object | None:
        """What moves it: a wheel's car, a part's body, or the chunk of a fractured object that is nearest."""
        if obj is None:
            return None
        if role_of(obj) == "NONE":
            self.watched.append(obj)
            return self._body(carrier, near) if (carrier := carrier_of(obj)) else obj
        if obj not in self._acting:
            raise FlotsamError(f'"{obj.name}" is in another scene or an excluded collection. Include it')
        if role_of(obj) in (*SURFACE_ROLES, "BONES"):
            raise FlotsamError(f'"{obj.name}" is {ROLE_LABELS[role_of(obj)].lower()}, and joints hold solids')
        if role_of(obj) == "FRACTURE" and (chunks := self._stage.cast.members.get(obj)):
            places = np.array([self._place_of(chunk) for chunk in chunks])
            return chunks[np.linalg.norm(places - (places.mean(axis=0) if near is None else near), axis=1).argmin()]
        return owner_of(obj) if role_of(obj) == "WHEEL" else obj

    def _place_of(self, chunk: Object) -> np.ndarray:
        return self._places[self._piece_of[chunk]] if chunk in self._piece_of else self._stage.matrix(chunk)[:3, 3]

    def _middle(self, body: Any) -> np.ndarray:
        corners = np.array(body.evaluated_get(self._stage.depsgraph).bound_box)
        return (self._stage.matrix(body) @ [*corners.mean(axis=0), 1])[:3]

    def _end(self, joint: Object, body: Object | None, near: np.ndarray | None) -> End:
        if rows := self._packed.get(body):
            places = self._places[rows]
            return End(
                piece=rows[np.linalg.norm(places - (places.mean(axis=0) if near is None else near), axis=1).argmin()]
            )
        if body in self._piece_of:
            return End(piece=self._piece_of[body])
        if body and (role_of(body) == "COLLIDER" or is_baked(body)):
            return End(collider=self._stage.cast.uids[owner_of(body)])
        if body and last_move(body, self._stage.scene) is not None:
            self._stage.warnings.append(
                f'The joint "{joint.name}" does not follow "{body.name}". Join it to a mesh that is a collider.'
            )
        return End()


def _behaviour(obj: Object, joint: Any) -> dict[str, Any]:
    """Only the settings that the panel shows for its kind."""
    kind, fields = joint.kind, {}
    if kind in LIMITED and joint.use_limits:
        fields |= {"use_limits": True, "swing": joint.swing, **_limits(joint)}
    if kind in MOTORISED and (joint.use_motor or _has_keyed_motor(obj)):
        fields |= dict(zip(("motor_speed", "motor_strength"), _motor(joint), strict=True), use_motor=True)
    if kind == "SPRING" or (kind in SPRUNG and joint.use_spring):
        fields |= {"stiffness": 0.0 if kind == "BALL" else joint.stiffness, "damping": joint.damping}
    if kind == "ROPE":
        fields["slack"] = joint.slack
    if kind == "GENERIC":
        fields["axes"] = tuple(_axis(getattr(joint, name), "use_motor" in fields) for name in FREEDOMS)
    return fields


def _axis(freedom: Any, has_motor: bool) -> Axis:
    if freedom.mode == "LOCKED":
        return Axis()
    lower, upper = _limits(freedom).values() if freedom.mode == "LIMITED" else (-math.inf, math.inf)
    return Axis(lower, upper, freedom.stiffness, freedom.damping, has_motor and freedom.use_motor)


def _limits(settings: Any) -> dict[str, float]:
    """They may be given in either order."""
    return {"lower": min(settings.lower, settings.upper), "upper": max(settings.lower, settings.upper)}


def _motor(joint: Any) -> tuple[float, float]:
    return joint.motor_speed, joint.motor_strength if joint.use_motor else 0.0


def _has_keyed_motor(obj: Object) -> bool:
    return any(path.startswith(_MOTOR_PATHS) for path in animated_paths(obj))
