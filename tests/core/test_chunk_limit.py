"""No pattern gives more chunks than the limit."""

import numpy as np
import pytest
from flotsam.core.errors import FlotsamError
from flotsam.core.fracture import bricks, cut
from flotsam.core.fracture.settings import FractureSettings
from flotsam.core.geometry.solids import solid_arrays
from manifold3d import Manifold

WALL = Manifold.cube((4, 0.3, 2))
DOME = Manifold.sphere(2, 24) - Manifold.sphere(1.99, 24)
COMB = sum((Manifold.cube((0.05, 0.3, 2)).translate((0.2 * n, 0, 0)) for n in range(20)), Manifold.cube((4, 0.3, 0.1)))


def count(solid, points=None, **settings):
    vertices, triangles, _ = solid_arrays(solid)
    source = cut.Source("Thing", vertices, triangles, np.ones(len(vertices)), points)
    return cut.fracture(source, FractureSettings(**settings)).chunks.size


@pytest.fixture
def limit(monkeypatch):
    for module in (cut, bricks):
        monkeypatch.setattr(module, "MOST_CHUNKS", 100)
    return 100


@pytest.mark.parametrize(("solid", "size"), [(WALL, (0.06, 0.05, 0.03)), (DOME, (0.07, 0.04, 0.04))])
def test_bricks_that_are_too_small_are_refused_before_any_cut(monkeypatch, solid, size):
    monkeypatch.delattr(cut, "cut_by_cells")
    with pytest.raises(FlotsamError, match=r"25,000 chunks.*bricks larger"):
        count(solid, pattern="BRICKS", brick_size=size)


@pytest.mark.parametrize("pattern", ["UNIFORM", "CLUSTERED", "FOCUSED", "RADIAL", "SPLINTERS", "BRICKS", "PAINTED"])
@pytest.mark.parametrize("solid", [WALL, COMB], ids=["wall", "comb"])
def test_asking_for_the_limit_does_not_pass_it(limit, solid, pattern):
    assert limit / 3 < count(solid, pattern=pattern, chunks=limit) <= limit


def test_cells_that_fall_into_too_many_islands_are_refused(limit):
    layers = np.linspace((2, 0.15, 0.2), (2, 0.15, 1.9), 10)
    with pytest.raises(FlotsamError, match="fewer points"):
        count(COMB, layers, pattern="POINTS")
    with pytest.raises(FlotsamError, match="bricks larger"):
        count(COMB, pattern="BRICKS", brick_size=(4, 0.3, 0.2))
