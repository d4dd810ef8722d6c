"""Steps for the menus, the overlays and the panels."""

from pathlib import Path

import bpy
import numpy as np
from bpy import ops
from hands import click, do, find, open_sidebar, pause, press, region, until, viewport
from shot import FOLDER, addon, at_frame, choose, default_cube, is_baked, play_to, scene, snap

EVERY_ROLE = Path(__file__).parents[1] / "formats" / "version_1" / "every_role.blend"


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


STEPS = (menus, examples, overlays, panels)
