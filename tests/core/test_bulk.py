"""The kernels that measure and group a mesh agree with plain numpy."""

import numpy as np
import pytest
from flotsam.core.deformable.batching import colour_groups
from flotsam.core.geometry import bulk
from flotsam.core.geometry.edges import edge_keys, group_keys, half_edges, spans
from flotsam.core.geometry.surface import area_vectors, cone_volumes, norms, unit


@pytest.mark.parametrize("count", [0, 1, 500])
def test_a_soup_of_triangles_is_measured_and_grouped(count):
    random = np.random.default_rng(count)
    points, triangles = random.normal(size=(20, 3)), random.integers(0, 20, (count, 3))
    halves = half_edges(triangles)
    assert bulk.edge_lengths(points, halves) == pytest.approx(norms(spans(points, halves)))
    assert bulk.side_lengths(points, triangles) == pytest.approx(norms(spans(points, halves)))
    directions = bulk.leaving_directions(points, halves)
    assert np.allclose(directions[::2], unit(spans(points, halves))) and (directions[1::2] == -directions[::2]).all()
    areas, cones = bulk.areas_and_cones(points, triangles)
    assert np.allclose([areas, cones], [norms(area_vectors(points[triangles])), cone_volumes(points[triangles])])
    assert all(map(np.array_equal, bulk.group_edges(halves), group_keys(edge_keys(*halves.T))))
    assert np.array_equal(bulk.stable_order(triangles.ravel()), np.argsort(triangles.ravel(), kind="stable"))


def test_each_spoke_of_a_hub_gets_the_next_colour():
    spokes = np.column_stack([np.zeros(200, int), np.arange(1, 201)])
    assert colour_groups(2 * np.arange(201), spokes.ravel()).tolist() == list(range(200))
