"""Works Blender's window as a hand would. Everything that takes time is a generator, to be run from a timer."""

import struct
import time
from pathlib import Path

import bpy
import numpy as np

_ROW = 16  # pixels; less than a button is high

unhandled = []  # errors in panels, overlays and handlers, which reach no caller


def window():
    return bpy.context.window_manager.windows[0]


def viewport():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind):
    return next(each for each in viewport().regions if each.type == kind)


def in_viewport(kind="WINDOW"):
    return bpy.context.temp_override(window=window(), area=viewport(), region=region(kind))


def do(operator, *mode, **options):
    """Runs one of Blender's own operators as its menu entry would, with an undo step."""
    with in_viewport():
        operator(*(mode or ["EXEC_DEFAULT"]), True, **options)
    yield from pause()


def pause(seconds=0.1):
    end = time.monotonic() + seconds
    yield
    yield
    while time.monotonic() < end:
        yield


def until(condition, what, seconds=60):
    """Waits for the condition. Returns the longest time for which Blender did not answer."""
    began = last = time.monotonic()
    longest = 0
    while not condition():
        assert last - began < seconds, f"waited in vain for {what}"
        assert not unhandled, "Blender printed an error"
        yield
        longest, last = max(longest, time.monotonic() - last), time.monotonic()
    return longest


def hover(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield
    yield


def press(key, at=None, **modifiers):
    main = region("WINDOW")
    x, y = at or (main.x + main.width // 3, main.y + main.height // 2)
    yield from hover(x, y)
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=x, y=y, **modifiers)
        yield
    yield


def open_sidebar():
    viewport().spaces.active.show_region_ui = True
    yield from pause(0.5)
    region("UI").active_panel_category = "Flotsam"
    viewport().tag_redraw()
    yield from pause(0.3)


def _under_pointer():
    """The Python command or the data path of the button there."""
    with in_viewport("UI"):
        for copy in (bpy.ops.ui.copy_python_command_button, bpy.ops.ui.copy_data_path_button):
            if copy.poll():
                copy()
                return bpy.context.window_manager.clipboard + "$"
    return ""


def _find(text, shares):
    """Feels down the sidebar for a live button, at those shares of its width."""
    sidebar = region("UI")
    for y in range(sidebar.y + sidebar.height - 2 * _ROW, sidebar.y, -_ROW):
        for x in (sidebar.x + int(share * sidebar.width) for share in shares):
            yield from hover(x, y)
            if text in _under_pointer():
                return x, y
    raise AssertionError(f"the sidebar has no live button for {text}")


def find(operator):
    """Where the sidebar's button for `flotsam.<operator>` is."""
    return (yield from _find(f"flotsam.{operator}(", (0.2, 0.45, 0.7)))


def click(operator):
    yield from press("LEFTMOUSE", (yield from find(operator)))


def click_setting(path):
    """Clicks the setting `object.flotsam.<path>`, and returns where it is."""
    place = yield from _find(f"flotsam.{path}$", (0.5,))
    yield from press("LEFTMOUSE", place)
    yield from pause()
    return place


def type_in(path, number):
    place = yield from click_setting(path)
    for digit in str(number):
        window().event_simulate(f"NUMPAD_{digit}", "PRESS", unicode=digit, x=place[0], y=place[1])
        window().event_simulate(f"NUMPAD_{digit}", "RELEASE", x=place[0], y=place[1])
    yield from press("RET", place)


def pick(path, letter):
    """Opens the setting's list, and presses an item's underlined letter."""
    yield from press(letter, (yield from click_setting(path)))
    yield from pause()


def screenshot(path: Path):
    """Under Xvfb Blender's own screenshots are black, so there it reads the server's frame buffer."""
    viewport().tag_redraw()
    yield from pause(0.3)
    frame_buffer = path.with_name("Xvfb_screen0")
    if not frame_buffer.exists():
        with in_viewport():
            bpy.ops.screen.screenshot(filepath=str(path))
        return
    dump = frame_buffer.read_bytes()
    width, height = struct.unpack_from(">II", dump, 16)
    bgr = np.frombuffer(dump[-4 * width * height :], np.uint8).reshape(height, width, 4)[::-1]
    image = bpy.data.images.new("Screenshot", width, height)
    image.pixels.foreach_set(np.dstack([bgr[..., 2::-1] / 255, np.ones((height, width))]).astype("f").ravel())
    image.filepath_raw, image.file_format = str(path), "PNG"
    image.save()
    bpy.data.images.remove(image)
