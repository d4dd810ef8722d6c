"""Previews and bakes water."""

from ..objects import Cast
from ..properties.water import attributes_of
from ..read.stage import Stage
from ..read.water import WaterReading
from .surface import SurfaceOutput, SurfaceWriter, hide_surfaces
from .writer import Writer


def writer(stage: Stage, reading: WaterReading) -> Writer:
    outputs = []
    for number, (surface, pond) in enumerate(zip(reading.surfaces, reading.setup.ponds, strict=True)):
        attributes = {name: f"{name}/{number}" for name in attributes_of(surface.obj)}
        outputs.append(SurfaceOutput(surface, f"positions/{number}", len(pond.positions), attributes))
    return SurfaceWriter("water", outputs)


def hide(cast: Cast) -> None:
    hide_surfaces(cast.live("WATER"))
