"""What a domain's reader is given, and what it gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.scene.collider import Collider
from ..blender.units import metres_in_a_unit
from ..objects import Cast, owner_of
from .clock import Clock
from .dressing import Dressing
from .ignored import Ignored
from .mesh import world_matrix
from .movers import Movers
from .time_scale import TimeScale
from .timeline import timeline_of

Settings = TypeVar("Settings")
SomeReading = TypeVar("SomeReading", bound="Reading")


@dataclass(kw_only=True)
class Reading:
    """A domain subclasses this to tell its writer more."""

    setup: Any  # None for a part that the world does not step
    objects: list[Object]  # the owners that it simulates
    inputs: Callable[[Depsgraph], Any] | None = None  # its part of `Inputs.domains`, at the depsgraph's frame
    animated: bool = False  # whether `inputs` can differ between frames; if not it is called once
    watched: list[Object] = field(default_factory=list)  # objects without a role whose edits matter, such as a path


class Stage:
    """The scene at time zero, with every preview hidden."""

    def __init__(self, scene: Scene, clock: Clock, cast: Cast) -> None:
        self.scene, self.cast = scene, cast
        self.clock = clock  # good only while the scene is being read, as is `depsgraph`
        self.depsgraph = clock.at(0)
        self.metres = metres_in_a_unit(scene)
        self.frame_time = scene.render.fps_base / scene.render.fps  # s an animation frame, at a time scale of 1
        self.timeline, self.time_scale = timeline_of(scene), TimeScale(scene)
        self.movers, self.ignored = Movers(self.timeline), Ignored(cast.uids)
        self.start_frame: int = scene.flotsam.start_frame
        self.readings: dict[str, Reading] = {}  # of the domains read so far
        self.warnings: list[str] = []
        # Each switches off a preview that is in the way of reading from an index on, and returns whether it was on.
        self.preview_suspenders: list[Callable[[int], bool]] = []
        self.lagging: dict[Object, Object] = {}  # what follows simulated bones only roughly, and their rig
        self.colliders: Sequence[Collider] = ()

    def suspend_previews(self, index: int) -> bool:
        return sum(each(index) for each in self.preview_suspenders) > 0

    def reading(self, kind: type[SomeReading]) -> SomeReading:
        """That of a domain which has been read."""
        return next(each for each in self.readings.values() if isinstance(each, kind))

    @cached_property
    def dressing(self) -> Dressing:
        return Dressing(self)

    def identity_of(self, obj: Object, shown: Iterable[Object] = ()) -> dict[str, Any]:
        """The `uid` and `ignore` of a core setup. A chunk or a wheel has its owner's. For `shown` see `Ignored.by`."""
        return {"uid": self.cast.uids.get(owner_of(obj), 0), "ignore": self.ignored.by(obj, shown)}

    def matrix(self, obj: Object, depsgraph: Depsgraph | None = None) -> np.ndarray:
        """(4, 4), from the object's own space to world space in metres."""
        return world_matrix(obj, depsgraph or self.depsgraph, self.metres)


class EachFrame:
    """Reads a tuple with one entry for each object. What has not changed is the same Python object as before."""

    def __init__(self, readers: Sequence[Callable[[Depsgraph], Any]], is_animated: Sequence[bool]) -> None:
        """Those that are not animated are read once. The others should repeat their last entry if they can."""
        self._readers, self._last = readers, tuple[Any, ...]()
        self._animated = [number for number, each in enumerate(is_animated) if each]
        self.is_animated = bool(self._animated)

    def __call__(self, depsgraph: Depsgraph) -> tuple[Any, ...]:
        if not self._last:
            self._last = tuple(read(depsgraph) for read in self._readers)
        fresh = {number: self._readers[number](depsgraph) for number in self._animated}
        if changed := {number: entry for number, entry in fresh.items() if entry is not self._last[number]}:
            self._last = tuple([changed.get(number, entry) for number, entry in enumerate(self._last)])
        return self._last


def settings_from(kind: type[Settings], *groups: Any, **given: Any) -> Settings:
    """Fills a core settings dataclass from the property groups, by name. A field that none has keeps its default."""
    for each in fields(kind):  # type: ignore[arg-type]
        group = next((group for group in groups if each.name in group.bl_rna.properties), None)
        if group is not None and each.name not in given:
            value = getattr(group, each.name)
            given[each.name] = value if isinstance(value, (str, int, float)) else tuple(value)
    return kind(**given)
