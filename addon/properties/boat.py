"""`object.flotsam.boat`, for a rigid body that Make Boat has made."""

from bpy.props import BoolProperty, EnumProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ...core.ports.boats import Orders
from ..objects import peek
from .declare import KEYED, bookkeeping, number


class FlotsamBoat(PropertyGroup):
    defaults = (Orders(),)

    is_boat: bookkeeping(BoolProperty)
    draught: number(
        "Draught",
        "From the keel up to the waterline. At 0 it floats as it is modelled in the water",
        (0, 1000),
        unit="LENGTH",
    )
    ballast: PointerProperty(
        type=Object, name="Ballast", description="Move this empty to trim, heel or stiffen the boat. Alt+G puts it back"
    )
    swap_bow: BoolProperty(
        name="Swap Bow and Stern", description="The finer end is taken for the bow, unless this is on"
    )
    control: EnumProperty(
        name="Control",
        items=[
            ("HELMSMAN", "Helmsman", "Holds a speed, and follows the path if there is one", 0),
            ("MANUAL", "Manual", "Key the throttle and the rudder yourself", 1),
        ],
        options=KEYED,
    )
    speed: number(
        "Speed", "Over the ground. At 0 it drifts", (-100, 100), soft_min=0, soft_max=20, unit="VELOCITY", options=KEYED
    )
    path: PointerProperty(
        type=Object, name="Path", description="A curve to follow", poll=lambda _, obj: obj.type == "CURVE"
    )
    throttle: number("Throttle", "Below 0 it goes astern", (-1, 1), subtype="FACTOR", options=KEYED)
    rudder: number("Rudder", "Above 0 it turns to port, which is left", (-1, 1), subtype="FACTOR", options=KEYED)
    thrust: number(
        "Thrust", "At full throttle, over its mass", (0, 100), soft_max=10, unit="ACCELERATION", options=KEYED
    )
    turning_radius: number(
        "Turning Radius", "At full rudder, in its own lengths", (0.2, 100), soft_max=5, options=KEYED
    )


def is_boat(obj: Object) -> bool:
    return bool(peek(obj, "boat").is_boat)


CLASSES = (FlotsamBoat,)
ON_OBJECT = {"boat": FlotsamBoat}
