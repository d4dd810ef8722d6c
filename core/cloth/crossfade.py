"""Blends two motions of a cloth without shrinking it, as a straight blend does wherever they face different ways.

Each edge is given its blended length along its present direction, and a Poisson solve fits the vertices to those edges.
"""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..geometry.edges import spans
from ..geometry.surface import norms, unit
from .garment.tailor import tailor
from .setup import Cloth

_ROUNDS = 60  # the fit converges slowly where the two motions face different ways
_FIRMEST = 1e8  # of an anchor, against an edge's 1
_ANCHOR = 0.01  # on a vertex whose two motions part by one edge's length; it falls with the square of their distance


class Crossfade:
    def __init__(self, cloth: Cloth, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        """`pairs` are all that will be blended. Vertices on which they agree, such as pins, stay where they are."""
        self._garment = garment = tailor(cloth)
        self._edges, count = np.asarray(garment.cloth.edges).reshape(-1, 2), len(garment.kept)
        apart = np.zeros(count)
        for first, second in pairs:
            apart = np.maximum(apart, norms((second - first)[garment.kept]))
        spacing = np.median(norms(spans(garment.cloth.cut, self._edges)))
        self._anchors = 1 / (1 / _FIRMEST + (apart / spacing) ** 2 / _ANCHOR)
        rows = np.repeat(np.arange(len(self._edges)), 2)
        self._sum = sparse.csr_matrix(
            (np.tile([-1.0, 1], len(self._edges)), (self._edges.ravel(), rows)), (count, len(self._edges))
        )
        self._solve = splu((self._sum @ self._sum.T + sparse.diags(self._anchors)).tocsc()).solve

    def blend(self, first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
        """Of the mesh's positions. `share` is the second's."""
        _, binding, _, kept = self._garment
        shown = first + (second - first) * share
        before, after = (norms(spans(each[kept], self._edges)) for each in (first, second))
        lengths, straight = (before + (after - before) * share)[:, None], shown[kept].astype(float)
        fitted = straight
        for _ in range(_ROUNDS):
            edges = spans(fitted, self._edges)
            wanted = unit(edges) * lengths - spans(straight, self._edges)
            fitted = straight + self._solve(self._sum @ wanted)
        change = binding.follow(fitted) - binding.follow(straight) if binding else fitted - straight
        return np.asarray(shown + change, np.float32)
