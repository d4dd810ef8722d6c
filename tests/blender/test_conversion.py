"""Convert takes over Blender's own physics, which is also the reference for what each setting means."""

import bpy
import numpy as np
import pytest
from flotsam.addon.session import session_of
from flotsam.sample_blends.scenes import kit
from observe import inventory, played, sheet, shown

ops = bpy.ops.flotsam
LAST = 25


def body(name, at, kind="ACTIVE", size=0.2, **settings):
    obj = kit.box(name, size, at)
    kit.select(obj)
    bpy.ops.rigidbody.object_add(type=kind)
    for setting, value in {"linear_damping": 0, "angular_damping": 0, **settings}.items():
        setattr(obj.rigid_body, setting, value)
    return obj


def constrain(kind, first, second, holder=None, **settings):
    if holder:
        kit.select(holder)
    else:
        bpy.ops.object.empty_add()
    bpy.ops.rigidbody.constraint_add(type=kind)
    for setting, value in {"object1": first, "object2": second, **settings}.items():
        setattr(bpy.context.object.rigid_body_constraint, setting, value)
    return bpy.context.object


def motion(obj):
    return played(obj, range(1, LAST + 1))


def limits(**axes):
    ends = {
        f"limit_{axis}_{end}": pair[side] for axis, pair in axes.items() for side, end in enumerate(("lower", "upper"))
    }
    return ends | {f"use_limit_{axis}": True for axis in axes}


def remove_all():
    kit.select(*bpy.context.scene.objects)
    ops.remove()


PINNED = {f"lin_{axis}": (0, 0) for axis in "xyz"}
RANGE = (-0.2, 0.6)
# The type, gravity, the body's place, and the constraint's settings.
CONSTRAINTS = {
    "fixed": ("FIXED", (0, 0, -9), (1, 0, 0), {}),
    "point": ("POINT", (0, 0, -1), (1, 0, 0), {}),
    "hinge": ("HINGE", (0, 9, -9), (1, 0, 0), limits(ang_z=RANGE)),
    "slider": ("SLIDER", (9, 0, -9), (1, 0, 0), limits(lin_x=RANGE)),
    "piston": ("PISTON", (9, 0, 9), (0, 1, 0), limits(ang_x=RANGE, lin_x=RANGE)),
    "generic": ("GENERIC", (0, 9, 0), (1, 0, 0), limits(ang_z=RANGE, **PINNED)),
    "spring": (
        "GENERIC_SPRING",
        (0, 0, -9),
        (0, 0, 0),
        {"use_spring_z": True, "spring_stiffness_z": 40, "spring_damping_z": 12},
    ),
    "turning motor": ("MOTOR", (0, 0, 0), (0, 0, 0), {"use_motor_ang": True, "motor_ang_target_velocity": 2}),
    "weak motor": ("MOTOR", (0, 0, 0), (0, 0, 0), {"use_motor_lin": True, "motor_lin_target_velocity": 9}),
    "holding": ("FIXED", (0, 0, -1), (0, 0, 0), {"use_breaking": True, "breaking_threshold": 0.005}),
    "breaking": ("FIXED", (0, 0, -1), (0, 0, 0), {"use_breaking": True, "breaking_threshold": 0.003}),
}


@pytest.mark.parametrize("case", CONSTRAINTS)
def test_a_constraint_ends_where_it_does_in_blender(scene, case):
    kit.timeline(LAST)
    kind, scene.gravity, at, settings = CONSTRAINTS[case]
    moved = body("Moved", at)
    constrain(kind, body("Mount", (0, 0, 5), "PASSIVE"), moved, **settings)
    expected = motion(moved)[-1]
    ops.convert_physics()
    ops.bake()
    assert np.abs(shown(moved, LAST) - expected).max() < 0.05  # Blender's limits give way by a centimetre or two


@pytest.mark.smoke
def test_remove_gives_blender_its_scene_back(scene):
    kit.timeline(LAST)
    ground, crate, door = (
        body("Ground", (0, 0, -2), "PASSIVE", (9, 9, 1)),
        body("Crate", (3, 0, 0)),
        body("Door", (1, 0, 0)),
    )
    ground.modifiers.new("Collision", "COLLISION")
    constrain("POINT", ground, door)
    constrain("SLIDER", ground, crate, holder=crate)
    cloth = sheet()
    cloth.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Pin"
    cloth.modifiers.new("Smooth", "SUBSURF")
    before, own = inventory(), [motion(obj) for obj in (crate, door, cloth)]

    ops.convert_physics()
    assert [obj.flotsam.role for obj in (ground, crate, cloth)] == ["COLLIDER", "RIGID", "CLOTH"]
    assert cloth.flotsam.cloth.pin_group == "Pin" and cloth.modifiers.keys() == ["Cloth", "Flotsam", "Smooth"]
    with pytest.raises(RuntimeError, match="no Blender physics"):
        ops.convert_physics()
    ops.bake()
    remove_all()
    assert inventory() == before and ground.collision.use
    for obj, expected in zip((crate, door, cloth), own, strict=True):
        assert np.allclose(motion(obj), expected, atol=1e-4), obj.name


def test_mass_release_and_start_are_carried(scene):
    crate = body("Crate", (0, 0, 2), mass=50, friction=0.9)
    crate.scale = (2, -3, 1)
    kit.keyframes(crate.rigid_body, "kinematic", {5: True, 12: False})
    scene.rigidbody_world.point_cache.frame_start = 5
    paddle = body("Paddle", (3, 0, 0), kinematic=True)
    ops.convert_physics()
    assert (crate.flotsam.body.density * 0.2**3 * 6, crate.flotsam.body.friction) == pytest.approx((50, 0.81))
    assert (crate.flotsam.rigid.keyframed, crate.flotsam.rigid.release_frame, scene.flotsam.start_frame) == (
        True,
        11,
        5,
    )
    assert paddle.flotsam.role == "COLLIDER"
    scene.frame_set(6)
    assert not session_of(scene).error


@pytest.mark.parametrize("friction", [0.4, 0.9])
def test_a_crate_slides_as_far_as_in_blender(scene, friction):
    kit.timeline(LAST)
    scene.gravity = (3, 0, -9)
    body("Ground", (0, 0, -0.5), "PASSIVE", (20, 20, 1), friction=0.5, restitution=1)
    crate = body("Crate", (0, 0, 0.25), size=(1, 1, 0.5), friction=friction)
    expected = motion(crate)[-1]
    ops.convert_physics()
    assert crate.flotsam.body.restitution == 0
    assert np.abs(shown(crate, LAST) - expected).max() < 0.05


def test_what_cannot_be_carried_is_listed_and_stays_blenders(capfd):
    body("Crate", (0, 0, 2), use_deactivation=True, use_start_deactivated=True)
    flat = body("Flat", (2, 0, 2))
    flat.scale.z = 0
    loose = constrain("FIXED", None, flat)
    kit.box("Jelly", 1, (5, 0, 0)).modifiers.new("Soft", "SOFT_BODY")
    ops.convert_physics()
    said = "".join(capfd.readouterr())
    assert all(
        words in said for words in ('"Crate": Start Deactivated', '"Flat" is scaled', '"Jelly": Soft', "no two bodies")
    )
    assert flat.rigid_body.type == "ACTIVE" and flat.flotsam.role == "NONE" and loose.rigid_body_constraint.enabled
