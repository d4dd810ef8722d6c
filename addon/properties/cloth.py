"""`object.flotsam.cloth`."""

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.cloth.settings import ClothSettings
from .declare import KEYED, number


class FlotsamCloth(PropertyGroup):
    defaults = (ClothSettings(),)

    solver: EnumProperty(
        name="Solver",
        items=[
            ("XPBD", "XPBD", "Every stiffness is the material's own", 0),
            ("PBD", "PBD", "Edges keep their length, whatever the stretch stiffness", 1),
            ("MASS_SPRING", "Mass-Spring", "Structural, shear and bend springs, integrated by Verlet. Slower", 2),
        ],
    )
    quality: number("Quality", "Scales the substeps. More takes longer and stretches less", (0.1, 10))
    warm_up: number("Warm-Up", "How long it settles before the first frame", (0, 30), soft_max=5, unit="TIME_ABSOLUTE")

    area_density: number("Weight (kg/m²)", "Mass of a square metre", (0.005, 50), soft_max=2, step=1)
    stretch_stiffness: number(
        "Stretch (N/m)", "Pull on a metre's width that would double its length", (1, 1e6), precision=0, step=1000
    )
    shear_stiffness: number(
        "Shear (N/m)", "How hard quads resist being skewed. Triangles cannot skew", (0.1, 1e6), precision=1, step=100
    )
    bending_length: number(
        "Bending Length",
        "An overhang of twice this length droops by 41.5 degrees. More is stiffer",
        (0, 10),
        soft_max=0.2,
        step=0.1,
        precision=3,
        unit="LENGTH",
    )
    rope_density: number("Rope (kg/m)", "Mass of a metre of loose edge", (1e-4, 100), precision=3, step=1)
    damping: number("Damping", "How soon it stops bouncing and quivering. 1 is like fabric", (0, 20), soft_max=4)
    air_drag: number("Air Drag", "How strongly air and wind act on it. 1 is real air", (0, 10), soft_max=2)
    stiffness_group: StringProperty(name="Stiffness Group", description="Vertices where it is stiffer")
    stiffening: number("Stiffening", "What a weight of 1 multiplies stretch, shear and bending length by", (0.05, 20))

    pin_group: StringProperty(
        name="Pin Group",
        description="Vertices that follow the object's own animation: exactly at weight 1, loosely below",
    )
    pin_strength: number(
        "Pin Strength", "Multiplies the pin weights. Key it to 0 to let go", (0, 1), subtype="FACTOR", options=KEYED
    )

    self_collision: BoolProperty(name="Self Collision", description="Keep it from passing through itself")
    thickness: number(
        "Thickness",
        "The gap that contact keeps. 0 chooses it from the mesh",
        (0, 1),
        soft_max=0.05,
        step=0.1,
        precision=3,
        unit="LENGTH",
    )

    sewing: BoolProperty(
        name="Sewing", description="Loose edges between faces draw shut as seams. Other loose edges are ropes"
    )
    shrink: number("Shrink", "The share of its size that it loses. Below 0 it grows", (-1, 0.9), step=1, options=KEYED)
    pressure: number(
        "Pressure (Pa)",
        "Of the air inside a closed shape, above that outside",
        (-1e4, 1e4),
        soft_min=-50,
        soft_max=200,
        step=100,
        options=KEYED,
    )
    fitting_time: number(
        "Fitting Time",
        "How long seams take to close, and shrinking and pressure to set in. It starts with the warm-up",
        (0, 60),
        soft_max=5,
        unit="TIME_ABSOLUTE",
    )

    tearing: EnumProperty(
        name="Tears",
        items=[
            ("NEVER", "Never", "It does not tear", 0),
            ("ANYWHERE", "Anywhere", "Any edge can tear", 1),
            ("MARKED", "Along Marked Edges", "Only edges marked with Edge > Mark Seam can tear", 2),
        ],
    )
    tear_strain: number(
        "Tear Strain",
        "The share of its length by which it stretches before it tears",
        (0.01, 10),
        default=0.15,
        soft_max=1,
        step=1,
    )
    hide_tears: BoolProperty(
        name="Hide Tears to Come",
        description="Add a Weld modifier to the bake, so that edges shade as one until they tear",
        default=True,
    )


CLASSES = (FlotsamCloth,)
ON_OBJECT = {"cloth": FlotsamCloth}
