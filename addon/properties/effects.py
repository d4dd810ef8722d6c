"""`scene.flotsam.effects`. Those that only a bake uses do not make the cache stale."""

from math import radians
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.effects.settings import Agent

_AGENT = Agent()
PATH_OPTIONS: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _switch(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, update=None)


def _amount(description: str) -> Any:
    return FloatProperty(name="Amount", description=description, default=1, min=0, max=100, soft_max=5, update=None)


def _length(name: str, description: str, default: float, least: float = 0.0) -> Any:
    return FloatProperty(
        name=name, description=description, default=default, min=least, max=1000, unit="LENGTH", update=None
    )


def _sounds(name: str) -> Any:
    description = "A sound file, or a folder of them to take turns. Leave it empty for a synthesised sound"
    return StringProperty(name=name, description=description, subtype="FILE_PATH", options=PATH_OPTIONS, update=None)


class FlotsamAgent(PropertyGroup):
    radius: _length("Agent Radius", "How far it keeps from walls and edges", _AGENT.radius, 0.001)
    height: _length("Agent Height", "The headroom that it needs", _AGENT.height, 0.001)
    step: _length("Step", "The highest that it climbs", _AGENT.step, 0.001)
    slope: FloatProperty(
        name="Slope",
        description="The steepest that it walks on",
        default=_AGENT.slope,
        min=0,
        max=radians(85),
        subtype="ANGLE",
        update=None,
    )


class FlotsamMarker(PropertyGroup):
    """A timeline marker that a bake made. Markers can hold no data of their own."""

    frame: IntProperty(update=None)
    claim: StringProperty(update=None)


class FlotsamEffects(PropertyGroup):
    use_debris: _switch("Debris", "Chips fly from broken faces, bounce and lie")
    debris_amount: _amount("Multiplies the number of chips")
    use_dust: _switch("Dust", "Broken faces and hard landings raise dust")
    dust_amount: _amount("Multiplies the number of puffs")
    use_sound: _switch("Sound", "Add a strip to the sequencer for each break and impact, as loud as its energy")
    break_sound: _sounds("Break")
    impact_sound: _sounds("Impact")
    volume: FloatProperty(name="Volume", description="Of the loudest strip", default=1, min=0, max=10, update=None)
    use_navigation: _switch("Navigation", "Show where an agent can walk, as chunks leave and come to rest")
    agent: PointerProperty(type=FlotsamAgent)
    navigation_margin: _length("Margin", "How far around the solids, as they stand at the start, it reaches", 5)
    use_markers: _switch("Markers", "Mark on the timeline when objects break, hit hardest and come to rest")
    hide_cracks: BoolProperty(
        name="Hide Cracks in Glass",
        description="In see-through objects, render a crack only once it has broken",
        default=True,
    )
    made_markers: CollectionProperty(type=FlotsamMarker)


CLASSES = (FlotsamAgent, FlotsamMarker, FlotsamEffects)
ON_SCENE = {"effects": FlotsamEffects}
