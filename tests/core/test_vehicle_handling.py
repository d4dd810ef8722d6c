"""How the car answers its pedals, its balance and the ground."""

import math
from dataclasses import replace

import numpy as np
import pytest
from driving import drive
from flotsam.core.geometry.box import box_mesh
from flotsam.core.scene.collider import Collider
from flotsam.core.vehicle.settings import PRESETS, VehicleSettings
from flotsam.testbeds.vehicle import plain_car, road

GRAVITY = 9.81


def tilted(degrees, towards=(0, -1)):
    """Gravity as a car on a slope feels it."""
    angle = math.radians(degrees)
    return (*(GRAVITY * math.sin(angle) * np.array(towards)), -GRAVITY * math.cos(angle))


def slab(size, at):
    return Collider("Slab", *box_mesh(size, at))


@pytest.mark.parametrize("preset", PRESETS)
def test_it_starts_at_its_modelled_height_without_a_bounce(preset):
    run = drive(plain_car(PRESETS[preset], ahead=0.4), 2)
    assert np.ptp(run.centre, axis=0).max() < 1e-4
    assert abs(run.lift).max() < 1e-4
    assert run.load[-1].sum() == pytest.approx(PRESETS[preset].mass * GRAVITY, rel=1e-3)
    assert run.load[-1, :2].sum() / run.load[-1].sum() == pytest.approx(1.7 / 2.6, rel=1e-3)


def test_it_bounces_at_the_spring_frequency():
    run = drive(plain_car(VehicleSettings(damping_ratio=0.02), at=(0, 0, 0.06)), 4, fps=48)
    rises = np.flatnonzero(np.diff(np.sign(run.centre[:, 2] - 0.5)) > 0)
    assert 48 / np.diff(rises).mean() == pytest.approx(1.4, rel=0.03)


def test_it_squats_dives_and_leans():
    assert drive(plain_car(), 2, throttle=1).pitch[-1] > math.radians(0.4)
    assert drive(plain_car(speed=25), 1.5, brake=0.5).pitch[-1] < -math.radians(1)
    assert drive(plain_car(speed=12), 3, control="DRIVER", speed=12, steering=0.1).roll[-1] > math.radians(1)


def test_anti_roll_bars_lessen_the_lean():
    def lean(bar):
        car = plain_car(VehicleSettings(anti_roll_front=bar, anti_roll_rear=bar), speed=12)
        return drive(car, 4, control="DRIVER", speed=12, steering=0.08).roll[-1]

    assert lean(0.0) / lean(0.5) == pytest.approx(2, rel=0.08)


@pytest.mark.parametrize("ahead", [0.4, 0.0, -0.3])
def test_a_forward_centre_understeers_and_an_aft_one_oversteers(ahead):
    """The bicycle model: δ = L / R + K a, with K = (front load − rear load) / C."""
    settings = VehicleSettings(differential_lock=0.0)
    run = drive(plain_car(settings, speed=14, ahead=ahead), 6, control="DRIVER", speed=14, steering=0.04)
    radius = 14 / (run.heading[-1] - run.heading[-25])
    understeer = 4 * ahead / 2.6 / settings.cornering_stiffness / GRAVITY
    assert radius == pytest.approx((2.6 + understeer * 14**2) / 0.04, rel=0.03)
    assert (radius > 1.1 * 2.6 / 0.04) == (ahead > 0)
    assert (radius < 0.9 * 2.6 / 0.04) == (ahead < 0)


def pitch_off_a_ledge(ahead, speed=12, **settings):
    car = plain_car(VehicleSettings(**settings), speed=speed, ahead=ahead)
    return drive(car, 6 / speed + 0.7, ground=[slab((10, 12, 1), (0, 0, -0.5))]).pitch


@pytest.mark.parametrize("speed", [12, 24])
def test_a_forward_centre_dives_from_the_take_off(speed):
    """While only the rear wheels bear, they turn it forward: at most by their load x lever / inertia."""
    inertia, lever, load = plain_car(ahead=0.5)[0].inertia[0, 0], 1.8, 1300 * GRAVITY * 0.8 / 2.6
    rate = -24 * np.diff(pitch_off_a_ledge(0.5, speed))[-4:]
    assert rate == pytest.approx(rate[0], rel=0.01)
    assert 0.5 < rate[0] / (load * lever / inertia * 2.6 / speed) < 1


def test_the_assist_drops_the_heavy_end():
    forward, middle, aft = (pitch_off_a_ledge(ahead, jump_dive=0.5)[-1] for ahead in (0.5, 0.0, -0.5))
    assert forward < middle - math.radians(3) < aft - math.radians(6)


def test_without_the_dive_flight_is_free():
    run = drive(plain_car(at=(0, 0, 20), ahead=0.5), 1)
    assert abs(run.pitch).max() < 1e-6


def test_a_sphere_bridges_a_gap_that_a_ray_drops_into():
    ground = [slab((10, 10, 1), (0, 2, -0.5)), slab((10, 10, 1), (0, -8.15, -0.5))]

    def dip(contact):
        run = drive(plain_car(VehicleSettings(wheel_contact=contact), speed=1), 2.5, ground=ground, fps=48)
        return -(run.lift[:, 0] + run.centre[:, 2] - 0.5 + 1.3 * np.sin(run.pitch)).min()

    assert dip("SPHERE") == pytest.approx(0.33 - math.sqrt(0.33**2 - 0.075**2), abs=0.002)
    assert dip("RAY") > 0.08


