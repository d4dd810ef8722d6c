"""Previews and bakes water."""

from collections.abc import Iterator

from bpy.types import Object

from ..objects import Cast
from ..properties.water import attributes_of
from ..read.stage import Stage
from ..read.water import WaterReading
from .spray import SprayWriter
from .surface import SurfaceOutput, SurfaceWriter, hide_surfaces
from .writer import Bake, Moment, Writer


class WaterWriter(SurfaceWriter):
    def __init__(self, stage: Stage, reading: WaterReading) -> None:
        outputs, self.sprays = [], dict[Object, SprayWriter]()
        for number, (surface, pond) in enumerate(zip(reading.surfaces, reading.setup.ponds, strict=True)):
            attributes = {name: f"{name}/{number}" for name in attributes_of(surface.obj)}
            outputs.append(SurfaceOutput(surface, f"positions/{number}", len(pond.positions), attributes))
            if pond.settings.has_spray:
                self.sprays[surface.obj] = SprayWriter(stage, surface.obj, number)
        super().__init__("water", outputs)

    def show(self, moment: Moment) -> None:
        super().show(moment)
        for spray in self.sprays.values():
            spray.show(moment)

    def bake(self, bake: Bake) -> Iterator[float]:
        yield from super().bake(bake)
        for obj, spray in self.sprays.items():
            if obj in bake.owners:
                spray.bake(bake)
                yield 1.0


def writer(stage: Stage, reading: WaterReading) -> Writer:
    return WaterWriter(stage, reading)


def hide(cast: Cast) -> None:
    hide_surfaces(cast.live("WATER"))
