"""What is parented to a rigid body, or instanced on it, collides and weighs with it."""

import bpy
import pytest
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.shapes import link
from observe import shown


def table():
    """1 m high, and 0.2 m above the ground."""
    kit.timeline(30)
    kit.ground()
    top, frame = kit.box("Top", (1, 1, 0.1), (0, 0, 1.15)), link("Frame", None)
    legs = [kit.box("Leg", (0.1, 0.1, 0.9), (x, y, 0.65)) for x in (-0.4, 0.4) for y in (-0.4, 0.4)]
    legs[0].scale.x = -1
    kit.parent(frame, *legs)
    kit.parent(top, frame)
    return kit.make("rigid", top, density=1000), legs


def mass(scene):
    from flotsam.core.rigid.assembly import assemble

    scene.frame_set(1)
    return assemble(session_of(scene).shot.setup.domains["rigid"].pieces)[0].mass[0]


@pytest.mark.smoke
def test_a_table_stands_on_its_legs_and_they_weigh(scene):
    top, legs = table()
    legs[1].hide_viewport = True
    assert mass(scene) == pytest.approx(136)
    assert shown(top, 30)[:, 2].max() == pytest.approx(1, abs=0.005)
    legs[2].scale.y = 2
    assert mass(scene) == pytest.approx(145)


def test_cutters_and_what_does_not_render_are_no_parts(scene):
    top, legs = table()
    kit.parent(top, cutter := kit.box("Cutter", (0.2, 0.2, 3), (0, 0, 1)))
    top.modifiers.new("Hole", "BOOLEAN").object = cutter
    legs[0].hide_render = True
    assert mass(scene) == pytest.approx(96 + 27)


def test_instances_on_a_body_are_parts(scene):
    body, stud = kit.box("Body", 2), kit.box("Stud", 0.5)
    stud.parent, body.instance_type = body, "VERTS"
    kit.make("rigid", body, density=1)
    assert mass(scene) == pytest.approx(9)


def test_the_parts_of_a_baked_body_collide():
    top, _ = table()
    kit.parent(top, kit.box("Shelf", (0.6, 0.6, 0.02), (0, 0, 0.5)))
    bpy.ops.flotsam.bake()
    book = kit.make("rigid", kit.box("Book", 0.1, (0, 0, 0.7)))
    assert shown(book, 30)[:, 2].min() == pytest.approx(0.31, abs=0.01)


def test_a_part_that_moves_is_named(scene):
    _, legs = table()
    kit.keyframes(legs[0], "scale", {1: (1, 1, 1), 9: (1, 1, 2)})
    scene.frame_set(1)
    [warning] = session_of(scene).warnings()
    assert warning.startswith('"Leg" moves on "Top"')
