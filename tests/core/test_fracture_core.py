import numpy as np
import pytest
from flotsam.core.errors import FlotsamError
from flotsam.core.fracture.atlas import atlas_of
from flotsam.core.fracture.bonds import standing_bonds
from flotsam.core.fracture.build import Placed, assemble, structure_of
from flotsam.core.fracture.cut import Source, fracture
from flotsam.core.fracture.settings import MOST_CHUNKS, FractureSettings, expected_triangles
from flotsam.core.fracture.shards import boxes_of, mesh_of, solid_of, triangulated
from flotsam.core.fracture.structure import WORLD
from flotsam.core.geometry.solids import solid_arrays, windings
from flotsam.core.geometry.surface import area_vectors, components, norms
from manifold3d import Manifold
from scipy.spatial import ConvexHull

PATTERNS = ("UNIFORM", "CLUSTERED", "FOCUSED", "RADIAL", "SPLINTERS", "BRICKS", "PAINTED", "POINTS")


def box(size=(1, 1, 1), at=(0, 0, 0)):
    return Manifold.cube(size, True).translate(at)


def cut(solid, points=None, **settings):
    vertices, triangles, _ = solid_arrays(solid)
    weights = (vertices[:, 0] > 0).astype(float)
    return fracture(Source("Thing", vertices, triangles, weights, points), FractureSettings(**settings))


def random_solid(rng):
    """Convex, or a few balls and blocks added to and taken from one another."""
    solid = Manifold.hull_points(rng.normal(size=(12, 3)) * rng.uniform(0.3, 1, 3))
    for _ in range(rng.integers(4)):
        part = Manifold.sphere(rng.uniform(0.2, 0.5), 8) if rng.random() < 0.5 else box(tuple(rng.uniform(0.1, 2, 3)))
        part = part.rotate(tuple(rng.uniform(0, 90, 3))).translate(tuple(rng.normal(0, 0.4, 3)))
        solid = solid + part if rng.random() < 0.6 else solid - part.scale(0.6)
    return solid.scale(10 ** rng.uniform(-2, 2))


def check_random_fracture(seed):
    rng = np.random.default_rng(seed)
    solid = random_solid(rng)
    low, high = np.reshape(solid.bounding_box(), (2, 3))
    roughness = rng.uniform(0, 1) * (seed % 3 == 0)
    result = cut(
        solid,
        rng.uniform(low, high, (30, 3)),
        chunks=int(rng.integers(1, 40)),
        levels=int(rng.integers(1, 5)),
        pattern=PATTERNS[seed % 8],
        seed=seed,
        spread=rng.uniform(0.01, 1),
        stretch=rng.uniform(1, 50),
        clusters=int(rng.integers(1, 20)),
        roughness=roughness,
        detail=int(rng.integers(1, 4)),
        up=seed % 3,
    )
    triangles, volumes = triangulated(result.chunks), result.masses.volumes
    solids = [solid_of(triangles, chunk) for chunk in range(triangles.size)]  # raises unless each is closed
    assert all(len(each.decompose()) == 1 for each in solids)
    assert volumes.min() > 0
    assert volumes == pytest.approx([each.volume() for each in solids])
    assert volumes.sum() == pytest.approx(solid.volume(), rel=1e-3 if roughness else 1e-5)

    points = rng.uniform(low, high, (300, 3))
    assert (sum(windings(each, points) for each in solids) != windings(solid, points)).sum() <= bool(roughness)

    bonds = result.bonds
    for (a, b), area in zip(bonds.chunks, bonds.areas, strict=True):
        shared = []
        for own, other in ((a, b), (b, a)):
            vertices, faces, tags = mesh_of(triangles, own)
            shared.append(norms(area_vectors(vertices[faces[tags == ~other]])).sum())
        if any(shared):  # otherwise they are loose parts that touch
            assert shared == pytest.approx([area, area], rel=1e-3, abs=1e-4 * volumes.max() ** (2 / 3))

    for parents, children in zip(result.ancestors.T, result.ancestors.T[1:], strict=False):
        assert len(np.unique(np.c_[parents, children], axis=0)) == len(np.unique(children))
        inside = parents[bonds.chunks[:, 0]] == parents[bonds.chunks[:, 1]]
        assert components(len(volumes), *bonds.chunks[inside].T).max() + 1 == len(np.unique(parents))


@pytest.mark.parametrize("seed", [*range(48), 555, 612, 873, 1083])  # the last have rough slivers
def test_random_solids_give_closed_chunks_that_fill_them_and_share_their_bonds(seed):
    check_random_fracture(seed)


def test_the_same_seed_gives_the_same_chunks():
    solid = box() - Manifold.sphere(0.6, 16)
    first, again, other = (cut(solid, chunks=20, seed=seed, roughness=0.5).chunks.points for seed in (4, 4, 5))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("pattern", PATTERNS[:7])
