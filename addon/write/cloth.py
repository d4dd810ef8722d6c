"""Previews and bakes cloth."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from bpy.types import Object

from ...core.cloth.settings import Tailoring
from ...core.cloth.setup import Cloth
from ..objects import Cast
from ..read.cloth import ClothReading
from ..read.stage import Stage
from .surface import SurfaceOutput, SurfaceWriter, hide_surfaces
from .tears import TearWriter
from .writer import Bake, Blend, Moment, Writer

_tailorings: dict[int, np.ndarray] = {}  # by the cloth's session_uid, while it is on show


def tailoring_of(obj: Object) -> Tailoring | None:
    counts = _tailorings.get(obj.session_uid)
    return None if counts is None else Tailoring(*map(int, counts))


def writer(stage: Stage, reading: ClothReading) -> Writer:
    outputs: list[SurfaceOutput] = []
    tearing: list[Writer] = []
    for number, surface in enumerate(reading.surfaces):
        name, cloth = f"positions/{number}", reading.setup.cloths[number]
        if cloth.soft or surface.obj.flotsam.cloth.tearing == "NEVER":
            crossfade = None if cloth.soft else partial(_crossfade, cloth, name)
            between = (f"subframes/{number}", f"between/{number}")
            outputs.append(SurfaceOutput(surface, name, len(cloth.positions), crossfade=crossfade, between=between))
        else:
            tearing.append(TearWriter(surface, number))
    uids = [surface.obj.session_uid for surface in reading.surfaces]
    return _Writers([SurfaceWriter("cloth", outputs), *tearing], uids)


def _crossfade(cloth: Cloth, name: str, bake: Bake) -> Blend:
    from ...core.cloth.crossfade import Crossfade  # late: it brings in numba

    loop, frames = bake.clock.loop, bake.frames
    assert loop
    faded = range(loop.first, loop.first + loop.fade)
    return Crossfade(cloth, ((frames[n]["cloth"][name], frames[n + loop.period]["cloth"][name]) for n in faded)).blend


def hide(cast: Cast) -> None:
    hide_surfaces(cast.deforming())
    for obj in cast.by_role["CLOTH"]:
        _tailorings.pop(obj.session_uid, None)


@dataclass(frozen=True)
class _Writers:
    writers: list[Writer]
    uids: list[int]

    def show(self, moment: Moment) -> None:
        _tailorings.update((uid, moment.before["cloth"][f"tailoring/{n}"]) for n, uid in enumerate(self.uids))
        for each in self.writers:
            each.show(moment)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        return sum(each.bake_bytes(owners, count) for each in self.writers)

    def bake(self, bake: Bake) -> Iterator[float]:
        for number, each in enumerate(self.writers):
            for fraction in each.bake(bake):
                yield (number + fraction) / len(self.writers)
