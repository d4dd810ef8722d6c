"""Previews and bakes cloth."""

from collections.abc import Iterator
from dataclasses import dataclass

from bpy.types import Object

from ..objects import Cast
from ..read.cloth import ClothReading
from ..read.stage import Stage
from .surface import SurfaceOutput, SurfaceWriter, hide_surfaces
from .tears import TearWriter
from .writer import Bake, Moment, Writer


def writer(stage: Stage, reading: ClothReading) -> Writer:
    outputs: list[SurfaceOutput] = []
    tearing: list[Writer] = []
    for number, surface in enumerate(reading.surfaces):
        if surface.obj.flotsam.cloth.tearing == "NEVER":
            outputs.append(SurfaceOutput(surface, f"positions/{number}", len(surface.positions())))
        else:
            tearing.append(TearWriter(surface, number))
    return _Writers([SurfaceWriter("cloth", outputs), *tearing])


def hide(cast: Cast) -> None:
    hide_surfaces(cast.live("CLOTH"))


@dataclass(frozen=True)
class _Writers:
    writers: list[Writer]

    def show(self, moment: Moment) -> None:
        for each in self.writers:
            each.show(moment)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        return sum(each.bake_bytes(owners, count) for each in self.writers)

    def bake(self, bake: Bake) -> Iterator[float]:
        for number, each in enumerate(self.writers):
            for share in each.bake(bake):
                yield (number + share) / len(self.writers)
