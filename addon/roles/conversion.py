"""Takes over a scene's Blender rigid bodies, cloth and colliders.

Blender's own settings stay on each object. They are switched off in its role record, so Remove switches them on again.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.errors import FlotsamError
from ..blender.curves import curves_of
from ..blender.units import metres_in_a_unit
from ..objects import role_of
from ..read.animation import animated_paths
from ..read.mesh import local_positions, mesh_triangles, world_matrix
from ..stored.notices import listed
from ..stored.preview_modifier import find_preview
from ..stored.records import Recorder, restore
from .conversion_of_constraints import constraint_problem, convert_constraint
from .role import check_free_for, give_role, take_role

_OTHER_PHYSICS = {"SOFT_BODY": "Soft bodies", "FLUID": "Fluids", "PARTICLE_SYSTEM": "Particles"}
_RELEASE_PATHS = ("rigid_body.kinematic", "rigid_body.enabled")

Switches = list[tuple[Any, str, Any]]  # a holder, its setting, and the value that switches it off


class Conversion:
    """Converts all that it can. `notes()` then says what it could not carry."""

    def __init__(self, scene: Scene, depsgraph: Depsgraph) -> None:
        self._scene, self._depsgraph = scene, depsgraph
        self._notes: dict[str, list[str]] = {}  # and the objects that each is about
        self._converted: list[Object] = []

    def run(self) -> Counter[str]:
        """Returns how many objects got each role."""
        try:
            self._convert_all()
        except BaseException:
            take_role(self._scene, self._converted)
            raise
        return Counter(map(role_of, self._converted))

    def notes(self) -> list[str]:
        return [f"{listed(names)}: {note}" if names else note for note, names in self._notes.items()]

    def _note(self, obj: Object | None, note: str) -> None:
        self._notes.setdefault(note, []).extend([f'"{obj.name}"'] if obj else [])

    def _convert_all(self) -> None:
        scene, world = self._scene, self._scene.rigidbody_world
        objects = list(scene.objects)
        members, holders = (
            set(each.all_objects if each else ()) for each in (world and world.collection, world and world.constraints)
        )
        had_start = scene.flotsam.has_start
        others = [
            (obj, each) for obj in objects for each in obj.modifiers if each.type in _OTHER_PHYSICS and _moves(each)
        ]
        for obj, modifier in others:
            self._note(obj, f"{_OTHER_PHYSICS[modifier.type]} stay with Blender.")
        for obj in objects:
            cloth = _modifier(obj, "CLOTH")
            body = obj.rigid_body if obj in members and not _is_part_of_a_compound(obj) else None
            # Blender's particles and soft bodies still need their colliders.
            collision = [(obj.collision, "use", False)] if _collides(obj) and not others else []
            if cloth:
                self._take(obj, "CLOTH", collision + _hidden(cloth), self._carry_cloth)
            elif body and _is_ever_dynamic(obj):
                self._take(obj, "RIGID", collision + _made_passive(body), self._carry_body)
            elif role_of(obj) == "NONE" and (body or _collides(obj)):
                self._take(obj, "COLLIDER", collision + (_made_passive(body) if body else []), self._carry_collider)
        for obj in (each for each in objects if each in holders):
            if obj.rigid_body_constraint and obj.rigid_body_constraint.enabled and role_of(obj) != "JOINT":
                self._convert_constraint(obj)
        if self._converted and world and members:
            self._carry_bounce()
            self._carry_world(world, had_start)

    def _take(self, obj: Object, role: str, switches: Switches, carry: Callable[[Object], None]) -> None:
        was_switched_on = role_of(obj) == role
        try:
            check_free_for(obj, role)
            if was_switched_on:
                raise FlotsamError(f'"{obj.name}" has a Flotsam role too. Click Remove first.')
        except FlotsamError as error:
            self._note(None, f"Not converted: {error}")
            return
        recorder = Recorder(obj, "role_record")
        for holder, name, value in switches:
            recorder.set(holder, name, value)
        try:
            give_role(self._scene, [obj], role)
        except FlotsamError as error:
            restore([obj], "role_record")
            self._note(None, f"Not converted: {error}")
            return
        self._converted.append(obj)
        carry(obj)

    def _convert_constraint(self, holder: Object) -> None:
        if problem := constraint_problem(holder):
            self._note(holder, f"Not converted: {problem}.")
            return
        for note in convert_constraint(self._scene, holder, self._converted.append):
            self._note(holder, note)

    def _carry_body(self, obj: Object) -> None:
        own, body, rigid = obj.rigid_body, obj.flotsam.body, obj.flotsam.rigid
        self._carry_surface(obj)
        wanted = own.mass / max(_volume(obj, self._depsgraph, metres_in_a_unit(self._scene)), 1e-30)
        body.density = min(wanted, 1e30)
        if not np.isclose(body.density, wanted, rtol=1e-4):
            self._note(obj, "The mass needs a density beyond Flotsam's range, so it has the nearest.")
        rigid.shape = "MESH" if own.collision_shape in ("MESH", "COMPOUND") else "HULL"
        held = _kinematic_frames(obj, self._scene)
        rigid.keyframed = bool(held and held[0])
        if rigid.keyframed:
            rigid.release_frame = _start(self._scene) + (held.index(False) if False in held else len(held)) - 1
        if any(now and not before for before, now in zip(held, held[1:], strict=False)):
            self._note(obj, "Once let go, a body cannot go back to its animation.")
        if own.use_deactivation and own.use_start_deactivated:
            self._note(obj, "Start Deactivated is not carried. Hold it with a joint that breaks, or with Keyframed.")
        if not all(_is_default(own, name) for name in ("linear_damping", "angular_damping")):
            self._note(obj, "Damping is not carried. Raise Air Drag to slow it.")

    def _carry_collider(self, obj: Object) -> None:
        if obj.rigid_body:
            self._carry_surface(obj)

    def _carry_surface(self, obj: Object) -> None:
        own, body = obj.rigid_body, obj.flotsam.body
        body.friction = own.friction**2  # Blender multiplies those of two bodies, and Flotsam takes the root of that
        if own.collision_shape not in ("MESH", "CONVEX_HULL", "COMPOUND"):
            self._note(obj, "It collides by its mesh, and not as a box, sphere or the like.")
        if own.collision_collections[:] != (True, *[False] * 19):
            self._note(obj, "Collision Collections are not carried: it meets everything.")
        if any(path.startswith("rigid_body.") and path not in _RELEASE_PATHS for path in animated_paths(obj)):
            self._note(obj, "Keys on mass, friction and the like are not carried.")

    def _carry_bounce(self) -> None:
        """Blender multiplies those of two bodies, and Flotsam takes the larger. The bounce on the ground is kept."""
        solids = [obj for obj in self._converted if obj.rigid_body and role_of(obj) in ("RIGID", "COLLIDER")]
        grounds = [obj for obj in solids if role_of(obj) == "COLLIDER"]
        ground = max(grounds, key=lambda obj: obj.dimensions.length, default=None)
        for obj in solids:
            bounce = obj.rigid_body.restitution * (ground or obj).rigid_body.restitution
            obj.flotsam.body.restitution = bounce if role_of(obj) == "RIGID" else 0
        values = {obj.rigid_body.restitution for obj in solids}
        if len(values) > 1 and sum(obj.rigid_body.restitution > 0 for obj in solids) > 1:
            against = f'"{ground.name}"' if ground else "its like"
            self._note(None, f"Each body bounces on everything as it did on {against}.")

    def _carry_cloth(self, obj: Object) -> None:
        modifier, cloth = next(each for each in obj.modifiers if each.type == "CLOTH"), obj.flotsam.cloth
        own, modifiers = modifier.settings, list(obj.modifiers)
        obj.modifiers.move(modifiers.index(find_preview(obj)), modifiers.index(modifier) + 1)
        cloth.pin_group = own.vertex_group_mass if own.vertex_group_mass in obj.vertex_groups else ""
        cloth.sewing, cloth.shrink = own.use_sewing_springs, own.shrink_min
        cloth.self_collision = modifier.collision_settings.use_self_collision
        cloth.pressure = own.uniform_pressure_force if own.use_pressure else 0
        self._note(obj, "Mass, stiffness and pressure in Blender's cloth depend on its mesh. Choose a fabric preset.")
        cloth.rest_key = own.rest_shape_key.name if own.rest_shape_key else ""
        if own.use_internal_springs or own.use_dynamic_mesh:
            self._note(obj, "Internal Springs and Dynamic Mesh are not carried.")
        if any(path.startswith(modifier.path_from_id()) for path in animated_paths(obj)):
            self._note(obj, "Keys on cloth settings are not carried.")
        if modifier.point_cache.frame_start != _start(self._scene):
            self._note(obj, "It starts with everything else, at Flotsam's Start Frame.")

    def _carry_world(self, world: Any, had_start: bool) -> None:
        settings = self._scene.flotsam
        if had_start and (settings.start_frame, settings.time_scale) != (
            world.point_cache.frame_start,
            world.time_scale,
        ):
            self._note(None, "The Rigid Body World's start and speed are not carried: Flotsam's are set already.")
        elif not had_start:
            settings.start_frame, settings.time_scale = world.point_cache.frame_start, world.time_scale
        if any(path.startswith("rigidbody_world") for path in animated_paths(self._scene)):
            self._note(None, "Keys on the Rigid Body World are not carried. Key Flotsam's Time Scale.")
        if not all(_is_default(world.effector_weights, name) for name in ("gravity", "all")):
            self._note(None, "The Rigid Body World's field weights are not carried.")


def _modifier(obj: Object, kind: str) -> Any:
    return next(
        (each for each in obj.modifiers if each.type == kind and (each.show_viewport or each.show_render)), None
    )


def _collides(obj: Object) -> bool:
    return any(each.type == "COLLISION" for each in obj.modifiers) and obj.collision.use


def _moves(modifier: Any) -> bool:
    system = getattr(modifier, "particle_system", None)
    return not system or system.settings.type != "HAIR" or system.use_hair_dynamics


def _hidden(modifier: Any) -> Switches:
    return [(modifier, "show_viewport", False), (modifier, "show_render", False)]


def _made_passive(body: Any) -> Switches:
    """Unlike Dynamic and Animated, the type is hardly ever keyed."""
    return [(body, "type", "PASSIVE"), (body, "enabled", False)]


def _is_part_of_a_compound(obj: Object) -> bool:
    return bool(obj.parent and obj.parent.rigid_body and obj.parent.rigid_body.collision_shape == "COMPOUND")


def _is_ever_dynamic(obj: Object) -> bool:
    body = obj.rigid_body
    is_keyed = any(curve.data_path in _RELEASE_PATHS for curve in curves_of(obj))
    return body.type == "ACTIVE" and (is_keyed or (body.enabled and not body.kinematic))


def _start(scene: Scene) -> int:
    return scene.rigidbody_world.point_cache.frame_start if scene.rigidbody_world else scene.flotsam.start_frame


def _kinematic_frames(obj: Object, scene: Scene) -> list[bool]:
    """Whether it follows its animation, at each frame from the start. Empty if that is not keyed."""
    curves = {curve.data_path: curve for curve in curves_of(obj) if curve.data_path in _RELEASE_PATHS}

    def held() -> Iterator[bool]:
        for frame in range(_start(scene), scene.frame_end + 1):
            kinematic, enabled = (
                curves[path].evaluate(frame) if path in curves else default
                for path, default in zip(_RELEASE_PATHS, (0, 1), strict=True)
            )
            yield kinematic > 0.5 or enabled < 0.5

    return list(held()) if curves else []


def _volume(obj: Object, depsgraph: Depsgraph, metres: float) -> float:
    """As the solver weighs it, with the parts of a compound."""
    from ...core.rigid.shapes.mass import measure_meshes  # late: it brings in numba

    volume = 0.0
    for part in (obj, *(each for each in obj.children if each.rigid_body and _is_part_of_a_compound(each))):
        mesh, matrix = part.evaluated_get(depsgraph).data, world_matrix(part, depsgraph, metres)
        if part.type == "MESH" and mesh.polygons:
            vertices, triangles = local_positions(mesh) @ matrix[:3, :3].T, mesh_triangles(mesh)
            volume += measure_meshes(vertices, triangles, np.array([0, len(vertices)]), np.array([0, len(triangles)]))[
                0
            ][0]
    return float(volume)


def _is_default(settings: Any, name: str) -> bool:
    default = 1.0 if settings.bl_rna.identifier == "EffectorWeights" else settings.bl_rna.properties[name].default
    return bool(np.isclose(getattr(settings, name), default))
