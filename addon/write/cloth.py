"""Previews and bakes cloth."""

from ..objects import Cast
from ..read.cloth import ClothReading
from ..read.stage import Stage
from .surface import SurfaceOutput, SurfaceWriter, hide_surfaces
from .writer import Writer


def writer(stage: Stage, reading: ClothReading) -> Writer:
    outputs = [
        SurfaceOutput(surface, f"positions/{number}", len(surface.positions()))
        for number, surface in enumerate(reading.surfaces)
    ]
    return SurfaceWriter("cloth", outputs)


def hide(cast: Cast) -> None:
    hide_surfaces(cast.live("CLOTH"))
