import subprocess
import sys

import bpy
import numpy as np
import pytest
from flotsam.addon.session import session_of
from flotsam.core.compute import threads
from flotsam.core.compute.background import in_background
from flotsam.core.world.simulation import Simulation
from flotsam.sample_blends.scenes import kit
from observe import hang, inventory, played, sheet, shown


def carried_sheet():
    cloth = hang()
    kit.keyframes(cloth, "location", {1: (0, 0, 2), 10: (1, 0, 2.5)})
    return cloth


def afresh(obj, frame):
    session_of(bpy.context.scene).close()
    return shown(obj, frame)


@pytest.mark.smoke
def test_any_order_of_frames_gives_the_same_motion():
    cloth = carried_sheet()
    rest = kit.points(cloth)
    in_order = played(cloth, range(1, 11))
    session_of(bpy.context.scene).close()
    for frame in (8, 2, 10, 1, 5):
        assert np.array_equal(shown(cloth, frame), in_order[frame - 1])
    assert np.allclose(afresh(cloth, 6.25), 0.75 * in_order[5] + 0.25 * in_order[6], atol=1e-5)
    assert in_order[-1, :, 2].min() < 2.2
    assert np.array_equal(kit.points(cloth), rest)


@pytest.mark.parametrize("first", [0, 1001])
def test_time_zero_is_the_first_frame_and_then_stays_put(scene, first):
    expected = shown(hang(), 7)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.frame_end, scene.frame_start = first + 20, first
    cloth = hang()
    scene.frame_start = first + 4
    assert np.array_equal(shown(cloth, first + 6), expected)
    assert np.allclose(shown(cloth, first - 3)[:, 2], 2)


def test_time_stretching_simulates_each_frame_that_it_shows(scene):
    cloth = hang()
    scene.render.fps = 48
    expected = shown(cloth, 10)
    scene.render.fps, scene.render.frame_map_new = 24, 200  # time zero is now at frame 2
    assert np.array_equal(shown(cloth, 11), expected)


def test_unit_scale_does_not_change_the_motion(scene):
    expected = shown(hang(), 8)
    scene.unit_settings.scale_length = 0.01
    in_centimetres = hang(sheet("Large", at=(500, 0, 200)))
    in_centimetres.scale = 100, 100, 100
    bpy.data.objects.remove(bpy.data.objects["Sheet"])
    assert np.allclose(shown(in_centimetres, 8) / 100 - (5, 0, 0), expected, atol=0.01)


EDITS = {
    "setting": lambda cloth: setattr(cloth.flotsam.cloth, "pin_group", ""),
    "mesh": lambda cloth: kit.reshape(cloth, lambda points: points * 1.5),
    "weights": lambda cloth: cloth.vertex_groups["Pin"].add([0], 1, "REPLACE"),
    "earlier key": lambda cloth: kit.keyframes(cloth, "location", {3: (0, 0, 2.4), 6: (0.6, 0, 2.3)}),
    "gravity": lambda cloth: setattr(bpy.context.scene, "gravity", (0, 0, -3)),
    "frame rate": lambda cloth: setattr(bpy.context.scene.render, "fps", 50),
    "new wind": lambda cloth: kit.wind(8, (0, 0, 1)),
}


@pytest.mark.parametrize("updates_first", [False, True])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_makes_the_cache_stale(edit, updates_first):
    cloth = carried_sheet()
    before = shown(cloth, 10)
    EDITS[edit](cloth)
    if updates_first:
        bpy.context.view_layer.update()
        assert session_of(bpy.context.scene).needs_reading
    after = shown(cloth, 10)
    assert not np.allclose(after, before, atol=1e-3)
    assert np.array_equal(after, afresh(cloth, 10))


def test_an_edit_that_changes_nothing_keeps_the_frames(scene):
    cloth = carried_sheet()
    shown(cloth, 10)
    kit.box("Bystander", 1, (9, 9, 9))
    cloth.data.update()
    shown(cloth, 5)
    shown(cloth, 10)
    assert session_of(scene).simulation.scheduler.frames_simulated == 10


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_overtakes_the_frame_that_was_begun_ahead(scene, edit):
    cloth = hang()
    with threads.limited_to(2):
        played(cloth, range(1, 5))
        assert frames_simulated(scene) == 5
        EDITS[edit](cloth)
        after = played(cloth, range(5, 9))[-1]
    with threads.limited_to(1):
        assert np.array_equal(after, afresh(cloth, 8))


def test_reading_ahead_of_the_solver_changes_no_frame():
    cloth, results = carried_sheet(), []
    for count in (1, 2):
        with threads.limited_to(count):
            results.append(afresh(cloth, 10))
    assert np.array_equal(*results)


def frames_simulated(scene):
    """Once the frame that was begun ahead is done."""
    return in_background(lambda: session_of(scene).simulation.scheduler.frames_simulated).result()


@pytest.fixture
def slow_solver(monkeypatch):
    """Against Blender's evaluation, whatever the machine."""
    monkeypatch.setattr(Simulation, "last_seconds", lambda _: 1e9)
    with threads.limited_to(2):
        yield


@pytest.mark.usefixtures("slow_solver")
def test_playback_of_an_animation_is_a_frame_ahead_and_follows_a_new_key(scene):
    cloth = carried_sheet()
    ahead = played(cloth, range(1, 7))
    assert frames_simulated(scene) == 7 and scene.frame_float == 6
    kit.keyframes(cloth, "location", {6: cloth.location[:], 7: (0.5, 0.2, 2)})
    edited = shown(cloth, 7)
    with threads.limited_to(1):
        assert np.array_equal(edited, afresh(cloth, 7))
        bpy.data.objects.remove(cloth)
        assert np.array_equal(ahead, played(carried_sheet(), range(1, 7)))


