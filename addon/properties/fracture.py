"""`object.flotsam.fracture` on a source, and `object.flotsam.chunk` on each of its chunks."""

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Context, Material, Object, PropertyGroup

from ...core.fracture.settings import MOST_CHUNKS, MOST_LEVELS, FractureSettings
from . import fracture_display
from .declare import bookkeeping, number

_DEFAULT = FractureSettings()
CHUNK_SETTINGS = ("density", "friction", "restitution")  # of `body`: what can differ within one fractured object

# The options that the Fracture operator shares with the object.
CHUNKS = {
    "name": "Chunks",
    "description": f"About how many pieces to cut, up to {MOST_CHUNKS:,}",
    "default": _DEFAULT.chunks,
    "min": 1,
    "soft_max": 2000,
}
LEVELS = {
    "name": "Levels",
    "description": "With more than one, chunks are grouped into larger pieces, which a light blow frees whole",
    "default": 2,
    "min": 1,
    "max": MOST_LEVELS,
}
PATTERN = {
    "name": "Pattern",
    "items": (
        ("UNIFORM", "Uniform", "Chunks of about one size", 0),
        ("CLUSTERED", "Clustered", "Pockets of small chunks among large ones", 1),
        ("FOCUSED", "Focused", "Small chunks around a point or an object", 2),
        ("RADIAL", "Radial", "Spokes and rings, as in struck glass", 3),
        ("SPLINTERS", "Splinters", "Long pieces along a grain, as in wood", 4),
        ("BRICKS", "Bricks", "Courses in running bond", 5),
        ("PAINTED", "Painted", "Small chunks where a vertex group is heavy", 6),
        ("POINTS", "Points", "One chunk around each vertex of another object", 7),
    ),
}
SEED = {"name": "Seed", "description": "The same seed gives the same chunks", "default": _DEFAULT.seed, "min": 0}


def _redisplay(settings: PropertyGroup, _: Context) -> None:
    fracture_display.refresh(settings.id_data)


def _recolour(settings: PropertyGroup, context: Context) -> None:
    fracture_display.colour(settings.id_data)
    fracture_display.show_colours(context, bool(settings.colour_level))


def _reassign(settings: PropertyGroup, _: Context) -> None:
    fracture_display.assign_inner_material(settings.id_data)


class _NextCut:
    """The settings that take effect only when the object is cut again."""

    defaults = (_DEFAULT,)
    makes_stale = False

    chunks: IntProperty(**CHUNKS)
    levels: IntProperty(**LEVELS)
    pattern: EnumProperty(**PATTERN)
    seed: IntProperty(**SEED)
    fill: EnumProperty(
        name="Fill",
        items=[
            ("AUTO", "Automatic", "A solid if it is closed or nearly so, and a shell if it is a sheet", 0),
            ("SOLID", "Solid", "Close every opening", 1),
            ("SHELL", "Shell", "Give the surface a thickness, and leave the inside empty", 2),
        ],
    )
    thickness: number(
        "Thickness",
        "Of a shell, behind its surface. 0 takes a hundredth of the object's size",
        (0, 100),
        soft_max=0.5,
        unit="LENGTH",
    )
    focus_object: PointerProperty(
        type=Object, name="Focus", description="The cracks centre on it. Without one, on the middle"
    )
    focus_offset: FloatVectorProperty(
        name="Offset",
        description="From the middle of the object's bounds, along its own axes",
        min=-1e5,
        max=1e5,
        subtype="TRANSLATION",
    )
    spread: number(
        "Spread", "The size of a region of small chunks, as a fraction of the object's", (0.01, 1), subtype="FACTOR"
    )
    clusters: IntProperty(name="Clusters", description="How many pockets", min=1, max=1000)
    grain: EnumProperty(
        name="Grain",
        items=[
            ("AUTO", "Longest", "Along the object's longest direction", 0),
            *((axis, axis, f"Along its own {axis} axis", place) for place, axis in enumerate("XYZ", 1)),
        ],
    )
    stretch: number("Stretch", "A splinter's length over its width", (1, 50))
    use_brick_size: BoolProperty(name="Set Brick Size", description="Give the size of a brick instead of their number")
    brick_size: FloatVectorProperty(
        name="Brick Size",
        description="Length, depth and height. They are adjusted a little, so that whole courses fit",
        default=(0.225, 0.11, 0.075),
        min=0.001,
        max=1000,
        subtype="XYZ_LENGTH",
    )
    paint_group: StringProperty(
        name="Paint Group", description="Where it is heavy, chunks are small. By default the active group"
    )
    points_object: PointerProperty(
        type=Object, name="Points", description="Each of its vertices is the seed of a chunk"
    )
    roughness: number("Roughness", "How much cracks wander from flat", (0, 1), subtype="FACTOR")
    detail: IntProperty(name="Detail", description="Segments along each edge of a rough crack", min=1, max=8)
    packed: BoolProperty(
        name="Packed", description="Keep all chunks in one object, which is much quicker for thousands of them"
    )
    carve: BoolProperty(
        name="Carve Overlaps",
        description="Carve it to fit around the larger objects that it is fractured with",
        default=True,
    )
    refinement: number(
        "Refinement", "The chunks that Refine at Impacts adds, over the number asked for", (0, 20), soft_max=4
    )


