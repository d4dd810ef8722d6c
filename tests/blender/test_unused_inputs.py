"""What the artist has set up works, or is named."""

import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.blender.curves import editable_curves
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.shapes import link
from observe import hang, inventory, played, sheet, shown


def warnings():
    kit.timeline(10)
    return BakeJob(bpy.context.scene).check().warnings


def cached(obj, kind, path):
    if kind in ("MDD", "PC2"):
        modifier = obj.modifiers.new("Motion", "MESH_CACHE")
        modifier.cache_format, modifier.filepath = kind, str(path)
        return modifier
    bpy.ops.cachefile.open(filepath=str(path))
    is_modifier = kind == "MESH_SEQUENCE_CACHE"
    reader = obj.modifiers.new("Motion", kind) if is_modifier else obj.constraints.new(kind)
    reader.cache_file = bpy.data.cache_files[0]
    return reader


@pytest.mark.parametrize("kind", ["MDD", "PC2", "MESH_SEQUENCE_CACHE", "TRANSFORM_CACHE"])
@pytest.mark.parametrize("behind", ["itself", "parent", "target"])
def test_a_missing_cache_file_stops_the_bake(tmp_path, kind, behind):
    cape, other = sheet("Cape"), kit.box("Body", 1)
    reader = cached(cape if behind == "itself" else other, kind, tmp_path / "gone.abc")
    if behind == "parent":
        cape.parent = other
    elif behind == "target":
        cape.modifiers.new("Fit", "SHRINKWRAP").target = other
    hang(cape)
    with pytest.raises(RuntimeError, match=r'"Cape" takes its motion.*gone\.abc'):
        bpy.ops.flotsam.bake()
    setattr(reader, "mute" if kind == "TRANSFORM_CACHE" else "show_viewport", kind == "TRANSFORM_CACHE")
    assert BakeJob(bpy.context.scene).check()


def slide(obj):
    kit.keyframes(obj, "location", {1: (0, 0, 0), 7: (3, 0, 0)}, linear=True)
    return obj


def by_nla(crate):
    animation = slide(crate).animation_data
    animation.nla_tracks.new().strips.new("Slide", 1, animation.action)
    animation.action = None


def by_parent(crate):
    crate.parent = link("Middle", None)
    crate.parent.parent = slide(link("Top", None))


def by_keyframed_body(crate):
    crate.parent = kit.make("rigid", slide(kit.reshape(kit.box("Truck", 1), lambda points: points + (0, 9, 0))))


def by_constraint(crate):
    crate.constraints.new("COPY_LOCATION").target = slide(link("Target", None))


def by_driver(crate):
    variable = crate.driver_add("location", 0).driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = slide(link("Target", None)), "location.x"
    crate.animation_data.drivers[0].driver.type = "SUM"


@pytest.mark.parametrize("mover", [by_nla, by_parent, by_keyframed_body, by_constraint, by_driver])
def test_any_animation_is_followed_to_its_end_and_then_lets_go(scene, mover):
    kit.timeline(13)
    scene.use_gravity, crate = False, kit.box("Crate", 1)
    mover(crate)
    settings = kit.make("rigid", crate, density=20_000).flotsam.rigid
    assert settings.keyframed and settings.release_frame == 7
    for _ in ("preview", "bake"):
        assert played(crate, [4, 13])[..., 0].mean(axis=1) == pytest.approx([1.5, 6], abs=0.02)
        bpy.ops.flotsam.bake()
    settings.keyframed = False
    assert any(each.startswith('"Crate" has') and "ignores" in each for each in warnings())


def test_an_endless_driver_is_followed_to_the_end_of_the_scene():
    kit.timeline(40)
    crate, still = kit.box("Crate", 1), kit.box("Still", 1, (0, 5, 0))
    crate.driver_add("location", 0).driver.expression = "frame / 10"
    still.driver_add("location", 0).driver.expression = "2"
    kit.make("rigid", crate, still)
    assert crate.flotsam.rigid.release_frame == 40 and not still.flotsam.rigid.keyframed


