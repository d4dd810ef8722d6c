"""Turns one of Blender's rigid body constraints into a joint.

Blender measures the angles of hinges and generic constraints, and the speeds of motors, as the first body against the
second. Their signs therefore change. Its slides, and a piston's angle, are as Flotsam's.
"""

from collections.abc import Callable, Iterator
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..blender.units import metres_in_a_unit
from ..objects import is_linked, role_of
from ..properties.joint import FREEDOMS
from ..read.animation import animated_paths
from ..stored.records import Recorder
from .role import store_role

_KINDS = {"FIXED": "FIXED", "POINT": "BALL", "HINGE": "HINGE", "SLIDER": "SLIDER"}  # the rest have six axes
_SUFFIXES = dict(zip(FREEDOMS, ("lin_x", "lin_y", "lin_z", "ang_x", "ang_y", "ang_z"), strict=True))


def constraint_problem(holder: Object) -> str | None:
    ends = holder.rigid_body_constraint.object1, holder.rigid_body_constraint.object2
    if is_linked(holder):
        return "it is linked from a library"
    if not all(ends) or ends[0] == ends[1]:
        return "it has no two bodies, so Blender ignores it too"
    if any(role_of(end) == "NONE" for end in ends):
        return "one of its bodies was not converted"
    return None


def convert_constraint(scene: Scene, holder: Object, made: Callable[[Object], None]) -> Iterator[str]:
    """Tells `made` of the joint as soon as it has its role, and yields what it could not carry."""
    own, metres = holder.rigid_body_constraint, metres_in_a_unit(scene)
    obj = _take_over(scene, holder)
    made(obj)
    joint = obj.flotsam.joint
    joint.kind, joint.first, joint.second = _KINDS.get(own.type, "GENERIC"), own.object1, own.object2
    joint.axis = "X" if own.type == "SLIDER" else "Z"
    joint.collide = "AUTO" if own.disable_collisions else "ALWAYS"
    joint.use_limits = joint.use_motor = joint.use_spring = False
    if own.type == "HINGE":
        joint.use_limits = _carry_limits(own, "ang_z", joint, -1)
    elif own.type == "SLIDER":
        joint.use_limits = _carry_limits(own, "lin_x", joint, metres)
    elif joint.kind == "GENERIC":
        yield from _carry_freedoms(own, joint, metres)
    if own.type == "MOTOR":
        yield from _carry_motor(own, joint, metres)

    # Blender's threshold is an impulse in one substep, along or about any axis.
    world, render = scene.rigidbody_world, scene.render
    rate = render.fps / render.fps_base * world.substeps_per_frame / max(world.time_scale, 1e-6)
    force = max(own.breaking_threshold * rate * metres, 1e-6) if own.use_breaking else 0.0
    joint.break_force, joint.break_torque = force, force * metres
    if any(path.startswith("rigid_body_constraint") for path in animated_paths(holder)):
        yield "Keys on a constraint are not carried. A joint's motor takes keys of its own."


def _take_over(scene: Scene, holder: Object) -> Object:
    """An object has one role, so a constraint that is on a body gets an empty of its own."""
    if role_of(holder) == "NONE":
        store_role(holder, "JOINT")
        Recorder(holder, "role_record").set(holder.rigid_body_constraint, "enabled", False)
        return holder
    empty = bpy.data.objects.new(f"{holder.name} Joint", None)
    empty.empty_display_type, empty.empty_display_size, empty.parent = "SINGLE_ARROW", 0.25, holder
    scene.collection.objects.link(empty)
    store_role(empty, "JOINT")
    empty.flotsam.joint.stands_in_for, holder.rigid_body_constraint.enabled = holder, False
    return empty


def _carry_limits(own: Any, suffix: str, settings: Any, scale: float) -> bool:
    """Returns whether it is limited. To Blender, limits in the wrong order are none."""
    lower, upper = (getattr(own, f"limit_{suffix}_{end}") for end in ("lower", "upper"))
    settings.lower, settings.upper = sorted((lower * scale, upper * scale))
    return getattr(own, f"use_limit_{suffix}") and lower <= upper


def _carry_freedoms(own: Any, joint: Any, metres: float) -> Iterator[str]:
    for name, suffix in _SUFFIXES.items():
        freedom, is_angular = getattr(joint, name), suffix.startswith("ang")
        freedom.use_motor, freedom.stiffness, freedom.damping = False, 0, 0
        scale = metres if not is_angular else 1 if own.type == "PISTON" else -1
        if own.type == "PISTON" and not name.endswith("x"):
            freedom.mode = "LOCKED"
        elif own.type != "MOTOR" and _carry_limits(own, suffix, freedom, scale):
            freedom.mode = "LOCKED" if freedom.lower == freedom.upper == 0 else "LIMITED"
        else:
            freedom.mode = "FREE"
        spring = suffix.removeprefix("lin_")
        if own.type == "GENERIC_SPRING" and getattr(own, f"use_spring_{spring}"):
            for setting in ("stiffness", "damping"):
                setattr(freedom, setting, getattr(own, f"spring_{setting}_{spring}") * (metres**2 if is_angular else 1))
    if own.type == "GENERIC_SPRING" and own.spring_type == "SPRING1":
        yield "Springs of the type Blender 2.7 have no physical units. Check their stiffness and damping."


def _carry_motor(own: Any, joint: Any, metres: float) -> Iterator[str]:
    """What Blender calls a motor's impulse acts as a force or a torque."""
    joint.use_motor = own.use_motor_ang or own.use_motor_lin
    if own.use_motor_ang:
        joint.about_x.use_motor = True
        joint.motor_speed, joint.motor_strength = -own.motor_ang_target_velocity, own.motor_ang_max_impulse * metres**2
    elif own.use_motor_lin:
        joint.along_x.use_motor = True
        joint.motor_speed = -own.motor_lin_target_velocity * metres
        joint.motor_strength = own.motor_lin_max_impulse * metres
    if own.use_motor_ang and own.use_motor_lin:
        yield "A joint has one motor, so only the angular one is carried."
