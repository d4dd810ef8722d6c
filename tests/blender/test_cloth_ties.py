"""Cloth that is hooked to solids, and ropes that are made of curves."""

import bpy
import numpy as np
import pytest
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.shapes import link
from observe import inventory, played, reopened_without_flotsam, shown


def hook(obj, target, indices):
    bpy.context.view_layer.update()
    modifier = obj.modifiers.new("Hook", "HOOK")
    modifier.object = target
    modifier.vertex_indices_set([int(each) for each in indices])


def cube(name, at, mass, **settings):
    return kit.make("rigid", kit.box(name, 0.2, at), density=mass / 0.008, air_drag=0, **settings)


def line(start, end, radius=0.01):
    curve = kit.path("Line", [start, end])
    curve.data.bevel_depth = radius
    return curve


def make_rope(curve, **settings):
    kit.select(curve)
    bpy.ops.flotsam.make_cloth()
    return kit.configure(bpy.context.object, "cloth", **settings)


def test_a_strap_between_two_bodies_shares_their_momentum():
    kit.timeline(36)
    bpy.context.scene.gravity = 0, 0, 0
    left, right = cube("Left", (-0.6, 0, 0), 3), cube("Right", (0.6, 0, 0), 1, velocity=(1, 0, 0))
    strap = kit.grid("Strap", (21, 3), (1, 0.1))
    for body, side in ((left, -1), (right, 1)):
        hook(strap, body, np.flatnonzero(side * kit.points(strap)[:, 0] > 0.499))
    kit.make("cloth", strap, air_drag=0)
    places = np.array([played(body, [35, 36]).mean(axis=1)[:, 0] for body in (left, right)])
    speeds = np.diff(places)[:, 0] * 24
    assert 3 * speeds[0] + speeds[1] == pytest.approx(1, abs=0.03)  # the strap weighs 1.5% of the light body
    assert speeds[0] > 0.2
    assert not session_of(bpy.context.scene).warnings()


def test_a_parachute_slows_its_load_and_bakes_with_it():
    kit.timeline(72)
    load = cube("Load", (0, 0, 19), 1)
    canopy = kit.grid("Canopy", 15, 1.5, (0, 0, 20))
    corners = kit.points(canopy)[[0, 14, 210, 224]]
    cords = [np.linspace(corner, corner * 0.1 + (0, 0, -0.9), 9) for corner in corners]
    ends = [(9 * cord + step, 9 * cord + step + 1) for cord in range(4) for step in range(8)]
    lines = bpy.data.meshes.new("Cords")
    lines.from_pydata(np.concatenate(cords).tolist(), ends, [])
    kit.join(canopy, link("Cords", lines, (0, 0, 20)))
    hook(canopy, load, np.flatnonzero(kit.points(canopy)[:, 2] < -0.89))
    kit.make("cloth", canopy)
    live = played(load, [71, 72]).mean(axis=1)
    assert (live[0, 2] - live[1, 2]) * 24 < 0.3 * 9.81 * 3

    kit.select(canopy)
    bpy.ops.flotsam.bake(scope="SELECTED")
    assert load.flotsam.bake_record.version
    assert played(load, [71, 72]).mean(axis=1) == pytest.approx(live, abs=1e-3)


def test_a_curve_hangs_a_body_from_a_moving_empty(tmp_path):
    kit.timeline(48)
    crane, load = link("Crane", None, (0, 0, 3)), cube("Load", (0, 0, 1.9), 1)
    kit.keyframes(crane, "location", {1: (0, 0, 3), 24: (0, 0, 4)})
    bpy.context.scene.frame_set(1)
    curve = line((0, 0, 3), (0, 0, 2))
    hook(curve, crane, [0, 1, 2])
    hook(curve, load, [3, 4, 5])
    rope = make_rope(curve, stretch_stiffness=50_000)
    assert rope.flotsam.cloth.thickness == pytest.approx(0.02) and curve.hide_render
    bpy.ops.flotsam.bake()
    names = rope.name, load.name
    with reopened_without_flotsam(tmp_path):
        tube, body = (shown(bpy.data.objects[name], 48) for name in names)
    assert body[:, 2].mean() == pytest.approx(2.9, abs=0.02)
    assert np.ptp(tube, axis=0) == pytest.approx((0.02, 0.02, 1), abs=0.01)


def test_a_ring_stays_closed_and_each_spline_is_a_rope():
    curve = kit.path("Ring", [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)], closed=True)
    open_one = curve.data.splines.new("POLY")
    open_one.points.add(1)
    open_one.points[1].co = 0, 0, 2, 1
    mesh = make_rope(curve).data
    uses = np.bincount(np.ravel([edge.vertices for edge in mesh.edges]))
    assert (uses == 1).sum() == 2 and len(mesh.edges) == len(mesh.vertices) - 1


def test_remove_gives_the_curve_back_and_keeps_an_edited_rope():
    curve = line((0, 0, 1), (1, 0, 1))
    before = inventory()
    make_rope(curve)
    bpy.ops.flotsam.bake()
    bpy.ops.flotsam.remove()
    assert inventory() == before and not curve.hide_render

    rope = make_rope(curve)
    rope.data.vertices[3].co.z += 0.1
    bpy.ops.flotsam.remove()
    assert "Line Rope" in bpy.data.objects and not curve.hide_render


def test_a_curve_without_length_is_refused():
    curve = line((0, 0, 1), (1, 0, 1))
    curve.data.splines.clear()
    before = inventory()
    with pytest.raises(RuntimeError, match='"Line" has no length'):
        make_rope(curve)
    assert inventory() == before
