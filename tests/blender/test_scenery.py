"""Colliders and fields act wherever Blender shows them, and only there."""

import bpy
import numpy as np
import pytest
from flotsam.addon.baking import BakeJob
from flotsam.addon.blender.nodes import Graph
from flotsam.addon.objects import Cast, is_baked
from flotsam.addon.read import instances
from flotsam.addon.read.clock import Clock
from flotsam.addon.read.mesh import transformed
from flotsam.addon.read.shot import Shot
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.shapes import link
from observe import inventory, shown


@pytest.fixture(autouse=True)
def crate(scene):
    kit.timeline(24)
    return kit.make("rigid", kit.box("Crate", 0.5, (0, 0, 3)))


def read(frame=1):
    """The shot, and the vertices of each of its colliders at that frame."""
    scene = bpy.context.scene
    with Clock(scene) as clock:
        shot = Shot(scene, clock, Cast(scene))
        moved = iter(shot.inputs(clock, frame - 1).colliders)
    ends = [(each, next(moved).end if each.moves else each.vertices) for each in shot.setup.colliders]
    return shot, [transformed(each.vertices, end) if each.is_rigid else end for each, end in ends]


def bounds(vertices):
    points = np.concatenate(vertices)
    return pytest.approx(np.array([points.min(axis=0), points.max(axis=0)]), abs=1e-4)


def volume(collider):
    a, b, c = collider.vertices[collider.triangles].swapaxes(0, 1)
    return np.einsum("ij,ij", a, np.cross(b, c)) / 6


def shelved(*objects, name="Set"):
    """Moves them to a collection that is in no scene."""
    collection = bpy.data.collections.new(name)
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def excluded(*objects):
    bpy.context.scene.collection.children.link(collection := shelved(*objects))
    layer = bpy.context.view_layer.layer_collection.children[collection.name]
    layer.exclude = True
    return layer


def instance_of(collection, at=(0, 0, 0), name="Holder"):
    holder = link(name, None, at)
    holder.instance_type, holder.instance_collection = "COLLECTION", collection
    return holder


def pegs():
    """Two points, 4 m apart, with no faces."""
    return kit.mesh("Pegs", [(-2, 0, 0), (2, 0, 0)], [], (0, 0, 1))


def scatter(obj, rock=None, as_instance=False, nested=False, rising=False):
    """Puts a unit cube, or the rock, on each vertex. They rise by 1 m a frame, or are each a pair, 2 m apart in Y."""
    graph = Graph("Scatter")
    if rock:
        shape = graph.add("GeometryNodeObjectInfo", {"Object": rock, "As Instance": as_instance}).outputs["Geometry"]
    else:
        shape = graph.out("GeometryNodeMeshCube")
    if nested:
        pair = graph.out("GeometryNodeMeshLine", {"Count": 2, "Offset": (0, 2, 0)})
        shape = graph.out("GeometryNodeInstanceOnPoints", {"Points": pair, "Instance": shape})
    result = graph.out("GeometryNodeInstanceOnPoints", {"Points": graph.source, "Instance": shape})
    if rising:
        lift = graph.out("ShaderNodeCombineXYZ", {"Z": graph.add("GeometryNodeInputSceneTime").outputs["Frame"]})
        result = graph.out("GeometryNodeTranslateInstances", {"Instances": result, "Translation": lift})
    obj.modifiers.new("Scatter", "NODES").node_group = graph.finish(result)
    return obj


def hide(obj, how):
    bpy.context.view_layer.update()
    obj.hide_set(how == "eye")
    obj.hide_viewport = how == "monitor"


@pytest.mark.smoke
@pytest.mark.parametrize("hiding", [None, "eye", "monitor"])
def test_nested_animated_instances_collide_and_leave_nothing_behind(hiding):
    ground = kit.make("collider", scatter(pegs(), nested=True, rising=True))
    ground.scale.x = -1
    hide(ground, hiding)
    before = inventory()
    shot, vertices = read(5)
    assert bounds(vertices) == [(-2.5, -0.5, 5.5), (2.5, 2.5, 6.5)]
    assert volume(shot.setup.colliders[0]) == pytest.approx(4) and not shot.stage.warnings
    bpy.ops.flotsam.bake()
    bpy.data.actions.remove(bpy.data.objects["Crate"].animation_data.action)
    assert inventory() == before


def test_instances_that_cannot_change_are_read_once():
    kit.make("collider", scatter(pegs()))
    assert not read()[0].is_animated


