"""Groups chunks into parents, and those into grandparents. A parent is the union of its children, and connected."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from ..geometry.surface import components, norms, sum_by


def ancestors_of(
    centres: np.ndarray, pairs: np.ndarray, levels: int, metric: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """(chunks, levels), coarsest first. Each level has the same number of children to a parent."""
    count = len(centres)
    columns = [np.arange(count)]
    centres = centres if metric is None else centres @ metric.T
    for level in range(levels - 1, 0, -1):
        parents = _group(centres, pairs, round(count ** (level / levels)), rng)
        centres = sum_by(parents, centres, parents.max() + 1) / np.bincount(parents)[:, None]
        pairs = np.unique(np.sort(parents[pairs], axis=1), axis=0)
        columns.append(parents[columns[-1]])
    return np.stack(columns[::-1], axis=1).astype(np.int32)


def _group(centres: np.ndarray, pairs: np.ndarray, wanted: int, rng: np.random.Generator) -> np.ndarray:
    """Voronoi regions of the graph, about seeds that move to the middle of their region a few times."""
    count, (first, second) = len(centres), pairs.T
    graph = coo_matrix((norms(centres[first] - centres[second]) + 1e-12, (first, second)), (count, count)).tocsr()
    seeds = rng.permutation(count)[:wanted]
    islands = components(count, first, second)
    leaders = np.unique(islands, return_index=True)[1]
    seeds = np.concatenate([seeds, leaders[~np.isin(islands[leaders], islands[seeds])]])
    for _ in range(3):
        nearest = dijkstra(graph, False, seeds, return_predecessors=True, min_only=True)[2]
        groups = np.unique(nearest, return_inverse=True)[1]
        middles = sum_by(groups, centres, len(seeds)) / np.bincount(groups)[:, None]
        central_first = np.argsort(norms(centres - middles[groups]), kind="stable")
        seeds = central_first[np.unique(groups[central_first], return_index=True)[1]]
    return groups
