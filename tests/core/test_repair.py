import numpy as np
import pytest
from flotsam.core.errors import FlotsamError
from flotsam.core.fracture.cut import Source, fracture
from flotsam.core.fracture.settings import FractureSettings
from flotsam.core.geometry.repair.pipeline import repair
from flotsam.core.geometry.repair.self_union import buried_fraction
from flotsam.core.geometry.solids import solid_arrays
from flotsam.core.geometry.surface import area_vectors, unit
from manifold3d import CrossSection, Manifold


def mesh(solid):
    return solid_arrays(solid)[:2]


def box(size=1.0, at=(0, 0, 0)):
    return mesh(Manifold.cube((size,) * 3, True).translate(at))


def flipped(part):
    return part[0], part[1][:, ::-1]


def joined(*parts):
    offsets = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    return np.concatenate([v for v, _ in parts]), np.concatenate(
        [t + at for (_, t), at in zip(parts, offsets, strict=False)]
    )


def soup(part):
    return part[0][part[1]].reshape(-1, 3), np.arange(part[1].size).reshape(-1, 3)


def without(part, where):
    return part[0], part[1][~where(part[0][part[1]]).all(axis=1)]


def some_flipped():
    vertices, triangles = box()
    triangles[::3] = triangles[::3, ::-1]
    return vertices, triangles


def strip(twist):
    angles = np.linspace(0, 2 * np.pi, 41)[:, None]
    out, up = np.hstack([np.cos(angles), np.sin(angles), 0 * angles]), np.array([0, 0, 1])
    across = 0.2 * (up * np.cos(twist * angles) + out * np.sin(twist * angles))
    quads = 2 * np.arange(40)[:, None] + (0, 2, 3, 0, 3, 1)
    return np.stack([out - across, out + across], axis=1).reshape(-1, 3), quads.reshape(-1, 3)


def with_t_junctions():
    fine, coarse = mesh(Manifold.cube((1, 1, 1), True).refine(3)), box()
    return joined(
        without(fine, lambda c: c[..., 2] > 0.49),
        soup((coarse[0], coarse[1][(coarse[0][coarse[1], 2] > 0).all(axis=1)])),
    )


TUBE = Manifold.cylinder(3, 1, 1, 16) - Manifold.cylinder(3, 0.5, 0.5, 16)
CASES = {
    "sound": (box(), 1, ""),
    "soup": (soup(box()), 1, "welded 28"),
    "doubled": (joined(box(), box()), 1, "united"),
    "doubled faces": ((box()[0], np.concatenate([box()[1], box()[1][:3], [[0, 0, 1]]])), 1, "dropped 4"),
    "inside out": (flipped(box()), 1, "turned 12"),
    "some flipped": (some_flipped(), 1, "turned 4"),
    "no floor": (without(box(), lambda c: c[..., 2] < 0), 1, "filled 1 hole"),
    "tube with no floor": (without(mesh(TUBE), lambda c: c[..., 2] < 1), TUBE.volume(), "filled"),
    "overlapping": (joined(box(), box(1, (0.5, 0.3, 0.2))), 1.72, "united 2"),
    "overlapping, one inside out": (joined(box(), flipped(box(1, (0.5, 0.3, 0.2)))), 1.72, "united 2"),
    "hollow": (joined(box(2), flipped(box())), 7, ""),
    "hollow, inside out": (joined(flipped(box(2)), box()), 7, "turned 24"),
    "a stone in a hollow": (joined(box(3), flipped(box(2)), box()), 20, ""),
    "a buried part": (joined(box(2), box()), 8, "united"),
    "welded face to face": (soup(joined(box(), box(1, (1, 0, 0)))), 2, "welded"),
    "T-junctions": (with_t_junctions(), 1, "stitched 8"),
    "an array": (
        joined(*(box(1, (x * (1 + 1e-7), 0, z * (1 + 1e-7))) for x in range(3) for z in range(3))),
        9,
        "united 9",
    ),
    "welded edge to edge": (soup(joined(box(), box(1, (1, 1, 0)))), 2, "welded"),
}