@pytest.mark.parametrize("size", [(2, 2, 2), (3, 0.2, 2), (2, 1.5, 0.005), (4, 0.2, 0.1)])
def test_each_pattern_gives_about_the_count_asked_for(pattern, size):
    assert 85 <= cut(box(size), chunks=100, pattern=pattern).chunks.size <= 120


def test_a_branching_solid_gets_about_the_count_too():
    comb = sum((box((0.05, 0.05, 2), (x / 10, 0, 1)) for x in range(12)), box((1.2, 0.05, 0.05), (0.55, 0, 0)))
    assert 45 <= cut(comb, chunks=60).chunks.size <= 85


def test_chunks_are_small_near_the_focus_and_where_it_is_painted():
    focused = cut(box((4, 0.3, 4)), chunks=200, pattern="FOCUSED", focus=(1.0, 0.0, 1.0)).masses
    near = norms(focused.centres - (1, 0, 1)) < 0.5
    assert focused.volumes[near].mean() < 0.1 * focused.volumes[~near].mean()
    painted = cut(box((4, 1, 1)), chunks=200, pattern="PAINTED").masses
    assert (painted.centres[:, 0] > 0).sum() > 4 * (painted.centres[:, 0] < 0).sum()


def test_clusters_make_sizes_uneven():
    even, uneven = (cut(box(), chunks=300, pattern=name).masses.volumes for name in ("UNIFORM", "CLUSTERED"))
    assert uneven.std() > 2 * even.std()


def test_splinters_lie_along_the_grain():
    extents = np.ptp(boxes_of(cut(box((2, 2, 2)), chunks=300, pattern="SPLINTERS", grain=1).chunks), axis=1).mean(
        axis=0
    )
    assert extents[1] > 4 * max(extents[0], extents[2])


def test_radial_cracks_go_straight_through_a_pane_that_lies_askew():
    result = cut(box((2, 2, 0.01)).rotate((45, 0, 0)), chunks=150, pattern="RADIAL")
    assert np.abs(result.bonds.normals @ (0, -(0.5**0.5), 0.5**0.5)).max() < 0.01
    is_spoke = np.abs((result.bonds.normals * result.bonds.centroids).sum(axis=1)) < 0.4 * norms(result.bonds.centroids)
    assert is_spoke.mean() > 0.3


@pytest.mark.parametrize("up", [0, 1, 2])
def test_bricks_are_boxes_in_running_bond(up):
    size = np.roll((2, 0.1, 1), up + 1)
    result = cut(box(tuple(size)), pattern="BRICKS", brick_size=(0.4, 0.1, 0.2), up=up)
    extents = np.roll(np.ptp(boxes_of(result.chunks), axis=1), -up - 1, axis=1)
    assert extents.prod(axis=1) == pytest.approx(result.masses.volumes)
    assert set(map(tuple, extents.round(6))) == {(0.4, 0.1, 0.2), (0.2, 0.1, 0.2)}
    assert result.bonds.areas[np.abs(result.bonds.normals[:, up]) > 0.9] == pytest.approx(0.02)


def test_a_window_that_meets_the_courses_leaves_no_film():
    wall = box((2, 0.1, 1)) - box((0.8 + 1e-7, 1, 0.6 - 1e-7))
    result = cut(wall, pattern="BRICKS", brick_size=(0.4, 0.1, 0.2))
    assert np.ptp(boxes_of(result.chunks), axis=1).prod(axis=1) == pytest.approx(result.masses.volumes, rel=1e-4)


def test_points_on_a_grid_give_cubes_bonded_only_across_faces():
    grid = np.indices((4, 4, 4)).reshape(3, -1).T / 4 - 0.375
    result = cut(box(), np.concatenate([grid, grid[:5]]), pattern="POINTS")
    assert result.masses.volumes == pytest.approx(np.full(64, 1 / 64))
    assert result.bonds.areas == pytest.approx(np.full(144, 1 / 16))
    assert np.trace(result.bonds.spreads, axis1=1, axis2=2) == pytest.approx(2 / 16 / 12)
    assert result.masses.inertias[7] == pytest.approx(np.eye(3) / 64 / 16 / 6)


def test_neighbours_across_air_are_not_bonded_and_each_island_is_a_chunk():
    rails = box((2, 0.2, 0.2), (0, 0.5, 0)) + box((2, 0.2, 0.2), (0, -0.5, 0))
    result = cut(rails, np.array([(-0.5, 0, 0), (0.5, 0, 0)]), pattern="POINTS")
    assert result.chunks.size == 4
    assert result.bonds.areas == pytest.approx([0.04, 0.04])
    assert np.ptp(result.masses.centres[result.bonds.chunks, 1], axis=1) == pytest.approx(0)


def test_a_sliver_joins_its_neighbour():
    result = cut(box((2, 1, 1)), np.array([(-0.5, 0, 0), (0.5, 0, 0), (1.49, 0, 0)]), pattern="POINTS")
    assert result.masses.volumes == pytest.approx([1, 1], rel=1e-4)
    assert result.bonds.chunks.tolist() == [[0, 1]]


