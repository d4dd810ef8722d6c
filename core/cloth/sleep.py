"""Cloth that has come to rest on something sleeps: it lies perfectly still, and costs nothing until it is disturbed."""

import numpy as np

from ..domain import Arrays, Span
from ..scene.colliders import Colliders
from ..scene.fields import fields_stir
from .controls import Controls
from .fabric import Fabric
from .net import Net

_CALM_TIME = 1.0  # s in which no particle may stray
_STRAY = 0.002  # m
_STRAY_SHARES = 0.0005, 0.003  # of a cloth's size: the bounds of that distance


class Sleep:
    """All cloths sleep and wake together. Belongs to one net."""

    def __init__(self, fabric: Fabric, net: Net, controls: Controls, colliders: Colliders) -> None:
        self._controls, self._count, self._colliders = controls, net.count, colliders
        self._stray = np.clip(_STRAY, *np.outer(_STRAY_SHARES, fabric.size))[net.owner, None]
        self._reach = float((fabric.spacing + fabric.setting("thickness")).max())  # m
        self._calm_time, self._calm_pose = 0.0, np.empty((0, 3), np.float32)

    def lasts_through(self, span: Span, origin: np.ndarray) -> bool:
        return self._calm_time >= _CALM_TIME and not self._is_disturbed(span, origin)

    def watch(self, span: Span, rows: np.ndarray, origin: np.ndarray, is_resting: bool) -> None:
        """Call it after each step. `is_resting` says that the cloth is slow, and lies on something."""
        pose = rows[: self._count, :3]
        if not is_resting:
            self._calm_time, self._calm_pose = 0.0, pose[:0].copy()
        elif len(self._calm_pose) and self._keeps_still(pose) and not self._is_disturbed(span, origin):
            self._calm_time += span.duration
        else:
            self._calm_time, self._calm_pose = 0.0, pose.copy()

    def save(self) -> Arrays:
        return {"sleep/time": np.array([self._calm_time]), "sleep/pose": self._calm_pose.copy()}

    def load(self, state: Arrays) -> None:
        self._calm_time, self._calm_pose = float(state["sleep/time"][0]), state["sleep/pose"].copy()

    def _keeps_still(self, pose: np.ndarray) -> bool:
        return bool((np.abs(pose - self._calm_pose) < self._stray).all())

    def _is_disturbed(self, span: Span, origin: np.ndarray) -> bool:
        if span.is_coupled or (span.before.gravity != span.after.gravity).any():
            return True
        if fields_stir(span.before.fields, span.after.fields, _box(self._calm_pose) + origin):
            return True
        return self._controls.change_during(span) or self._is_brushed(span, origin)

    def _is_brushed(self, span: Span, origin: np.ndarray) -> bool:
        """Whether a collider moves within the cloth's box."""
        swept = self._colliders.stirred
        if not len(swept):
            return False
        low, high = _box(self._calm_pose) + origin + [[-self._reach], [self._reach]]
        return any((box[0] < high).all() and (box[1] > low).all() for box in swept)


def _box(points: np.ndarray) -> np.ndarray:
    return np.array([(column.min(), column.max()) for column in points.T]).T
