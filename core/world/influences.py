"""Hashes all that acts on a group in one frame: its own inputs, and the colliders, fields and impacts in its reach."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..domain import Inputs, Span
from ..fingerprint import fingerprint
from ..scene.colliders import Colliders
from ..scene.fields import ForceFields, field_boxes
from .overlaps import sum_overlapping
from .setup import Setup

_EARLY = 1e-3  # of a frame: the solver's ticks may take an impact on a frame's edge for the frame on either side


class Influences:
    """It also poses the shot's colliders, which all groups share."""

    def __init__(self, setup: Setup, earlier: Influences | None = None) -> None:
        members = sorted(setup.all_colliders(), key=lambda each: each.moves)
        self._setups = [fingerprint(each) for each in members]
        if earlier and earlier._setups == self._setups:
            self.colliders: Colliders = earlier.colliders
            self.colliders.members = members  # for their names
        else:
            self.colliders = Colliders(members)
        self.impacts = getattr(setup.domains.get("destruction"), "impacts", ())
        self._still = _words(self._setups[: self.colliders.first_moving])
        self._ends: tuple[Inputs, list[bytes]] | None = None  # of the moving colliders, in the last frame
        self._fields: tuple[tuple[ForceFields, ...], np.ndarray, np.ndarray] | None = None
        self._boxes, self._digests, self._everywhere = np.empty((0, 2, 3)), _words([]), b""

    def enter(self, span: Span, first: Inputs, is_first: bool) -> None:
        """Goes to a frame. `first` are the inputs at time zero."""
        self.pose(span, is_first)
        parts = [
            (self.colliders.boxes, np.concatenate([self._still, self._moving(span)])),
            self._field_rows((first.fields, span.before.fields, span.after.fields)),
            *([] if is_first else self._impact_rows(span)),
        ]
        self._boxes, self._digests = (np.concatenate(each) for each in zip(*parts, strict=True))
        self._everywhere = np.array([*span.before.gravity, *span.after.gravity, span.duration], float).tobytes()

    def pose(self, span: Span, is_first: bool = False) -> None:
        if is_first:
            self.colliders.rewind(span.duration)
        else:
            self.colliders.advance(span.before.colliders, span.after.colliders, span.duration)

    def on(self, reaches: Sequence[np.ndarray], anchors: Sequence[set[int]]) -> list[bytes]:
        """For each group that has reached those boxes, and hangs from the colliders of those uids."""
        colliders = self.colliders
        reaches = [
            np.concatenate([reach, colliders.boxes[np.isin(colliders.uids, list(uids))]]) if uids else reach
            for reach, uids in zip(reaches, anchors, strict=True)
        ]
        sums = sum_overlapping(reaches, self._boxes, self._digests)  # a sum of hashes is a hash of the set
        return [each.tobytes() + self._everywhere for each in sums]

    def _moving(self, span: Span) -> np.ndarray:
        setups, digests = self._setups[self.colliders.first_moving :], []
        known = (
            self._ends[1]
            if self._ends and self._ends[0] is span.before
            else [fingerprint(t.end) for t in span.before.colliders]
        )
        self._ends = span.after, [fingerprint(each.end) for each in span.after.colliders]
        for setup, begin, end, each in zip(setups, known, self._ends[1], span.after.colliders, strict=True):
            way = fingerprint((each.samples[:-1], each.cut)) if each.cut or len(each.samples) > 1 else b""
            digests.append(hashlib.sha256(setup + begin + end + way).digest())
        return _words(digests)

    def _field_rows(self, moments: tuple[ForceFields, ...]) -> tuple[np.ndarray, np.ndarray]:
        """A field counts as it is at both ends of the frame, and at time zero, which sets the pace of its gusts."""
        if not self._fields or any(now is not then for now, then in zip(moments, self._fields[0], strict=True)):
            boxes = np.array([field_boxes(each) for each in moments[1:]])
            rows = zip(*(zip(*each, strict=True) for each in moments), strict=True)
            around = np.stack([boxes[:, :, 0].min(axis=0), boxes[:, :, 1].max(axis=0)], axis=1)
            self._fields = moments, around, _words([fingerprint(row) for row in rows])
        return self._fields[1:]

    def _impact_rows(self, span: Span) -> list[tuple[np.ndarray, np.ndarray]]:
        rows = []
        centres = [getattr(each.domains.get("destruction"), "centres", None) for each in (span.before, span.after)]
        for number, impact in enumerate(self.impacts):
            due = (max(impact.time, 0.0) - span.time) / max(span.duration, 1e-30)
            if due <= 1 + _EARLY and (impact.weakens or due >= -_EARLY):
                way = np.array(
                    [impact.centre if each is None else each[number] for each in centres[: 1 + impact.weakens]], float
                )
                box = np.array([way.min(axis=0) - impact.radius_max, way.max(axis=0) + impact.radius_max])
                digest = fingerprint((replace(impact, centre=None), way, span.time))  # no two frames alike
                rows.append((box[None], _words([digest])))
        return rows


def _words(digests: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(digests), np.uint64).reshape(-1, 4).copy()
