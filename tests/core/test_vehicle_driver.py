import numpy as np
import pytest
from driving import drive
from flotsam.core.errors import FlotsamError
from flotsam.core.vehicle.settings import PRESETS, VehicleSettings
from flotsam.core.vehicle.setup import Path
from flotsam.testbeds.vehicle import plain_car, road


def path(x, y, closed=False):
    return Path("Line", np.c_[x, y, np.zeros(len(x))], closed)


def weave(length=120.0, towards=-1):
    along = np.linspace(0, length, 600)
    return path(3 * (1 - np.cos(along / 7)), towards * along)


def follow(route, seconds, speed, settings=None, **options):
    return drive(plain_car(settings, path=route), seconds, control="DRIVER", speed=speed, **options)


def bend_speed(settings, friction):
    """v² / R is the share of the grip that the driver dares to use. The weave's tightest radius is 7² / 3 m."""
    return np.sqrt(settings.daring * np.sqrt(settings.friction * friction) * 9.81 * 7**2 / 3)


def at_the_bends(run):
    return np.interp(7 * np.pi * np.array([1, 2]), -run.centre[:, 1], run.speed)


def test_it_holds_a_keyed_speed_uphill_and_stops():
    run = drive(plain_car(), 14, lambda time: {"speed": 9 if time < 10 else 0}, gravity=(0, 1, -9.76), control="DRIVER")
    assert run.speed[192:236] == pytest.approx(9, abs=0.1)
    assert run.speed[-1] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("preset", PRESETS)
def test_it_slows_for_bends_keeps_to_the_line_and_stops_at_its_end(preset):
    route = weave()
    run = follow(route, 22, 40, PRESETS[preset])
    assert at_the_bends(run) == pytest.approx(bend_speed(PRESETS[preset], 0.5), rel=0.05)
    assert run.stray.max() < 0.6
    assert np.linalg.norm(run.centre[-1, :2] - route.points[-1, :2]) < 1
    assert run.world.warnings() == []


def test_it_slows_down_on_ice():
    run = follow(weave(), 15, 20, ground=[road(friction=0.02)])
    assert at_the_bends(run) == pytest.approx(bend_speed(VehicleSettings(), 0.02), rel=0.05)
    assert run.stray.max() < 0.3


@pytest.mark.parametrize("drawn", [1, -1])
def test_it_joins_a_figure_of_eight_and_laps_it(drawn):
    turn = drawn * np.linspace(0, 2 * np.pi, 200, endpoint=False)
    run = follow(path(30 * np.sin(turn) + 15, 14 * np.sin(2 * turn) + 20, closed=True), 45, 20)
    assert run.stray[240:].max() < 0.4
    assert (np.diff(np.sign(run.centre[:, 0] - 15)) != 0).sum() >= 4
    assert run.world.warnings() == []


def test_it_follows_a_curve_that_was_drawn_from_the_far_end():
    route = weave()
    run = follow(Path("Line", route.points[::-1]), 8, 7)
    assert run.centre[-1, 1] < -35
    assert run.stray.max() < 0.2


def test_it_reverses_along_a_path():
    run = follow(weave(towards=1), 10, -4)
    assert run.centre[-1, 1] > 30
    assert run.stray.max() < 0.4
    assert abs(run.heading).max() < 0.6


def test_a_bend_that_is_too_tight_is_taken_and_reported():
    run = follow(path([0, 0, 30], [0, -30, -30]), 16, 8)
    assert run.centre[-1, :2] == pytest.approx((30, -30), abs=0.7)
    tight, strayed = run.world.warnings()
    assert '"Line" bends too tightly near X 0.' in tight
    assert f"strayed {run.stray.max():.1f} m" in strayed


@pytest.mark.parametrize("points", [[], [[1, 2, 0]], [[1, 2, 0], [1, 2, 5]], [[0, 0, 0], [np.nan, 0, 0]]])
def test_a_curve_with_no_length_is_refused(points):
    with pytest.raises(FlotsamError, match='"Line" has no length'):
        follow(Path("Line", np.array(points, float)), 1, 5)
