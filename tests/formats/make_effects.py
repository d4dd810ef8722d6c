"""How the fixtures of baked effects were made, by Blender 4.2. Running it again would defeat their purpose.

Flotsam 0.1.0 made `effects_1`, with version 1 of the event log and the navigation surface. `effects_2` has version 2
of both, in slow motion, with the seals and footings by which edits of a bake are told.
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

VERSION = int(sys.argv[1])
FOLDER = Path(__file__).with_name(f"effects_{VERSION}")

bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
flotsam.register()
kit.timeline(36)
scene = bpy.context.scene
kit.make("collider", kit.grid("Ground", 2, 6))
kit.fracture(kit.box("Wall", (2, 0.3, 1.5), (0, 0, 0.75)), chunks=8, levels=1, seed=1, pin_base=True)
kit.add("impact", (0.4, -0.2, 1.1), frame=4, damage=5, push=3)
effects = scene.flotsam.effects
effects.use_debris = effects.use_dust = effects.use_navigation = effects.use_markers = True
effects.navigation_margin, effects.agent.radius = 1, 0.5
if VERSION > 1:
    kit.keyframes(scene.flotsam, "time_scale", {6: 1.0, 12: 0.5})
bpy.ops.flotsam.bake()
FOLDER.mkdir(exist_ok=True)
save_anonymously(FOLDER / "wall.blend")
bpy.ops.flotsam.export_events(filepath=str(FOLDER / "events.json"))
scene.frame_set(30)
bpy.ops.flotsam.export_navigation(filepath=str(FOLDER / "navigation.obj"))
if VERSION > 1:
    lines = [f"{json.dumps(path)}: {json.dumps(kind)}" for path, kind in stored_settings().items()]
    (FOLDER / "settings.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
os._exit(0)  # see tests/conftest.py
