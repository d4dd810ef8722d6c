"""What every role shares: `object.flotsam` and `scene.flotsam` themselves."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import ID, Collection, Object, PropertyGroup

from ..objects import ROLE_ITEMS
from .declare import KEYED, bookkeeping, note_edit, number

SETTINGS_VERSION = 1
_KINDS_OF_CHANGE = ("VALUE", "POINTER", "ACTION", "MODIFIER", "CREATED")  # stored by place: add only at the end


class FlotsamBody(PropertyGroup):
    friction: number(
        "Friction",
        "Coefficient of friction. Two surfaces combine by the geometric mean",
        (0, 10),
        default=0.5,
        soft_max=2,
    )
    restitution: number("Bounce", "The fraction of its speed with which it rebounds", (0, 1), subtype="FACTOR")
    density: number(
        "Density (kg/m³)",
        "Mass per volume. Water has 1,000, wood about 600, concrete 2,400 and steel 7,800",
        (0.1, 1e6),
        default=600,
        soft_min=10,
        soft_max=20000,
        step=1000,
        precision=0,
    )
    velocity: FloatVectorProperty(
        name="Start Velocity",
        description="Its velocity at the start, along the world's axes",
        min=-1000,
        max=1000,
        subtype="VELOCITY",
    )
    gravity_scale: number(
        "Gravity Scale",
        "Multiplies the scene's gravity for this object: 0 is weightless, and less than that rises",
        (-100, 100),
        default=1.0,
        soft_min=-1,
        soft_max=3,
    )
    ignore: PointerProperty(
        type=Collection, name="Ignore", description="It passes through the objects in this collection"
    )
    no_contact_group: StringProperty(name="No Contact", description="Vertices whose faces touch nothing")


class FlotsamChange(PropertyGroup):
    """One thing that Flotsam did to an object, with what is needed to undo it."""

    kind: bookkeeping(EnumProperty, items=[(kind, "", "", place) for place, kind in enumerate(_KINDS_OF_CHANGE)])
    path: bookkeeping(StringProperty)  # from the object, or from the modifier if there is one
    modifier: bookkeeping(IntProperty)  # its persistent_uid, which survives renaming and reordering
    value: bookkeeping(StringProperty)  # JSON
    data: bookkeeping(PointerProperty, type=ID)


class FlotsamRecord(PropertyGroup):
    version: bookkeeping(IntProperty)  # of the record's format; 0 while there is none
    changes: CollectionProperty(type=FlotsamChange)


class FlotsamObject(PropertyGroup):
    version: IntProperty(description="The format of these settings", options={"HIDDEN"})
    role: EnumProperty(name="Role", items=ROLE_ITEMS, options={"HIDDEN"})
    owner: PointerProperty(type=Object, description="The object that a chunk or a wheel stands for", options={"HIDDEN"})
    body: PointerProperty(type=FlotsamBody)
    role_record: PointerProperty(type=FlotsamRecord)  # what Remove restores
    bake_record: PointerProperty(type=FlotsamRecord)  # what Free Bake restores


def _start_was_set(settings: PropertyGroup, _: bpy.types.Context) -> None:
    settings.has_start = True
    note_edit()


class FlotsamScene(PropertyGroup):
    start_frame: IntProperty(
        name="Start Frame",
        description="The frame at which the simulation begins. Trimming the render range does not move it",
        default=1,
        min=-1_000_000,
        max=1_000_000,
        update=_start_was_set,
    )
    has_start: bookkeeping(BoolProperty)
    loop: BoolProperty(
        name="Loop", description="Bake cloth and water so that they repeat over the scene's range", update=None
    )
    time_scale: number(
        "Time Scale",
        "The speed of simulated time: 0.1 is slow motion, and 0 freezes. Animation keeps its own speed",
        (-100, 100),  # so that a negative key is refused, and not taken for 0
        default=1.0,
        soft_min=0,
        soft_max=2,
        options=KEYED,
    )
    gusts: number(
        "Gusts",
        "How unsteady every Wind field is, as a fraction of its speed. Real wind has 0.1 to 0.3, and with none a "
        "flag hardly waves. A field's Noise Amount adds more",
        (0, 1),
        default=0.14,
        subtype="FACTOR",
        options=KEYED,
    )
    cache_memory: IntProperty(
        name="Cache Memory (MB)",
        description="Simulated frames beyond this go to a temporary file",
        default=1024,
        min=1,
        soft_max=32768,
    )
    surface_storage: EnumProperty(
        name="Store Surfaces In",
        description="Where a bake keeps the motion of cloth and water",
        items=[
            ("SHAPE_KEYS", "Shape Keys", "Inside the .blend file. Exports to glTF and FBX", 0),
            ("PC2", "PC2 Files", "Beside the .blend file, played by the Mesh Cache modifier. For very large bakes", 1),
        ],
        update=None,
    )
    pc2_folder: StringProperty(
        name="PC2 Folder",
        description="Where PC2 files go. A path that begins with // is relative to the .blend file",
        default="//flotsam_bakes",
        update=None,
    )


CLASSES = (FlotsamBody, FlotsamChange, FlotsamRecord)
