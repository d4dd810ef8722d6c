"""The grain of triangles, flat patterns, pressed folds, layers and shelter."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import cloth_of, film, irregular, quads, strains, world_of
from flotsam.core.cloth.pattern import pattern_of
from flotsam.core.domain import Inputs
from flotsam.core.geometry.crossings import crossing_pairs
from flotsam.core.geometry.surface import area_vectors, unit
from flotsam.core.scene.wake import block_by_triangles, exposure_at, wake_around
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

WEIGHTLESS = Inputs(gravity=np.zeros(3))


def weightless(*cloths, frames=48):
    return film(world_of(*cloths, inputs=WEIGHTLESS), frames, lambda _: WEIGHTLESS)


def strip_extension(degrees, shear):
    """Of uneven triangles, 1.2 m long, at that angle to the warp. It hangs from its middle, so it is free to narrow."""
    points, faces = irregular((9, 49), (0.2, 1.2))
    strip = cloth_of(
        points[:, [0, 2, 1]],
        faces,
        pinned=lambda x: 0.998 * (x[:, 2] > 0.599),
        shear_stiffness=shear,
        bending_length=0.04,
    )
    turned = Rotation.from_euler("z", degrees, degrees=True).apply(points)[:, :2]
    end = film(world_of(replace(strip, pattern=turned[strip.triangles])), 48)[-1]
    return end[points[:, 1] > 0.599, 2].mean() - end[points[:, 1] < -0.599, 2].mean() - 1.2


def test_triangles_give_on_the_bias_and_not_along_the_grain():
    """On the bias the modulus is 4 G, so a strip grows by ρ g L² / 8 G. Its clamp takes about a width of that."""
    expected = 0.15 * 9.81 * 1.2**2 / (8 * 40)
    straight = strip_extension(0, 40)
    assert straight < 0.3 * expected
    assert strip_extension(45, 40) - straight == pytest.approx(expected, rel=0.3)


def arch(mesh, count=13):
    """A square of 0.5 m, rolled into half a tube."""
    points, faces = mesh(count, 0.5)
    angle = points[:, 0] * 2 * np.pi
    return points, np.c_[np.sin(angle) / (2 * np.pi), points[:, 1], np.cos(angle) / (2 * np.pi)], faces


@pytest.mark.parametrize("mesh", [quads, irregular])
@pytest.mark.parametrize("proxy", [0.0, 0.08])
def test_a_rest_shape_from_uvs_is_flat(mesh, proxy):
    flat, rolled, faces = arch(mesh, 17)
    sheet = cloth_of(rolled, faces, bending_length=0.15, air_drag=10, rest_from_uvs=True, proxy_spacing=proxy)
    pattern = pattern_of(7 * flat[sheet.triangles, :2], sheet.triangles, rolled)
    end = weightless(replace(sheet, pattern=pattern))[-1]
    assert np.abs(pdist(end) - pdist(flat)).max() < 0.01


def test_faces_that_are_not_unwrapped_keep_their_shape():
    _, rolled, faces = arch(quads)
    sheet = cloth_of(rolled, faces, rest_from_uvs=True)
    sheet = replace(sheet, pattern=pattern_of(np.zeros((*sheet.triangles.shape, 2)), sheet.triangles, rolled))
    assert np.abs(strains(sheet, weightless(sheet, frames=6))).max() < 1e-3


@pytest.mark.parametrize("angle", [1.0, -2.0])
@pytest.mark.parametrize("mirrored", [1, -1])
def test_a_marked_edge_keeps_its_angle(angle, mirrored):
    points, faces = quads(7, 0.3)
    sheet = cloth_of(points * (1, mirrored, 1), faces[:, ::mirrored], bending_length=0.1, air_drag=10, fold_angle=angle)
    end = weightless(replace(sheet, folds=sheet.edges[(np.abs(points[sheet.edges, 0]) < 1e-9).all(axis=1)]))[-1]
    left, right = unit(area_vectors(end[sheet.triangles[[0, -1]]]))
    assert np.arccos(left @ right) == pytest.approx(abs(angle), abs=0.03)
    assert np.sign(end[24, 2] - end[21, 2]) == np.sign(angle)


@pytest.mark.parametrize("order", [1, -1])
def test_layers_say_which_way_a_tangle_comes_undone(order):
    """The sheet that dips through the other is the upper one over most of its area."""
    points, faces = quads(21, 0.4)
    dip = points * (0.7, 0.7, 1) + (0.003, 0.004, 0.008)
    dip[:, 2] -= 0.016 * np.exp(-np.square(points[:, :2] / 0.12).sum(axis=1))
    base = cloth_of(points, faces, pinned=lambda x: np.ones(len(x)), name="base")
    world = world_of(replace(cloth_of(dip, faces, layer=order), uid=1), base, inputs=WEIGHTLESS)
    end = film(world, 24, lambda _: WEIGHTLESS)[-1]
    both = np.r_[base.triangles, base.triangles + len(points)]
    assert not len(crossing_pairs(np.r_[end, points], both, len(base.triangles)))
    assert (order * end[:, 2] > 0).all()


def exposure_behind(width, distance):
    """In the middle of a sheet of 1 m, behind a tall screen."""
    sheet = quads(5, 1.0)[0]
    screen = np.array([(x * width / 2, y, -distance) for x in (-1, 1) for y in (-50, 50)], float)
    wake = wake_around(sheet, np.array([0.0, 0, 1]))
    block_by_triangles(wake, screen, np.array([[0, 1, 2], [1, 3, 2]], np.int32))
    return exposure_at(wake, sheet)[12]


def test_a_wake_is_refilled_from_its_sides():
    assert exposure_behind(50, 0.5) == 0
    assert exposure_behind(0.3, 0.3) < exposure_behind(0.3, 0.9) < exposure_behind(0.03, 0.9) < 1
    assert exposure_behind(0.03, 0.9) > 0.9
    assert exposure_behind(50, -0.5) == 1
