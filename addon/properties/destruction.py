"""`object.flotsam.destruction` on a fractured source, `object.flotsam.impact`, and the overlay's switch."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Context, PropertyGroup

from ...core.destruction.settings import PRESETS, Material
from ...core.events import MATERIALS
from .declare import KEYED, note_edit, number

MEGAPASCAL = 1e6  # Pa
STRESS_LIMITS = ("compression", "tension", "shear", "steel_strength")  # in MPa
PLAIN_VALUES = ("toughness", "reinforcement", "crumbling")
MATERIAL_LABELS = {kind: kind.title() for kind in MATERIALS} | {"REINFORCED": "Reinforced Concrete"}
MATERIAL_ITEMS = [(kind, MATERIAL_LABELS[kind], "", place) for place, kind in enumerate(MATERIALS)]
_DEFAULT = Material()


def _apply_preset(settings: PropertyGroup, _: Context) -> None:
    preset = PRESETS[settings.material]
    settings.id_data.flotsam.body.density = preset.density
    for name in PLAIN_VALUES:
        setattr(settings, name, getattr(preset, name))
    for name in STRESS_LIMITS:
        setattr(settings, name, getattr(preset, name) / MEGAPASCAL)
    note_edit()


def _limit(name: str, description: str) -> Any:
    return number(
        f"{name.replace('_', ' ').title()} (MPa)",
        description,
        (1e-4, 1e5),
        default=getattr(_DEFAULT, name) / MEGAPASCAL,
    )


class FlotsamDestruction(PropertyGroup):
    material: EnumProperty(
        name="Material",
        description="Sets the density, the strengths, the stiffness and the grain, and names the material in events",
        items=MATERIAL_ITEMS,
        update=_apply_preset,
    )
    strength: number(
        "Strength",
        "Scales what its bonds bear, from impacts, collisions and stress alike. At 0 the chunks lie loose",
        (0, 1e6),
        default=1,
        soft_max=10,
        options=KEYED,
    )
    compression: _limit("compression", "The stress that crushes it")
    tension: _limit("tension", "The stress that pulls it apart, as on the outer side of a bend")
    shear: _limit("shear", "The stress that slides one chunk off the next")
    toughness: number(
        "Toughness (J/kg)",
        "The energy of collision that shatters it. A fall of one metre gives about 10",
        (0.01, 1e6),
        default=_DEFAULT.toughness,
        soft_max=500,
    )
    reinforcement: number(
        "Reinforcement",
        "Steel's fraction of the cross-section. It holds a crack together, and bends. Buildings have about 0.01",
        (0, 1),
        soft_max=0.05,
        step=0.1,
        precision=3,
    )
    steel_strength: _limit("steel_strength", "The stress at which its steel yields")
    crumbling: number(
        "Crumbling",
        "The fraction of a chunk's size that a blow or a blast grinds off its cracks. At 0 chunks wedge in their holes",
        (0, 0.2),
        default=_DEFAULT.crumbling,
        precision=3,
    )
    scatter: number(
        "Scatter",
        "At random, a bond bears up to this fraction more than its material. That makes cracks wander",
        (0, 10),
        default=0.25,
        soft_max=2,
    )
    seed: IntProperty(name="Seed", description="Of the scatter: another seed gives another break", min=0)
    speed_limit: number(
        "Speed Limit", "Its loose chunks never fly faster. 0 is off", (0, 1e4), soft_max=50, unit="VELOCITY"
    )


class FlotsamAnchor(PropertyGroup):
    holds: BoolProperty(
        name="Holds", description="Key it off to let the chunks go, for good", default=True, options=KEYED
    )


class FlotsamImpact(PropertyGroup):
    kind: EnumProperty(
        name="Kind",
        items=[
            ("BLAST", "Blast", "Damages and pushes what is near it, at one frame", 0),
            ("WEAKEN", "Weaken", "From its frame on, weakens what it passes through", 1),
        ],
    )
    remaining: number(
        "Strength Left",
        "The fraction of their strength that bonds keep within the inner radius. At 0 they break",
        (0, 1),
        subtype="FACTOR",
    )
    frame: IntProperty(
        name="Frame",
        description="When it goes off. The next frame is the first to show it",
        default=12,
        min=-1_000_000,
        max=1_000_000,
    )
    damage: number(
        "Damage",
        "1 breaks a sound bond between the largest chunks, and each further 1 goes a level deeper",
        (0, 1e6),
        default=4,
        soft_max=10,
    )
    radius_min: number(
        "Inner Radius", "Within this the damage and the push are full", (0, 1e4), default=0.5, unit="LENGTH"
    )
    radius_max: number(
        "Outer Radius", "From here on there is no damage and no push", (0, 1e4), default=1, unit="LENGTH"
    )
    falloff: number(
        "Falloff",
        "The exponent with which it fades between the two radii. 1 is a straight line; more fades sooner",
        (0, 100),
        default=1,
        soft_max=8,
    )
    push: number(
        "Push",
        "The outward speed that it gives to loose things. Below zero it pulls them in",
        (-1000, 1000),
        default=6,
        soft_min=0,
        soft_max=50,
        unit="VELOCITY",
    )


class FlotsamDestructionView(PropertyGroup):
    overlay: EnumProperty(
        name="Overlay",
        description="Colours the bonds of live structures in the viewport",
        items=[
            ("NONE", "Off", "", 0),
            ("HEALTH", "Health", "Green is sound, and red is about to break", 1),
            ("STRESS", "Stress", "Blue bears nothing, and red is at its limit", 2),
        ],
        update=None,
    )


CLASSES = (FlotsamDestruction, FlotsamAnchor, FlotsamImpact, FlotsamDestructionView)
ON_OBJECT = {"destruction": FlotsamDestruction, "anchor": FlotsamAnchor, "impact": FlotsamImpact}
ON_SCENE = {"destruction": FlotsamDestructionView}
