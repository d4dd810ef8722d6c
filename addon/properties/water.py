"""`object.flotsam.water` and `.vortex`. A setting with the name of a `WaterSettings` field reaches the solver by it."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import Context, Object, PropertyGroup

from ...core.water.settings import LEAST_DEPTH, WaterSettings
from ..blender.units import metres_in_a_unit
from .declare import note_edit

_DEFAULT = WaterSettings()


class FlotsamWater(PropertyGroup):
    model: EnumProperty(
        name="Model",
        items=[
            ("DISPERSIVE", "Real Waves", "Long waves outrun short ones, so stones make rings and boats a wake", 0),
            ("NET", "Particle Net", "Particles tied to anchors and to one another: a soft, stylised surface", 1),
        ],
    )
    depth: FloatProperty(
        name="Depth",
        description="Heavy things come to rest this far down. In shallow water waves are slower",
        default=_DEFAULT.depth,
        min=LEAST_DEPTH,
        max=10_000,
        soft_min=0.05,
        soft_max=100,
        unit="LENGTH",
    )
    border: EnumProperty(
        name="Border",
        description="What the mesh's outline is. Holes in the mesh are always islands",
        items=[
            ("OPEN", "Open", "Waves run out, as if the water went on", 0),
            ("WALL", "Wall", "Waves come back, and floating things stay in", 1),
        ],
    )
    current: FloatVectorProperty(
        name="Current",
        description="A steady flow along the world's X and Y. It carries floating things, waves and foam",
        size=2,
        min=-50,
        max=50,
        soft_min=-5,
        soft_max=5,
        subtype="XYZ",
        unit="VELOCITY",
        options={"ANIMATABLE"},
    )
    calming_time: FloatProperty(
        name="Calming Time",
        description="Waves lose 95% of their height in this time",
        default=_DEFAULT.calming_time,
        min=0.1,
        max=10_000,
        soft_max=120,
        unit="TIME_ABSOLUTE",
    )
    detail: FloatProperty(
        name="Detail",
        description="How fine the waves are solved, compared with the mesh. Less is quicker and smoother",
        default=_DEFAULT.detail,
        min=0.1,
        max=4,
    )
    swell: FloatProperty(
        name="Swell",
        description="Scales the waves that Wind fields raise. 1 is as on real water",
        default=_DEFAULT.swell,
        min=0,
        max=5,
        soft_max=2,
    )
    fetch: FloatProperty(
        name="Fetch",
        description="How much open water the wind has crossed. More gives longer and higher waves",
        default=_DEFAULT.fetch,
        min=1,
        max=1e6,
        soft_max=50_000,
        step=1000,
        unit="LENGTH",
    )
    choppiness: FloatProperty(
        name="Choppiness",
        description="Sharpens the crests of the swell. 1 is as on real water",
        default=_DEFAULT.choppiness,
        min=0,
        max=2,
    )
    foam: FloatProperty(
        name="Amount",
        description='Scales the foam from wakes, crests and splashes. Shaders find it in the attribute "foam"',
        default=_DEFAULT.foam,
        min=0,
        max=10,
        soft_max=3,
    )
    foam_life: FloatProperty(
        name="Life",
        description="Foam thins to a third in about this time",
        default=_DEFAULT.foam_life,
        min=0.05,
        max=1000,
        soft_max=20,
        unit="TIME_ABSOLUTE",
    )
    flow_attribute: BoolProperty(
        name="Flow Attribute",
        description='Give shaders the velocity of the current and the vortices, in m/s, as the attribute "flow". '
        "It nearly doubles the size of a bake",
    )
    tension: FloatProperty(
        name="Tension",
        description="The share of a stretch between neighbours that is undone in 1/60 s",
        default=_DEFAULT.tension,
        min=0.001,
        max=1,
        subtype="FACTOR",
    )
    buoyancy: FloatProperty(
        name="Buoyancy",
        description="The share of a particle's way back to its anchor that it goes in 1/60 s",
        default=_DEFAULT.buoyancy,
        min=0.0001,
        max=1,
        soft_max=0.1,
        precision=3,
    )
    buoyancy_length: FloatProperty(
        name="Buoyancy Length",
        description="A particle's distance from its anchor at rest. At most a quarter of an edge is used",
        default=_DEFAULT.buoyancy_length,
        min=0,
        max=1,
        precision=3,
        unit="LENGTH",
    )
    was_flat: BoolProperty(description="Make Water shaded it smooth", options={"HIDDEN"}, update=None)


def attributes_of(obj: Object) -> dict[str, str]:
    """What the preview and the bake carry besides positions."""
    water = obj.flotsam.water
    return ({"foam": "FLOAT"} if water.foam > 0 else {}) | ({"flow": "FLOAT_VECTOR"} if water.flow_attribute else {})


def show_radius(vortex: PropertyGroup, context: Context) -> None:
    vortex.id_data.empty_display_size = vortex.radius / metres_in_a_unit(context.scene)
    note_edit()


class FlotsamVortex(PropertyGroup):
    radius: FloatProperty(
        name="Radius",
        description="The water is fastest at this distance from the centre. Scaling the empty scales it",
        default=1,
        min=0.001,
        max=10_000,
        soft_min=0.05,
        soft_max=20,
        unit="LENGTH",
        options={"ANIMATABLE"},
        update=show_radius,
    )
    speed: FloatProperty(
        name="Speed",
        description="Of the water at that radius. Positive is anticlockwise, seen from above",
        default=1.5,
        min=-50,
        max=50,
        soft_min=-5,
        soft_max=5,
        unit="VELOCITY",
        options={"ANIMATABLE"},
    )


CLASSES = (FlotsamWater, FlotsamVortex)
ON_OBJECT = {"water": FlotsamWater, "vortex": FlotsamVortex}
