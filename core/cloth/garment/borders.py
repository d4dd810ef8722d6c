"""Sews borders that touch into one surface, so that a seam bends and collides like the cloth beside it.

A border vertex is welded to a vertex that it touches. If it touches the middle of an edge, it splits that edge.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.edges import edge_keys, half_edges, next_corner, spans
from ...geometry.surface import norms
from ..fabric import lowest_joined
from .piece import Piece
from .riders import RIDING_GAP, find_hosts

_SEWING_GAP = 0.0011  # m
_MOST_GAP = 0.3  # of an edge, so that a fine mesh is not sewn to itself
_NEAR_EDGES = 16  # that each vertex is tried against


def sew_borders(piece: Piece) -> np.ndarray:
    """Returns the vertices that were sewn."""
    borders = piece.borders
    if not len(borders):
        return borders
    edges, tips = half_edges(piece.triangles)[borders], piece.triangles.ravel()[next_corner(borders, 2)]
    vertices, gap = piece.border_vertices, min(_SEWING_GAP, _MOST_GAP * piece.spacing)
    near = cKDTree(piece.points[edges].mean(axis=1)).query(piece.points[vertices], min(_NEAR_EDGES, len(edges)))[1]
    vertex, edge = np.repeat(vertices, near.shape[1]), near.ravel()
    touches = (_project(piece.points, vertex, edges[edge])[1] <= gap) & (vertex != tips[edge])
    touches &= (vertex[:, None] != edges[edge]).all(axis=1)
    return _sew(piece, vertex[touches], edges[edge[touches]], gap)


def sew_on_trimmings(piece: Piece) -> np.ndarray:
    """Ribbons and ruffles, which nothing else holds, are sewn where their borders lie on a larger part."""
    _, vertices, nearest = find_hosts(piece, RIDING_GAP)
    if not len(vertices):
        return vertices
    chosen = (nearest.triangles >= 0) & np.isin(vertices, piece.border_vertices)
    tips = 3 * nearest.triangles[chosen] + nearest.weights[chosen].argmin(axis=1)
    edges = half_edges(piece.triangles)[next_corner(tips)]
    return _sew(piece, vertices[chosen], edges, min(RIDING_GAP, _MOST_GAP * piece.spacing))


def _project(points: np.ndarray, vertices: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along its edge each vertex lies, and how far from it, in m."""
    along, offset = spans(points, edges), points[vertices] - points[edges[:, 0]]
    length = np.maximum(norms(along), 1e-12)
    reached = np.clip(np.einsum("ij,ij->i", offset, along) / length, 0, length)
    return reached, norms(offset - along * (reached / length)[:, None])


def _sew(piece: Piece, vertices: np.ndarray, edges: np.ndarray, gap: float) -> np.ndarray:
    if not len(vertices):
        return vertices
    reached, length = _project(piece.points, vertices, edges)[0], norms(spans(piece.points, edges))
    ends = np.where(reached < length / 2, edges[:, 0], edges[:, 1])
    at_end = np.minimum(reached, length - reached) <= np.minimum(gap, _MOST_GAP * length)
    # A vertex is never welded to its own neighbour, however short their edge.
    is_weld = at_end & ~np.isin(edge_keys(vertices, ends), edge_keys(*half_edges(piece.triangles).T))
    onto = lowest_joined(len(piece.points), np.c_[vertices, ends][is_weld])
    piece.weld(onto)
    _split(piece, onto[vertices[~at_end]], onto[edges[~at_end]])
    return np.unique(onto[vertices[is_weld | ~at_end]])


def _split(piece: Piece, vertices: np.ndarray, edges: np.ndarray) -> None:
    """Each triangle on such an edge becomes a fan, and each triangle of that a face of its own."""
    edges = np.sort(edges, axis=1)
    order = np.argsort(_project(piece.points, vertices, edges)[0], kind="stable")
    on_edge: dict[tuple[int, int], dict[int, None]] = defaultdict(dict)
    for vertex, (a, b) in zip(vertices[order].tolist(), edges[order].tolist(), strict=True):
        on_edge[a, b][vertex] = None

    def split(a: int, b: int, c: int, edges_left: int) -> list[tuple[int, int, int]]:
        """Along a b, and then along the next of the original edges."""
        if not edges_left:
            return [(a, b, c)]
        between = [each for each in on_edge.get((min(a, b), max(a, b)), ()) if each not in (a, b, c)]
        fan = [(p, q, c) for p, q in pairwise([a, *(between if a < b else between[::-1]), b])]
        if len(fan) == 1:
            return split(b, c, a, edges_left - 1)
        (_, second, _), (last, _, _) = fan[0], fan[-1]
        return [*split(c, a, second, int(edges_left == 3)), *fan[1:-1], *split(b, c, last, int(edges_left > 1))]

    is_split = np.isin(edge_keys(*half_edges(piece.triangles).T), edge_keys(*edges.T)).reshape(-1, 3).any(axis=1)
    new = [each for a, b, c in piece.triangles[is_split].tolist() for each in split(a, b, c, 3)]
    faces = piece.faces.max(initial=0) + 1 + np.arange(len(new))
    triangles = np.concatenate([piece.triangles[~is_split], np.array(new, np.int64).reshape(-1, 3)])
    piece.set_triangles(triangles, np.concatenate([piece.faces[~is_split], faces]))
