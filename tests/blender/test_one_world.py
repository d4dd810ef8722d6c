"""Domains together, as an artist sets them up. The couplings' own physics is tested in tests/core."""

import bpy
import numpy as np
import pytest
from flotsam.addon.objects import is_baked
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from observe import hang, inventory, played, reopened_without_flotsam, sheet, shown

FRAMES = (1, 6, 12)


def everything():
    """A car with a pennant, a block that is blown up over a pond, and a crate in it."""
    kit.timeline(FRAMES[-1])
    kit.make("collider", kit.grid("Road", 2, 20, (20, 0, 0)))
    body = car(at=(20, 0, 0), velocity=(0, -5, 0))
    pennant = sheet("Pennant", 5, (20, 0, 3))
    kit.parent(body, pennant)
    hang(pennant, velocity=(0, -5, 0))
    kit.make("water", kit.grid("Pond", 33, 8))
    chunks = kit.fracture(kit.box("Block", 0.6, (0, 0, 0.6)), chunks=8, levels=1)
    kit.add("impact", (0, 0, 0.6), frame=2)
    kit.make("rigid", kit.box("Crate", 0.5, (2, 0, 0.3)))
    return ["Car", "Car Front Left", "Pennant", "Pond", "Crate", chunks[0].name]


def motion(names):
    return [played(bpy.data.objects[name], FRAMES) for name in names]


@pytest.mark.smoke
def test_one_bake_holds_every_domain_and_frees_without_trace(tmp_path):
    names = everything()
    bpy.data.orphans_purge()  # as saving would
    live, before = motion(names), inventory()
    assert all(np.ptp(frames, axis=0).max() > 0.005 for frames in live)
    bpy.ops.flotsam.bake()
    with reopened_without_flotsam(tmp_path):
        for name, expected, baked in zip(names, live, motion(names), strict=True):
            assert np.allclose(baked, expected, atol=2e-3), name
    bpy.ops.flotsam.free_bake()
    for name, expected, again in zip(names, live, motion(names), strict=True):
        assert np.allclose(again, expected, atol=1e-4), name
    assert inventory() == before


def test_cloth_that_rides_on_a_solid_is_baked_with_it():
    kit.timeline(FRAMES[-1])
    crate = kit.make("rigid", kit.box("Crate", 0.5, (0, 0.5, 1)), density=7800, velocity=(3, 0, 0))
    pennant = sheet("Pennant", 5)
    kit.parent(crate, pennant)
    live = played(hang(pennant), FRAMES)
    assert live[-1, -5:, 0].mean() == pytest.approx(shown(crate)[:, 0].mean(), abs=0.05)
    bpy.ops.flotsam.bake(scope="SELECTED")
    assert is_baked(crate)
    assert np.allclose(played(pennant, FRAMES), live, atol=1e-3)


@pytest.mark.parametrize("rigged", [True, False])
def test_a_sail_moves_a_floating_boat(rigged):
    kit.timeline(72)
    kit.make("water", kit.grid("Pond", 33, 16), swell=0)
    kit.wind(6, towards=(0, 1, 0))
    boat = kit.make("rigid", kit.box("Boat", (2, 2, 0.2), (0, 0, 0.06)), density=200, air_drag=0)
    if rigged:
        sail = kit.grid("Sail", 7, 1.5, (0, 0, 1.1), (np.pi / 2, 0, 0))
        spars = kit.group(sail, "Spars", lambda points: np.abs(points[:, 1]) > 0.74)
        kit.parent(boat, sail)
        kit.make("cloth", sail, pin_group=spars)
    downwind = shown(boat, 72)[:, 1].mean()
    assert downwind > 0.3 if rigged else abs(downwind) < 0.03


def test_a_frozen_solid_pushes_live_ones_and_is_not_pushed_back(scene):
    kit.timeline(24)
    scene.use_gravity = False
    ram = kit.make("rigid", kit.box("Ram", 1, (-2, 0, 0)), velocity=(3, 0, 0))
    bpy.ops.flotsam.bake(scope="SELECTED")
    alone = shown(ram, 24)
    crate = kit.make("rigid", kit.box("Crate", 0.5), density=7800)
    assert shown(crate, 24)[:, 0].min() > alone[:, 0].max() - 0.02
    assert np.array_equal(shown(ram), alone)


def test_a_collider_on_a_simulated_solid_is_refused():
    crate = kit.make("rigid", kit.box("Crate", 1))
    kit.parent(crate, kit.make("collider", kit.box("Lid", 1, (0, 0, 2))))
    with pytest.raises(RuntimeError, match='"Lid" is parented to "Crate"'):
        bpy.ops.flotsam.bake()
