"""Effects belong to a bake, and go when it is freed. The preview only keeps shut cracks out of renders."""

from collections.abc import Iterator

from bpy.types import Object, Scene

from ...objects import Cast
from ...read.stage import Reading, Stage
from ..writer import Bake, Moment, Writer
from . import cracks
from .timeline import tidy_timeline


class EffectsWriter:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._cracks = stage, cracks.cracks_to_hide(stage)

    def show(self, moment: Moment) -> None:
        for each in self._cracks.values():
            each.show(moment.after["destruction"]["health"] == 0)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        from .making import check_effects  # late: only a bake needs its kernels

        check_effects(self._stage)
        return 0  # their counts are capped, and small beside the keys

    def bake(self, bake: Bake) -> Iterator[float]:
        from .making import make_effects

        yield from make_effects(bake, self._cracks)


def writer(stage: Stage, reading: Reading) -> Writer:
    return EffectsWriter(stage)


def hide(cast: Cast) -> None:
    cracks.hide_preview(cast)


def tidy(scene: Scene) -> None:
    tidy_timeline(scene)
    cracks.tidy_cracks(scene)
