"""`scene.flotsam.effects`. Those that only a bake uses do not make the cache stale."""

from math import radians
from typing import Any

from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.effects.settings import Agent
from ..blender.versions import PATH_OPTIONS
from .declare import bookkeeping, number


def _switch(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, update=None)


def _amount(description: str) -> Any:
    return number("Amount", description, (0, 100), default=1, soft_max=5)


def _sounds(name: str) -> Any:
    description = "A sound file, or a folder of them to take turns. Leave it empty for a synthesised sound"
    return StringProperty(name=name, description=description, subtype="FILE_PATH", options=PATH_OPTIONS, update=None)


class FlotsamAgent(PropertyGroup):
    defaults = (Agent(),)
    makes_stale = False

    radius: number("Agent Radius", "How far it keeps from walls and edges", (0.001, 1000), unit="LENGTH")
    height: number("Agent Height", "The headroom that it needs", (0.001, 1000), unit="LENGTH")
    step: number("Step", "The highest that it climbs", (0.001, 1000), unit="LENGTH")
    slope: number("Slope", "The steepest that it walks on", (0, radians(85)), subtype="ANGLE")


class FlotsamMarker(PropertyGroup):
    """A timeline marker that a bake made. Markers can hold no data of their own."""

    frame: bookkeeping(IntProperty)
    claim: bookkeeping(StringProperty)


class FlotsamEffects(PropertyGroup):
    use_debris: BoolProperty(name="Debris", description="Chips fly from broken faces, bounce and lie")
    debris_amount: _amount("Multiplies the number of chips")
    use_dust: BoolProperty(name="Dust", description="Broken faces and hard landings raise dust")
    dust_amount: _amount("Multiplies the number of puffs")
    use_sound: _switch("Sound", "Add a strip to the sequencer for each break and impact, as loud as its energy")
    break_sound: _sounds("Break")
    impact_sound: _sounds("Impact")
    volume: number("Volume", "Of the loudest strip", (0, 10), default=1, update=None)
    use_navigation: _switch("Navigation", "Show where an agent can walk, as chunks leave and come to rest")
    agent: PointerProperty(type=FlotsamAgent)
    navigation_margin: number(
        "Margin",
        "How far around the solids, as they stand at the start, it reaches",
        (0, 1000),
        default=5,
        unit="LENGTH",
        update=None,
    )
    use_markers: _switch("Markers", "Mark on the timeline when objects break, hit hardest and come to rest")
    use_bars: BoolProperty(
        name="Bars", description="Show the steel of reinforced objects in their cracks", default=True
    )
    hide_cracks: BoolProperty(
        name="Hide Cracks in Glass",
        description="In see-through objects, render a crack only once it has broken",
        default=True,
    )
    made_markers: CollectionProperty(type=FlotsamMarker)


CLASSES = (FlotsamAgent, FlotsamMarker, FlotsamEffects)
ON_SCENE = {"effects": FlotsamEffects}
