"""`object.flotsam.rigid`, for plain bodies and fractured objects, and `scene.flotsam.rigid`."""

from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from .declare import bookkeeping, number
from .destruction import MATERIAL_ITEMS


class FlotsamRigid(PropertyGroup):
    keyframed: BoolProperty(
        name="Keyframed", description="Follow its own animation until the release frame, then go on at that speed"
    )
    release_frame: IntProperty(
        name="Release Frame",
        description="The last frame at which it follows its animation",
        default=25,
        min=-1_000_000,
        max=1_000_000,
    )
    spin: FloatVectorProperty(
        name="Start Spin",
        description="How far it turns in a second at the start, about the world's axes",
        min=-1000,
        max=1000,
        subtype="EULER",
    )
    shape: EnumProperty(
        name="Shape",
        description="What it collides with",
        items=[
            ("MESH", "Mesh", "Follows hollows and holes, with as many convex parts as that takes", 0),
            ("HULL", "Convex Hull", "Wrapped tight, with hollows and holes closed. The fastest", 1),
        ],
    )
    air_drag: number("Air Drag", "How strongly air and wind act on it. 1 is real air", (0, 100), default=1, soft_max=2)
    rolling_resistance: number(
        "Rolling Resistance",
        "The slope on which a round shape just keeps rolling: 0.002 for steel on steel, 0.1 for a ball on grass",
        (0, 1),
        default=0.02,
        precision=3,
    )
    material: EnumProperty(
        name="Sounds Like", description="The material named in its events", items=MATERIAL_ITEMS, default="WOOD"
    )


class FlotsamPose(PropertyGroup):
    stash: bookkeeping(StringProperty)  # JSON: the values that a preview has borrowed
    footing: bookkeeping(StringProperty)  # as a bake has one. It is here because each further group slows playback


class FlotsamRigidWorld(PropertyGroup):
    quality: number(
        "Solids' Quality",
        "Scales the substeps of all solids in the scene. More steadies tall stacks and heavy loads",
        (0.25, 10),
        default=1,
    )


CLASSES = (FlotsamRigid, FlotsamPose, FlotsamRigidWorld)
ON_OBJECT = {"rigid": FlotsamRigid, "pose": FlotsamPose}
ON_SCENE = {"rigid": FlotsamRigidWorld}
