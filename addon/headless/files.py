"""Opens a shot with care, and saves its bake elsewhere."""

import os
import shutil
from collections.abc import Iterator

import bpy
from bpy.types import ID

from ...batch.outputs import Site, promised_files
from ...batch.shots import Shot
from ...core.errors import FlotsamError
from ..stored.notices import listed

_ONLY_LOOKS = {"MATERIAL", "IMAGE", "WORLD", "LIGHT", "CAMERA", "BRUSH", "PALETTE", "SOUND", "LINESTYLE", "WORKSPACE"}


def open_shot(shot: Shot) -> list[str]:
    """Returns warnings."""
    try:
        bpy.ops.wm.open_mainfile(filepath=str(shot.source), use_scripts=shot.allow_scripts)
    except RuntimeError as error:
        # Blender also raises for what it merely reports of a file that it has opened.
        if not (bpy.data.filepath and os.path.samefile(bpy.data.filepath, shot.source)):
            raise FlotsamError(
                f"Blender {bpy.app.version_string} cannot open it: it is cut short, damaged, or from a much newer "
                f"Blender. Try its .blend1 backup. ({_reason(error)})"
            ) from error
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    needed = {os.path.realpath(path) for path in needed_files()}
    for file in promised_files(shot):
        if os.path.realpath(file) in needed:
            raise FlotsamError(f"It uses {file}, which the bake would replace. Choose another output.")
    warnings = _check_libraries()
    if bpy.data.version[:2] > bpy.app.version[:2]:
        saved_by = ".".join(map(str, bpy.data.version[:2]))
        warnings.append(f"Blender {saved_by} saved it. {bpy.app.version_string} drops what it does not know.")
    return warnings


def needed_files() -> set[str]:
    """The libraries, caches and textures that the open file refers to."""
    return {os.path.normpath(path) for path in bpy.utils.blend_paths(absolute=True)}


def script_warnings() -> list[str]:
    """Blender notes the first script that it refuses to run, and marks each driver that it could not evaluate."""
    if not bpy.app.autoexec_fail:
        return []
    animated = [(block, data) for block in _all_data() if (data := getattr(block, "animation_data", None))]
    drivers = [(block, curve) for block, data in animated for curve in data.drivers]
    stuck = [
        f'{curve.data_path} of "{block.name}"'
        for block, curve in drivers
        if curve.driver.type == "SCRIPTED" and not (curve.driver.is_valid or curve.driver.is_simple_expression)
    ]
    cure = "If you trust the file, add --allow-scripts."
    if stuck:
        return [f"Drivers that need Python did not run, so the bake may be wrong: {listed(stuck)}. {cure}"]
    return [f"A script in the file did not run ({bpy.app.autoexec_fail_message}). {cure}"]


def save_copy(site: Site) -> None:
    """Blender makes the relative paths hold from the new folder."""
    draft = str(site.draft(".blend"))
    try:
        bpy.ops.wm.save_as_mainfile(filepath=draft, copy=True, relative_remap=True)
        with bpy.data.libraries.load(draft):  # reads to the file's end: a compressed save does not notice a full disk
            pass
    except (RuntimeError, OSError) as error:
        free = shutil.disk_usage(site.output.parent).free / 1e6
        reason = _reason(error).replace(draft, site.output.name)
        raise FlotsamError(f"{site.output} cannot be saved, with {free:,.0f} MB free there. ({reason})") from error


def _check_libraries() -> list[str]:
    """Missing materials cannot change a bake. A missing collider or rig would change it in silence."""
    missing: dict[str, list[ID]] = {}
    for block in _all_data() if bpy.data.libraries else ():
        if block.is_missing and block.library:
            missing.setdefault(block.library.filepath, []).append(block)
    warnings = []
    for library, blocks in missing.items():
        names = listed([f'"{block.name}"' for block in blocks])
        problem = f"The library {bpy.path.abspath(library)} is missing, or no longer has {names}."
        if any(block.id_type not in _ONLY_LOOKS for block in blocks):
            raise FlotsamError(f"{problem} Put it back, or relink it in Blender's Outliner.")
        warnings.append(problem)
    return warnings


def _all_data() -> Iterator[ID]:
    for collection in bpy.data.bl_rna.properties:
        if collection.type == "COLLECTION" and collection.identifier != "all_ids":
            yield from getattr(bpy.data, collection.identifier)


def _reason(error: Exception) -> str:
    return " ".join(str(error).replace("Error: ", "").split())