def test_it_climbs_a_kerb_and_ignores_a_rail_beside_its_tyres():
    kerb = drive(plain_car(), 6, ground=[road(), slab((10, 40, 0.15), (0, -23, 0.075))], control="DRIVER", speed=2)
    assert kerb.centre[-1, 2] == pytest.approx(0.65, abs=0.005)
    for height in (0.25, 2.0):
        rail = drive(plain_car(speed=5), 2, ground=[road(), slab((0.2, 40, height), (1.1, -23, height / 2))])
        assert abs(rail.lift).max() < 0.005


@pytest.mark.parametrize("speed", [1, 3, 15])
def test_a_high_kerb_neither_stalls_nor_throws_it(speed):
    ground = [road(), slab((10, 200, 0.17), (0, -104, 0.085))]
    run = drive(plain_car(speed=speed), 3 + 9 / speed, ground=ground, control="DRIVER", speed=speed)
    assert run.centre[-1, 2] == pytest.approx(0.67, abs=0.01)
    assert run.centre[:, 2].max() < 0.8
    assert run.speed[-1] == pytest.approx(speed, rel=0.05)


def test_the_stops_hold_a_hard_landing():
    run = drive(plain_car(at=(0, 0, 2.0)), 4, fps=72)
    assert run.centre[:, 2].min() > 0.5 - 0.12 - 0.05
    assert run.centre[72:, 2].max() < 0.9
    assert run.centre[-1, 2] == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize("towards", [(0, -1), (0, 1), (1, 0)])
@pytest.mark.parametrize("held_by", [{"brake": 1}, {"handbrake": 1}, {"control": "DRIVER", "speed": 0}])
def test_held_on_a_slope_it_does_not_creep(held_by, towards):
    run = drive(plain_car(), 8, gravity=tilted(15, towards), **held_by)
    assert np.linalg.norm(run.centre[-1] - run.centre[120]) < 2e-4
    assert np.linalg.norm(run.centre[-1] - run.centre[0]) < 0.05


def test_on_ice_it_slides_down_a_slope():
    run = drive(plain_car(VehicleSettings(drag_area=0)), 3, ground=[road(friction=0.01)], gravity=tilted(20), brake=1)
    expected = GRAVITY * (math.sin(math.radians(20)) - math.sqrt(1.8 * 0.01) * math.cos(math.radians(20)))
    assert run.speed[-1] - run.speed[-25] == pytest.approx(expected, rel=0.01)


def test_coasting_loses_speed_to_the_air_and_the_tyres():
    run = drive(plain_car(speed=30), 2, gear=0)
    resistance = 0.5 * 1.225 * 0.7 * run.speed[36] ** 2 + 0.013 * 1300 * GRAVITY
    assert run.speed[24] - run.speed[48] == pytest.approx(resistance / (1300 * 1.032), rel=0.02)


def test_traction_is_torque_times_gearing_and_efficiency():
    """It holds its speed on the slope that takes just that force."""
    settings = VehicleSettings(
        torque_curve=(1.0,) * 6, gearbox="MANUAL", drag_area=0, rolling_resistance=0, efficiency=0.8, drive="ALL"
    )
    force = settings.peak_torque * 1.4 * settings.differential_ratio * 0.8 / 0.33
    slope = math.degrees(math.asin(force / (settings.mass * GRAVITY)))
    run = drive(plain_car(settings, speed=22), 4, gravity=tilted(slope, (0, 1)), throttle=1, gear=3)
    assert run.speed[-1] == pytest.approx(run.speed[24], abs=0.02)


@pytest.mark.parametrize(("layout", "spinning"), [("FRONT", [0, 1]), ("REAR", [2, 3]), ("ALL", [0, 1, 2, 3])])
def test_the_driven_wheels_spin_on_ice(layout, spinning):
    run = drive(plain_car(VehicleSettings(drive=layout)), 2, ground=[road(friction=0.01)], throttle=1)
    assert np.flatnonzero(run.slip[-1] > 3).tolist() == spinning
    assert np.flatnonzero(run.skid[-1]).tolist() == spinning


def test_a_locked_differential_pulls_away_with_one_side_on_ice():
    ground = [replace(slab((10, 200, 1), (5, 0, -0.5)), friction=0.001), slab((10, 200, 1), (-5, 0, -0.5))]
    speeds = [
        drive(plain_car(VehicleSettings(differential_lock=lock)), 3, ground=ground, throttle=0.6).speed[-1]
        for lock in (0.0, 1.0)
    ]
    assert speeds[1] > 2 * speeds[0]


def test_the_automatic_runs_through_its_gears_and_reverses():
    run = drive(plain_car(), 20, throttle=1)
    assert (np.diff(run.gear) >= 0).all()
    assert run.gear[-1] >= 4
    assert run.rpm.max() < 6550
    assert drive(plain_car(), 3, throttle=0.5, gear=-1).speed[-1] < -3
    assert drive(plain_car(), 2, throttle=1, gear=0).speed[-1] == pytest.approx(0, abs=1e-6)


def test_the_handbrake_locks_the_rear_and_swings_it_out():
    def turn(handbrake):
        return drive(plain_car(speed=14), 1.5, steering=0.2, handbrake=handbrake)

    gripping, sliding = turn(0.0), turn(1.0)
    assert abs(sliding.spin[24, 2:] - sliding.spin[12, 2:]).max() < 1e-6
    assert abs(sliding.slip_angle[:, 2]).max() > 0.8 > 0.2 > abs(gripping.slip_angle[:, 2]).max()
    assert sliding.heading[-1] > 1.5 * gripping.heading[-1]


def test_the_frame_rate_does_not_matter():
    ends = [drive(plain_car(), 4, throttle=0.6, steering=0.15, fps=fps).centre[-1] for fps in (12, 24, 25, 60)]
    assert np.ptp(ends, axis=0).max() < 0.1
