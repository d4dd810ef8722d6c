"""From the joint buttons and settings to what the solver is given."""

import bpy
import numpy as np
import pytest
from flotsam.addon.objects import Cast
from flotsam.addon.session import session_of
from flotsam.addon.ui import joint_overlay
from flotsam.core.rigid.joints.setup import End
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car, trailer, truck
from mathutils import Quaternion, Vector
from observe import hang

ops = bpy.ops.flotsam


def read():
    """The joints' links, the reading of the solids, and the warnings."""
    scene = bpy.context.scene
    scene.frame_set(1)
    session = session_of(scene)
    assert not session.error
    solids = session.shot.stage.readings["rigid"]
    return solids.links, solids, " ".join(session.warnings())


def crate(name="Crate", at=(0, 0, 2), size=0.5):
    return kit.make("rigid", kit.box(name, size, at))


def axis_of(setup):
    return np.array(Quaternion(setup.orientation) @ Vector((0, 0, 1)))


@pytest.mark.smoke
@pytest.mark.parametrize("metres", [1, 0.1])
def test_one_click_hangs_a_door_on_its_post(scene, metres):
    scene.unit_settings.scale_length = metres
    post = kit.make("collider", kit.box("Post", (0.1, 0.1, 2.4), (-0.05, 0, 1.2)))
    door = crate("Door", (0.5, 0, 1.1), (1, 0.05, 2))
    kit.select(door, post)
    ops.add_joint(kind="HINGE")
    [link], solids, warnings = read()
    assert link.obj == bpy.context.object and link.bodies == (post, door) and not warnings
    assert link.setup.first.collider and link.setup.second == End(solids.piece_of[door])
    assert link.setup.position == pytest.approx(np.multiply((0, 0, 1.1), metres), abs=0.06 * metres)
    assert abs(axis_of(link.setup)[2]) == pytest.approx(1)


