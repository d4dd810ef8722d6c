"""The surface by itself: meshes, shores, wind, flow, foam and the particle net."""

from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.compute.threads import limited_to
from flotsam.core.errors import FlotsamError
from flotsam.core.geometry.surface import area_vectors
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.fields import force_fields
from flotsam.core.water.dispersion import fit_levels, response
from flotsam.core.water.net import REFERENCE_STEP, compliance
from flotsam.core.water.setup import Pond, Vortex, WaterInputs
from water_scenes import ball, box, frames, heights, mover, pond_of, raise_waves, tub, world_of

WIND = force_fields({"speed": 9.0})


def last(world, seconds, velocity=(0, 0, 0)):
    *_, frame = frames(world, seconds, velocity)
    return frame["water"]


def dropped_stone(pond, at=(0, 0, 0.5), radius=0.25, **more):
    return world_of(pond, colliders=[mover(ball(radius), at), *more.pop("colliders", ())], **more)


@pytest.mark.parametrize("depth", [0.01, 0.7, 4, 30, 1e5])
def test_the_stencils_give_the_frequencies_of_water_at_any_depth(depth):
    k = np.geomspace(0.01, np.pi / 2, 200)
    cosine = np.cos(k / np.sqrt(2))
    fitted = response(fit_levels(depth, 11), (10 - 8 * cosine - 2 * cosine**2) / 3)
    assert np.sqrt(fitted / (k * np.tanh(k * depth))) == pytest.approx(1, abs=0.01)


@pytest.mark.smoke
def test_a_stone_makes_round_rings_with_the_long_waves_in_front():
    z = heights(dropped_stone(pond_of(121, 9)), 3, (0, 0, -4))[-1].reshape(121, 121)
    along, steps = z[60, 60:], np.arange(42)
    diagonal = z[60 + steps, 60 + steps]
    assert np.abs(np.interp(steps * np.sqrt(2), np.arange(61), along) - diagonal).max() < 0.2 * np.abs(along).max()
    spacing = np.diff(np.flatnonzero(along[:-1] * along[1:] < 0))
    assert spacing[-1] > 1.5 * spacing[-4]


@pytest.mark.parametrize(("scale", "place"), [(0.01, (0, 0, 0)), (100, (0, 0, 0)), (1, (900, -700, 40))])
def test_it_is_the_same_water_at_any_scale_and_place(scale, place):
    def splash(scale, place):
        pace = np.sqrt(scale)
        pond = pond_of(49, 4 * scale, place, depth=2 * scale, calming_time=10 * pace)
        world = dropped_stone(pond, np.add(place, (0, 0, 0.5 * scale)), 0.3 * scale, fps=24 / pace)
        return (heights(world, 2 * pace, (0, 0, -3 * pace)) - place[2]) / scale

    usual = splash(1, (0, 0, 0))
    assert np.abs(splash(scale, place) - usual).max() < 0.02 * np.abs(usual).max()


@pytest.mark.parametrize("land", ["hole", "collider"])
def test_land_reflects_waves_and_shelters_the_water_behind_it(land):
    def waves(keep=None, colliders=()):
        pond = pond_of(97, 8, keep=keep)
        world = dropped_stone(pond, (-1, 0, 0.5), 0.15, colliders=colliders)
        z, (x, y, _) = heights(world, 6, (0, 0, -3)), pond.positions.T
        return [np.square(z[:, (np.abs(x - at) < 0.01) & (np.abs(y) < 0.5)]).mean() for at in (0, 1.25)]

    before, behind = waves()
    if land == "hole":
        at_shore, sheltered = waves(keep=lambda x, y: (np.abs(x - 0.5) > 0.5) | (np.abs(y) > 3))
    else:
        quay, triangles = box((1, 6, 3))
        at_shore, sheltered = waves(colliders=[Collider("Quay", quay + [0.5, 0, 0], triangles)])
    assert at_shore == pytest.approx(4 * before, rel=0.2)  # a wall doubles the height
    assert sheltered < 0.05 * behind


def test_a_wall_keeps_the_waves_that_an_open_border_lets_go():
    left = [
        np.abs(heights(dropped_stone(pond_of(49, 3, border=border, calming_time=100)), 10, (0, 0, -3))[-24:]).mean()
        for border in ("WALL", "OPEN")
    ]
    assert left[0] > 10 * left[1]


def test_what_starts_in_the_water_and_stays_leaves_it_calm():
    world = world_of(pond_of(33, 4), colliders=[mover(ball(0.5), (0, 0, 0))])
    assert np.abs(heights(world, 1)).max() < 1e-6


@pytest.mark.parametrize("velocity", [(0, 0, -50), (40, 0, -30)])
def test_a_collider_that_is_through_within_one_frame_still_splashes_where_it_crossed(velocity):
    pond = pond_of(81, 8, depth=5)
    z = heights(dropped_stone(pond, np.multiply(velocity, -0.02), 0.15), 1, velocity)
    assert 0.15 < np.abs(z).max() < 0.6  # a cavity as deep as the stone is wide, within a factor of two
    assert np.hypot(*pond.positions[z[3].argmin(), :2]) < 0.5


