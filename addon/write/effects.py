"""Effects are made when baking; the preview has none."""

from collections.abc import Iterator

from bpy.types import Object, Scene

from ..objects import Cast
from ..read.stage import Reading, Stage
from .writer import Bake, Moment, Writer


class EffectsWriter:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def show(self, moment: Moment) -> None:
        pass

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        from ..effects.making import check_effects

        check_effects(self._stage)
        return 0  # their counts are capped, and small beside the keys

    def bake(self, bake: Bake) -> Iterator[float]:
        from ..effects.making import make_effects

        yield from make_effects(bake)


def writer(stage: Stage, reading: Reading) -> Writer:
    return EffectsWriter(stage)


def hide(cast: Cast) -> None:
    pass


def tidy(scene: Scene) -> None:
    from ..effects.cracks import tidy_cracks
    from ..effects.timeline import tidy_timeline

    tidy_timeline(scene)
    tidy_cracks(scene)
