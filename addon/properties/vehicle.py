"""`object.flotsam.vehicle`."""

import math
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)
from bpy.types import Object, PropertyGroup

from ...core.vehicle.settings import MAX_GEARS, TORQUE_POINTS, Controls, VehicleSettings
from .declare import KEYED, bookkeeping, number

_DEFAULT = VehicleSettings()
NOSE_AXES = {"-Y": (0, -1, 0), "+Y": (0, 1, 0), "+X": (1, 0, 0), "-X": (-1, 0, 0), "+Z": (0, 0, 1), "-Z": (0, 0, -1)}


def all_ratios(ratios: tuple[float, ...]) -> tuple[float, ...]:
    """Filled up with ever taller gears, for the artist who raises their number."""
    return (*ratios, *(ratios[-1] * 0.85**extra for extra in range(1, MAX_GEARS - len(ratios) + 1)))


def _pedal(name: str, description: str) -> Any:
    return number(name, description, (0, 1), subtype="FACTOR", options=KEYED)


def _is_curve(_: PropertyGroup, obj: Object) -> bool:
    return obj.type == "CURVE"


class FlotsamPointLoad(PropertyGroup):
    place: PointerProperty(type=Object, name="Place", description="The load sits at this object's origin")
    mass: number("Mass", "Added to the car's", (0, 1e7), default=75, unit="MASS")


