"""Cloth that has come to rest sleeps: it is perfectly still, and costs nothing until it is disturbed."""

import numpy as np

from ..domain import Arrays
from .tuning import CALM_TIME, STRAY, STRAY_FRACTIONS


class Sleep:
    """The cloths of an island sleep and wake together. Belongs to one net."""

    def __init__(self, sizes: np.ndarray) -> None:
        """`sizes` has that of each particle's object, in m."""
        self._count = len(sizes)
        self._stray = np.clip(STRAY, *np.outer(STRAY_FRACTIONS, sizes))[:, None]
        self.restart()

    @property
    def is_due(self) -> bool:
        return self._calm_time >= CALM_TIME

    def restart(self) -> None:
        self._calm_time, self._calm_pose = 0.0, np.empty((0, 3), np.float32)

    def watch(self, duration: float, rows: np.ndarray) -> None:
        """Call it after each frame in which the cloth was slow, held up and undisturbed; `restart` after others."""
        pose = rows[: self._count, :3]
        if len(self._calm_pose) and (np.abs(pose - self._calm_pose) < self._stray).all():
            self._calm_time += duration
        else:
            self._calm_time, self._calm_pose = 0.0, pose.copy()

    def save(self) -> Arrays:
        return {"sleep/time": np.array([self._calm_time]), "sleep/pose": self._calm_pose.copy()}

    def load(self, state: Arrays) -> None:
        self._calm_time, self._calm_pose = float(state["sleep/time"][0]), state["sleep/pose"].copy()
