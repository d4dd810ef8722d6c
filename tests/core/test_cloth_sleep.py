"""Resting cloth lies perfectly still, and whatever should move it still does."""

from dataclasses import replace

import numpy as np
import pytest
import rigid_scenes
from cloth_scenes import film, world_of
from contact_scenes import ball, plate, sheet
from flotsam.core.cloth.setup import ClothInputs, ClothSetup
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import RigidSetup
from flotsam.core.scene.fields import force_fields
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World

RUG = sheet(12, 1.0, (0, 0, 0.003), pinned=lambda x: (x[:, 0] > 0.49) & (x[:, 1] > 0.49))
PIN = RUG.positions[RUG.pin_weights > 0]
BROOM = replace(ball(0.2, (-2, 0, 0.05)), moves=True)


def inputs(lift=0.0, sweep=0.0, shrink=None, **others):
    own = (ClothInputs(PIN + (0, 0, lift), shrink=shrink),)
    return Inputs(colliders=(Trajectory.to(BROOM.vertices + (sweep, 0, 0)),), domains={"cloth": own}, **others)


def sleeping_rug():
    world = world_of(RUG, colliders=[plate(), BROOM], inputs=inputs())
    assert not np.diff(film(world, 48)[-6:], axis=0).any()
    return world


DISTURBANCES = {
    "collider": lambda frame: inputs(sweep=0.1 * frame),
    "pin": lambda frame: inputs(lift=0.02 * frame),
    "shrinking": lambda frame: inputs(shrink=0.015 * frame),
    "gravity": lambda frame: inputs(gravity=np.array([0, 0, 5.0])),
    "wind": lambda frame: inputs(fields=force_fields({"speed": 10.0, "direction": (0.6, 0, 0.8)})),
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_sleeping_cloth_wakes(name):
    frames = film(sleeping_rug(), 20, DISTURBANCES[name])
    assert np.linalg.norm(frames[-1] - frames[0], axis=1).max() > 0.2


def test_a_collider_that_moves_elsewhere_lets_it_sleep():
    assert not np.diff(film(sleeping_rug(), 6, lambda frame: inputs(sweep=-0.1 * frame)), axis=0).any()


def test_a_body_that_arrives_later_wakes_it():
    stone = rigid_scenes.ball(0.1, (0.2, 0, 80))
    cover = sheet(12, 1.0, (0, 0, 0.21), friction=1.0)
    parts = {"rigid": RigidSetup((stone,)), "cloth": ClothSetup((cover,))}
    frames = film(World(Setup(parts, (ball(0.1, (0, 0, 0.1)), plate()))), 104)
    assert not np.diff(frames[84:90], axis=0).any()
    assert np.linalg.norm(frames[-1] - frames[90], axis=1).max() > 0.02


def test_a_slow_slide_goes_on():
    slope = np.arctan(0.5) + 0.004  # just past the angle of friction: 4 cm/s²
    pull = Inputs(gravity=9.81 * np.array([np.sin(slope), 0, -np.cos(slope)]))
    frames = film(world_of(sheet(6, 0.5, (0, 0, 0.002)), colliders=[plate()], inputs=pull), 72)
    assert (frames[72] - frames[48])[:, 0].mean() > 0.03


@pytest.mark.parametrize("saved_at", [24, 48])
def test_it_falls_asleep_and_wakes_alike_after_resuming(saved_at):
    first, second = (world_of(RUG, colliders=[plate(), BROOM], inputs=inputs()) for _ in range(2))
    film(first, saved_at)
    second.load(first.save(), saved_at, first.inputs)

    def lifted_later(frame):
        return inputs(lift=0.02 * max(frame - 30, 0))

    assert np.array_equal(film(first, 36, lifted_later)[1:], film(second, 36, lifted_later)[1:])