FOR_THE_NEXT_CUT = frozenset(_NextCut.__annotations__)


class FlotsamFracture(_NextCut, PropertyGroup):
    version: bookkeeping(IntProperty, description="The format of its chunks")
    family: bookkeeping(IntProperty, description="Shared by objects that were fractured together")
    report: bookkeeping(StringProperty, description="What was repaired before the last cut")
    source_triangles: bookkeeping(IntProperty, description="At the last cut")
    hits: bookkeeping(StringProperty, description="Where to cut finer: JSON rows of a local place, a radius, a weight")
    inner_slot: bookkeeping(IntProperty, description="The material slot of inner faces")
    collection: bookkeeping(PointerProperty, type=Collection, name="Chunks", description="Holds the leaf chunks")

    pin_base: BoolProperty(name="Pin Base", description="Bond the lowest chunks to the world")
    strength_group: StringProperty(
        name="Strength Group",
        description="Each bond's strength is multiplied by the weight of the surface nearest to it",
    )
    inner_material: PointerProperty(
        type=Material, name="Inner Material", description="Of the broken faces", update=_reassign
    )
    image_material: PointerProperty(
        type=Material,
        description="Stands in for the inner material, with an image baked from it",
        options={"HIDDEN"},
        update=_reassign,
    )
    explode: number(
        "Explode",
        "Draw the chunks apart to look at them. The simulation ignores it, and baking resets it",
        (0, 10),
        soft_max=2,
        update=_redisplay,
    )
    colour_level: IntProperty(
        name="Colour by Level",
        description="One colour for each piece of this level, where 1 is the coarsest. 0 is off",
        min=0,
        max=MOST_LEVELS,
        update=_recolour,
    )
    show_bonds: BoolProperty(name="Bonds and Pins", description="Draw them at the start frame", update=_redisplay)
    show_source: BoolProperty(
        name="Source",
        description="Draw the uncut object in front of its chunks, to paint or edit it",
        update=_redisplay,
    )


class FlotsamChunk(PropertyGroup):
    lineage: bookkeeping(
        IntVectorProperty,
        description="Its own number, then its parent's and so on up; -1 past the coarsest level",
        size=MOST_LEVELS,
    )
    is_packed: bookkeeping(BoolProperty, description="It holds all chunks of its source")
    strength: number("Strength", "Scales what this chunk's bonds bear", (0, 1e6), default=1, soft_max=10)
    use_hold: BoolProperty(name="Hold Back", description="Pin this chunk to the world, up to a frame")
    hold_until: IntProperty(name="Until", description="The frame at which it is let go", default=48)
    use_removal: BoolProperty(name="Take Out", description="From a frame on, this chunk is gone")
    remove_at: IntProperty(name="From", description="The last frame that shows it", default=48)


CLASSES = (FlotsamFracture, FlotsamChunk)
ON_OBJECT = {"fracture": FlotsamFracture, "chunk": FlotsamChunk}