@pytest.mark.parametrize("as_instance", [False, True])
def test_a_collider_that_another_object_scatters_collides_with_its_own_settings(as_instance):
    rock = kit.make("collider", kit.box("Rock", 1), friction=0.9)
    scatter(pegs(), rock, as_instance)
    scatter(kit.mesh("Lawn", [(0, 9, 0)], []))
    excluded(rock)
    shot, vertices = read()
    assert bounds(vertices) == [(-2.5, -0.5, 0.5), (2.5, 0.5, 1.5)]
    assert [each.friction for each in shot.setup.colliders] == pytest.approx([0.9])


@pytest.mark.parametrize("hiding", [None, "eye"])
def test_instances_on_vertices_collide(hiding):
    holder, rock = pegs(), kit.box("Rock", 1)
    rock.parent, holder.instance_type = holder, "VERTS"
    hide(kit.make("collider", holder), hiding)
    assert bounds(read()[1]) == [(-2.5, -0.5, 0.5), (2.5, 0.5, 1.5)]


def test_hair_particles_collide_and_emitted_ones_are_named():
    ground = kit.make("collider", kit.grid("Ground", 2, 4))
    ground.modifiers.new("Rocks", "PARTICLE_SYSTEM")
    settings = ground.particle_systems[0].settings
    settings.type, settings.count, settings.render_type = "HAIR", 7, "OBJECT"
    settings.instance_object = kit.box("Rock", 1, (0, 0, -9))
    assert [len(each) for each in read()[1]] == [4, 7 * 8]
    settings.type = "EMITTER"
    shot, vertices = read(10)
    assert len(vertices) == 1 and 'particles of "Ground"' in shot.stage.warnings[0]


def test_instances_that_appear_or_are_too_many_are_refused(monkeypatch):
    ground = kit.mesh("Ground", [(0, 0, 0), (2, 0, 0)], [])
    kit.keyframes(ground.modifiers.new("More", "ARRAY"), "count", {1: 1, 2: 2})
    kit.make("collider", scatter(ground))
    with pytest.raises(RuntimeError, match='instances of "Ground" change in number'):
        bpy.ops.flotsam.bake()
    monkeypatch.setattr(instances, "MOST_TRIANGLES", 20)
    with pytest.raises(RuntimeError, match='instances of "Ground" come to over'):
        bpy.ops.flotsam.bake()


@pytest.mark.smoke
def test_a_hidden_collider_collides_in_nested_moving_collection_instances(scene):
    scene.unit_settings.scale_length = 0.5
    proxy, trim = kit.make("collider", kit.box("Proxy", 2, (10, 0, 0))), kit.box("Trim", 9)
    proxy.hide_viewport = True
    inner = instance_of(shelved(proxy, trim), (0, 4, 0), "Inner")
    inner.instance_collection.instance_offset = (10, 0, 0)
    outer = instance_of(shelved(inner, name="Street"))
    kit.keyframes(outer, "location", {1: (0, 0, 0), 5: (0, 0, 8)})
    assert bounds(read(5)[1]) == [(-0.5, 1.5, 3.5), (0.5, 2.5, 4.5)]


def test_a_collection_instance_made_a_collider_collides_with_all_that_it_shows():
    cutter = kit.box("Cutter", 20)
    cutter.hide_render = True
    kit.make("collider", instance_of(shelved(kit.box("Wall", 1), cutter, scatter(pegs())), (0, 5, 0)), friction=0.1)
    shot, vertices = read()
    assert bounds(vertices) == [(-2.5, 4.5, -0.5), (2.5, 5.5, 1.5)]
    assert [each.friction for each in shot.setup.colliders] == pytest.approx([0.1, 0.1])


def test_what_cannot_act_from_an_instance_is_named():
    instance_of(shelved(kit.make("rigid", kit.box("Barrel", 1)), kit.wind(5)))
    barrel, wind = read()[0].stage.warnings
    assert '"Barrel"' in barrel and '"Holder"' in barrel and '"Wind"' in wind


def test_the_background_scene_collides(scene, crate):
    floor, barrel = kit.make("collider", kit.grid("Floor", 2, 9, (0, 0, 1))), kit.make("rigid", kit.box("Barrel", 1))
    scene.background_set = bpy.data.scenes.new("Location")
    scene.background_set.collection.children.link(shelved(floor, barrel))
    assert '"Barrel"' in BakeJob(scene).run().warnings[0] and not is_baked(barrel)
    assert shown(crate, 24)[:, 2].min() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("kind", ["text", "curve"])
