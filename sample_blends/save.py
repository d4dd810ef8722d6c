"""Saves the named samples, or all of them, beside this file: unbaked and compressed."""

import os
import sys
import tempfile
from pathlib import Path

import bpy

from .. import register
from . import scenes


def save_anonymously(path: Path) -> None:
    """A .blend can record the home folder and where it was saved. Neither is any business of a shipped file."""
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "FILE_BROWSER"):
        if area.spaces.active.params:
            area.spaces.active.params.directory = b"//"
    with tempfile.TemporaryDirectory(prefix="sample") as folder:
        draft = Path(folder) / path.name
        bpy.ops.wm.save_as_mainfile(filepath=str(draft), compress=True, copy=True)
        path.write_bytes(draft.read_bytes())


def main(names: list[str]) -> None:
    if unknown := set(names) - set(scenes.names()):
        sys.exit(f"There is no sample {min(unknown)}. Choose from: {', '.join(scenes.names())}")
    register()
    for name in names or scenes.names():
        scenes.build(name)
        path = Path(__file__).with_name(f"{name}.blend")
        save_anonymously(path)
        print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)  # bpy 4.2 crashes as Python shuts down, once any add-on has given it a callback
