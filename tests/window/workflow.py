"""Steps that take one cloth through a day's work: playing, baking, cancelling, editing, saving and rendering."""

import bpy
import numpy as np
from bpy import ops
from hands import click, do, pause, press, until, window
from shot import (
    EXTENSION,
    FOLDER,
    addon,
    at_frame,
    bake,
    choose,
    cloth_over_the_cube,
    default_cube,
    is_baked,
    is_idle,
    play_to,
    scene,
    session,
    shown,
    snap,
)


def cloth():
    yield from default_cube()
    yield from snap("start")
    yield from cloth_over_the_cube()
    yield from snap("cloth-made")
    yield from play_to(25)
    live = at_frame("Grid", 25)
    assert live[:, 2].min() < 0.8 < 1 < live[:, 2].max()
    yield from snap("cloth-live")
    yield from bake("Grid")
    assert np.allclose(at_frame("Grid", 25), live, atol=1e-4)
    yield from snap("cloth-baked")
    yield from click("free_bake")
    assert not is_baked("Grid")


def escape():
    """A long jump and a long bake leave the window alive, and Esc stops both."""
    yield from cloth_over_the_cube()
    yield from play_to(2)
    scene().frame_end = 9000
    yield from press("RIGHT_ARROW", shift=True)
    yield from until(lambda: session().frames_ready() > 10 and addon("playback").is_waiting(), "catching up")
    yield from snap("catching-up")
    yield from press("ESC")
    assert is_idle() and session().frames_ready() < 9000
    yield from press("LEFT_ARROW", shift=True)
    yield from click("bake")
    yield from snap("baking")
    assert not is_idle()
    yield from press("ESC")
    yield from until(is_idle, "the bake to stop", 5)
    assert not is_baked("Grid") and bpy.data.objects["Grid"].data.shape_keys is None and scene().frame_current == 1


def editing():
    """Undo, redo, Edit Mode, duplicating, renaming and deleting."""
    yield from cloth_over_the_cube()
    yield from play_to(2)
    draped = at_frame("Grid", 20)
    yield from bake("Grid")
    for redo, baked in ((False, False), (True, True), (False, False)):
        yield from press("Z", ctrl=True, shift=redo)
        yield from pause(0.3)
        assert is_baked("Grid") == baked
        assert np.allclose(at_frame("Grid", 20), draped, atol=1e-4)

    yield from do(ops.object.duplicate)
    bpy.data.objects["Grid.001"].name = "Twin"
    yield from do(ops.transform.translate, value=(9, 0, 0))
    assert session().needs_reading
    yield from snap("stale")
    assert at_frame("Twin", 20)[:, 2].max() < 1 < shown("Grid")[:, 2].max()
    yield from do(ops.object.delete)
    assert np.allclose(at_frame("Grid", 20), draped, atol=1e-4)

    yield from choose("Grid")
    yield from press("TAB")
    yield from do(ops.mesh.subdivide)
    yield from press("RIGHT_ARROW")
    assert "Edit Mode" in session().error
    yield from snap("edit-mode")
    yield from press("TAB")
    finer = at_frame("Grid", 20)
    assert len(finer) == 49**2 and finer[:, 2].min() < 0.8

    yield from choose("Cube")
    yield from do(ops.object.delete)
    assert at_frame("Grid", 20)[:, 2].max() < 1


def files():
    """Several scenes, reloading, and disabling the extension."""
    yield from cloth_over_the_cube()
    yield from play_to(2)
    draped, first = at_frame("Grid", 20), scene().name
    yield from do(ops.scene.new, type="FULL_COPY")
    scene().gravity.z = 2
    assert at_frame("Grid.001", 20)[:, 2].min() > 1.3
    window().scene = bpy.data.scenes[first]
    yield from pause()
    assert np.allclose(at_frame("Grid", 20), draped, atol=1e-4)

    ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"))
    ops.wm.revert_mainfile()
    yield from pause(0.5)
    assert np.allclose(shown("Grid")[:, 2], 1.3)  # a file holds the scene as it is modelled
    assert np.allclose(at_frame("Grid", 1)[:, 2], 1.3)
    assert np.allclose(at_frame("Grid", 20), draped, atol=1e-4)

    yield from do(ops.preferences.addon_disable, module=EXTENSION)
    assert np.allclose(shown("Grid")[:, 2], 1.3)
    yield from do(ops.preferences.addon_enable, module=EXTENSION)
    assert np.allclose(at_frame("Grid", 20), draped, atol=1e-4)


def render_animation(name):
    scene().render.filepath = str(FOLDER / f"{name}-")
    yield from do(ops.render.render, "INVOKE_DEFAULT", animation=True)
    yield from until(lambda: not bpy.app.is_job_running("RENDER"), "the render", 300)
    yield from pause(0.5)
    frames = range(scene().frame_start, scene().frame_end + 1)
    return np.array([bpy.data.images.load(str(FOLDER / f"{name}-{frame:04}.png")).pixels[:] for frame in frames])


def rendering():
    """Render Animation with motion blur, from its own thread, gives the same pictures live as baked."""
    yield from cloth_over_the_cube()
    yield from play_to(2)
    yield from choose("Cube")
    for frame, height in ((16, 0.6), (1, 0)):
        bpy.data.objects["Cube"].location.z = height
        bpy.data.objects["Cube"].keyframe_insert("location", frame=frame)
    bpy.context.preferences.view.render_display_type = "NONE"
    render = scene().render
    render.engine, render.use_motion_blur, render.resolution_percentage = "CYCLES", True, 8
    scene().cycles.samples, scene().cycles.use_denoising = 8, False
    scene().frame_start, scene().frame_end = 12, 15
    live = yield from render_animation("live")
    yield from bake("Grid")
    baked = yield from render_animation("baked")
    assert np.abs(live[0] - live[2]).mean() > 10 * np.abs(live - baked)[:3].mean()


STEPS = (cloth, escape, editing, files, rendering)