@pytest.mark.smoke
@pytest.mark.parametrize("kind", ["HOOK", "BOOLEAN"])
def test_a_body_keeps_its_shape_when_what_shapes_it_stays_behind(kind):
    kit.timeline(13)
    body, tool = kit.box("Body", 1), kit.box("Tool", 1, (0.5, 0.5, 0.5))
    modifier = body.modifiers.new("Shape", kind)
    modifier.object = tool
    if kind == "HOOK":
        modifier.vertex_indices_set([0])
    modelled, before = shown(body, 1), inventory()
    kit.make("rigid", body, density=20_000)
    for _ in ("preview", "bake", "bake again"):
        assert shown(body, 13) == pytest.approx(modelled - (0, 0, 9.81 / 8), abs=0.02)
        bpy.ops.flotsam.bake()
    bpy.ops.flotsam.remove()
    assert inventory() == before and list(body.modifiers) == [modifier] and modifier.show_viewport
    assert shown(body, 13) == pytest.approx(modelled)


def test_a_chunk_has_its_own_density_and_other_settings_are_named(scene):
    chunks = kit.fracture(kit.box("Wall", 1), chunks=4)
    chunks[1].flotsam.body.density = 77
    scene.frame_set(2)
    pieces = session_of(scene).shot.setup.domains["rigid"].pieces
    assert [piece.name for piece in pieces if piece.density == 77] == [chunks[1].name] and not warnings()
    chunks[2].flotsam.destruction.strength = 3
    [warning] = warnings()
    assert chunks[2].name in warning and "Strength" in warning


def scale_keys():
    kit.keyframes(kit.make("rigid", kit.box("Hero", 1)), "scale", {1: (1, 1, 1), 9: (2, 2, 2)})


def shape_keys():
    hero = kit.make("rigid", kit.box("Hero", 1))
    hero.shape_key_add()
    kit.keyframes(hero.shape_key_add(), "value", {1: 0, 9: 1})


def pond_keys():
    slide(kit.make("water", kit.grid("Hero", 2, 4)))


def keys_on_friction():
    curve = editable_curves(kit.make("rigid", kit.box("Hero", 1))).new("flotsam.body.friction")
    curve.keyframe_points.insert(1, 0.3)


def keys_on_a_chunk():
    chunk = kit.fracture(kit.box("Hero", 1), chunks=3)[0]
    slide(chunk).name = "Hero"


def blenders_constraint():
    hero = kit.make("rigid", kit.box("Hero", 1))
    kit.select(link("Hinge", None))
    bpy.ops.rigidbody.world_add()
    bpy.ops.rigidbody.constraint_add()
    bpy.context.object.rigid_body_constraint.object2 = hero


def render_levels():
    hero = sheet("Hero")
    hero.modifiers.new("Finer", "SUBSURF")
    hang(hero)


def render_only_modifier():
    hang()
    kit.make("collider", kit.grid("Hero", 2, 4)).modifiers.new("Thick", "SOLIDIFY").show_viewport = False


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (scale_keys, "scale"),
        (shape_keys, "shape keys"),
        (pond_keys, "water stays"),
        (keys_on_friction, "Friction"),
        (keys_on_a_chunk, "own keys"),
        (blenders_constraint, '"Hinge"'),
        (render_levels, '"Finer"'),
        (render_only_modifier, '"Thick"'),
    ],
)
def test_what_is_not_used_is_named(build, cause):
    build()
    [warning] = warnings()
    assert '"Hero' in warning and cause in warning


def test_ordinary_habits_draw_no_warning():
    crate = kit.box("Crate", 1)
    kit.keyframes(slide(crate), "scale", {1: np.ones(3), 7: np.ones(3)})
    crate.modifiers.new("Round", "SUBSURF")
    kit.make("rigid", crate)
    hang().modifiers.new("Smooth", "SUBSURF")
    kit.keyframes(kit.make("water", kit.grid("Pond", 2, 4, (9, 0, 0))).flotsam.water, "current", {1: (0, 0), 9: (1, 0)})
    assert not warnings()