def test_text_and_curves_collide(kind):
    obj = link("Sign", bpy.data.curves.new("Sign", "FONT")) if kind == "text" else kit.path("Rail", np.eye(3))
    if kind == "text":
        obj.data.body = "I"
    obj.data.bevel_depth = 0.1
    kit.make("collider", obj)
    expected = len(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh().vertices)
    assert [len(each) for each in read()[1]] == [expected] and expected > 8


@pytest.mark.parametrize("switch", ["eye", "monitor", "collection", "excluded", "location"])
def test_a_field_is_switched_off_as_in_blender(switch):
    wind = kit.wind(5)
    hide(wind, switch)
    wind.field.apply_to_location = switch != "location"
    layer = excluded(wind)
    layer.exclude, layer.collection.hide_viewport = switch == "excluded", switch == "collection"
    assert (wind.session_uid in read()[0].watched) == (switch == "eye")


def test_what_is_excluded_keeps_its_bake_and_gets_none(scene, crate):
    bpy.ops.flotsam.bake()
    fallen, spare = shown(crate, 24), kit.make("rigid", kit.box("Spare", 1, (5, 0, 0)))
    layer = excluded(crate, spare, kit.make("collider", kit.grid("Floor", 2, 9)))
    hero = kit.make("rigid", kit.box("Hero", 1, (0, 0, 1)))
    assert BakeJob(scene).run().objects == ["Hero"]
    assert shown(hero, 24)[:, 2].max() < 0 and not is_baked(spare)
    layer.exclude = False
    assert shown(crate, 24) == pytest.approx(fallen)


def test_what_is_excluded_in_mid_shot_goes_back_to_its_place(scene, crate):
    kit.make("rigid", kit.box("Other", 1, (5, 0, 0)))
    modelled = shown(crate, 1)
    scene.frame_set(12)
    layer = excluded(crate)
    bpy.ops.flotsam.bake()
    assert not any(crate.delta_location)
    layer.exclude = False
    assert shown(crate, 1) == pytest.approx(modelled)


def test_excluding_and_instancing_are_noticed_in_playback(crate):
    layer = excluded(kit.make("collider", kit.grid("Floor", 2, 9)))
    assert shown(crate, 24)[:, 2].min() < -1
    layer.exclude = False
    assert shown(crate, 24)[:, 2].min() == pytest.approx(0, abs=0.01)
    instance_of(layer.collection, (0, 0, 1))
    assert shown(crate, 24)[:, 2].min() == pytest.approx(1, abs=0.01)


def test_chunks_act_without_their_source_and_not_the_reverse():
    first, second = kit.box("First", 1, (3, 0, 0)), kit.box("Second", 1, (6, 0, 0))
    kept = kit.fracture(first, chunks=4)
    excluded(first, *kit.fracture(second, chunks=4))
    shot, _ = read()
    assert len(shot.setup.domains["rigid"].pieces) == len(kept) + 1 and not shot.stage.warnings


def test_what_only_another_view_layer_shows_is_named(scene):
    excluded(kit.make("collider", kit.grid("Floor", 2, 9)))
    scene.view_layers.new("Shadows")
    [warning] = read()[0].stage.warnings
    assert '"Floor"' in warning and '"Shadows"' in warning


def test_an_ignored_collection_covers_the_instances_of_its_colliders(scene, crate):
    rocks = shelved(kit.make("collider", kit.box("Rock", 1)))
    instance_of(rocks)
    crate.flotsam.body.ignore = rocks
    shot = read()[0]
    assert shot.setup.colliders[0].ignore == (shot.setup.domains["rigid"].pieces[0].uid,)


def test_an_object_that_joins_an_ignored_collection_is_ignored_at_once(scene, crate):
    ground, ignored = kit.ground(), bpy.data.collections.new("Ignored")
    ignored.children.link(inner := bpy.data.collections.new("Inner"))
    crate.flotsam.body.ignore = ignored
    lists = []
    for edit in (inner.objects.link, inner.objects.unlink):
        scene.frame_set(1)
        edit(ground)
        scene.frame_set(1)
        lists.append(session_of(scene).shot.setup.domains["rigid"].pieces[0].ignore)
    assert lists == [(ground.flotsam.identity.uid,), ()]
