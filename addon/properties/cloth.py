"""`object.flotsam.cloth`. A setting with the name of a `ClothSettings` field reaches the solver by that name."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.cloth.settings import ClothSettings

_DEFAULT = ClothSettings()


class FlotsamCloth(PropertyGroup):
    solver: EnumProperty(
        name="Solver",
        items=[
            ("XPBD", "XPBD", "Physical stiffness, and the fastest", 0),
            ("PBD", "PBD", "Position-based dynamics", 1),
            ("MASS_SPRING", "Mass-Spring", "Structural, shear and bend springs, integrated by Verlet", 2),
        ],
    )
    quality: FloatProperty(
        name="Quality", description="More takes longer and stretches less", default=_DEFAULT.quality, min=0.1, max=10
    )
    pin_group: StringProperty(name="Pin Group", description="Vertices that follow the object's own animation")
    bending_length: FloatProperty(
        name="Bending Length",
        description="An overhang of twice this length droops by 41.5 degrees. More is stiffer",
        default=_DEFAULT.bending_length,
        min=0,
        max=10,
        unit="LENGTH",
    )
    self_collision: BoolProperty(name="Self Collision", description="Keep it from passing through itself", default=True)


CLASSES = (FlotsamCloth,)
ON_OBJECT = {"cloth": FlotsamCloth}
