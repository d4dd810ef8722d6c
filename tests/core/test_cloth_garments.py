"""Sewing, shrinking, pressure and tearing."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import cloth_of, film, quads, strains, world_of
from flotsam.core.cloth.setup import ClothInputs
from flotsam.core.domain import Inputs
from flotsam.core.geometry.surface import cone_volumes, norms

WEIGHTLESS = Inputs(gravity=np.zeros(3))


def pillow(**settings):
    """Two squares, both facing up, with loose edges between their rims. Also gives those edges."""
    points, faces = quads(11, 0.5)
    rim = np.flatnonzero(np.abs(points[:, :2]).max(axis=1) > 0.249)
    seams = np.c_[rim, rim + 121]
    return cloth_of(np.r_[points + (0, 0, 0.1), points], np.r_[faces, faces + 121], seams, **settings), seams


def volume(cloth, points):
    volumes = cone_volumes(points[cloth.triangles] - points.mean(axis=0))
    return volumes[:200].sum() - volumes[200:].sum()


def pulled_banner(**settings):
    """A strip, and inputs that draw its ends apart by 2% a frame."""
    banner = cloth_of(*quads((13, 6), (1.2, 0.5)), pinned=lambda x: np.abs(x[:, 0]) > 0.599, **settings)
    ends = banner.positions[banner.pin_weights > 0]
    return banner, lambda frame: Inputs(domains={"cloth": (ClothInputs(ends * (1 + 0.02 * frame, 1, 1)),)})


def longest_side(corners):
    faces = corners.reshape(-1, 4, 3)
    return norms(faces - np.roll(faces, 1, axis=1)).max()


def test_seams_close_in_the_fitting_time():
    cloth, seams = pillow(fitting_time=0.5)
    gaps = norms(np.diff(film(world_of(cloth, inputs=WEIGHTLESS), 14)[:, seams], axis=2))
    assert 0.01 < gaps[5].mean() < 0.08
    assert gaps[-1].max() == 0


def test_cloth_sewn_in_the_warm_up_falls_only_afterwards():
    cloth, _ = pillow(fitting_time=0.5, warm_up=0.5)
    heights = film(world_of(cloth), 12)[..., 2].mean(axis=1)
    assert heights[0] == pytest.approx(0.05, abs=0.01) and heights[-1] < -0.3


def test_without_sewing_loose_edges_are_ropes():
    cloth, seams = pillow(sewing=False)
    assert np.allclose(norms(np.diff(film(world_of(cloth, inputs=WEIGHTLESS), 14)[-1, seams], axis=1)), 0.1, atol=1e-4)


def test_a_sewn_strip_carries_weight_and_bends_like_one_piece():
    points, faces = quads((7, 5), (0.15, 0.1))
    left, right = points + (0.05, 0, 0), points[points[:, 0] < 0.001] + (0.22, 0, 0)
    seams = np.c_[6:35:7, 35:55:4]
    panels = np.r_[faces, quads((4, 5), 1)[1] + 35]
    strip = cloth_of(
        np.r_[left, right], panels, seams, lambda x: x[:, 0] < 1e-6, bending_length=0.1, air_drag=5.0, fitting_time=0.1
    )
    x, _, z = film(world_of(strip), 72)[48:, 38::4].mean(axis=(0, 1))
    assert np.degrees(np.arctan2(-z, x)) == pytest.approx(41.5, abs=3)


def test_a_gathered_seam_closes_too():
    points, faces = quads(5, 0.4)
    seams = np.c_[20:25, [26, 26, 27, 28, 28]]
    cloth = cloth_of(np.r_[points, points + (0, 0.5, 0)], np.r_[faces, faces + 25], seams)
    assert norms(np.diff(film(world_of(cloth, inputs=WEIGHTLESS), 36)[-1, seams], axis=1)).max() < 0.005


@pytest.mark.parametrize("solver", ["XPBD", "MASS_SPRING"])
@pytest.mark.parametrize("shrink", [0.3, -0.2])
def test_shrinking_scales_every_edge(solver, shrink):
    sheet = cloth_of(*quads(8, 0.5), shrink=shrink, solver=solver)
    assert np.allclose(strains(sheet, film(world_of(sheet, inputs=WEIGHTLESS), 24))[-1], -shrink, atol=0.01)


def test_pressure_fills_a_pillow_whichever_way_its_faces_point_and_can_be_keyed():
    cloth, _ = pillow(pressure=30.0, fitting_time=0.2, air_drag=0.0)

    def inputs(frame):
        return replace(WEIGHTLESS, domains={"cloth": (ClothInputs(np.empty((0, 3)), pressure=30.0 * (frame <= 24)),)})

    frames = film(world_of(cloth, inputs=inputs(0)), 24, inputs)
    assert volume(cloth, frames[-1]) == pytest.approx(0.2 * 0.5**3, rel=0.15)  # the paper bag problem
    # Once it is shut, pressure has no resultant. On a half that faced inwards, it would make that some 100 m/s².
    assert norms(np.diff(frames[8::8].mean(axis=1), 2, axis=0))[0] * 3**2 < 0.1
    limp = film(world_of(pillow(pressure=30.0, fitting_time=0.2)[0], inputs=inputs(99)), 24, lambda _: inputs(99))
    assert volume(cloth, limp[-1]) < 0.5 * volume(cloth, frames[-1])


def test_cloth_tears_at_its_strain_and_not_before():
    banner, inputs = pulled_banner(tear_strain=0.2)
    world = world_of(banner)
    torn = film(world, 36, inputs, "torn/0").sum(axis=1)
    assert torn[8] == 0 and torn[12] > 0
    assert torn[-1] < len(banner.edges) / 4
    assert longest_side(world.frame["cloth"]["corners/0"]) < 0.11


def test_only_marked_edges_tear():
    banner, inputs = pulled_banner(tear_strain=0.1)
    marked = np.isclose(banner.positions[banner.edges, 0], 0.2).all(axis=1)
    assert np.array_equal(film(world_of(replace(banner, tearable=marked)), 24, inputs, "torn/0")[-1], marked)


@pytest.mark.parametrize("saved_at", [2, 8, 14])
def test_a_resumed_run_has_the_same_bits(saved_at):
    banner, pulls = pulled_banner(tear_strain=0.2, warm_up=0.1)
    cushion, _ = pillow(pressure=20.0, shrink=0.1, fitting_time=0.2, velocity=(0, 0, 40.0), air_drag=0.0)
    cushion = replace(cushion, positions=cushion.positions + (0, 0, 1))

    def inputs(frame):
        return Inputs(domains={"cloth": (*pulls(frame).domains["cloth"], ClothInputs(np.empty((0, 3))))})

    first, second = (world_of(banner, cushion, inputs=inputs(0)) for _ in range(2))
    film(first, saved_at, inputs)
    second.load(first.save(), saved_at, inputs(saved_at))
    for frame in range(saved_at + 1, 18):
        a, b = (world.step(inputs(frame))["cloth"] for world in (first, second))
        assert all(np.array_equal(a[name], b[name]) for name in a)