def test_a_paddle_with_no_thickness_makes_waves_that_break_before_they_grow_absurd():
    points, triangles = box((1, 1.5, 1))[0] * [0, 1, 1], np.array([(0, 1, 3), (0, 3, 2)])
    z = heights(world_of(pond_of(97, 8), colliders=[mover((points, triangles), (-2, 0, 0))]), 3, (1.2, 0, 0))
    assert 1 < np.abs(z).max() / (1.2**2 / (2 * 9.81)) < 2.5  # the stagnation head, and the overshoot of a sudden start


def test_a_collider_far_larger_than_the_pond_is_reported():
    world = world_of(pond_of(17, 1), colliders=[mover(box((500, 500, 1)), (0, 0, 0.6), "Lid")])
    assert np.abs(heights(world, 0.5, (0, 0, -1))).max() == 0
    assert '"Lid" is much larger' in world.warnings()[0]


def test_foam_trails_a_boat_and_fades():
    pond = pond_of((97, 49), (12, 6), foam_life=1.0, spray=0)
    world = world_of(pond, colliders=[mover(ball((0.6, 0.25, 0.15)), (-4, 0, 0))])
    foam, (x, y, _) = last(world, 2, (3, 0, 0))["foam/0"], pond.positions.T
    assert foam[(np.abs(x - 1) < 0.3) & (np.abs(y) < 0.1)].min() > 0.2
    assert foam[(x > 3.2) | (np.abs(y) > 2)].max() == 0
    assert last(world, 5)["foam/0"].max() < 0.02


def test_wind_raises_a_swell_that_runs_with_it_and_has_sharp_white_crests():
    pond = pond_of(161, 20, depth=20)
    world = world_of(pond, fields=WIND)
    before, after = last(world, 1), last(world, 1 / 24)
    z, later = (each["positions/0"][:, 2].reshape(161, 161) for each in (before, after))
    assert 4 * z.std() == pytest.approx(0.0016 * 9 * np.sqrt(1000 / 9.81), rel=0.2)  # JONSWAP's height for this fetch
    assert np.mean((later - z) * np.gradient(z, axis=1)) < 0
    squeeze = -np.gradient(before["positions/0"][:, 0].reshape(161, 161), axis=1)
    assert np.corrcoef(squeeze.ravel(), z.ravel())[0, 1] > 0.4
    assert 0.002 < np.mean(before["foam/0"] > 0.3) < 0.2
    at_edge = np.abs(pond.positions[:, :2]).max(axis=1) > 9.99
    assert np.abs(before["positions/0"] - pond.positions)[at_edge, :2].max() < 1e-5


def test_the_swell_dies_down_after_the_wind():
    world = world_of(pond_of(49, 10), fields=WIND)
    high = heights(world, 0.1).std()
    world.step(replace(world.inputs, fields=force_fields()))
    z = heights(world, 6)
    assert z[0].std() > 0.7 * high > 20 * z[-1].std()


@pytest.mark.parametrize("model", ["DISPERSIVE", "NET"])
def test_a_vortex_dips_and_turns_the_surface_but_never_knots_it(model):
    pond = pond_of(61, 9, model=model, flow_attribute=True)
    shown = last(world_of(pond, vortices=[Vortex((0, 0, 0), 1, 1.5)]), 10)
    points, distance = shown["positions/0"], np.hypot(*pond.positions.T[:2])
    assert points[distance.argmin(), 2] == pytest.approx(-1.70 * 1.5**2 / 9.81, abs=0.015)
    ring = np.abs(distance - 1) < 0.05
    turned = (points[ring, :2] @ [1, 1j]) / (pond.positions[ring, :2] @ [1, 1j])
    assert 0.3 < np.angle(turned).min() < 1.2
    assert area_vectors(points[pond.triangles])[:, 2].min() > 0.5 * 0.15**2 / 2
    assert np.linalg.norm(shown["flow/0"][ring], axis=1) == pytest.approx(1.5, rel=0.03)
    assert shown["foam/0"][distance < 2].max() > 0.2


def test_the_dip_follows_an_animated_vortex():
    pond = pond_of(41, 8)
    world = world_of(pond, vortices=[Vortex((-2, 0, 0), 0.6, 1)])
    frame = world.step(replace(world.inputs, domains={"water": (WaterInputs((Vortex((1, 2, 0), 0.6, -1),)),)}))
    assert pond.positions[frame["water"]["positions/0"][:, 2].argmin(), :2] == pytest.approx([1, 2])


def test_a_current_carries_rings_and_foam():
    pond = pond_of(97, 12, spray=0)  # drops fly with the air, not with the current
    shown = last(dropped_stone(pond, (-1, 0, 0.3), current=(1.0, 0.5)), 2, (0, 0, -5))
    for weight in (shown["foam/0"], shown["positions/0"][:, 2] ** 2):
        assert weight @ pond.positions[:, :2] / weight.sum() == pytest.approx([0.9, 0.95], abs=0.15)


