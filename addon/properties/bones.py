"""`object.flotsam.bones`, on an armature."""

from bpy.props import BoolProperty, CollectionProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.bones.skeleton import ChainSettings, Part
from .declare import KEYED, number


class FlotsamChain(PropertyGroup):
    defaults = (ChainSettings(),)

    root: StringProperty(name="Root", description="This bone and all below it swing")
    frequency: number("Frequency (Hz)", "How quickly it swings back to its animated pose", (0.01, 100), soft_max=10)
    damping: number("Damping", "At 1 it comes back without overshooting", (0, 10), soft_max=1)
    angle_limit: number("Angle Limit", "How far each bone may turn from its animated pose", (0, 2.5), unit="ROTATION")
    radius: number("Radius", "With which it collides, at its root. 0 is chosen from the bones", (0, 100), unit="LENGTH")
    taper: number("Taper", "The radius at its tips, over that at its root", (0.05, 10), soft_max=2)


class FlotsamPart(PropertyGroup):
    defaults = (Part(),)

    bone: StringProperty(name="Bone")
    mass: number("Mass", "With the bones that go with it", (1e-6, 1e7), unit="MASS")
    size: number("Size", "Scales the shape that its weights give it", (0.05, 10), soft_max=2)
    swing: number("Swing", "How far it may bend from the rest pose", (0, 2.8), unit="ROTATION")
    twist: number("Twist", "How far it may turn about itself", (0, 2.8), unit="ROTATION")
    is_hinge: BoolProperty(name="Hinge", description="It bends one way only, as a knee does")
    hinge_axis: FloatVectorProperty(name="Axis", description="In the bone's own space, right-handed", subtype="XYZ")


class FlotsamBones(PropertyGroup):
    chains: CollectionProperty(type=FlotsamChain)
    parts: CollectionProperty(type=FlotsamPart)
    active_chain: IntProperty(name="Chain", options={"HIDDEN"}, update=None)
    active_part: IntProperty(name="Part", options={"HIDDEN"}, update=None)
    release_frame: IntProperty(
        name="Release Frame",
        description="The last frame at which the ragdoll follows its animation",
        default=25,
        min=-1_000_000,
        max=1_000_000,
    )
    strength: number(
        "Muscle Strength", "How firmly it holds the animation's pose as it falls", (0, 10), soft_max=1, options=KEYED
    )
    show_shapes: BoolProperty(name="Show Shapes", description="Draw what it collides with", default=True, update=None)


CLASSES = (FlotsamChain, FlotsamPart, FlotsamBones)
ON_OBJECT = {"bones": FlotsamBones}
