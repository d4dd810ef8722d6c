"""Rest lengths that change during the shot: seams draw shut, and cloth shrinks."""

import numpy as np

from ..deformable.constraints import springs, strands, trellis
from ..deformable.constraints.distance import set_rest_lengths
from ..deformable.constraints.tethers import LENGTH
from ..geometry.surface import norms
from .fabric import Fabric
from .model import Model
from .net import Net

_CLOSED = 0.02  # of a typical edge


class Fitting:
    """Belongs to one model."""

    def __init__(self, fabric: Fabric, net: Net, model: Model) -> None:
        self._model, self._owner = model, np.pad(net.owner, (0, len(model.particles.rows) - net.count), "edge")
        self._seam_ends, self._seam_owner = net.of_vertex[fabric.seams], fabric.owner[fabric.seams[:, 0]]
        self._seam_lengths, self._closed_gap = fabric.seam_gaps(), _CLOSED * fabric.spacing[self._seam_owner]
        self._share = np.pad(fabric.painted("shrink", 1.0)[net.vertex], (0, len(self._owner) - net.count), "edge")
        self._filled = np.split(model.volumes.particles, model.volumes.starts[1:])[:-1]
        self._scale = np.ones(len(fabric.cloths))
        self._as_cut: list[np.ndarray] = []

    def draw_seams(self, progress: np.ndarray) -> None:
        """`progress` runs from 0 to 1 for each cloth. A seam is a thread: it never holds its ends apart."""
        if len(self._seam_ends):
            lengths = self._seam_lengths * (1 - progress[self._seam_owner])
            set_rest_lengths(self._model.seams, np.minimum(lengths, self._gaps()))

    def shut_seams(self, progress: np.ndarray) -> np.ndarray:
        return (progress[self._seam_owner] >= 1) & (self._gaps() < self._closed_gap)

    def resize(self, scale: np.ndarray) -> None:
        """Sets the size of each cloth, as a fraction of its size when cut."""
        if np.array_equal(scale, self._scale):
            return
        self._scale, model = scale, self._model
        size = (1 + (scale[self._owner] - 1) * self._share).astype(np.float32)
        along = size[model.strands.particles]
        largest = np.zeros(len(scale), np.float32)
        np.maximum.at(largest, self._owner, size)
        is_woven = len(model.trellis.values) > 0
        unskewed = model.trellis.values[:, trellis.UNSKEWED] if is_woven else model.strands.values[:, strands.REST]
        lengths_and_sizes = [
            (unskewed, (along + np.roll(along, -1, axis=0)) / 2),
            (model.springs.values[:, springs.REST], size[model.springs.batches.particles[:, :2]].mean(axis=1)),
            (model.tethers.values[:, :, LENGTH], largest[self._owner[model.tethers.anchors]]),
            (model.volumes.rest, np.array([size[each].mean() ** 3 for each in self._filled])),
        ]
        self._as_cut = self._as_cut or [lengths.copy() for lengths, _ in lengths_and_sizes]
        for (lengths, sizes), as_cut in zip(lengths_and_sizes, self._as_cut, strict=True):
            lengths[:] = as_cut * sizes

    def _gaps(self) -> np.ndarray:
        first, second = self._model.particles.rows[self._seam_ends.T, :3]
        return norms(second - first)
