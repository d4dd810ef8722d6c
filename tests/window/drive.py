"""Installs the zip in a real Blender and uses it with the mouse and the keys. Run by `python dev.py window`.

Arguments, after `--`: the zip, a folder for screenshots and files, and optionally the names of the steps to run.
"""

import importlib
import os
import sys
import traceback
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
from hands import (
    click,
    click_setting,
    do,
    find,
    in_viewport,
    open_sidebar,
    pause,
    pick,
    press,
    region,
    screenshot,
    type_in,
    unhandled,
    until,
    viewport,
    window,
)

ZIP, FOLDER, *CHOSEN = sys.argv[sys.argv.index("--") + 1 :]
FOLDER = Path(FOLDER)
EXTENSION = "bl_ext.user_default.flotsam"
EVERY_ROLE = Path(__file__).parents[1] / "formats" / "version_1" / "every_role.blend"
LONGEST_FREEZE = 10  # s; loading the compiled solvers on a busy machine, far below compiling them
ops = bpy.ops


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


def cloth_over_the_cube():
    yield from default_cube()
    yield from click("make_collider")
    yield from do(ops.mesh.primitive_grid_add, x_subdivisions=24, y_subdivisions=24, size=4, location=(0, 0, 1.3))
    yield from click("make_cloth")


def install():
    with in_viewport():
        ops.extensions.package_install_files(filepath=ZIP, repo="user_default", enable_on_install=True)
    yield from pause(1)
    assert EXTENSION in bpy.context.preferences.addons
    assert "numba" not in sys.modules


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


def destruction():
    yield from default_cube()
    yield from click("fracture")
    yield from until(lambda: is_idle() and len(scene().objects) > 10, "the cut", 300)
    yield from snap("fractured")
    chunk = bpy.data.objects["Cube"].flotsam.fracture.collection.objects[0].name
    yield from click("add_impact")
    yield from snap("impact")
    yield from do(ops.mesh.primitive_plane_add, size=30, location=(0, 0, -1))
    yield from click("make_collider")
    yield from do(ops.mesh.primitive_ico_sphere_add, radius=0.5, location=(0, 0, 3))
    yield from click("make_rigid")
    yield from snap("rigid")
    yield from play_to(30)
    assert at_frame("Icosphere", 30)[:, 2].mean() < 2.5
    live = shown(chunk)
    yield from choose(chunk)
    yield from snap("destruction-live")
    yield from bake("Cube")
    assert np.allclose(at_frame(chunk, 30), live, atol=1e-3)


def water():
    yield from default_cube()
    yield from click("make_rigid")
    yield from do(ops.mesh.primitive_plane_add, size=12, location=(0, 0, -1))
    yield from click("make_water")
    yield from play_to(30)
    assert np.ptp(at_frame("Plane", 30)[:, 2]) > 0.01
    assert not (session().needs_reading or bpy.data.objects["Plane"].modifiers[0].show_viewport)
    yield from snap("water-live")
    yield from click("add_vortex")
    yield from snap("vortex")
    yield from bake("Plane")


def vehicle():
    yield from default_cube()
    bpy.data.objects["Cube"].scale, bpy.data.objects["Cube"].location.z = (0.7, 2, 0.35), 0.75
    yield from do(ops.mesh.primitive_plane_add, size=100)
    yield from click("make_collider")
    for x, y in ((-0.85, -1.3), (0.85, -1.3), (-0.85, 1.3), (0.85, 1.3)):
        place = {"location": (x, y, 0.35), "rotation": (0, np.pi / 2, 0)}
        yield from do(ops.mesh.primitive_cylinder_add, radius=0.35, depth=0.25, **place)
    yield from choose("Cube", *(obj.name for obj in scene().objects if obj.name.startswith("Cylinder")))
    yield from click("make_vehicle")
    yield from type_in("vehicle.throttle", 1)
    yield from play_to(30)
    assert at_frame("Cube", 30)[:, 1].mean() < -0.5
    yield from snap("vehicle-live")
    yield from bake("Cube")


