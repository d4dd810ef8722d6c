"""How the fixture of version 2 of chunks was made, by Blender 4.2. Running it again would defeat its purpose.

It has a wall of packed chunks twice: live, and baked with its bars and its dust.
"""

import json
import os
import sys
from pathlib import Path

import bpy
import flotsam
from flotsam.sample_blends.save import save_anonymously
from flotsam.sample_blends.scenes import kit

sys.path.insert(0, str(Path(__file__).parents[1]))
from formats.schema import stored_settings

FOLDER = Path(__file__).with_name("chunks_2")

bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
flotsam.register()
kit.timeline(24)
kit.make("collider", kit.grid("Ground", 2, 40))
for name, x in (("Wall", 0), ("Baked Wall", 10)):
    wall = kit.configure(kit.box(name, (2, 0.3, 1.5), (x, 0, 0.75)), "fracture", packed=True)
    kit.fracture(wall, chunks=12, levels=2, seed=1, pin_base=True)
    wall.flotsam.destruction.material = "REINFORCED"
    kit.add("impact", (x + 0.4, -0.2, 1.1), frame=4, damage=5, push=3)
bpy.context.scene.flotsam.effects.use_dust = True
kit.select(wall)
bpy.ops.flotsam.bake(scope="SELECTED")
FOLDER.mkdir(exist_ok=True)
save_anonymously(FOLDER / "walls.blend")
lines = [f"{json.dumps(path)}: {json.dumps(kind)}" for path, kind in stored_settings().items()]
(FOLDER / "settings.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
os._exit(0)  # see tests/conftest.py
