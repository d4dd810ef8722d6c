"""Loads a task's bodies and manifolds into the solver's blocks and batches, and stores what becomes of them.

Each region is an item, as in a sweep, so a thread keeps the same regions in its cache.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, int64

from ...compute.jit import inline, routine
from ...compute.prefetch import prefetch
from ...compute.threads import parallel_for
from ...ports.bodies import Bodies
from ..collision.manifold import NORMAL, POINTS, SIZES
from ..constraints.contact import store_results
from ..constraints.contact_setup import prepare
from ..constraints.solver_body import MANIFOLD, Work
from .integration import Forces, Outcome, load_block, move, store_block


class Exchange(NamedTuple):
    """The first three are read, and the others written."""

    bodies: Bodies
    forces: Forces
    manifolds: np.ndarray
    results: np.ndarray
    outcome: Outcome


@inline
def load_task(
    work: Work, nodes: np.ndarray, task: Any, sources: np.ndarray, exchange: Exchange, substeps: int, h: float
) -> None:
    first = task.base + task.regions
    regions, above = nodes[first : first + task.regions], nodes[task.base + 1 : first]
    parallel_for(_load_node, len(regions), (work, regions, sources, exchange, substeps, h))
    parallel_for(_load_node, len(above), (work, above, sources, exchange, substeps, h))


@routine
def _load_node(
    item: int, work: Work, nodes: np.ndarray, sources: np.ndarray, exchange: Exchange, substeps: int, h: float
) -> None:
    node, manifolds = nodes[item], exchange.manifolds
    for block in range(node.first_block, node.end_block):
        load_block(work, int64(block), sources, manifolds, exchange.bodies, exchange.forces, substeps, h)
    for batch in range(node.first_batch, node.end_batch):
        for row in work.indices[min(batch + 2, node.end_batch - 1), MANIFOLD]:
            for part in (POINTS, NORMAL, SIZES):
                prefetch(manifolds, row + part)
        prepare(work, int64(batch), manifolds, float32(h))


@inline
def store_task(work: Work, nodes: np.ndarray, task: Any, sources: np.ndarray, exchange: Exchange, h: float) -> None:
    own = nodes[task.base : task.base + 2 * task.regions]
    parallel_for(_store_region, int64(task.regions), (work, own, sources, exchange.results, exchange.outcome, h))


@routine
def _store_region(
    region: int, work: Work, nodes: np.ndarray, sources: np.ndarray, results: np.ndarray, outcome: Outcome, h: float
) -> None:
    """And the node above the regions that has the same number, if there is one."""
    for number in range(region or len(nodes) // 2, len(nodes), len(nodes) // 2):
        for batch in range(nodes[number].first_batch, nodes[number].end_batch):
            store_results(work, int64(batch), results, float32(h))
        for block in range(nodes[number].first_block, nodes[number].end_block):
            move(work, int64(block), float32(h))
            store_block(work, int64(block), sources, outcome)