def joints():
    """Each kind's panel and overlay draws."""
    yield from default_cube()
    yield from click("make_collider")
    for x in (1.6, 2.8, 4.0):
        yield from do(ops.mesh.primitive_cube_add, location=(x, 0, 0.8), scale=(0.55, 0.15, 0.15))
    yield from choose("Cube.001", "Cube.002", "Cube.003", "Cube")
    yield from click("make_chain")
    joint = bpy.context.view_layer.objects.active.flotsam.joint
    joint.use_limits = joint.use_motor = True
    for kind in ("FIXED", "SLIDER", "SPRING", "ROPE", "GENERIC", "BALL", "HINGE"):
        joint.kind = kind
        yield from snap(f"joint-{kind.lower()}")
    yield from play_to(15)
    end = at_frame("Cube.003", 15).mean(axis=0)
    assert end[2] < 0 and np.linalg.norm(end - (1, 0, 0.8)) < 3.05  # it has swung, on 3 m of chain
    yield from snap("joints-live")
    yield from bake("Cube.003")


def floor(height=-1):
    yield from do(ops.mesh.primitive_plane_add, size=30, location=(0, 0, height))
    yield from click("make_collider")


def plays_and_bakes(step, name, owner=None, frame=20):
    """Returns the object's vertices at that frame, which must be the same live and baked."""
    yield from play_to(frame)
    live = at_frame(name, frame)
    yield from snap(f"{step}-live")
    yield from bake(owner or name)
    assert np.allclose(at_frame(name, frame), live, atol=1e-3)
    return live


def pendulum():
    """One body is joined to the world at the 3D cursor."""
    yield from default_cube()
    scene().cursor.location = 0, 3, 0
    yield from click("make_rigid")
    yield from click("add_joint")
    yield from pick("joint.kind", "B")
    pivot = np.array(bpy.context.view_layer.objects.active.location)
    end = (yield from plays_and_bakes("pendulum", "Cube")).mean(axis=0)
    assert end[2] < -0.5 and abs(np.linalg.norm(end - pivot) - np.linalg.norm(pivot)) < 0.01


def soft_body():
    yield from default_cube()
    yield from floor(-1.5)
    yield from choose("Cube")
    yield from click("make_soft")
    yield from plays_and_bakes("soft", "Cube")
    heights = np.array([at_frame("Cube", frame)[:, 2] for frame in range(1, 21)])
    assert -1.51 < heights.min() < -1.45 and np.ptp(heights, axis=1).min() < 1.8  # it lands, and is squashed


def rope():
    """A curve becomes a rope, and drapes over the cube."""
    yield from default_cube()
    yield from click("make_collider")
    yield from do(ops.curve.primitive_nurbs_path_add, location=(0, 0, 1.2))
    yield from click("make_cloth")
    yield from snap("rope-made")
    heights = (yield from plays_and_bakes("rope", bpy.context.view_layer.objects.active.name))[:, 2]
    assert heights.min() < 0.5 < 1 < heights.max() < 1.2


def rigged_limb():
    """A level limb of four bones, with automatic weights."""
    yield from default_cube()
    yield from do(ops.object.delete)
    yield from floor()
    yield from do(ops.mesh.primitive_uv_sphere_add, location=(0, 1, 1), scale=(0.25, 1, 0.25))
    yield from do(ops.object.armature_add, radius=2, location=(0, 0, 1), rotation=(-np.pi / 2, 0, 0))
    yield from do(ops.object.editmode_toggle)
    yield from do(ops.armature.select_all, action="SELECT")
    yield from do(ops.armature.subdivide, number_cuts=3)
    yield from do(ops.object.editmode_toggle)
    yield from choose("Armature", "Sphere")
    yield from do(ops.object.parent_set, type="ARMATURE_AUTO")
    yield from choose("Armature")


def bone_chain():
    """In Pose Mode, where bones are selected."""
    yield from rigged_limb()
    yield from do(ops.object.posemode_toggle)
    yield from do(ops.pose.select_all, action="SELECT")
    yield from snap("rig")
    yield from click("make_bone_chain")
    points = yield from plays_and_bakes("bone-chain", "Sphere", "Armature")
    assert 0.7 < points[points[:, 1].argmax(), 2] < 0.92  # g / ω² is 0.11 m, and its tip sags more


def ragdoll():
    yield from rigged_limb()
    yield from click("make_ragdoll")
    points = yield from plays_and_bakes("ragdoll", "Sphere", "Armature", 30)
    assert abs(points[:, 2].mean() + 0.75) < 0.15


