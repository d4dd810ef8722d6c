"""`object.flotsam.joint`."""

import math
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ..objects import SURFACE_ROLES, owner_of, role_of
from ..stored.joint_ends import rest_centre
from .declare import KEYED, bookkeeping, note_edit, number

KIND_ITEMS = (
    ("FIXED", "Fixed", "Holds them together, until it breaks", 0),
    ("BALL", "Ball", "Turns in every direction about one point", 1),
    ("HINGE", "Hinge", "Turns about its axis", 2),
    ("SLIDER", "Slider", "Slides along its axis", 3),
    ("SPRING", "Spring", "Pulls and pushes them towards their distance at the start", 4),
    ("ROPE", "Rope", "Keeps them from getting farther apart", 5),
    ("GENERIC", "Six-Axis", "Each slide and turn is locked, limited or free", 6),
)
FREEDOMS = ("along_x", "along_y", "along_z", "about_x", "about_y", "about_z")
TETHERS = ("SPRING", "ROPE")  # the kinds that run between two points
_FAR, _STRONGEST = 1e4, 1e12


def _end(name: str, description: str) -> Any:
    def remember(joint: PropertyGroup, _: Context) -> None:
        obj, memory = getattr(joint, name), getattr(joint, f"{name}_memory")
        is_chunk = role_of(obj) == "CHUNK" and obj.type == "MESH"
        memory.last_name, memory.source = obj.name if obj else "", owner_of(obj) if is_chunk else None
        if is_chunk:
            memory.place = rest_centre(obj).tolist()
        note_edit()

    def may_be_joined(joint: PropertyGroup, obj: Object) -> bool:
        return role_of(obj) not in (*SURFACE_ROLES, "BONES", "JOINT")

    return PointerProperty(type=Object, name=name.title(), description=description, update=remember, poll=may_be_joined)


def _as_angle(name: str, description: str, default: float) -> Any:
    """Shows in degrees a setting that is an angle only for some kinds."""
    return number(
        name.title(),
        description,
        (-_FAR, _FAR),
        default=default,
        subtype="ANGLE",
        get=lambda joint: getattr(joint, name),
        set=lambda joint, value: setattr(joint, name, value),
    )


class FlotsamJointEnd(PropertyGroup):
    """What an end was set to. It tells a deleted body from the world, and finds a chunk again after a new cut."""

    last_name: bookkeeping(StringProperty)
    source: bookkeeping(PointerProperty, type=Object)  # the fractured object, for a chunk
    place: bookkeeping(FloatVectorProperty)  # of the chunk, in the unbroken object


class _Freedom:
    mode: EnumProperty(
        name="Motion",
        items=[
            ("LOCKED", "Locked", "It stays as it starts", 0),
            ("LIMITED", "Limited", "It moves between two limits", 1),
            ("FREE", "Free", "It moves without end", 2),
        ],
    )
    use_motor: BoolProperty(name="Driven", description="The joint's motor drives it")


class FlotsamJointSlide(_Freedom, PropertyGroup):
    lower: number("Lower", "The least travel from the start", (-_FAR, _FAR), default=-1, unit="LENGTH")
    upper: number("Upper", "The most travel from the start", (-_FAR, _FAR), default=1, unit="LENGTH")
    stiffness: number("Spring (N/m)", "Pulls it back to the start", (0, _STRONGEST))
    damping: number("Damping (N·s/m)", "Resists its speed", (0, _STRONGEST))


class FlotsamJointTurn(_Freedom, PropertyGroup):
    lower: number("Lower", "The least turn from the start", (-_FAR, _FAR), default=-math.pi / 4, subtype="ANGLE")
    upper: number("Upper", "The most turn from the start", (-_FAR, _FAR), default=math.pi / 4, subtype="ANGLE")
    stiffness: number("Spring (N·m/rad)", "Turns it back to the start", (0, _STRONGEST))
    damping: number("Damping (N·m·s/rad)", "Resists its speed", (0, _STRONGEST))


