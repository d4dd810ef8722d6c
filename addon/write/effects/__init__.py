"""Effects belong to a bake, and go when it is freed. The preview has its own debris, dust and bars."""

from collections.abc import Iterator
from typing import Any

from bpy.types import Object, Scene

from ...objects import Cast
from ...read.stage import Reading, Stage
from ..writer import Bake, Moment, Writer
from . import cracks
from .timeline import tidy_timeline


class EffectsWriter:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._cracks = stage, cracks.cracks_to_hide(stage)
        self._live = _live_effects(stage)

    def show(self, moment: Moment) -> None:
        for each in self._cracks.values():
            each.show(moment.after["destruction"]["health"] == 0)
        for live in self._live:
            live.show(moment)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        from .making import check_effects  # late: only a bake needs its kernels

        check_effects(self._stage)
        return 0  # their counts are capped, and small beside the keys

    def bake(self, bake: Bake) -> Iterator[float]:
        from .making import make_effects

        yield from make_effects(bake, self._cracks)


def _live_effects(stage: Stage) -> list[Any]:
    settings, sources = stage.scene.flotsam.effects, stage.readings["destruction"].objects
    if not any(settings.use_debris or settings.use_dust or each.flotsam.destruction.reinforcement for each in sources):
        return []
    from .buildings import buildings_of  # late: most shots need none of their kernels
    from .live import LiveEffects

    return [LiveEffects(stage, building) for building in buildings_of(stage)]


def writer(stage: Stage, reading: Reading) -> Writer:
    return EffectsWriter(stage)


def hide(cast: Cast) -> None:
    cracks.hide_preview(cast)


def tidy(scene: Scene) -> None:
    tidy_timeline(scene)
    cracks.tidy_cracks(scene)
