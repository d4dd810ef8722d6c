"""Copies bakes to one skinned mesh, for game engines: a bone for each piece that moves, and some for each cloth."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, Scene
from scipy.spatial.transform import Rotation

from ...core.bones.decomposition import INFLUENCES, decompose
from ...core.errors import FlotsamError
from ..blender.attributes import read_attribute, write_attribute
from ..blender.nodes import Graph
from ..blender.skeleton import Tracks, key_bones, new_skeleton, set_weights
from ..objects import DEFORMING_ROLES, Cast, is_baked, role_of
from ..read.clock import Clock
from ..read.mesh import local_positions, read_array, world_positions
from ..read.parts import find_parts
from ..read.timeline import last_index, timeline_of
from ..rotations import continuous, quaternions_of
from ..stored.chunks import LINEAGE, is_packed
from .gltf_tracks import add_tracks
from .packed import baked_table
from .pose_table import table_poses

_SLOTS = [f"flotsam_{kind}_{slot}" for kind in ("bone", "weight") for slot in range(INFLUENCES)]
_SAME_TRACK = 2e-4  # of the scene's size, and of a quaternion: pieces that part by less share a bone
_GLTF = {"export_format": "GLB", "use_active_scene": True, "export_animations": False}
_FBX = {"add_leaf_bones": False, "bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}


def export_skinned(context: Context, path: Path, bones_each: int = 0) -> int:
    """Cloths and soft bodies get up to `bones_each`, or are left out. Returns the number of bones.

    The scene is left as it was."""
    scene, cast = context.scene, Cast(context.scene)
    parts = [part for each in find_parts(scene, context.view_layer, cast).values() for part in each]
    objects = cast.with_members([obj for obj in cast.solids() if is_baked(obj)])
    objects += [part for part in parts if part.parent in objects]
    objects = [obj for obj in objects if obj.type == "MESH" and role_of(obj) != "FRACTURE" and not obj.hide_render]
    surfaces = [obj for role in DEFORMING_ROLES for obj in cast.by_role[role] if bones_each and is_baked(obj)]
    if not (objects or surfaces):
        raise FlotsamError(f'The scene "{scene.name}" has no baked solids. Bake it first, and for cloth set Bones.')
    with ExitStack() as scratch, Clock(scene) as clock:
        frames = timeline_of(scene).origin + np.arange(last_index(scene) + 1)
        stage = bpy.data.scenes.new(scene.name)
        scratch.callback(bpy.data.scenes.remove, stage)
        stage.frame_start, stage.frame_end, stage.frame_current = frames[0], frames[-1], frames[0]
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        stage.unit_settings.scale_length = scene.unit_settings.scale_length
        moving, skins = list[Tracks](), dict[Object, tuple[np.ndarray, np.ndarray]]()
        if objects:
            tracks, firsts = _tracks(clock, objects, len(frames))
            tracks, bone_of = _merged(tracks)
            moving.append(tracks)
            skins = {obj: (bone_of[first:], np.empty(0)) for obj, first in zip(objects, firsts, strict=True)}
        for obj in surfaces:
            centres, rotations, bones, weights = decompose(_played(clock, obj, len(frames)), bones_each)
            skins[obj] = bones + sum(each.places.shape[1] for each in moving), weights
            moving.append(Tracks(centres, continuous(quaternions_of(rotations)), np.ones(centres.shape[:2])))
        tracks, depsgraph = Tracks(*(np.concatenate(each, axis=1) for each in zip(*moving, strict=True))), clock.at(0)
        copies = [_copy(obj, depsgraph, *skin) for obj, skin in skins.items()]
        with context.temp_override(scene=stage, view_layer=stage.view_layers[0]):
            mesh = _joined(context, stage, copies, scratch)
            rig = new_skeleton(stage, path.stem, tracks.places[0], scratch)
            attributes, mesh.name = mesh.data.attributes, f"{path.stem} Mesh"
            columns = np.column_stack([read_attribute(attributes[name]) for name in _SLOTS])
            for name in _SLOTS:
                attributes.remove(attributes[name])
            set_weights(mesh, rig, *np.hsplit(columns, 2))
            if path.suffix.lower() == ".fbx":
                key_bones(rig, tracks, frames, scratch)
                _export(bpy.ops.export_scene.fbx, path, _FBX)
            else:
                _export(bpy.ops.export_scene.gltf, path, _GLTF)
                add_tracks(path, tracks, frames * scene.render.fps_base / scene.render.fps)
    return len(tracks.places[0])


def _tracks(clock: Clock, objects: Sequence[Object], count: int) -> tuple[Tracks, list[int]]:
    """Of all pieces, and the number of each object's first."""
    plain = [obj for obj in objects if not is_packed(obj)]
    rows = {obj: row for row, obj in enumerate(bpy.data.objects)}
    matrices, chosen = np.empty((count, len(plain), 4, 4)), [rows[obj] for obj in plain]
    for index in range(count if plain else 0):
        clock.at(index)
        everyone = read_array(bpy.data.objects, "matrix_world", np.float32, 16).reshape(-1, 4, 4)
        matrices[index] = everyone[chosen].swapaxes(1, 2)
    rotations = matrices[..., :3, :3] @ np.linalg.pinv(matrices[0, :, :3, :3])
    sizes = np.cbrt(abs(np.linalg.det(rotations)))
    rotations = np.where(
        (sizes > 1e-6)[..., None, None], rotations / np.maximum(sizes, 1e-6)[..., None, None], np.eye(3)
    )
    parts, firsts = (
        [Tracks(matrices[..., :3, 3], continuous(quaternions_of(rotations)), sizes.round(4))],
        dict(map(reversed, enumerate(plain))),
    )
    for obj in filter(is_packed, objects):
        if (table := baked_table(obj)) is None:
            raise FlotsamError(f'"{obj.name}" has lost its baked poses. Bake it again.')
        firsts[obj], at = sum(len(each.places[0]) for each in parts), np.arange(count)
        places, quaternions = (each[np.minimum(at, len(each) - 1)] for each in table_poses(table))
        parts.append(Tracks(places, quaternions, np.ones(places.shape[:2])))
    return Tracks(*(np.concatenate(each, axis=1) for each in zip(*parts, strict=True))), [
        firsts[obj] for obj in objects
    ]


