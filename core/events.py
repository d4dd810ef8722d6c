"""The one stream of things that happen to solids. Debris, sound, navigation and markers are all made from it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

# Events are cached and exported by these numbers, so both lists only ever grow at their ends.
KINDS = ("BREAK", "SPLIT", "IMPACT", "REST")
BREAK, SPLIT, IMPACT, REST = range(len(KINDS))
MATERIALS = ("CONCRETE", "BRICK", "STONE", "GLASS", "WOOD", "PLASTER", "REINFORCED", "STEEL")

NO_PIECE = -1  # the world, a collider, or no second party at all
_PREFIX = "events/"


class Events(NamedTuple):
    """One row an event, in order of time.

    BREAK   a bond gave way: its two pieces, the face's centre, normal and area, and the work of breaking it.
            A joint that breaks has no normal and no area.
    SPLIT   a new body came loose: one of its pieces, its centre, mass and kinetic energy.
    IMPACT  two bodies met: the two pieces, the contact's point and normal, and the energy lost.
    REST    a body stopped moving: one of its pieces, its centre and mass.
    """

    kind: np.ndarray  # (k,) int8: a place in KINDS
    time: np.ndarray  # (k,) float64, s from time zero
    position: np.ndarray  # (k, 3) float32, m
    energy: np.ndarray  # (k,) float32, J
    material: np.ndarray  # (k,) int8: a place in MATERIALS
    pieces: np.ndarray  # (k, 2) int32: numbers of the rigid domain's pieces; the second may be NO_PIECE
    normal: np.ndarray  # (k, 3) float32: unit, from the first piece to the second; zero for SPLIT and REST
    area: np.ndarray  # (k,) float32, m²; zero but for BREAK
    velocity: np.ndarray  # (k, 3) float32, m/s: of the first piece at that place, just after
    mass: np.ndarray  # (k,) float32, kg: of the first piece's body

    def where(self, chosen: np.ndarray) -> Events:
        """The rows picked by a mask or by numbers: `events.where(events.kind == BREAK)`."""
        return Events(*(column[chosen] for column in self))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The form that events take in the destruction domain's output."""
        return {_PREFIX + name: column for name, column in zip(self._fields, self, strict=True)}


_DTYPES = Events(*map(np.dtype, ("i1", "f8", "3f4", "f4", "i1", "2i4", "3f4", "f4", "3f4", "f4")))  # type: ignore[arg-type]


def make_events(count: int = 0, **columns: Any) -> Events:
    """`count` events. A single value serves every row, and a column that is left out is zero."""
    events = Events(*(np.zeros(count, dtype) for dtype in _DTYPES))
    for name, values in columns.items():
        getattr(events, name)[...] = values
    return events


def join_events(parts: Iterable[Events]) -> Events:
    return Events(*map(np.concatenate, zip(make_events(), *parts, strict=True)))


def frame_events(frame: Mapping[str, Mapping[str, np.ndarray]]) -> Events:
    """What happened during the step that led to a world's frame."""
    arrays = frame.get("destruction", {})
    return Events(*(arrays[_PREFIX + name] for name in Events._fields)) if _PREFIX + "kind" in arrays else make_events()
