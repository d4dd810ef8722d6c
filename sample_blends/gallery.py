"""Renders the middle frame of each baked shot into one picture. Flotsam is not enabled: bakes do not need it."""

import math
import sys
from pathlib import Path

import bpy

from ..addon.headless import contact_sheet

_WIDTH, _SAMPLES = 480, 12


def main(picture: Path, *shots: Path) -> None:
    tiles = []
    for shot in shots:
        bpy.ops.wm.open_mainfile(filepath=str(shot), use_scripts=False)
        scene = bpy.context.scene
        scene.render.resolution_x, scene.render.resolution_y = 16 * _WIDTH, 9 * _WIDTH  # tiles must be alike
        tiles += contact_sheet.render_tiles(scene, [(scene.frame_start + scene.frame_end) // 2], _WIDTH, _SAMPLES)
    contact_sheet.save_sheet(tiles, picture, columns=math.ceil(math.sqrt(len(tiles))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
