"""Names what the artist has set up and the simulation does not use."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from bpy.types import ID, Modifier, Object, Scene

from ..objects import WET_GROUND_MARK, Cast, is_baked, owner_of, role_of
from ..properties.declare import UNITLESS_SUFFIX
from ..properties.fracture import CHUNK_SETTINGS
from ..stored.records import added_modifiers
from .animation import animated_paths, last_move, varies
from .dependencies import modifiers_above
from .motion import changes_in_place, is_animated, reshapes_as_it_moves
from .stage import Stage

_GROUPS_OF_A_SOURCE = ("body", "rigid", "destruction")
_SCALES = ("scale", "delta_scale")
_TRANSFORMS = ("location", "rotation_", *_SCALES)
# They change how a mesh is shaded or what it emits, and move no vertex.
_LOOKS = {
    *("WEIGHTED_NORMAL", "NORMAL_EDIT", "UV_PROJECT", "UV_WARP", "DATA_TRANSFER", "EDGE_SPLIT", "TRIANGULATE"),
    *("PARTICLE_SYSTEM", "COLLISION", "DYNAMIC_PAINT"),
}


def unused_input_warnings(stage: Stage, everyone: Cast) -> Iterator[str]:
    """`everyone` includes those that are excluded from the view layer."""
    cast, scene = stage.cast, stage.scene
    yield from _other_view_layers(stage, everyone)
    for data in (scene, *(obj for obj in cast.everyone() if obj.animation_data and not is_baked(obj))):
        yield from _keys_on_fixed_settings(data)
    for obj in (*cast.live("RIGID"), *cast.live("FRACTURE"), *cast.live("VEHICLE")):
        yield from _changes_of_a_solid(obj)
    for body in cast.live("RIGID"):
        for part in (each for each in cast.parts.get(body, ()) if _moves_on(each, body)):
            yield (
                f'"{part.name}" moves on "{body.name}", but collides where it sits at the start. '
                "Make it a body of its own on a joint, or clear its animation."
            )
    for source in cast.live("FRACTURE"):
        yield from _edits_of_chunks(cast.members.get(source, []))
    for pond in cast.live("WATER"):
        if (
            last_move(pond, scene) is not None
            or _is_scaled_over_time(pond)
            or changes_in_place(pond, modifiers_above(pond))
        ):
            yield (
                f'"{pond.name}" is animated, but its water stays where it is at the start. '
                "Key its Current, or move a collider through it."
            )
    for obj in (*cast.deforming(), *cast.live("WATER")):
        yield from _render_detail_of_a_surface(obj, scene)
    for obj in (*cast.by_role["COLLIDER"], *cast.live("RIGID"), *cast.live("VEHICLE")):
        yield from _render_detail_of_a_solid(obj)
    yield from _rigid_body_constraints(scene)


def _other_view_layers(stage: Stage, everyone: Cast) -> Iterator[str]:
    """A view layer is also a render pass, and what is left out of one pass may well be meant to act."""
    left_out = set(everyone.everyone()).difference(stage.cast.everyone())
    for layer in (each for each in stage.scene.view_layers if each.use and left_out):
        if shown := sorted({owner_of(obj).name for obj in left_out.intersection(everyone.acting(layer).everyone())}):
            yield (
                f'{_some(shown)} is rendered in the view layer "{layer.name}", but does not act: it is excluded from '
                f'"{stage.clock.view_layer.name}". Work in a view layer that has everything.'
            )
            return


def _keys_on_fixed_settings(data: ID) -> Iterator[str]:
    for path in sorted(each for each in animated_paths(data) if each.startswith("flotsam.")):
        holder, _, name = path.rpartition(".")
        try:
            setting = data.path_resolve(holder).bl_rna.properties.get(name)
        except ValueError:
            continue
        if setting and not setting.is_animatable:
            yield f'{setting.name} of "{data.name}" takes no keys or drivers, so they are ignored. Clear them.'


def _changes_of_a_solid(obj: Object) -> Iterator[str]:
    if _is_scaled_over_time(obj):
        yield (
            f'"{obj.name}" changes its scale, but collides at the size that it has at the start. '
            "Clear that animation, or make it a collider."
        )
    if role_of(obj) != "FRACTURE" and changes_in_place(obj):
        effect = "keeps" if role_of(obj) == "RIGID" and reshapes_as_it_moves(obj) else "collides with"
        yield (
            f'"{obj.name}" has a rig, shape keys or modifiers that may change it over time, but as a solid it {effect} '
            "the shape that it has at the start. Apply them, or make it a collider."
        )


def _moves_on(part: Object, body: Object) -> bool:
    return part != body and (varies(part, _TRANSFORMS) or _moves_on(part.parent, body))


def _is_scaled_over_time(obj: Object | None) -> bool:
    return obj is not None and (varies(obj, _SCALES) or _is_scaled_over_time(obj.parent))


def _edits_of_chunks(chunks: list[Object]) -> Iterator[str]:
    edits: dict[str, list[str]] = {}
    for chunk in chunks:
        if chunk.modifiers and any(each.show_viewport and each.type not in _LOOKS for each in chunk.modifiers):
            edits.setdefault("collides without its modifiers. Apply them", []).append(chunk.name)
        if chunk.constraints or (is_animated(chunk) and varies(chunk, _TRANSFORMS)):
            edits.setdefault("does not follow its own keys or constraints. Animate its source", []).append(chunk.name)
        for name in _set_on(chunk):
            edits.setdefault(f"takes its {name} from its source. Set it there", []).append(chunk.name)
    for complaint, names in edits.items():
        yield f"The chunk {_some(names)} {complaint}."


def _set_on(chunk: Object) -> Iterator[str]:
    """The labels of the settings that were changed on the chunk itself, and that only a whole object can have."""
    settings = chunk.flotsam
    for group in (getattr(settings, name) for name in _GROUPS_OF_A_SOURCE if settings.is_property_set(name)):
        yield from (label for name, label in _shared_settings(type(group)) if group.is_property_set(name))


@cache
def _shared_settings(group: Any) -> list[tuple[str, str]]:
    offered = (each for each in group.bl_rna.properties if not (each.is_readonly or each.is_hidden))
    own = ("name", *CHUNK_SETTINGS)
    return [
        (each.identifier, each.name)
        for each in offered
        if not (each.identifier in own or each.identifier.endswith(UNITLESS_SUFFIX))
    ]


def _render_detail_of_a_surface(obj: Object, scene: Scene) -> Iterator[str]:
    """What is above Flotsam's modifier is simulated and baked as the viewport has it."""
    own = added_modifiers(obj, "role_record")
    for modifier in (each for each in modifiers_above(obj) if each.show_render and each not in own):
        seen, rendered = _levels(modifier, scene)
        if not modifier.show_viewport or rendered > seen:
            lost = f"{rendered} render levels" if modifier.show_viewport else "effect in renders"
            yield (
                f'"{obj.name}" is simulated as the viewport shows it, so its modifier "{modifier.name}" loses its '
                f"{lost}. Move it below the Flotsam modifier, or set it alike for the viewport."
            )