def boat():
    yield from default_cube()
    bpy.data.objects["Cube"].scale = 0.6, 2, 0.4
    yield from do(ops.mesh.primitive_plane_add, size=20)
    yield from click("make_water")
    yield from choose("Cube")
    yield from click("make_boat")
    yield from type_in("boat.speed", 3)
    centre = (yield from plays_and_bakes("boat", "Cube", frame=30)).mean(axis=0)
    assert abs(centre[1]) > 0.3 and abs(centre[2]) < 0.1


def flood():
    """A source fills a dry floor, round the cube."""
    yield from default_cube()
    yield from click("make_collider")
    yield from floor()
    yield from do(ops.mesh.primitive_plane_add, size=14, location=(0, 0, -1.05))
    yield from click("make_water")
    yield from pick("water.model", "F")
    yield from snap("flood-made")
    scene().cursor.location = 0, -3, 0
    yield from click("add_source")
    yield from type_in("source.rate", 5)
    points = yield from plays_and_bakes("flood", "Plane.001", frame=30)
    depths = np.maximum(points[:, 2] + 1, 0) * (np.abs(points[:, :2]).max(axis=1) > 1)
    assert abs(depths.mean() * 14**2 / (5 * 29 / 24) - 1) < 0.1


def packed_fracture():
    yield from default_cube()
    yield from floor()
    yield from choose("Cube")
    yield from click("fracture")
    yield from until(lambda: is_idle() and len(scene().objects) > 10, "the cut", 300)
    yield from type_in("fracture.chunks", 150)
    yield from click_setting("fracture.packed")
    yield from click("fracture")
    yield from until(lambda: is_idle() and len(scene().objects) < 10, "the packed cut", 300)
    yield from snap("packed")
    (chunks,) = bpy.data.objects["Cube"].flotsam.fracture.collection.objects
    yield from click("add_impact")
    assert np.ptp((yield from plays_and_bakes("packed", chunks.name, "Cube"))[:, 0]) > 2.1


def conversion():
    yield from default_cube()
    yield from do(ops.rigidbody.object_add)
    yield from do(ops.mesh.primitive_plane_add, size=30, location=(0, 0, -2))
    yield from do(ops.rigidbody.object_add, type="PASSIVE")
    yield from snap("convertible")
    yield from click("convert_physics")
    yield from snap("converted")
    yield from press("ESC")
    assert abs((yield from plays_and_bakes("converted", "Cube"))[:, 2].min() + 2) < 0.01


def menus():
    """What the selection does not suggest is under More."""
    yield from default_cube()
    x, y = yield from find("make_collider")
    yield from press("LEFTMOUSE", (x, y - 28))
    yield from snap("more")
    yield from press("I", (x, y - 28))
    yield from pause()
    assert bpy.context.view_layer.objects.active.flotsam.role == "IMPACT"


def open_example(letter):
    """The one whose letter is underlined in the Examples menu."""
    sidebar = region("UI")
    place = sidebar.x + int(0.7 * sidebar.width), sidebar.y + sidebar.height - 18
    yield from press("LEFTMOUSE", place)
    yield from press(letter, place)
    yield from pause(1)


def examples():
    """Unsaved work is asked about first. The example opens untitled, and is seen through its camera."""
    yield from default_cube()
    yield from click("make_rigid")
    yield from open_example("F")
    yield from snap("example-asks")
    yield from press("ESC")
    assert "Cube" in scene().objects
    viewport().spaces.active.region_3d.view_perspective = "PERSP"
    yield from open_example("F")
    yield from press("D")  # Don't Save
    yield from until(lambda: "Flag" in scene().objects, "the example", 10)
    yield from pause(0.5)
    assert not bpy.data.filepath and viewport().spaces.active.region_3d.view_perspective == "CAMERA"
    yield from play_to(40)
    yield from snap("example")
    bpy.context.preferences.view.use_save_prompt = False  # then it opens from inside the operator
    yield from open_example("B")
    yield from until(lambda: "Boat" in scene().objects, "the second example", 10)