def test_a_joint_added_in_mid_shot_is_where_they_meet_at_the_start(scene):
    pair = crate("A", (0, 0, 2)), crate("B", (0.5, 0, 2))
    scene.frame_set(12)
    kit.select(*pair)
    ops.add_joint()
    assert scene.frame_current == 12 and bpy.context.object.location[:] == pytest.approx((0.25, 0, 2), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_follows_the_row_in_any_order_of_selection(scene, seed):
    angles = np.linspace(0, 1.4 * np.pi, 12)  # its ends come near each other
    links = [kit.box("Link", (0.38, 0.05, 0.05), (np.cos(a), np.sin(a), 2), (0, 0, a + np.pi / 2)) for a in angles]
    hook = kit.make("collider", kit.box("Hook", 0.1, (1, -0.25, 2)))
    everything = [*links, hook]
    kit.select(*(everything[index] for index in np.random.default_rng(seed).permutation(13)))
    ops.make_chain()
    found = read()[0]
    assert [link.bodies for link in found] == list(zip([hook, *links], links, strict=False))
    assert np.linalg.norm([link.setup.position[:2] for link in found], axis=1) == pytest.approx(1, abs=0.04)
    kit.select(*everything)
    with pytest.raises(RuntimeError, match="joined already"):
        ops.make_chain()


@pytest.mark.parametrize("name", "XYZ")
def test_the_axis_is_the_emptys_own_even_if_it_is_mirrored(name):
    joint = kit.joint("HINGE", None, crate(), (0, 0, 2), (1, 2, 3))
    joint.flotsam.joint.axis, joint.scale = name, (-2, 1, 0.5)
    [link] = read()[0]
    assert axis_of(link.setup) == pytest.approx(joint.matrix_world.col["XYZ".index(name)].xyz.normalized()[:], abs=1e-5)


@pytest.mark.parametrize("is_trailer_active", [False, True])
def test_one_click_hitches_a_trailer_and_it_is_towed(scene, is_trailer_active):
    kit.timeline(72)
    kit.ground()
    ends = [truck("Truck", (0, 0, 0), control="DRIVER", speed=4), trailer("Tank", (0, 2.9, 0.75))]
    assert any("not hitched" in warning for warning in warnings_after_playing(scene))
    kit.select(*(ends[::-1] if is_trailer_active else ends))
    bpy.ops.flotsam.add_joint()
    hitch = bpy.context.object
    assert (hitch.flotsam.joint.kind, hitch.flotsam.joint.first, hitch.flotsam.joint.second) == ("BALL", *ends)
    assert hitch.location[:] == pytest.approx((0, 2.9, 0.75), abs=0.01)
    assert not warnings_after_playing(scene)
    bpy.ops.flotsam.bake()
    scene.frame_set(72)
    front, back = (each.matrix_world.translation for each in ends)
    assert front.y < -4 and (back - front).length == pytest.approx(5.9, abs=0.05)


def warnings_after_playing(scene):
    scene.frame_set(2)
    return session_of(scene).warnings()


def test_a_wheel_stands_for_its_car_and_a_part_for_its_body():
    chassis, body, handle = car(), crate(at=(0, 5, 1)), kit.box("Handle", 0.1, (0, 4.7, 1))
    kit.parent(body, handle)
    kit.joint("ROPE", Cast(bpy.context.scene).by_role["WHEEL"][0], handle, (0, 2, 1))
    [link] = read()[0]
    assert link.bodies == (chassis, body) and link.setup.collide


def test_a_rope_to_the_world_runs_from_the_empty_whichever_end_that_is():
    body = crate()
    for ends in ((None, body), (body, None)):
        kit.joint("ROPE", *ends, (0, 0, 4))
    assert [link.bodies for link in read()[0]] == [(None, body)] * 2


def test_joints_to_chunks_survive_a_new_cut():
    wall = kit.box("Wall", (4, 0.2, 1), (0, 0, 0.5))
    corner = max(kit.fracture(wall, chunks=12), key=lambda chunk: chunk.location.x)
    kit.joint("ROPE", None, corner, (-3, 0, 3))
    kit.joint("BALL", None, wall, (-2, 0, 1))
    assert read()[0][0].bodies[1] == corner
    chunks = kit.fracture(wall, chunks=30, seed=5)
    (rope, ball), _, warnings = read()
    assert not warnings
    assert rope.bodies[1] in chunks and rope.rest[1][0, 3] > 1.3 and ball.rest[1][0, 3] < -1.3


def deleted(joint, body):
    bpy.data.objects.remove(body)


def deleted_in_the_viewport(joint, body):
    kit.select(body)
    bpy.ops.object.delete()


MISTAKES = {
    "deleted": (deleted, '"Post", has been deleted'),
    "deleted in the viewport": (deleted_in_the_viewport, '"Post", has been deleted'),
    "twice": (lambda joint, _: setattr(joint, "first", joint.second), 'both its ends are on "Crate"'),
    "nothing moves": (lambda joint, _: setattr(joint, "second", None), "neither end is simulated"),
    "cloth": (lambda joint, _: setattr(joint, "first", hang()), '"Sheet" is cloth'),
    "flat": (lambda joint, _: setattr(joint.id_data, "scale", (1, 1, 0)), "scaled to zero"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_joint_that_cannot_act_is_named_and_left_out(mistake):
    post = kit.make("collider", kit.box("Post", 0.2, (2, 0, 2)))
    joint = kit.joint("BALL", post, crate(), (1, 0, 2))
    make, words = MISTAKES[mistake]
    make(joint.flotsam.joint, post)
    links, _, warnings = read()
    assert not links and 'The joint "Joint" does nothing' in warnings and words in warnings


def test_an_end_that_is_cleared_is_the_world():
    joint = kit.joint("BALL", crate("Other", (2, 0, 2)), crate(), (1, 0, 2))
    joint.flotsam.joint.first = None
    [link], _, warnings = read()
    assert link.setup.first == End() and not warnings


def test_motion_that_a_joint_cannot_follow_is_named():
    hook = kit.box("Hook", 0.1, (0, 0, 3))
    joint = kit.joint("BALL", hook, crate(), (0, 0, 3))
    for obj in (hook, joint):
        kit.keyframes(obj, "location", {1: (0, 0, 3), 10: (1, 0, 3)})
    warnings = read()[2]
    assert 'does not follow "Hook"' in warnings and 'animation of the joint "Joint"' in warnings


def test_the_overlay_draws_a_hinges_limits_about_its_axis():
    joint = kit.joint("HINGE", None, crate(), (1, 0, 2), use_limits=True, lower=0, upper=np.pi / 2)
    joint.rotation_euler, joint.empty_display_size = (0, 0, 0), 1
    bpy.context.view_layer.update()
    [lines] = joint_overlay.shapes(bpy.context)
    arc = lines.points[(lines.colours == joint_overlay.LIMIT).all(axis=1)] - (1, 0, 2)
    assert arc.min(axis=0) == pytest.approx(0, abs=1e-6) and arc.max(axis=0) == pytest.approx((1, 1, 0), abs=1e-6)
