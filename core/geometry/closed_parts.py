"""Tells the parts of a mesh that enclose something from the sheets that are joined to them."""

import numpy as np

from .surface import area_vectors, components, cone_volumes, norms, sum_by

LARGEST_OPENING = 0.1  # of the area, for a mesh to count as a solid with a flaw


def closed_parts(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The triangles of the closed parts, facing outward, and all the others. Vertices at one place count as one."""
    welded = np.unique(vertices, axis=0, return_inverse=True)[1].ravel()[triangles]
    labels = components(len(vertices), welded[:, :2].ravel(), welded[:, 1:].ravel())[welded[:, 0]]
    labels = np.unique(labels, return_inverse=True)[1]
    corners, count = vertices[triangles].astype(float), int(labels.max()) + 1
    corners -= (sum_by(labels, corners.mean(axis=1), count) / np.bincount(labels)[:, None])[labels, None]
    areas = area_vectors(corners)
    area, volume = np.bincount(labels, norms(areas)), np.bincount(labels, cone_volumes(corners))
    is_closed = (norms(sum_by(labels, areas, count)) < LARGEST_OPENING * area) & (abs(volume) > 1e-6 * area**1.5)
    outward = np.where((volume < 0)[labels, None], triangles[:, ::-1], triangles)
    return outward[is_closed[labels]], triangles[~is_closed[labels]]