class FlotsamVehicle(PropertyGroup):
    defaults = (_DEFAULT, Controls())

    is_trailer: bookkeeping(BoolProperty)  # it has no engine and no driver, and brakes with what tows it
    control: EnumProperty(
        name="Control",
        items=[
            ("PEDALS", "Pedals", "Key the throttle, the brake and the steering yourself", 0),
            ("DRIVER", "Driver", "A driver holds a speed, and follows the path if there is one", 1),
        ],
        options=KEYED,
    )
    throttle: _pedal("Throttle", "How far the accelerator is pressed")
    brake: _pedal("Brake", "How far the brake is pressed. Beyond the grip, the wheels lock")
    handbrake: _pedal("Handbrake", "Brakes the rear wheels alone, to park or to swing the tail out")
    steering: number(
        "Steering",
        "The angle of an imagined centre wheel. Positive is left",
        (-math.pi / 2, math.pi / 2),
        soft_min=-0.7,
        soft_max=0.7,
        subtype="ANGLE",
        options=KEYED,
    )
    speed: number(
        "Speed",
        "The driver holds this where the bends allow it. 0 stops, and less than 0 reverses",
        (-200, 200),
        soft_min=-15,
        soft_max=70,
        step=10,
        unit="VELOCITY",
        options=KEYED,
    )
    gear: IntProperty(
        name="Gear",
        description="-1 is reverse and 0 is neutral. An automatic gearbox takes any other as Drive",
        min=-1,
        max=MAX_GEARS,
        options=KEYED,
    )
    path: PointerProperty(type=Object, name="Path", description="The curve that the driver follows", poll=_is_curve)
    daring: number("Daring", "The fraction of the grip used in bends. Near 1, the car slides", (0.05, 2), soft_max=1)

    nose: EnumProperty(
        name="Nose",
        description="The body's own axis that points forward",
        items=[(axis, axis, f"The body's {axis} points forward", place) for place, axis in enumerate(NOSE_AXES)],
    )
    mass: number("Mass", "With the wheels, and without point loads", (1e-3, 1e7), step=1000, unit="MASS")
    centre_of_mass: PointerProperty(
        type=Object,
        name="Centre of Mass",
        description="Move this empty forward to understeer, aft to oversteer, and up to lean. Without it the car "
        "balances like a usual one",
    )
    loads: CollectionProperty(type=FlotsamPointLoad)
    drag_area: number("Drag Area", "Drag coefficient times frontal area", (0, 1e4), unit="AREA")
    flooding_time: number(
        "Flooding Time",
        "In water it fills in this time, and sinks. At 0 it is watertight",
        (0, 1e4),
        unit="TIME_ABSOLUTE",
    )
    jump_dive: number(
        "Dive in Jumps", "An assist that drops the heavy end in the air. At 0 flight is free", (0, 1), subtype="FACTOR"
    )
    trim_collides: BoolProperty(
        name="Trim Collides", description="Meshes that are parented to the body hit things too", default=True
    )

    peak_torque: number("Torque (N·m)", "The engine's peak", (0, 1e8), step=1000)
    torque_curve: FloatVectorProperty(
        name="Torque Curve",
        description="The fraction of the peak torque at these revs",
        size=TORQUE_POINTS,
        min=0,
        max=1,
    )
    max_rpm: number("Highest rpm", "Where the limiter cuts in", (100, 50_000), step=10_000, precision=0)
    drive: EnumProperty(
        name="Drive",
        items=[
            ("FRONT", "Front", "The steered wheels are driven", 0),
            ("REAR", "Rear", "The other wheels are driven", 1),
            ("ALL", "All", "Every wheel is driven", 2),
        ],
    )
    gearbox: EnumProperty(
        name="Gearbox",
        items=[
            ("AUTOMATIC", "Automatic", "Changes gear by itself", 0),
            ("MANUAL", "Keyed", "Stays in the gear that you set or key", 1),
        ],
    )
    gear_count: IntProperty(
        name="Gears", description="The number of forward gears", default=len(_DEFAULT.gear_ratios), min=1, max=MAX_GEARS
    )
    gear_ratios: FloatVectorProperty(
        name="Gear Ratios",
        description="Turns of the engine for one of the drive shaft",
        size=MAX_GEARS,
        default=all_ratios(_DEFAULT.gear_ratios),
        min=0.05,
        max=50,
    )
    reverse_ratio: number("Reverse", "Turns of the engine for one of the drive shaft", (0.05, 50))
    differential_ratio: number("Differential Ratio", "Turns of the drive shaft for one of the wheels", (0.05, 50))
    differential_lock: number("Lock", "At 0 one wheel can spin alone. At 1 they turn as one", (0, 1), subtype="FACTOR")
    efficiency: number("Efficiency", "The fraction of the torque that reaches the wheels", (0.05, 1), subtype="FACTOR")

    brake_strength: number("Brakes (g)", "The deceleration that the full pedal asks for", (0, 10))
    handbrake_strength: number("Handbrake", "Its force, as a multiple of the weight on a rear wheel", (0, 10))
    max_steering: number("Steering Lock", "The most that it can steer", (0.02, 1.2), subtype="ANGLE")

    spring_frequency: number("Springs (Hz)", "How fast the body bounces: 1 is a limousine, 2 a sports car", (0.1, 12))
    damping_ratio: number("Damping", "0.3 floats, and 1 settles without a bounce", (0, 2))
    bump_travel: number("Travel Up", "From the modelled height to the bump stop", (0, 10), unit="LENGTH")
    droop_travel: number("Travel Down", "How far a wheel can hang below it", (0, 10), unit="LENGTH")
    anti_roll_front: number("Anti-Roll Front", "The bar's stiffness, as a fraction of a spring's", (0, 3))
    anti_roll_rear: number("Rear", "The bar's stiffness, as a fraction of a spring's", (0, 3))

    cornering_stiffness: number(
        "Cornering", "Side force for a radian of slip, as a multiple of a wheel's load", (1, 60)
    )
    rolling_resistance: number(
        "Rolling", "Rolling resistance: asphalt has 0.013 and sand 0.2", (0, 1), step=0.1, precision=3
    )
    wheel_contact: EnumProperty(
        name="Contact",
        items=[
            ("SPHERE", "Sphere", "Rolls over kerbs, and bridges gaps", 0),
            ("RAY", "Ray", "Feels only the point under the hub", 1),
        ],
    )
    skid_marks: BoolProperty(
        name="Skid Marks", description="The bake leaves marks where tyres slide", default=True, update=None
    )


CLASSES = (FlotsamPointLoad, FlotsamVehicle)
ON_OBJECT = {"vehicle": FlotsamVehicle}
