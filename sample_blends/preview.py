"""Builds one sample from its script, bakes it, and renders a contact sheet of it."""

import argparse
import time
from pathlib import Path

import bpy

from .. import register
from ..addon.headless import contact_sheet
from . import scenes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m flotsam.sample_blends.preview", description=__doc__)
    parser.add_argument("name", choices=scenes.names())
    parser.add_argument("picture", type=Path, help="the PNG to write")
    parser.add_argument("--frames", type=int, nargs="+", help="bake up to the last of these, and show them")
    parser.add_argument("--width", type=int, default=400, help="of one frame, in pixels")
    parser.add_argument("--columns", type=int, default=3)
    parser.add_argument("--cycles", type=int, metavar="SAMPLES", help="render with Cycles, not Workbench")
    parser.add_argument("--no-bake", action="store_true", help="show the live preview")
    parser.add_argument("--save", type=Path, metavar="BLEND", help="keep the result")
    options = parser.parse_args()

    register()
    scene = scenes.build(options.name)
    frames = options.frames or contact_sheet.spread_frames(scene)
    if not options.no_bake and max(frames) > scene.frame_start:
        scene.frame_end, began = max(frames), time.perf_counter()
        bpy.ops.flotsam.bake()
        print(f"Baked up to frame {scene.frame_end} in {time.perf_counter() - began:.1f} s")
    if options.save:
        bpy.ops.wm.save_as_mainfile(filepath=str(options.save.absolute()), copy=True)
    tiles = contact_sheet.render_tiles(scene, frames, options.width, options.cycles)
    contact_sheet.save_sheet(tiles, options.picture, options.columns)


if __name__ == "__main__":
    main()