@pytest.mark.parametrize("name", CASES)
def test_an_untidy_solid_keeps_its_volume_and_the_report_says_what_was_done(name):
    given, volume, words = CASES[name]
    solid, report = repair(*given)
    assert solid.volume() == pytest.approx(volume)
    assert words in "; ".join(report) if words else not report
    assert fracture(Source(name, *given), FractureSettings(20)).masses.volumes.sum() == pytest.approx(volume, rel=1e-4)


def test_a_bowl_is_a_shell_unless_it_is_told_to_be_solid():
    bowl = without(mesh(Manifold.sphere(1, 48)), lambda c: c[..., 2] > -1e-9)
    assert repair(*bowl, thickness=0.01)[0].volume() == pytest.approx(2 * np.pi * 0.01, rel=0.03)
    assert repair(*bowl, fill="SOLID")[0].volume() == pytest.approx(2 / 3 * np.pi, rel=0.02)


@pytest.mark.parametrize("given", [box(), flipped(box())])
def test_a_forced_shell_is_hollowed_inwards_at_an_even_thickness(given):
    assert repair(*given, fill="SHELL", thickness=0.1)[0].volume() == pytest.approx(1 - 0.8**3)


@pytest.mark.parametrize("twist", [0, 0.5])
def test_a_band_is_thickened_even_if_it_has_one_side(twist):
    assert repair(*strip(twist), thickness=0.01)[0].volume() == pytest.approx(2 * np.pi * 0.4 * 0.01, rel=0.05)


def test_a_surface_that_crosses_itself_counts_its_volume_once():
    ring = Manifold.revolve(CrossSection.square((0.4, 0.4)).translate((1, 0)), 64, 300)
    vertices, triangles = mesh(ring)
    angles = np.arctan2(vertices[:, 1], vertices[:, 0] + 1e-12) % (2 * np.pi) * 1.5  # a turn and a quarter
    radii = np.hypot(*vertices[:, :2].T) + 0.01 * angles
    coil = np.c_[radii * np.cos(angles), radii * np.sin(angles), vertices[:, 2] + 0.01 * angles]
    solid, report = repair(coil, triangles)
    assert report == ["resolved where it crosses itself"]
    assert buried_fraction(solid) == 0
    assert 0.82 < solid.volume() / (1.5 * ring.volume() * 1.03) < 0.9


def test_faces_with_gaps_between_them_are_remeshed():
    vertices, triangles = soup(mesh(Manifold.sphere(1, 16)))
    vertices += 0.01 * np.repeat(unit(area_vectors(vertices[triangles])), 3, axis=0)
    solid, report = repair(vertices, triangles)
    assert "remeshed" in report[0]
    assert solid.volume() == pytest.approx(Manifold.sphere(1.01, 16).volume(), rel=0.02)


@pytest.mark.parametrize("seed", range(12))
def test_a_mangled_mesh_gives_chunks_or_a_clear_error(seed):
    rng = np.random.default_rng(seed)
    vertices, triangles = mesh(Manifold.sphere(1, 12))
    vertices += rng.normal(0, rng.choice([0, 0.05, 0.2]), vertices.shape)
    triangles = triangles[rng.random(len(triangles)) > rng.choice([0, 0.1, 0.5])]
    triangles = np.concatenate([triangles, rng.integers(len(vertices), size=(rng.integers(5), 3))])
    try:
        result = fracture(Source("Scan", vertices, triangles), FractureSettings(8))
    except FlotsamError as error:
        assert "Scan" in str(error)
    else:
        assert result.masses.volumes.min() > 0
        assert np.isfinite(result.chunks.points).all()


@pytest.mark.parametrize(
    ("given", "fill", "words"),
    [
        ((box()[0], np.empty((0, 3), int)), "AUTO", "no faces"),
        ((box()[0] * (1, 0, 0), box()[1]), "AUTO", "no area"),
        ((box()[0] * np.nan, box()[1]), "AUTO", "not finite"),
        (without(box(), lambda c: c.max(axis=1, keepdims=True)[..., 2] > 0), "SOLID", "no volume"),
    ],
)
def test_a_hopeless_mesh_is_refused(given, fill, words):
    with pytest.raises(FlotsamError, match=words):
        repair(*given, fill=fill)
