"""`object.flotsam.water`, `.vortex` and `.source`."""

from collections.abc import Callable

from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, IntProperty
from bpy.types import Context, Object, PropertyGroup

from ...core.water.settings import LEAST_DEPTH, WaterSettings
from ..blender.units import metres_in_a_unit
from .declare import KEYED, bookkeeping, note_edit, number

spray_finders: list[Callable[[Object], Object | None]] = []  # playback's, while Flotsam is enabled


class FlotsamWater(PropertyGroup):
    defaults = (WaterSettings(),)

    model: EnumProperty(
        name="Model",
        items=[
            ("DISPERSIVE", "Real Waves", "Long waves outrun short ones, so stones make rings and boats a wake", 0),
            ("NET", "Particle Net", "Particles tied to anchors and to one another: a soft, stylised surface", 1),
            ("FLOW", "Flow", "Runs over the ground, wets and dries: for rivers, beaches and floods", 2),
        ],
    )
    depth: number(
        "Depth",
        "Where no ground is modelled, heavy things come to rest this far down. In shallow water waves are slower",
        (LEAST_DEPTH, 10_000),
        soft_min=0.05,
        soft_max=100,
        unit="LENGTH",
    )
    bed_friction: number(
        "Bed Friction",
        "Manning's n: 0.012 for concrete, 0.03 for a river, 0.1 for thick brush",
        (0, 1),
        soft_max=0.15,
        precision=3,
    )
    level: number(
        "Level",
        "Raises the water above what was modelled, as a tide does",
        (-1000, 1000),
        soft_min=-5,
        soft_max=5,
        unit="LENGTH",
        options=KEYED,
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
        subtype="VELOCITY",
        options=KEYED,
    )
    calming_time: number(
        "Calming Time", "Waves lose 95% of their height in this time", (0.1, 10_000), soft_max=120, unit="TIME_ABSOLUTE"
    )
    detail: number(
        "Detail", "How fine the waves are solved, compared with the mesh. Less is quicker and smoother", (0.1, 4)
    )
    swell: number("Swell", "Scales the waves that Wind fields raise. 1 is as on real water", (0, 5), soft_max=2)
    fetch: number(
        "Fetch",
        "How much open water the wind has crossed. More gives longer and higher waves",
        (1, 1e6),
        soft_max=50_000,
        step=1000,
        unit="LENGTH",
    )
    choppiness: number("Choppiness", "Sharpens the crests of the swell. 1 is as on real water", (0, 2))
    foam: number(
        "Foam",
        'Scales the foam from wakes, crests and splashes. Shaders find it in the attribute "foam"',
        (0, 10),
        soft_max=3,
    )
    foam_life: number(
        "Foam Life", "Foam thins to a third in about this time", (0.05, 1000), soft_max=20, unit="TIME_ABSOLUTE"
    )
    spray: number("Spray", "Scales the number of drops that splashes throw. At 0 there are none", (0, 100), soft_max=5)
    most_drops: IntProperty(
        name="Most Drops",
        description="In the air at once. Near this, drops are fewer and larger",
        min=100,
        max=5_000_000,
    )
    flow_attribute: BoolProperty(
        name="Flow Attribute",
        description='Give shaders the velocity of the flow, in m/s, as the attribute "flow". '
        "It nearly doubles the size of a bake",
    )
    tension: number(
        "Tension", "The fraction of a stretch between neighbours that is undone in 1/60 s", (0.001, 1), subtype="FACTOR"
    )
    buoyancy: number(
        "Buoyancy",
        "The fraction of a particle's way back to its anchor that it goes in 1/60 s",
        (0.0001, 1),
        soft_max=0.1,
        precision=3,
    )
    buoyancy_length: number(
        "Buoyancy Length",
        "A particle's distance from its anchor at rest. At most a quarter of an edge is used",
        (0, 1),
        precision=3,
        unit="LENGTH",
    )
    was_flat: bookkeeping(BoolProperty, description="Make Water shaded it smooth")

    @property
    def spray_object(self) -> Object | None:
        """The drops of its bake, or else of the preview. Edits and bakes replace it."""
        return spray_finders[0](self.id_data)


def attributes_of(obj: Object) -> dict[str, str]:
    """What the preview and the bake carry besides positions."""
    water = obj.flotsam.water
    wanted = {"foam": water.foam > 0, "flow": water.flow_attribute, "wet": water.model == "FLOW"}
    return {name: "FLOAT_VECTOR" if name == "flow" else "FLOAT" for name, is_wanted in wanted.items() if is_wanted}


def show_radius(own: PropertyGroup, context: Context) -> None:
    own.id_data.empty_display_size = own.radius / metres_in_a_unit(context.scene)
    note_edit()


class FlotsamVortex(PropertyGroup):
    radius: number(
        "Radius",
        "The water is fastest at this distance from the centre. Scaling the empty scales it",
        (0.001, 10_000),
        default=1,
        soft_min=0.05,
        soft_max=20,
        unit="LENGTH",
        options=KEYED,
        update=show_radius,
    )
    speed: number(
        "Speed",
        "Of the water at that radius. Positive is anticlockwise, seen from above",
        (-50, 50),
        default=1.5,
        soft_min=-5,
        soft_max=5,
        unit="VELOCITY",
        options=KEYED,
    )


class FlotsamSource(PropertyGroup):
    rate: number(
        "Rate (m³/s)", "Below 0 it is a drain", (-1e6, 1e6), default=1, soft_min=-50, soft_max=50, options=KEYED
    )
    radius: number(
        "Radius",
        "Scaling the empty scales it",
        (0.001, 10_000),
        default=1,
        soft_max=20,
        unit="LENGTH",
        options=KEYED,
        update=show_radius,
    )
    speed: number(
        "Speed",
        "Of the water that it gives, along the empty's X axis",
        (0, 50),
        soft_max=10,
        unit="VELOCITY",
        options=KEYED,
    )


CLASSES = (FlotsamWater, FlotsamVortex, FlotsamSource)
ON_OBJECT = {"water": FlotsamWater, "vortex": FlotsamVortex, "source": FlotsamSource}