def overlays():
    """Each one changes what the viewport shows."""
    yield from default_cube()
    wall = bpy.data.objects["Cube"]
    wall.scale = 0.3, 3, 1.5
    yield from do(ops.flotsam.fracture, chunks=60)
    wall.flotsam.fracture.pin_base = True
    yield from do(ops.flotsam.add_impact, location=(0.3, 1, 0.5))
    impact = bpy.context.view_layer.objects.active.flotsam.impact
    impact.frame, impact.damage, impact.radius_max = 2, 1.5, 2.5
    yield from choose("Cube")
    yield from play_to(10)

    def changes_the_view(name, settings, setting, value):
        off = getattr(settings, setting)
        yield from snap("overlay-off")
        setattr(settings, setting, value)
        yield from snap(f"overlay-{name}")
        setattr(settings, setting, off)
        before, after = (viewport_pixels(FOLDER / f"overlay-{each}.png") for each in ("off", name))
        assert (np.abs(after - before).max(axis=2) > 0.1).sum() > 1000, name

    at_frame("Cube", 1)
    yield from changes_the_view("bonds", wall.flotsam.fracture, "show_bonds", True)
    at_frame("Cube", 10)
    for mode in ("HEALTH", "STRESS"):
        yield from changes_the_view(mode.lower(), scene().flotsam.destruction, "overlay", mode)


def viewport_pixels(picture):
    """Those to the left of the sidebar."""
    image = bpy.data.images.load(str(picture))
    pixels = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return pixels[:, : region("UI").x]


def panels():
    """With every panel open, each role draws, live and baked. The Crossings panel counts by itself."""
    addon("registration").unregister()
    for module in addon("discovery").modules_in("ui"):
        for panel in (each for each in getattr(module, "CLASSES", ()) if issubclass(each, bpy.types.Panel)):
            panel.bl_options = getattr(panel, "bl_options", set()) - {"DEFAULT_CLOSED"}
    addon("registration").register()
    bpy.context.preferences.view.ui_scale = 0.6
    ops.wm.open_mainfile(filepath=str(EVERY_ROLE), load_ui=True)  # a sidebar that has not seen the panels closed
    yield from pause(0.5)
    yield from open_sidebar()
    for switch in ("debris", "dust", "sound", "navigation"):
        setattr(scene().flotsam.effects, f"use_{switch}", True)
    yield from play_to(5)
    roles = {obj.flotsam.role: obj.name for obj in scene().objects if not is_baked(obj.name)}
    for name in (*roles.values(), "Baked Sheet", "Baked Crate"):
        yield from choose(name)
        yield from snap(f"panels-{name}")

    yield from choose("Sheet")
    at_frame("Sheet", 1)
    bpy.data.objects["Sheet"].location = 0, 0, 2
    counts, uid = addon("ui.cloth_crossings")._counts, bpy.data.objects["Sheet"].session_uid
    yield from pause()
    yield from until(lambda: uid in counts, "the count of crossings")
    assert counts[uid][1] > 0
    yield from snap("crossings")

    for sample, name in (("trip", "Walker"), ("jellies", "Lime"), ("flood", "Joint"), ("dam_burst", "Boat")):
        ops.wm.open_mainfile(filepath=str(addon("ui.examples").SAMPLES / f"{sample}.blend"), load_ui=False)
        yield from pause(0.5)
        yield from choose(name)
        yield from snap(f"panels-{sample}")


STEPS = (
    cloth,
    escape,
    editing,
    files,
    rendering,
    destruction,
    water,
    vehicle,
    joints,
    pendulum,
    soft_body,
    rope,
    bone_chain,
    ragdoll,
    boat,
    flood,
    packed_fracture,
    conversion,
    menus,
    examples,
    overlays,
    panels,
)


def everything():
    yield from pause(1)
    yield from press("ESC")  # the splash screen
    yield from install()
    failed = []
    for step in (step for step in STEPS if step.__name__ in CHOSEN or not CHOSEN):
        try:
            yield from step()
            assert not unhandled, "Blender printed an error"
        except Exception:
            traceback.print_exc()
            failed.append(step.__name__)
            yield from snap(f"failed-{step.__name__}")
        unhandled.clear()
        print(f"window: {step.__name__} {'FAILED' if step.__name__ in failed else 'passed'}", flush=True)
    addon("compiler").stop()
    return len(failed)


def tick():
    try:
        next(script)
    except StopIteration as end:
        os._exit(end.value)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.02


def note_unhandled(*error):
    unhandled.append(error)
    sys.__excepthook__(*error)


script, sys.excepthook = everything(), note_unhandled
bpy.context.preferences.view.show_tooltips, bpy.context.preferences.system.viewport_aa = False, "OFF"
bpy.app.timers.register(tick, persistent=True)
