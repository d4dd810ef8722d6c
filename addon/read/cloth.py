"""Reads cloth, and the soft bodies that its domain also steps."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.cloth.settings import KEYED_MATERIAL, ClothSettings
from ...core.cloth.setup import Cloth, ClothInputs, ClothSetup, Paint
from ...core.errors import FlotsamError
from ...core.scene.motions import of_points
from ...core.scene.trajectory import Trajectory
from ...core.soft.settings import SoftSettings
from ..objects import deforming_settings, owner_of, role_of
from ..stored.preview_modifier import attach_preview
from .animation import animated_paths
from .armature import rigs_of
from .hooks import hook_weights, hooked_body, hooks_of, is_on_solid
from .mesh import (
    group_weights,
    local_positions,
    mesh_edges,
    mesh_faces,
    mesh_triangles,
    read_array,
    relative_to,
    triangle_faces,
    world_positions,
)
from .motion import is_animated
from .movers import Mover
from .rigid import RigidReading
from .stage import EachFrame, Reading, Stage, settings_from
from .surface import Surface


@dataclass(kw_only=True)
class ClothReading(Reading):
    surfaces: list[Surface]


def read(stage: Stage) -> ClothReading | None:
    objects = stage.cast.deforming()
    if not objects:
        return None
    for obj in objects:
        attach_preview(obj, keeps_source=True)
    surfaces = [Surface(obj, stage) for obj in objects]
    cloths = tuple((_read_soft if role_of(each.obj) == "SOFT" else _read_cloth)(each, stage) for each in surfaces)
    readers = [_InputReader(surface, cloth) for surface, cloth in zip(surfaces, cloths, strict=True)]
    inputs = EachFrame(readers, [each.is_animated for each in readers])
    return ClothReading(
        setup=ClothSetup(cloths), objects=objects, inputs=inputs, animated=inputs.is_animated, surfaces=surfaces
    )


def _read_cloth(surface: Surface, stage: Stage) -> Cloth:
    obj = surface.obj
    settings = obj.flotsam.cloth
    with surface.mesh() as mesh:
        corners, face_starts = mesh_faces(mesh)
        pins, count = settings.pin_group, len(mesh.vertices)
        tear_strain = 0.0 if settings.tearing == "NEVER" else settings.tear_strain
        has_animated_pins = bool(pins) and surface.may_change_weights()
        is_all_guided = has_animated_pins or settings.max_distance > 0 or settings.use_backstop
        weights = group_weights(obj, mesh, pins, "Pin Group") if pins else np.zeros(count)
        tied = _tied_pins(surface, mesh, weights, is_all_guided)
        triangles, rest = mesh_triangles(mesh), _rest_shape(surface, count)
        cloth = Cloth(
            name=obj.name,
            positions=surface.positions(),
            edges=mesh_edges(mesh),
            corners=corners,
            face_starts=face_starts,
            triangles=triangles,
            triangle_faces=triangle_faces(mesh),
            settings=settings_from(ClothSettings, settings, obj.flotsam.body, tear_strain=tear_strain),
            paint=_read_paint(obj, mesh),
            tearable=_marked_edges(obj, mesh) if settings.tearing == "MARKED" else None,
            is_inflated="flotsam.cloth.pressure" in animated_paths(obj),
            guides=np.arange(count) if is_all_guided else None,
            has_animated_pins=has_animated_pins,
            rest=rest,
            pattern=_pattern(obj, mesh, triangles, surface.positions() if rest is None else rest),
            folds=_folds(obj, mesh) if settings.use_folds else None,
            **tied,
            **stage.identity_of(obj),
        )
        if settings.start_pose:
            return replace(cloth, positions=_start_pose(surface, count), rest=cloth.cut)
        if obj in stage.dressing.cloths:
            way = stage.dressing.approach(obj, mesh, cloth.positions, surface.modifiers_above())
            longer = replace(cloth.settings, warm_up=stage.dressing.warm_up)
            return replace(cloth, positions=way[0], approach=way[:, cloth.guide_rows() >= 0], settings=longer)
        return cloth


def _read_soft(surface: Surface, stage: Stage) -> Cloth:
    obj = surface.obj
    own, body = obj.flotsam.soft, obj.flotsam.body
    with surface.mesh() as mesh:
        pins, stiff, apart = (
            group_weights(obj, mesh, name, purpose) if name else None
            for name, purpose in (
                (own.pin_group, "Pin Group"),
                (own.stiffness_group, "Stiffness Group"),
                (body.no_contact_group, "No Contact"),
            )
        )
        tied = _tied_pins(surface, mesh, np.zeros(len(mesh.vertices)) if pins is None else pins, False)
        corners, face_starts = mesh_faces(mesh)
        return Cloth(
            obj.name,
            surface.positions(),
            mesh_edges(mesh),
            corners,
            face_starts,
            mesh_triangles(mesh),
            triangle_faces(mesh),
            settings=settings_from(ClothSettings, own, body),
            paint=Paint(stiffness=stiff, no_contact=apart),
            soft=settings_from(SoftSettings, own),
            axes=np.linalg.qr(surface.matrix[:3, :3])[0].T,
            **tied,
            **stage.identity_of(obj),
        )


def _read_paint(obj: Object, mesh: Mesh) -> Paint:
    layers = {}
    for layer in fields(Paint):
        setting = f"{layer.name}_group"
        owner = obj.flotsam.cloth if hasattr(obj.flotsam.cloth, setting) else obj.flotsam.body
        if group := getattr(owner, setting):
            layers[layer.name] = group_weights(obj, mesh, group, owner.bl_rna.properties[setting].name)
    return Paint(**layers)


def _rest_shape(surface: Surface, count: int) -> np.ndarray | None:
    obj = surface.obj
    if not (name := obj.flotsam.cloth.rest_key):
        return None
    if not (block := obj.data.shape_keys and obj.data.shape_keys.key_blocks.get(name)):
        raise FlotsamError(f'"{obj.name}" has no shape key "{name}". Choose another Rest Shape, or clear it.')
    if len(block.data) != count:
        raise FlotsamError(
            f'A modifier changes the vertices of "{obj.name}", so its Rest Shape does not fit. '
            "Move that modifier below the Flotsam modifier, or apply it."
        )
    return world_positions(obj, read_array(block.data, "co", np.float32, 3), surface.matrix)


def _pattern(obj: Object, mesh: Mesh, triangles: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """Quads have their grain in their edges. The UV map that renders is used: the active one changes with a click."""
    is_rest = obj.flotsam.cloth.rest_from_uvs
    layer = next((each for each in mesh.uv_layers if each.active_render), None)
    if layer is None and is_rest:
        raise FlotsamError(f'"{obj.name}" has no UV map. Unwrap its panels, or switch Rest from UVs off.')
    if layer is None or not len(triangles) or not (is_rest or len(triangles) != 2 * len(mesh.polygons)):
        return None
    from ...core.cloth.pattern import pattern_of  # late: it brings in scipy

    uvs = read_array(layer.uv, "vector", np.float32, 2)[read_array(mesh.loop_triangles, "loops", np.int32, 3)]
    return pattern_of(uvs, triangles, points)


def _folds(obj: Object, mesh: Mesh) -> np.ndarray:
    marked = read_array(mesh.edges, "use_edge_sharp", bool)
    if not marked.any():
        raise FlotsamError(
            f'"{obj.name}" folds at sharp edges, but has none. Mark some with Edge > Mark Sharp, or switch Folds off.'
        )
    return mesh_edges(mesh)[marked]


def _start_pose(surface: Surface, count: int) -> np.ndarray:
    obj, points = surface.obj, local_positions(surface.obj.flotsam.cloth.start_pose)
    if len(points) != count:
        raise FlotsamError(f'"{obj.name}" has other vertices than its start pose. Click Clear Start Pose.')
    return world_positions(obj, points, surface.matrix)


def _tied_pins(surface: Surface, mesh: Mesh, weights: np.ndarray, is_all_guided: bool) -> dict[str, Any]:
    """Fields of `Cloth`: the pin weights with those that hooks on solids add, and what each vertex rides on."""
    obj, stage = surface.obj, surface.stage
    carriers, strongest = np.full(len(weights), _carrying_piece(obj, surface.carrier, stage)), np.zeros(len(weights))
    rigs = stage.reading(RigidReading).rigs if "rigid" in stage.readings else []
    if rigs := [rig for rig in rigs if rig.obj in rigs_of(obj)]:
        from .chain_pins import chain_pins_of  # late: it brings in scipy

        carriers = np.max([carriers, *(rig.carriers(obj, mesh) for rig in rigs)], axis=0)
        surface.chain_pins = chain_pins_of(obj, mesh, (weights > 0) | is_all_guided, rigs, stage)
    for hook in filter(is_on_solid, hooks_of(obj)):
        own = hook_weights(obj, mesh, hook)
        carriers[own > strongest] = _carrying_piece(obj, hooked_body(hook), stage)
        strongest = np.maximum(strongest, own)
    surface.hook_weights, tied = strongest, dict[str, Any](pin_weights=np.maximum(weights, strongest))
    if chain := surface.chain_pins:
        chain.carriers[strongest > 0] = carriers[strongest > 0, None]
        chain.shares[strongest > 0] = np.eye(chain.shares.shape[1])[0]
        return tied | {"carriers": chain.carriers, "shares": chain.shares, "leaders": chain.leaders}
    return tied | {"carriers": carriers[:, None] if (carriers >= 0).any() else None}


def _carrying_piece(obj: Object, carrier: Object | None, stage: Stage) -> int:
    """A wheel is no body of its own: it is part of its car."""
    if carrier is None:
        return -1
    body = owner_of(carrier) if role_of(carrier) == "WHEEL" else carrier
    if "rigid" not in stage.readings or body not in stage.reading(RigidReading).piece_of:
        raise FlotsamError(
            f'"{obj.name}" is pinned to "{body.name}", which is not a simulated body. '
            "Parent or hook it to a rigid body, an unpacked chunk or a chassis."
        )
    return stage.reading(RigidReading).piece_of[body]


def _marked_edges(obj: Object, mesh: Mesh) -> np.ndarray:
    marked = read_array(mesh.edges, "use_seam", bool)
    if not marked.any():
        raise FlotsamError(
            f'"{obj.name}" tears along marked edges, but has none. Mark some with Edge > Mark Seam, or change Tears.'
        )
    return marked


class _InputReader:
    """One cloth's pins and keyed settings."""

    def __init__(self, surface: Surface, cloth: Cloth) -> None:
        self._obj = obj = surface.obj
        stage, pins = surface.stage, np.flatnonzero(cloth.guide_rows() >= 0)
        self._rest, self._mover = surface.positions()[pins], None
        self._keyed = ("pin_strength",) if cloth.soft else ("pin_strength", "pressure", "shrink", *KEYED_MATERIAL)
        self._weighed = surface if cloth.has_animated_pins else None
        chain, self._tied_weights = surface.chain_pins, surface.hook_weights[pins]
        # The solver moves these from where they began.
        rides = self._tied_weights > 0 if chain else cloth.pin_carriers()[0][:, 0] >= 0

        def deformed(depsgraph: Depsgraph) -> np.ndarray:
            points = surface.positions(depsgraph, pins)
            return np.where(rides[:, None], self._rest, chain.unposed(points, pins, depsgraph) if chain else points)

        if surface.is_animated and not rides.all():
            is_rigid = not (surface.deforms or rides.any() or chain)
            read = relative_to(obj, surface.matrix, partial(stage.matrix, obj)) if is_rigid else deformed
            self._mover = stage.movers.add(Mover(obj.name, read, self._rest, [obj], is_rigid=is_rigid))
        self._has_cuts = chain is None  # else it jumps with its carriers, and its targets take the frame to follow
        self.is_animated = bool(self._mover or self._weighed) or is_animated(obj)
        self._last: tuple[Trajectory | None, tuple[float, ...], ClothInputs] | None = None

    def __call__(self, depsgraph: Depsgraph) -> ClothInputs:
        keyed = deforming_settings(self._obj.evaluated_get(depsgraph))
        trajectory = self._mover.trajectory if self._mover else None
        settings = tuple(getattr(keyed, name) for name in self._keyed)
        weights = self._weighed.weights(depsgraph, keyed.pin_group, "Pin Group") if self._weighed else None
        weights = None if weights is None else np.maximum(weights, self._tied_weights)
        last = self._last
        if not (last and last[0] is trajectory and last[1] == settings and np.all(last[2].pin_weights == weights)):
            pins = self._pins()
            detour = pins if pins.cut or len(pins.samples) > 1 else None
            given = dict(zip(("pin_strength", "pressure", "shrink"), settings, strict=False))
            inputs = ClothInputs(pins.end, **given, pin_trajectory=detour, pin_weights=weights, material=settings[3:])
            self._last = last = trajectory, settings, inputs
        return last[2]

    def _pins(self) -> Trajectory:
        if not (mover := self._mover):
            return Trajectory.to(self._rest)
        if mover.trajectory.cut and not self._has_cuts:
            return Trajectory.to(mover.trajectory.end)
        return of_points(self._rest, mover.trajectory, mover.knots) if mover.is_rigid else mover.trajectory
