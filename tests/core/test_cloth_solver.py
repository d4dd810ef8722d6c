"""Stretch, materials, pins, air, odd meshes, and the same bits however it is run."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import (
    cantilever_angle,
    cloth_of,
    film,
    hung_sheet,
    irregular,
    island_of,
    quads,
    rope,
    strains,
    stretch,
    world_of,
)
from contact_scenes import ball, plate
from flotsam.core.cloth.setup import ClothInputs, Paint
from flotsam.core.compute import threads
from flotsam.core.domain import Inputs
from flotsam.core.errors import FlotsamError
from flotsam.core.scene.fields import force_fields
from hypothesis import given, settings
from hypothesis import strategies as st


def split_quads(counts, size):
    points, faces = quads(counts, size)
    return points, np.r_[faces[:, :3], faces[:, [0, 2, 3]]]


def held_at(cloth, offset=(0, 0, 0), **keyed):
    return Inputs(domains={"cloth": (ClothInputs(cloth.positions[cloth.pin_weights > 0] + offset, **keyed),)})


@pytest.mark.parametrize("mesh", [quads, split_quads, irregular])
@pytest.mark.parametrize(("solver", "limit"), [("XPBD", 0.02), ("PBD", 0.02), ("MASS_SPRING", 0.04)])
def test_a_sheet_swings_down_without_stretching(mesh, solver, limit):
    sheet = hung_sheet(30, mesh=mesh, solver=solver)
    frames = film(world_of(sheet), 48)
    assert np.abs(frames - frames[0])[:, sheet.pin_weights > 0].max() < 1e-6
    assert frames[..., 2].min() < -1.8
    assert stretch(sheet, frames) < limit


def test_a_dense_sheet_hangs_from_two_corners():
    sheet = cloth_of(*quads(80, 2.0), pinned=lambda x: (x[:, 1] > 0.999) & (np.abs(x[:, 0]) > 0.999))
    assert stretch(sheet, film(world_of(sheet), 48)) < 0.01


def test_uneven_triangles_drape_without_stretch():
    sheet = cloth_of(*irregular(30, 2.0))
    world = world_of(sheet, colliders=[ball(0.3, (0, 0, -0.4)), plate(at=(0, 0, -0.7))])
    assert stretch(sheet, film(world, 72)) < 0.03


@pytest.mark.parametrize("mesh", [quads, irregular])
def test_a_sheet_survives_being_whipped_by_its_pins(mesh):
    sheet = hung_sheet(25, 1.0, mesh, shear_stiffness=5000.0 if mesh is irregular else 40.0)  # or the bias would give
    frames = film(world_of(sheet), 24, lambda frame: held_at(sheet, (0, np.sin(frame * 0.6), 0)))  # up to 14 m/s
    assert stretch(sheet, frames) < 0.05


def test_quality_buys_less_stretch():
    sheets = [hung_sheet(30, mesh=irregular, quality=quality) for quality in (0.5, 2.0)]
    rough, fine = (stretch(sheet, film(world_of(sheet), 36)) for sheet in sheets)
    assert fine < rough / 3


@pytest.mark.parametrize("mesh", [quads, split_quads, irregular])
@pytest.mark.parametrize("cells", [8, 16])
def test_bending_does_not_depend_on_the_mesh(mesh, cells):
    assert cantilever_angle(cells, mesh) == pytest.approx(41.5, abs=5 if mesh is irregular else 2)


def _skewed_quads(counts, size):
    return irregular(counts, size)[0], quads(counts, size)[1]


def _half_triangles(counts, size):
    points, faces = quads(counts, size)
    split = points[faces[:, 0], 0] > -0.05
    return points, [*faces[~split], *faces[split][:, :3], *faces[split][:, [0, 2, 3]]]


@pytest.mark.parametrize("mesh", [quads, irregular, _skewed_quads, _half_triangles])
def test_mass_spring_cloth_bends_alike_on_any_mesh(mesh):
    """Within the first-order error of an uneven mesh."""
    assert cantilever_angle(12, mesh, solver="MASS_SPRING") == pytest.approx(41.49, rel=1 / 12)


def test_painted_stiffness_multiplies_the_bending_length():
    points, faces = quads((10, 5), (0.225, 0.1))
    strip = cloth_of(points, faces, pinned=lambda x: x[:, 0] < -0.08, bending_length=0.025, air_drag=5.0)
    painted = replace(strip, paint=Paint(stiffness=np.ones(len(points))))
    plain, stiff = (film(world_of(each), 48)[24:, -1].mean(axis=0) for each in (strip, painted))
    assert np.degrees(np.arctan2(-stiff[2], stiff[0] + 0.0875)) == pytest.approx(41.5, abs=3)
    assert plain[2] < stiff[2] - 0.03


def test_damping_stills_a_bouncing_rubber_band():
    def bounce(damping):
        band = rope(
            np.outer(np.arange(11), (0, 0, -0.1)),
            pinned=lambda x: x[:, 2] == 0,
            stretch_stiffness=10.0,
            damping=damping,
        )
        return np.ptp(film(world_of(band), 48)[24:, -1, 2])

    assert bounce(2.0) < bounce(0.0) / 5


def test_a_curved_shape_keeps_its_form_and_its_speed_without_gravity():
    points, faces = quads(12, 1.0)
    points[:, 2] = np.abs(points[:, 0]) + 0.3 * np.sin(4 * points[:, 1])
    shell = cloth_of(points, faces, velocity=(30.0, 0, 0), air_drag=0.0, bending_length=0.1)
    world = world_of(shell, inputs=Inputs(gravity=np.zeros(3)))
    assert np.allclose(film(world, 48)[-1], points + (60, 0, 0), atol=0.005)
    assert np.abs(island_of(world).particles.rows[:144, :3]).max() < 10


def test_pins_follow_exactly_or_loosely_by_weight():
    firm = hung_sheet(8, 1.0)
    lags = []
    for weight in (1.0, 0.8, 0.5):
        sheet = replace(firm, pin_weights=firm.pin_weights * weight)
        last = film(world_of(sheet), 48, lambda frame, sheet=sheet: held_at(sheet, (frame / 48, 0, 0)))[-1]
        lags.append(np.linalg.norm(last - sheet.positions - (1, 0, 0), axis=1)[sheet.pin_weights > 0].mean())
    assert lags[0] < 1e-6 and 0.005 < lags[1] < lags[2] / 4 < 0.2


def test_a_pin_lets_go():
    sheet = hung_sheet(8, 1.0)
    frames = film(world_of(sheet), 36, lambda frame: held_at(sheet, pin_strength=float(frame <= 12)))
    assert frames[12, -1, 2] == pytest.approx(0, abs=1e-6)
    assert frames[-1, :, 2].max() < -0.5


def test_a_warm_up_is_the_same_as_playing_and_leaves_other_cloth_waiting():
    plain = hung_sheet(8, 1.0)
    warm, waiting = hung_sheet(8, 1.0, warm_up=0.5), replace(plain, positions=plain.positions + (3, 0, 0))
    frame = world_of(warm, waiting).frame["cloth"]
    assert np.allclose(frame["positions/0"], film(world_of(plain), 12)[-1], atol=2e-3)
    assert np.allclose(frame["positions/1"], waiting.positions, atol=1e-6)


def test_wind_lifts_a_hanging_sheet_and_gusts_keep_it_moving():
    def blown(gusts):
        wind = Inputs(fields=force_fields({"speed": 6.0, "direction": (0, -1, 0), "gusts": gusts}))
        return film(world_of(hung_sheet(10, 1.0), inputs=wind), 288)[48:, 5]

    steady, gusty = blown(0.14), blown(0.5)
    assert steady[:, 2].mean() > -0.2  # this nearly level, only lift can hold it
    assert gusty.std(axis=0).sum() > 2 * steady.std(axis=0).sum() > 0.05


def flown_flag(**settings):
    points, faces = quads((31, 21), (1.5, 1))
    flag = cloth_of(points[:, [0, 2, 1]], faces, pinned=lambda x: x[:, 0] < -0.74, **settings)
    wind = Inputs(fields=force_fields({"speed": 8.0, "direction": (0.98, 0.2, 0), "gusts": 0.14}))
    return flag, film(world_of(flag, inputs=wind), 240)


def test_a_flag_keeps_the_length_of_its_weft():
    """Its bias is taut, which squeezes the weft."""
    assert np.percentile(strains(*flown_flag()), 1, axis=1).min() > -0.05


@pytest.mark.parametrize("quality", [1, 4])
def test_a_corner_that_cracks_against_the_flag_does_not_stretch_it(quality):
    assert stretch(*flown_flag(quality=quality)) < 0.03


def test_edges_that_are_stretched_between_pins_take_no_substeps():
    sheet = cloth_of(*quads(20, 1.0), pinned=lambda x: x[:, 1] > -0.46)
    pinned = sheet.positions[sheet.pin_weights > 0]
    spread = held_at(sheet, np.maximum(pinned, 0) * (0, 0.2, 0))
    world = world_of(sheet, inputs=held_at(sheet))
    unloaded = island_of(world).rate
    film(world, 6, lambda _: spread)
    assert island_of(world).rate == unloaded


def test_an_upright_sheet_buckles_out_of_its_plane():
    points, faces = quads(15, 1.0)
    standing = cloth_of(points[:, [0, 2, 1]], faces, pinned=lambda x: x[:, 2] < -0.499)
    assert np.abs(film(world_of(standing), 24)[..., 1]).max() > 0.03


def test_slow_motion_and_whole_frames_give_the_same_motion():
    whole, slow = (world_of(hung_sheet(12)) for _ in range(2))
    durations = np.array([1, 2, 3, 1, 1, 1] * 12) / 216  # whole substeps
    frames = film(slow, len(durations), lambda frame: Inputs(duration=durations[frame - 1]))
    assert np.allclose(frames[-1], film(whole, 12)[-1], atol=5e-3)


@pytest.mark.parametrize("mesh", [quads, irregular])
def test_any_thread_count_gives_the_same_bits(mesh):
    wind = Inputs(fields=force_fields({"speed": 5.0, "gusts": 0.28}))
    results = []
    for count in (1, 3):
        with threads.limited_to(count):
            results.append(film(world_of(hung_sheet(50, mesh=mesh), inputs=wind), 6))
    assert np.array_equal(*results)


def test_doubled_vertices_flat_faces_and_tiny_edges_do_no_harm():
    points, faces = quads(8, 1.0)
    points[27] = points[28] - (1e-3, 0, 0)
    points[10] = points[11]
    apart = points[faces].reshape(-1, 3)  # every face on vertices of its own
    odd = [[0, 1, 1], [0, 1, 5], [0, 1, 2, 3], [196, 196, 196]]
    sheet = cloth_of(
        np.r_[apart, [(3, 3, 3)]], [*np.arange(196).reshape(-1, 4), *odd], pinned=lambda x: np.isclose(x[:, 1], 0.5)
    )
    world = world_of(sheet)
    last = film(world, 48)[-1]
    assert -1.02 < last[:-1, 2].min() < -0.7
    assert np.ptp(last[:-1][faces.ravel() == 36], axis=0).max() == 0
    assert island_of(world).rate < 1000


def test_n_gons_and_ropes_hold_together():
    hexagon = np.c_[np.cos(np.arange(6) * np.pi / 3), np.sin(np.arange(6) * np.pi / 3), np.zeros(6)] / 4
    points = np.r_[hexagon, np.outer(np.linspace(0.35, 1.25, 10), (1, 0, 0))]
    kite = cloth_of(points, [range(6)], [(0, 6), *np.c_[6:15, 7:16]], pinned=lambda x: x[:, 0] > 1.24)
    frames = film(world_of(kite), 72)
    assert frames[:, 3, 2].min() < -1.3
    assert stretch(kite, frames) < 0.02


@pytest.mark.parametrize("points", [np.zeros((4, 3)), np.full((4, 3), np.nan)])
def test_a_mesh_without_size_is_refused_by_name(points):
    with pytest.raises(FlotsamError, match='"Scarf"'):
        world_of(cloth_of(points, [range(4)], name="Scarf"))


@pytest.mark.parametrize("solver", ["XPBD", "PBD", "MASS_SPRING"])
@pytest.mark.parametrize("pressure", [-1e4, 1e4])
def test_pressure_cannot_blow_a_pinned_sheet_away(solver, pressure):
    """A membrane of Y N/m bulges by about a (p a / Y)^⅓, which is 0.6 m here."""
    rim = lambda x: np.abs(x[:, :2]).max(axis=1) > 0.499  # noqa: E731
    sheet = cloth_of(*quads(9, 1.0), pinned=rim, solver=solver, pressure=pressure, stretch_stiffness=3000.0)
    assert np.abs(film(world_of(sheet), 24)[-1, :, 2]).max() < 2 * 0.6


def _anywhere(low, high):
    return st.floats(np.log(low), np.log(high)).map(np.exp)


_PANEL = st.fixed_dictionaries(
    {
        "solver": st.sampled_from(["XPBD", "PBD", "MASS_SPRING"]),
        "quality": _anywhere(0.1, 10),
        "area_density": _anywhere(0.005, 50),
        "stretch_stiffness": _anywhere(1, 1e6),
        "shear_stiffness": _anywhere(0.1, 1e6),
        "bending_length": st.just(0.0) | _anywhere(1e-4, 10),
        "rope_density": _anywhere(1e-4, 100),
        "damping": st.floats(0, 20),
        "air_drag": st.floats(0, 10),
        "sewing": st.booleans(),
        "fitting_time": st.sampled_from([0.0, 0.1]),
        "shrink": st.just(0.0) | st.floats(-1, 0.9),
        "pressure": st.just(0.0) | st.floats(-1e4, 1e4),
        "tear_strain": st.just(0.0) | _anywhere(0.01, 10),
    }
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(_PANEL, st.integers(0, 1000), _anywhere(0.01, 100))
def test_random_scenes_stay_within_reach_of_their_forces(chosen, seed, size):
    random = np.random.default_rng(seed)
    points, faces = (quads, irregular)[seed % 2](5, size)
    points = np.r_[points, random.normal(size=(2, 3)) * size] + random.normal(size=(27, 3)) * size * 0.05
    faces = [*faces[random.random(len(faces)) < 0.8], *random.integers(0, 25, (seed % 3, 3))]
    cloth = cloth_of(
        points, faces, random.integers(0, 27, (4, 2)), lambda x: random.choice([0, 0, 0, 0.5, 1], 27), **chosen
    )
    wind = Inputs(fields=force_fields({"speed": random.uniform(0, 50), "gusts": 0.45}))
    frames = film(world_of(cloth, inputs=wind), 6)
    assert np.isfinite(frames).all()
    # An open sheet under pressure is a rocket, on at most nine times its area.
    thrust = 9 * abs(chosen["pressure"]) / chosen["area_density"]
    assert np.abs(frames).max() < 100 + 30 * size + thrust * 0.25**2 / 2


@pytest.mark.parametrize("mesh", [quads, irregular])
def test_hinges_that_are_solved_once_in_many_substeps_bend_as_far(mesh, monkeypatch):
    island = "flotsam.core.cloth.island"
    monkeypatch.setattr(f"{island}.whole_ticks", lambda rate: 8 * 72 * np.ceil(rate / 72))
    seldom = cantilever_angle(12, mesh)
    monkeypatch.setattr(f"{island}.bending_time", lambda *_: 1e-9)
    assert seldom == pytest.approx(cantilever_angle(12, mesh), rel=0.02)