class FlotsamJoint(PropertyGroup):
    kind: EnumProperty(name="Kind", items=KIND_ITEMS)
    first: _end("first", "What it is mounted on: a body, a fractured object, a car or a collider. Empty is the world")
    second: _end("second", "What moves against the first. Empty is the world")
    first_memory: PointerProperty(type=FlotsamJointEnd)
    second_memory: PointerProperty(type=FlotsamJointEnd)
    axis: EnumProperty(
        name="Axis",
        description="Which of the empty's own axes it turns about or slides along",
        items=[("X", "X", "", 0), ("Y", "Y", "", 1), ("Z", "Z", "", 2)],
        default="Z",
    )
    far_end: PointerProperty(
        type=Object, name="Far End", description="Marks where it is tied to the second. By default at its centre"
    )
    slack: number("Slack", "How much longer it is than the distance at the start", (0, _FAR), unit="LENGTH")

    use_limits: BoolProperty(name="Limits", description="Stop it at two ends, measured from the start pose")
    lower: number("Lower", "The least travel in m, or turn in rad", (-_FAR, _FAR), default=-math.pi / 4)
    upper: number("Upper", "The most travel in m, or turn in rad", (-_FAR, _FAR), default=math.pi / 4)
    lower_angle: _as_angle("lower", "The least turn about its axis", -math.pi / 4)
    upper_angle: _as_angle("upper", "The most turn about its axis", math.pi / 4)
    swing: number("Swing", "How far its axis may lean", (0, math.pi), default=math.pi / 4, subtype="ANGLE")

    use_motor: BoolProperty(name="Motor", description="Drive it at a speed. A rope's motor is a winch", options=KEYED)
    motor_speed: number(
        "Speed",
        "In rad/s or m/s. At 0 it is a brake. A winch pays out above 0",
        (-1000, 1000),
        default=1,
        options=KEYED,
    )
    motor_strength: number(
        "Strength", "The most torque or force that it uses", (0, _STRONGEST), default=1000, step=1000, options=KEYED
    )

    use_spring: BoolProperty(name="Spring", description="Pull it back to the start pose, and damp it")
    stiffness: number("Stiffness", "How hard it pulls back to the start", (0, _STRONGEST), default=1000, step=1000)
    damping: number("Damping", "How hard it resists speed", (0, _STRONGEST), default=10, step=100)

    along_x: PointerProperty(type=FlotsamJointSlide, name="Along X")
    along_y: PointerProperty(type=FlotsamJointSlide, name="Along Y")
    along_z: PointerProperty(type=FlotsamJointSlide, name="Along Z")
    about_x: PointerProperty(type=FlotsamJointTurn, name="About X")
    about_y: PointerProperty(type=FlotsamJointTurn, name="About Y")
    about_z: PointerProperty(type=FlotsamJointTurn, name="About Z")

    break_force: number(
        "Break Force (N)", "It breaks under more. 100 kg weigh 981 N. 0 never breaks", (0, _STRONGEST), step=10000
    )
    break_torque: number("Break Torque (N·m)", "It breaks under more. 0 never breaks", (0, _STRONGEST), step=10000)
    collide: EnumProperty(
        name="Collide",
        description="Whether the two objects meet each other while it holds",
        items=[
            ("AUTO", "By Kind", "On a rope or a spring they do. In other joints they pass through each other", 0),
            ("ALWAYS", "Yes", "They collide", 1),
            ("NEVER", "No", "They pass through each other", 2),
        ],
    )
    stands_in_for: bookkeeping(PointerProperty, type=Object)  # a body whose Blender constraint Convert moved here


CLASSES = (FlotsamJointEnd, FlotsamJointSlide, FlotsamJointTurn, FlotsamJoint)
ON_OBJECT = {"joint": FlotsamJoint}
