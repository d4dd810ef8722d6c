"""A car that stands still sleeps, and wakes for whatever would move it."""

import numpy as np
import pytest
from driving import drive
from flotsam.core.domain import Inputs
from flotsam.core.geometry.box import box_mesh
from flotsam.core.rigid.setup import Piece
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.vehicle.settings import Controls
from flotsam.core.world.world import World
from flotsam.testbeds.vehicle import plain_car, traffic


@pytest.mark.parametrize("gravity", [(0, 0, -9.81), (1, 2, -9.5)], ids=["level", "slope"])
@pytest.mark.parametrize("on_a_slab", [False, True])
def test_a_parked_car_sleeps(gravity, on_a_slab):
    slab = [Piece("Slab", *box_mesh((4, 6, 0.2)), position=(0, 0, 0.1))] * on_a_slab
    run = drive(plain_car(at=(0, 0, 0.2 * on_a_slab)), 5, others=slab, gravity=gravity, brake=1)
    assert run.world.is_asleep()
    assert not np.ptp(run.centre[-12:], axis=0).any()


def test_it_drives_off_as_it_would_have_from_the_start():
    late = drive(plain_car(), 5, lambda time: {"throttle": 1.0 * (time > 3)})
    early = drive(plain_car(), 2.25, lambda time: {"throttle": 1.0 * (time > 0.25)})
    assert not np.ptp(late.centre[60:72], axis=0).any()
    assert late.speed[-1] == pytest.approx(early.speed[-1], rel=0.01)


def test_it_rolls_when_the_brake_is_let_go():
    run = drive(plain_car(), 6, lambda time: {"brake": 1.0 * (time < 4)}, gravity=(0, -1.5, -9.7), gear=0)
    assert not np.ptp(run.centre[84:95], axis=0).any() and run.speed[-1] > 2


def test_it_is_woken_by_a_blow_without_sagging():
    shot = Piece("Shot", *box_mesh(0.3), position=(30, 0, 0.7), velocity=(-10, 0, 0), gravity_scale=0, air_drag=0)
    run = drive(plain_car(), 4, others=[shot], brake=1)
    assert not np.ptp(run.centre[48:64], axis=0).any() and np.ptp(run.roll[64:]) > 0.005
    assert np.ptp(run.centre[48:, 2]) < 0.003


def test_it_rides_a_lift_that_starts_late():
    points, triangles = box_mesh((10, 10, 1), (0, 0, -0.5))

    def inputs(frame):
        lift = Trajectory.to(points + (0, 0, -0.25 * max(frame / 24 - 3, 0) ** 2))
        return Inputs(colliders=(lift,), domains={"vehicle": (Controls(brake=1),)})

    world = World(traffic([plain_car()], [Collider("Lift", points, triangles, moves=True)]), inputs(0))
    heights = np.array([world.step(inputs(frame))["vehicle"]["centre"][0, 2] for frame in range(1, 121)])
    assert not np.ptp(heights[48:70])
    assert heights[-1] - heights[60] == pytest.approx(-1, abs=0.02)
