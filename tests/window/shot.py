"""What the steps share: the arguments, the installed extension's state, small scenes, playing and baking."""

import importlib
import sys
from pathlib import Path

import bpy
import numpy as np
from bpy import ops
from hands import click, do, in_viewport, open_sidebar, pause, press, screenshot, until, viewport, window

ZIP, FOLDER, *CHOSEN = sys.argv[sys.argv.index("--") + 1 :]
FOLDER = Path(FOLDER)
EXTENSION = "bl_ext.user_default.flotsam"
LONGEST_FREEZE = 10  # s; loading the compiled solvers on a busy machine, far below compiling them


def addon(name):
    return importlib.import_module(f"{EXTENSION}.addon.{name}")


def scene():
    return window().scene


def session():
    return addon("session").session_of(scene())


def is_baked(name):
    return addon("objects").is_baked(bpy.data.objects[name])


def is_idle():
    return not (addon("ui.base.operators").LongOperator.progress or addon("playback").is_waiting())


def shown(name):
    with in_viewport():
        evaluated = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def at_frame(name, frame):
    scene().frame_set(frame)
    assert not session().error, session().error
    return shown(name)


def choose(*names):
    """Selects the objects, the first as the active one."""
    layer = window().view_layer
    for obj in layer.objects:
        obj.select_set(obj.name in names)
    layer.objects.active = bpy.data.objects[names[0]]
    yield from pause()


def snap(name):
    yield from screenshot(FOLDER / f"{name}.png")


def default_cube(last=30):
    ops.wm.read_homefile(use_factory_startup=True)
    yield from pause(0.5)
    scene().frame_end = last
    overlay = viewport().spaces.active.overlay  # the grid is most of the work of a software renderer
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = False
    yield from do(ops.ed.undo_push, message="Start")
    yield from open_sidebar()


def floor(height=-1):
    yield from do(ops.mesh.primitive_plane_add, size=30, location=(0, 0, height))
    yield from click("make_collider")


def cloth_over_the_cube():
    yield from default_cube()
    yield from click("make_collider")
    yield from do(ops.mesh.primitive_grid_add, x_subdivisions=24, y_subdivisions=24, size=4, location=(0, 0, 1.3))
    yield from click("make_cloth")


def play_to(frame):
    """Waits out the first compile and presses Play. The window must answer all along."""
    yield from press("RIGHT_ARROW")
    freeze = yield from until(is_idle, "the compiler", 900)
    yield from press("SPACE")
    played = yield from until(lambda: session().frames_ready() >= frame or session().error, "playback", 300)
    yield from press("SPACE")
    yield from until(is_idle, "the cache")
    assert not session().error, session().error
    assert max(freeze, played) < LONGEST_FREEZE, f"Blender froze for {max(freeze, played):.0f} s"


def bake(name):
    yield from click("bake")
    yield from until(is_idle, "the bake", 900)
    assert is_baked(name)


def plays_and_bakes(step, name, owner=None, frame=20):
    """Returns the object's vertices at that frame, which must be the same live and baked."""
    yield from play_to(frame)
    live = at_frame(name, frame)
    yield from snap(f"{step}-live")
    yield from bake(owner or name)
    assert np.allclose(at_frame(name, frame), live, atol=1e-3)
    return live
