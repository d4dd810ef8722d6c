"""`object.flotsam.destruction` on a fractured source, `object.flotsam.impact`, and the overlay's switch."""

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, PropertyGroup

from ...core.destruction.settings import PRESETS, Material
from ...core.events import MATERIALS
from .declare import note_edit, number

MEGAPASCAL = 1e6  # Pa
STRESS_LIMITS = ("compression", "tension", "shear")
MATERIAL_ITEMS = [(kind, kind.title(), "", place) for place, kind in enumerate(MATERIALS)]
_DEFAULT = Material()


def _apply_preset(settings: PropertyGroup, _: Context) -> None:
    preset = PRESETS[settings.material]
    settings.id_data.flotsam.body.density, settings.toughness = preset.density, preset.toughness
    for name in STRESS_LIMITS:
        setattr(settings, name, getattr(preset, name) / MEGAPASCAL)
    note_edit()


def _limit(name: str, description: str) -> Any:
    return number(f"{name.title()} (MPa)", description, (1e-4, 1e5), default=getattr(_DEFAULT, name) / MEGAPASCAL)


class FlotsamDestruction(PropertyGroup):
    material: EnumProperty(
        name="Material",
        description="Sets the density and the strengths, and names the material in events",
        items=MATERIAL_ITEMS,
        update=_apply_preset,
    )
    strength: number(
        "Strength",
        "Scales what its bonds bear, from impacts, collisions and stress alike. At 0 the chunks lie loose",
        (0, 1e6),
        default=1,
        soft_max=10,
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


class FlotsamImpact(PropertyGroup):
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


CLASSES = (FlotsamDestruction, FlotsamImpact, FlotsamDestructionView)
ON_OBJECT = {"destruction": FlotsamDestruction, "impact": FlotsamImpact}
ON_SCENE = {"destruction": FlotsamDestructionView}
