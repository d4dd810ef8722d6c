"""Decides which edges tear."""

import numpy as np

from ..geometry.edges import edge_keys, half_edges
from ..geometry.surface import norms, sum_by
from .fabric import Fabric
from .net import Net


class Tears:
    """An edge tears when the way across it, from the middle of one face to the middle of the next, grows too long."""

    def __init__(self, fabric: Fabric) -> None:
        self.fabric = fabric
        halves = half_edges(fabric.triangles)
        self._limits = fabric.setting("tear_strain")[fabric.owner[halves[:, 0]]]
        self.numbers = [number for number, cloth in enumerate(fabric.cloths) if cloth.settings.tear_strain > 0]
        self._keys = edge_keys(*halves.T)
        self._reach_as_cut = np.maximum(self._reach(fabric.corners), 1e-9)
        self._edge_keys: dict[int, np.ndarray] = {}
        self._corners: dict[int, np.ndarray] = {}
        self._may_tear = np.zeros(len(halves), bool)
        first_faces = np.cumsum([0, *(len(cloth.face_starts) for cloth in fabric.cloths)])
        for number in self.numbers:
            cloth, welded = fabric.cloths[number], fabric.welded[fabric.vertex_starts[number] :]
            self._edge_keys[number] = keys = edge_keys(*welded[cloth.edges].T)
            self._may_tear |= np.isin(self._keys, keys if cloth.tearable is None else keys[cloth.tearable])
            faces = first_faces[number] + np.repeat(np.arange(len(cloth.face_starts) - 1), np.diff(cloth.face_starts))
            own, wanted = (each.astype(np.int64) << 32 for each in (np.repeat(fabric.faces, 3), faces))
            self._corners[number] = _find(own | fabric.triangles.ravel(), wanted | welded[cloth.corners])

    def due(self, net: Net, rows: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """The half-edges that tear now. `scale` is how far each cloth has shrunk.

        Of a face's edges only the most strained tears, so that cracks run and the cloth does not fall into confetti.
        """
        hinges = net.hinges[self._may_tear[net.hinges[:, 0]]]
        first = hinges[:, 0]
        reach = self._reach(rows[net.triangles.ravel(), :3])
        strain = reach[hinges].sum(axis=1) / self._reach_as_cut[hinges].sum(axis=1)
        excess = (strain / scale[net.owner[net.triangles.ravel()[first]]] - 1) / self._limits[first]
        hinges, excess = hinges[excess > 1], excess[excess > 1]
        faces = self.fabric.faces[hinges // 3]
        worst = np.zeros(faces.max(initial=0) + 1)
        np.maximum.at(worst, faces, excess[:, None])
        chosen = hinges[excess >= worst[faces].max(axis=1)]
        return np.flatnonzero(np.isin(self._keys, self._keys[chosen])) if len(chosen) else chosen.ravel()

    def _reach(self, corners: np.ndarray) -> np.ndarray:
        """From the middle of each half-edge to the middle of its face, given where each triangle's corners are."""
        faces, corners = self.fabric.faces, corners.reshape(-1, 3, 3)
        counts = np.maximum(np.bincount(faces), 1)
        middles = sum_by(faces, corners.sum(axis=1), len(counts)) / (3 * counts[:, None])
        return norms((corners + corners[:, [1, 2, 0]]) / 2 - middles[faces, None]).ravel()

    def torn_edges(self, number: int, torn: np.ndarray) -> np.ndarray:
        """A bool for each edge of a cloth, from one for each half-edge."""
        return np.isin(self._edge_keys[number], self._keys[torn])

    def corner_particles(self, number: int, net: Net) -> np.ndarray:
        """The particle at each face corner of a cloth. A face without area keeps to its vertices."""
        found = self._corners[number]
        at_vertex = net.particle_of[number][self.fabric.cloths[number].corners]
        return np.where(found >= 0, np.append(net.triangles, 0)[found], at_vertex)


def _find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted key is, or -1."""
    order = np.append(np.argsort(keys), -1)
    found = order[np.searchsorted(keys, wanted, sorter=order[:-1])]
    return np.where(np.append(keys, -1)[found] == wanted, found, -1)