def _played(clock: Clock, obj: Object, count: int) -> np.ndarray:
    """(count, n, 3), in world space."""
    frames = []
    for index in range(count):
        shown = obj.evaluated_get(clock.at(index))
        frames.append(world_positions(obj, local_positions(shown.data), np.array(shown.matrix_world)))
        if len(frames[-1]) != len(frames[0]):
            raise FlotsamError(f'"{obj.name}" tears or changes its vertices, so bones cannot play it. Export Alembic.')
    return np.array(frames, np.float32)


def _merged(tracks: Tracks) -> tuple[Tracks, np.ndarray]:
    """One track for all pieces that move as one, and each piece's place among those."""
    some = np.unique(np.linspace(0, len(tracks.places) - 1, 12).astype(int))
    rotations, rest = Rotation.from_quat(tracks.rotations[some].reshape(-1, 4), scalar_first=True), tracks.places[0]
    arms = rotations.apply(np.tile(rest - rest.mean(axis=0), (len(some), 1))).reshape(len(some), -1, 3)
    translations = (tracks.places[some] - arms) / max(np.ptp(rest), 1e-9)
    poses = np.concatenate([translations, tracks.rotations[some], tracks.sizes[some, :, None]], axis=2)
    signatures = poses.swapaxes(0, 1).reshape(len(rest), -1)
    _, firsts, which = np.unique(_alike(signatures), True, True)
    return Tracks(*(each[:, firsts] for each in tracks)), which


def _alike(signatures: np.ndarray) -> np.ndarray:
    """Labels the rows that differ by no more than rounding."""
    order = np.argsort(signatures.sum(axis=1))
    labels = np.empty(len(signatures), int)
    labels[order] = np.cumsum(np.append(False, abs(np.diff(signatures[order], axis=0)).max(axis=1) > _SAME_TRACK))
    return labels


def _copy(obj: Object, depsgraph: bpy.types.Depsgraph, bones: np.ndarray, weights: np.ndarray) -> Object:
    """As it renders at the start, in world space. Without weights, `bones` are those of its pieces."""
    evaluated = obj.evaluated_get(depsgraph)
    mesh = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=depsgraph)
    mesh.transform(evaluated.matrix_world)
    if evaluated.matrix_world.is_negative:
        mesh.flip_normals()
    copy = bpy.data.objects.new(obj.name, mesh)
    copy.vertex_groups.clear()
    if not len(weights):
        own = read_attribute(mesh.attributes[LINEAGE[0]]) if is_packed(obj) else np.zeros(len(mesh.vertices), int)
        bones, weights = bones[own, None], np.ones((len(own), 1))
    columns = np.hstack([np.pad(each, ((0, 0), (0, INFLUENCES - each.shape[1]))) for each in (bones, weights)])
    for name, column in zip(_SLOTS, columns.T, strict=True):
        write_attribute(mesh.attributes.new(name, "FLOAT", "POINT"), column)
    return copy


def _joined(context: Context, stage: Scene, copies: list[Object], scratch: ExitStack) -> Object:
    """Uses the copies up. Blender's Join walks the whole file for each object that it takes in."""
    graph, group = Graph(".Flotsam Join"), bpy.data.collections.new("")
    scratch.callback(bpy.data.batch_remove, [group, graph.tree, *copies, *(copy.data for copy in copies)])
    for copy in copies:
        group.objects.link(copy)
    parts = graph.out("GeometryNodeCollectionInfo", {"Collection": group})
    obj = bpy.data.objects.new("", copies[0].data)
    stage.collection.objects.link(obj)
    obj.modifiers.new("", "NODES").node_group = graph.finish(graph.out("GeometryNodeRealizeInstances", {0: parts}))
    depsgraph = context.evaluated_depsgraph_get()
    whole = bpy.data.meshes.new_from_object(
        obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )
    obj.data = whole
    obj.modifiers.clear()
    scratch.callback(bpy.data.batch_remove, [obj, whole])
    return obj


def _export(operator: Any, path: Path, options: dict[str, Any]) -> None:
    try:
        operator(filepath=str(path), **options)
    except RuntimeError as error:
        raise FlotsamError(f'"{path}" could not be written: {str(error).strip().splitlines()[-1]}') from error