def _levels(modifier: Modifier, scene: Scene) -> tuple[int, int]:
    """Of subdivision, in the viewport and in a render."""
    if modifier.type not in ("SUBSURF", "MULTIRES"):
        return 0, 0
    render, seen, rendered = scene.render, modifier.levels, modifier.render_levels
    if not render.use_simplify:
        return seen, rendered
    return min(seen, render.simplify_subdivision), min(rendered, render.simplify_subdivision_render)


def _render_detail_of_a_solid(obj: Object) -> Iterator[str]:
    """Further levels of subdivision hardly move a surface, but the first does."""
    for modifier in (each for each in obj.modifiers if each.show_render and each.type not in _LOOKS):
        is_smoothing = modifier.type == "MULTIRES" or getattr(modifier, "subdivision_type", "") == "CATMULL_CLARK"
        is_ours = WET_GROUND_MARK in (getattr(modifier, "node_group", None) or ())  # it moves nothing
        if not (modifier.show_viewport or is_ours) or (is_smoothing and modifier.render_levels and not modifier.levels):
            yield (
                f'"{obj.name}" collides as the viewport shows it, without its modifier "{modifier.name}". '
                "Show that in the viewport too."
            )


def _rigid_body_constraints(scene: Scene) -> Iterator[str]:
    world = scene.rigidbody_world
    for holder in world.constraints.all_objects if world and world.constraints else ():
        constraint = holder.rigid_body_constraint
        ends = (constraint.object1, constraint.object2) if constraint and constraint.enabled else ()
        if end := next((obj for obj in ends if role_of(obj) not in ("NONE", "COLLIDER")), None):
            yield (
                f'The rigid body constraint "{holder.name}" is Blender\'s own, and does not hold "{end.name}". '
                "Click Convert Blender Physics to make it a joint."
            )


def _some(names: list[str]) -> str:
    return f'"{names[0]}"' + (f" (and {len(names) - 1:,} more)" if len(names) > 1 else "")
