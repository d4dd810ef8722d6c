"""Meshes as they come: sewn, thinned, coarsened, and with their small parts riding along."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import cloth_of, film, irregular, quads, world_of
from flotsam.core.cloth.crossfade import Crossfade
from flotsam.core.cloth.garment.tailor import tailor
from flotsam.core.geometry.crossings import crossing_pairs
from flotsam.core.geometry.edges import edge_numbers
from flotsam.core.geometry.surface import area_vectors, norms, sum_by, unit
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation


def joined(*parts, **settings):
    starts = np.cumsum([0, *(len(points) for points, _ in parts)])
    faces = [np.add(face, start) for (_, own), start in zip(parts, starts, strict=False) for face in own]
    return cloth_of(np.concatenate([points for points, _ in parts]), faces, **settings)


def moved(part, by):
    return part[0] + by, part[1]


def top_edge(points):
    return points[:, 1] > 0.2499


def button(at):
    points = np.random.default_rng(0).normal(size=(30, 3))
    points = points / norms(points)[:, None] * (0.01, 0.01, 0.002) + at
    return points, ConvexHull(points).simplices


def solidified(part, thickness):
    points, faces = part
    count, halves = (
        len(points),
        {(a, b) for face in faces.tolist() for a, b in zip(face, face[1:] + face[:1], strict=True)},
    )
    rim = [[b, a, a + count, b + count] for a, b in halves if (b, a) not in halves]
    return np.concatenate([points, points - (0, 0, thickness)]), [*faces, *(faces[:, ::-1] + count), *rim]


def area(cloth):
    return norms(area_vectors(cloth.positions[cloth.triangles])).sum()


def pleated(counts=(161, 61)):
    """Knife pleats, whose layers are about 3 mm apart."""
    points, faces = irregular(counts, (0.8, 0.3))
    phase = points[:, 0] * 2 * np.pi / 0.16
    points[:, 0], points[:, 2] = (
        0.4 * points[:, 0] + 0.03 * np.sin(phase),
        0.004 * np.sin(phase),
    )
    return points, faces


def test_a_plain_sheet_is_simulated_as_it_is():
    cloth = cloth_of(*quads(101, 0.5))
    assert tailor(cloth).cloth is cloth


@pytest.mark.parametrize("count", [11, 14, 31])
@pytest.mark.parametrize("gap", [0.0001, 0.0008])
def test_touching_borders_become_one_surface_whether_or_not_their_vertices_line_up(count, gap):
    cloth = joined(quads(11, 0.5), moved(quads(count, 0.5), (0, -0.5 - gap, 0)), pinned=top_edge)
    simulated = tailor(cloth).cloth
    uses = edge_numbers(simulated.triangles)[1]
    assert len(simulated.positions) - len(uses) + len(simulated.triangles) == 1  # a disc, with no slit
    assert uses.max() == 2
    assert area(simulated) == pytest.approx(0.5, abs=0.5 * gap + 1e-9)
    frames = film(world_of(cloth), 12)
    assert frames[0] == pytest.approx(cloth.positions, abs=1e-6)
    assert norms(frames[-1] - cloth.positions[110]).max() < 1.01 * np.hypot(1, 0.5)


@pytest.mark.parametrize(("gap", "attach"), [(0.003, True), (0.0005, False)])
def test_a_panel_that_is_not_sewn_is_reported_as_loose(gap, attach):
    cloth = joined(quads(11, 0.5), moved(quads(14, 0.5), (0, -0.5 - gap, 0)), pinned=top_edge, attach=attach)
    assert tailor(cloth).tailoring[1:] == (0, 0, 0, 1)


def test_a_button_and_a_pocket_ride_along_and_the_button_stays_hard():
    pocket = moved(quads(5, 0.12), (0.1, -0.19, 0.001))  # flush with the hem, which it must not be sewn to
    cloth = joined(quads(21, 0.5), pocket, button((-0.1, 0, 0.004)), pinned=top_edge)
    assert tailor(cloth).tailoring == (441, 0, 2, 0, 0)
    first, last = film(world_of(cloth), 9)[[0, -1]]
    under = norms((first[441:, None] - first[:441]).reshape(-1, 3)).reshape(-1, 441).argmin(axis=1)
    assert norms(last[441:] - last[under]) == pytest.approx(norms(first[441:] - first[under]), abs=0.002)
    assert pdist(last[-30:]) == pytest.approx(pdist(first[-30:]), abs=1e-6)


def test_a_ribbon_is_sewn_on_where_its_end_lies_and_swings_from_there():
    points, faces = quads((3, 13), (0.04, 0.3))
    ribbon = np.c_[points[:, 0] + 0.007, np.full(39, 0.004), points[:, 1] - 0.152], faces
    cloth = joined(quads(21, 0.5), ribbon, pinned=lambda x: x[:, 2] == 0)
    tailoring = tailor(cloth).tailoring
    assert (tailoring.sewn, tailoring.riders, tailoring.loose) == (3, 0, 0)
    assert film(world_of(cloth), 12)[-1, :, 2].min() == pytest.approx(-0.302, abs=0.005)


def test_layers_of_a_like_size_are_both_simulated():
    cloth = joined(quads(11, 0.5), moved(quads(11, 0.45), (0, 0, 0.002)))
    assert tailor(cloth).cloth is cloth


@pytest.mark.parametrize("thickness", [0.001, 0.008])
def test_a_solidified_sheet_moves_as_its_middle_does_and_keeps_its_thickness(thickness):
    thick = cloth_of(*solidified(quads(15, 0.5), thickness), pinned=top_edge)
    assert tailor(thick).tailoring == (225, 0, 0, 1, 0)
    frames = film(world_of(thick), 8)
    thin = film(world_of(cloth_of(*moved(quads(15, 0.5), (0, 0, -thickness / 2)), pinned=top_edge)), 8)
    # Its pins follow the side that was solidified.
    assert (frames[-1, :225] + frames[-1, 225:]) / 2 == pytest.approx(thin[-1], abs=thickness + 0.002)
    assert norms(frames[-1, :225] - frames[-1, 225:]) == pytest.approx(thickness, rel=0.01)


def test_solidified_pleats_become_one_whole_sheet():
    points, faces = pleated()
    normals = unit(sum_by(faces.ravel(), np.repeat(area_vectors(points[faces]), 3, axis=0), len(points)))
    both = solidified((points, faces), 0)[1]
    garment = tailor(cloth_of(np.r_[points, points - 0.001 * normals], both, use_proxy=False))
    assert (garment.tailoring.shells, garment.tailoring.loose) == (1, 0)
    assert area(garment.cloth) == pytest.approx(area(cloth_of(points - 0.0005 * normals, faces)), rel=0.01)


def test_a_flat_pillow_that_will_be_inflated_keeps_both_its_sides():
    pillow = cloth_of(*solidified(quads(15, 0.5), 0.005))
    assert tailor(replace(pillow, is_inflated=True)).tailoring.shells == 0


def test_a_proxy_keeps_pleats_apart_and_the_mesh_follows_it_exactly():
    cloth = cloth_of(*pleated(), proxy_spacing=0.02)
    simulated, binding, *_ = tailor(cloth)
    assert len(simulated.positions) < len(cloth.positions) / 3
    assert not len(crossing_pairs(cloth.positions, cloth.triangles))
    assert not len(crossing_pairs(simulated.positions, simulated.triangles))
    assert area(simulated) == pytest.approx(area(cloth), rel=0.02)
    turn = Rotation.from_rotvec((0.3, -2, 1))
    assert binding.follow(turn.apply(simulated.positions) + 1) == pytest.approx(
        turn.apply(cloth.positions) + 1, abs=1e-5
    )


def test_a_mesh_on_a_bent_proxy_is_rounder_than_the_proxy():
    cloth = cloth_of(*irregular(61, 0.6), proxy_spacing=0.05)
    simulated, binding, *_ = tailor(cloth)
    x, y, _ = simulated.positions.T
    shown = binding.follow(np.c_[0.2 * np.sin(x / 0.2), y, 0.2 * np.cos(x / 0.2)])
    inner = (np.abs(cloth.positions[:, :2]) < 0.2).all(axis=1)
    facet_depth = 0.05**2 / (12 * 0.2)  # the mean under a chord of that length
    assert np.abs(np.hypot(shown[inner, 0], shown[inner, 2]) - 0.2).mean() < facet_depth / 2


def test_dense_triangles_get_a_proxy_that_keeps_their_pins_and_hangs_as_they_do():
    def hung(**settings):
        return cloth_of(*irregular(81, 0.5), pinned=lambda x: top_edge(x) & (abs(x[:, 0]) < 0.2), warm_up=3, **settings)

    assert tailor(hung()).tailoring.vertices < 81**2 / 2
    assert tailor(hung(use_proxy=False)).binding is None
    shown, pinned = world_of(hung()).frame["cloth"]["positions/0"], hung().pin_weights > 0
    assert shown[pinned] == pytest.approx(hung().positions[pinned], abs=1e-6)
    assert shown[:, 2].min() == pytest.approx(-0.5, rel=0.04)


def test_stiff_dense_cloth_gets_a_proxy_or_a_warning():
    card = cloth_of(*quads(101, 0.1), bending_length=0.5)
    assert tailor(card).tailoring.vertices < 101**2 / 4
    (warning,) = world_of(replace(card, settings=replace(card.settings, use_proxy=False))).warnings()
    assert "too dense" in warning


@pytest.mark.parametrize("proxy_spacing", [0, 0.1])
def test_a_crossfade_of_two_swings_is_the_swing_between_them(proxy_spacing):
    cloth = joined(moved(quads(21, 1), (0, -0.5, 0)), button((0.1, -0.8, 0.004)), proxy_spacing=proxy_spacing)
    first, middle, second = (Rotation.from_rotvec((turn, 0, 0)).apply(cloth.positions) for turn in (0, 0.4, 0.8))
    blended = Crossfade(cloth, [(first, second)]).blend(first, second, 0.5)
    straight_error = 1 - np.cos(0.4)
    assert norms(blended - middle).max() < straight_error / 4
    assert norms(blended - middle)[420:441].max() < 1e-5  # the row that they swing about


@pytest.mark.parametrize("seed", range(12))
def test_any_heap_of_touching_scraps_begins_exactly_as_it_is_modelled(seed):
    rng, parts = np.random.default_rng(seed), [quads(12, 0.2)]
    for _ in range(8):
        points, faces = (quads, irregular)[rng.integers(2)](rng.integers(3, 9), rng.choice([0.004, 0.05, 0.2]))
        parts.append((points + np.r_[rng.integers(-2, 3, 2) * 0.05, rng.choice([0, 0.0005, 0.003])], faces))
    parts.append((np.zeros((4, 3)) + (0.1, 0.1, 0), [[0, 1, 2]]))  # a face with no area, and a lone vertex
    cloth = joined(*parts, loose=[(0, 150)], air_drag=0, sewing=False, proxy_spacing=rng.choice([0, 0.05]))
    frames = film(world_of(cloth), 2)
    assert frames[0] == pytest.approx(cloth.positions, abs=1e-6)
    assert frames[2] - frames[0] == pytest.approx(np.tile((0, 0, -9.81 / 288), (len(frames[0]), 1)), abs=0.01)
