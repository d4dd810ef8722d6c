"""`object.flotsam.soft`."""

from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.cloth.settings import ClothSettings
from ...core.soft.settings import MOST_CELLS, SoftSettings
from .declare import KEYED, number


class FlotsamSoft(PropertyGroup):
    defaults = (ClothSettings(), SoftSettings())

    stiffness: number(
        "Stiffness (Pa)",
        "Young's modulus: 20,000 for jelly, and a million for soft rubber",
        (10, 1e10),
        soft_min=1e3,
        soft_max=1e7,
        step=1e6,
        precision=0,
    )
    poisson: number("Poisson's Ratio", "How well it keeps its volume: 0.1 for foam, 0.48 for rubber", (0, 0.499))
    yield_strain: number(
        "Yield Strain", "Past this strain a dent stays. At 0 it always springs back", (0, 1), precision=3
    )
    damping: number("Damping", "At 1 it does not wobble", (0, 5), default=SoftSettings().damping, soft_max=1)
    rolling_resistance: number("Rolling Resistance", "The slope on which it just keeps rolling", (0, 1), precision=3)
    cells: IntProperty(
        name="Cells", description="About so many in its hidden lattice. More bend more finely", min=1, max=MOST_CELLS
    )
    quality: number("Quality", "Scales the substeps", (1, 10))
    self_collision: BoolProperty(name="Self Collision", description="Its limbs do not pass through each other")
    pin_group: StringProperty(name="Pin Group", description="Vertices that follow the object, its rig or its hooks")
    pin_strength: number("Pin Strength", "Multiplies the pin weights", (0, 1), subtype="FACTOR", options=KEYED)
    stiffness_group: StringProperty(name="Stiffness Group", description="Where it is stiffer, or softer")
    stiffening: number(
        "Stiffening", "What a weight of 1 multiplies the stiffness by", (0.001, 1000), default=SoftSettings().stiffening
    )


CLASSES = (FlotsamSoft,)
ON_OBJECT = {"soft": FlotsamSoft}