def test_rough_cracks_leave_the_outside_alone_and_their_hulls_do_not_overlap():
    flat, rough = (cut(box(), chunks=30, roughness=amount) for amount in (0, 1))
    assert rough.bonds.areas.sum() > 1.01 * flat.bonds.areas.sum()
    assert np.abs(rough.chunks.points).max() == pytest.approx(0.5)
    structure = assemble([Placed(rough.chunks, rough.bonds, rough.ancestors)])
    assert sum(ConvexHull(hull).volume for own in structure.hulls() for hull in own) < 1.06


def test_a_concave_chunk_gets_hulls_that_follow_it():
    angle = box((3, 1, 1)) + box((1, 1, 3), (1, 0, 1))
    (hulls,) = structure_of(*solid_arrays(angle)[:2], FractureSettings(chunks=1)).hulls()
    assert sum(ConvexHull(hull).volume for hull in hulls) == pytest.approx(5, rel=0.01)


def test_base_pins_cover_the_footprint_and_anchors_hold_what_is_in_them():
    anchor = np.diag([0.3, 1, 0.3, 1]) + np.outer((0.7, 0, 0.7, 0), (0, 0, 0, 1))
    structure = structure_of(*solid_arrays(box((2, 0.3, 2)))[:2], FractureSettings(chunks=100), True, [anchor])
    pins = structure.bonds[structure.bonds.chunks[:, 1] == WORLD]
    assert pins.areas[~pins.anchored].sum() == pytest.approx(0.6, rel=1e-3)
    assert pins.centroids[~pins.anchored, 2] == pytest.approx(-1)
    inside = (structure.centres[:, [0, 2]] > 0.4).all(axis=1)
    assert pins.chunks[pins.anchored, 0].tolist() == np.flatnonzero(inside).tolist()


@pytest.mark.parametrize("sunk", [-1e-4, 0, 0.05])
def test_objects_of_one_family_are_bonded_where_they_touch(sunk):
    cuts = [cut(solid, chunks=20, levels=2) for solid in (box((0.4, 0.4, 2)), box((2, 2, 0.4), (0, 0, 1.2 - sunk)))]

    def joints(family):
        structure = assemble([Placed(each.chunks, each.bonds, each.ancestors, family=family) for each in cuts])
        assert not set(structure.ancestors[structure.owners == 0, 0]) & set(
            structure.ancestors[structure.owners == 1, 0]
        )
        return structure.bonds[np.ptp(structure.owners[structure.bonds.chunks], axis=1) > 0]

    assert not len(joints(0))
    assert joints(1).areas.sum() == pytest.approx(0.16, rel=0.5 if sunk > 0 else 1e-4)
    assert joints(1).areas @ joints(1).normals[:, 2] > 0.14


def test_a_chunk_that_is_moved_away_loses_its_bonds():
    result = cut(box(), chunks=20)
    result.chunks.points[: result.chunks.point_starts[1]] += 3
    kept = standing_bonds(result.chunks, result.masses.volumes)
    assert kept.chunks.tolist() == [pair for pair in result.bonds.chunks.tolist() if 0 not in pair]


def test_the_atlas_has_one_density_and_covers_each_pixel_once_a_side():
    chunks = triangulated(cut(box(), chunks=25).chunks)
    inner = chunks.tags < 0
    flat = np.pad(atlas_of(chunks, 256, 2), ((0, 0), (0, 1))).reshape(-1, 3, 3)[inner]
    on_image, real = (
        area_vectors(flat)[:, 2],
        norms(area_vectors(chunks.points[chunks.corners].reshape(-1, 3, 3)[inner])),
    )
    assert np.abs(on_image) == pytest.approx(real * np.abs(on_image).sum() / real.sum(), abs=1e-9)
    assert 0 < flat[..., :2].min() < flat.max() < 1
    front = flat[on_image > 1e-9]
    for point in front.mean(axis=1)[::5]:
        sides = np.cross(np.roll(front, -1, axis=1) - front, point - front)[..., 2]
        assert (sides > 0).all(axis=1).sum() == 1
    assert atlas_of(chunks, 16, 2) is None


def test_the_budget_is_about_right():
    for solid, roughness in ((box(), 0), (Manifold.sphere(1, 64), 0), (box(), 0.5)):
        made = len(triangulated(cut(solid, chunks=100, roughness=roughness).chunks).tags)
        assert 0.6 < expected_triangles(FractureSettings(roughness=roughness), solid.num_tri()) / made < 1.6


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"chunks": MOST_CHUNKS + 1}, "limit"),
        ({"chunks": MOST_CHUNKS, "roughness": 1, "detail": 8}, "triangles"),
        ({"pattern": "POINTS"}, "no points"),
        ({"pattern": "BRICKS", "brick_size": (0.001, 0.001, 0.001)}, "bricks larger"),
        ({"pattern": "BRICKS", "brick_size": (0.02, 0.02, 0.02)}, "limit"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(settings, words):
    with pytest.raises(FlotsamError, match=f'"Thing".*{words}'):
        cut(box(), **settings)