def test_a_rock_in_a_stream_has_waves_and_foam_behind_it():
    pond, rock = pond_of(97, 8), Collider("Rock", *ball(0.4))
    shown, x = last(world_of(pond, colliders=[rock], current=(1.3, 0.0)), 5), pond.positions[:, 0]
    z, foam = np.abs(shown["positions/0"][:, 2]), shown["foam/0"]
    assert z[x > 1.5].max() > 0.01 > 5 * z[x < -1.5].max()
    assert foam[x > 1.5].max() > 0.1 > 100 * foam[x < -1.5].max()


def test_a_basin_that_could_move_does_not_push_its_own_water_out():
    world = world_of(pond_of(17, 2), colliders=[mover(tub((2.1, 2.1, 1)), (0, 0, -0.2))])
    assert np.abs(heights(world, 0.2, (0.1, 0, 0))).max() == 0


def test_each_pond_has_its_own_stones_and_vortices():
    ponds = pond_of(33, 4), pond_of(33, 4, (0, 0, 3), depth=1), pond_of(17, 2, (6, 0, 0), model="NET")
    world = world_of(*ponds, colliders=[mover(ball(0.3), (6, 0, 0.4))], vortices=[Vortex((0, 0, 2.8))])
    shown = last(world, 0.5, (0, 0, -2))
    moved = [np.abs(shown[f"positions/{n}"][:, 2] - pond.positions[:, 2]).max() for n, pond in enumerate(ponds)]
    assert moved[0] == 0 and moved[1] > 0.1 and moved[2] > 0.02


def test_the_reference_net_has_5000_particles_and_7400_constraints():
    net = world_of(pond_of(50, 9.8, model="NET")).domains["water"].ponds[0].net
    assert (len(net.free), len(net.anchors), len(net.ends)) == (2500, 2500, 7400)
    assert net.particles.rows[:5000, 3].tolist() == [1] * 2500 + [0] * 2500
    assert len(np.unique(net.distances.numbers)) == 7400


def test_a_stiffness_is_the_share_of_the_error_removed_in_a_sixtieth_of_a_second():
    world = world_of(pond_of(5, 0.8, model="NET"), fps=60)
    net = world.domains["water"].ponds[0].net
    net.free[:, 2] += 0.11
    assert heights(world, REFERENCE_STEP)[0] == pytest.approx(0.11 - 0.01 * (0.11 - 0.01), abs=1e-6)
    assert compliance(1, 2) == 0


def test_the_net_moves_alike_at_any_frame_rate_and_calms_in_ten_seconds():
    def bobbing(fps):
        world = world_of(pond_of(5, 0.8, model="NET", border="WALL", buoyancy_length=0), fps=fps)
        world.domains["water"].ponds[0].net.free[:, 2] += 0.1
        return heights(world, 10)[fps // 12 - 1 :: fps // 12, 0]

    usual = bobbing(24)
    assert usual[:24] == pytest.approx(bobbing(120)[:24], abs=0.01)
    assert 0.002 < np.abs(usual[-12:]).max() < 0.008


@pytest.mark.parametrize(
    ("pond", "cause"),
    [
        (Pond("Tub", *box(1)), "closed"),
        (Pond("Tub", pond_of(5, 1).positions[:, [0, 2, 1]], pond_of(5, 1).triangles), "not level"),
        (pond_of(5, 1, name="Tub", depth=0), "no depth"),
        (pond_of(5, (1, 0), name="Tub"), "no area"),
        (Pond("Tub", np.zeros((3, 3)), np.empty((0, 3), int)), "no faces"),
    ],
)
def test_what_cannot_be_water_is_refused_by_name(pond, cause):
    with pytest.raises(FlotsamError, match=f'"Tub" cannot be water: .*{cause}'):
        world_of(pond)


def test_a_mesh_that_faces_down_is_water_too():
    pond = pond_of(33, 4)
    flipped = replace(pond, triangles=pond.triangles[:, ::-1])
    assert np.array_equal(*(heights(dropped_stone(each), 0.5, (0, 0, -3)) for each in (pond, flipped)))


def test_waves_that_are_far_too_high_break_and_stay_above_the_bed():
    world = world_of(pond_of(49, 4, depth=0.5, border="WALL"))
    raise_waves(world, lambda x, y: 3 * np.cos(np.pi * x))
    z = heights(world, 4)
    assert z.min() > -0.5 and z[-24:].max() < 0.5


@pytest.mark.parametrize("model", ["DISPERSIVE", "NET"])
def test_it_resumes_with_the_same_bits_on_any_number_of_threads(model):
    def start():
        pond = pond_of(65, 8, model=model)
        return dropped_stone(pond, (-2, 1, 0), fields=WIND, current=(0.2, 0), vortices=[Vortex((1, 0, 0))])

    world, resumed = start(), start()
    last(world, 0.5, (2, 0, 0))
    resumed.load(world.save(), world.frames_stepped, world.inputs)
    with limited_to(1):
        expected = last(world, 0.5, (2, 0, 0))
    with limited_to(3):
        got = last(resumed, 0.5, (2, 0, 0))
    assert all(np.array_equal(expected[name], got[name]) for name in expected)