@pytest.mark.usefixtures("slow_solver")
def test_playback_does_not_go_ahead_of_what_could_not_come_back(scene):
    cloth, bystander = carried_sheet(), kit.box("Bystander", 1, (9, 9, 9))
    bystander.use_simulation_cache = False
    played(cloth, range(1, 7))
    assert frames_simulated(scene) == 6

    bystander.use_simulation_cache = True
    session_of(scene).close()
    bpy.app.handlers.frame_change_post.append(lambda *_: None)
    try:
        played(cloth, range(1, 7))
    finally:
        bpy.app.handlers.frame_change_post.pop()
    assert frames_simulated(scene) == 6


def test_playback_stores_no_empty_group_for_blender_to_copy_with_each_move():
    kit.select(crate := kit.box("Crate", 1, (0, 0, 3)))
    bpy.ops.flotsam.make_rigid()
    chunk = kit.fracture(kit.box("Wall", 1), chunks=4)[0]
    played(crate, range(1, 4))
    for settings in (crate.flotsam, chunk.flotsam):
        assert "pose" in settings
        assert not [name for name, each in settings.items() if hasattr(each, "to_dict") and not len(each)]


def collider_heights(scene):
    return list(session_of(scene).simulation.scheduler.influences.colliders.mesh.end[:, 2].mean(keepdims=True))


@pytest.mark.parametrize("hiding", ["eye", "viewport", "collection", "keyed"])
def test_a_hidden_collider_is_still_followed(scene, hiding):
    hang()
    ball = kit.make("collider", kit.ball("Ball", 0.2, detail=1))
    kit.keyframes(ball, "location", {1: (5, 0, 0), 5: (5, 0, 1)})
    props = bpy.data.collections.new("Props")
    scene.collection.children.link(props)
    props.objects.link(ball)
    scene.collection.objects.unlink(ball)
    bpy.context.view_layer.update()
    ball.hide_set(hiding == "eye")
    ball.hide_viewport, props.hide_viewport = hiding == "viewport", hiding == "collection"
    if hiding == "keyed":
        kit.keyframes(ball, "hide_viewport", {1: False, 3: True})
    scene.frame_set(5)
    assert collider_heights(scene) == pytest.approx([1], abs=1e-5)


def test_a_deleted_collider_is_forgotten(scene):
    hang()
    ball = kit.make("collider", kit.ball("Ball", 0.2, (5, 0, 0), detail=1))
    scene.frame_set(3)
    bpy.data.objects.remove(ball)
    scene.frame_set(4)
    assert session_of(scene).simulation.setup.colliders == ()
    assert not session_of(scene).error


def test_linked_duplicates_move_separately(scene):
    first = hang()
    shown(first, 2)
    second = first.copy()
    scene.collection.objects.link(second)
    second.location.x, second.flotsam.cloth.pin_group = 3, ""
    assert second.data == first.data
    assert shown(first, 10)[:, 2].max() == pytest.approx(2)
    assert shown(second)[:, 2].max() < 1.9


def test_a_render_shows_the_same_cloth_even_if_it_subdivides_further(scene):
    cloth = sheet(count=4)
    subdivision = cloth.modifiers.new("Dense", "SUBSURF")
    subdivision.subdivision_type, subdivision.levels, subdivision.render_levels = "SIMPLE", 1, 2
    kit.keyframes(hang(cloth), "location", {1: (0, 0, 2), 10: (1, 0, 2.5)})
    rendered = {}

    class Probe(bpy.types.RenderEngine):
        bl_idname = bl_label = "PROBE"

        def render(self, depsgraph):
            for frame, subframe in ((8, 0), (7, 0.5), (8, 0.5)):
                self.frame_set(frame, subframe)
                rendered[frame + subframe] = kit.points(cloth.evaluated_get(depsgraph))

    bpy.utils.register_class(Probe)
    kit.camera((0, -5, 2), (0, 0, 2))
    scene.render.engine, scene.render.resolution_percentage, scene.frame_current = "PROBE", 1, 8
    bpy.ops.render.render()
    bpy.utils.unregister_class(Probe)
    assert len(rendered) == 3
    for frame, points in rendered.items():
        afresh(cloth, frame)
        assert np.array_equal(points, kit.points(cloth.evaluated_get(bpy.context.evaluated_depsgraph_get())))


def test_an_error_in_playback_is_kept_for_the_panel_until_it_is_mended(scene):
    cloth = hang(pin_group="Gone")
    assert np.allclose(shown(cloth, 5)[:, 2], 2)
    assert '"Sheet" has no vertex group "Gone"' in session_of(scene).error
    cloth.flotsam.cloth.pin_group = "Pin"
    assert shown(cloth, 5)[:, 2].min() < 1.99
    assert not session_of(scene).error


def test_frames_past_the_memory_cap_come_back_from_the_disk(scene):
    cloth = hang()
    expected = played(cloth, range(1, 11))
    session_of(scene).close()
    scene.frame_set(1)
    frames = session_of(scene).simulation.cache
    frames.cap = 2000
    scene.frame_set(10)
    assert frames.bytes_in_memory <= 2000
    assert np.array_equal(played(cloth, range(1, 11)), expected)
    frames._file.truncate(10)
    assert np.array_equal(shown(cloth, 2), expected[1])


def test_remove_leaves_nothing_behind():
    cloth = sheet()
    before = inventory()
    shown(hang(cloth), 5)
    bpy.ops.flotsam.remove()
    assert inventory() == before
    assert not cloth.modifiers
    assert np.allclose(shown(cloth, 6)[:, 2], 2)


def test_enabling_imports_no_solver():
    code = "import bpy, flotsam, sys; flotsam.register(); print({'numba', 'scipy', 'manifold3d'} & set(sys.modules))"
    assert "set()" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
