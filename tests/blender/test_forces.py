"""Force fields as Blender's own particles feel them, and what cannot be followed."""

import bpy
import numpy as np
import pytest
from flotsam.addon.objects import Cast
from flotsam.addon.read.clock import Clock
from flotsam.addon.read.forces import field_warnings, read_fields
from flotsam.addon.read.stage import Stage
from flotsam.core.scene.air import Air
from flotsam.core.scene.pull import field_pulls

LIMITS = {"use_min_distance": True, "distance_min": 0.7, "use_max_distance": True, "distance_max": 2.5}
RADIAL = {"use_radial_min": True, "use_radial_max": True, "radial_falloff": 0.5}


def field(kind, **settings):
    bpy.ops.object.effector_add(type=kind, location=(0.3, -0.2, 0.4), rotation=(0.4, 0.9, 0.2))
    for name, value in settings.items():
        setattr(bpy.context.object.field, name, value)
    return bpy.context.object


def as_read(obj):
    scene = bpy.context.scene
    with Clock(scene) as clock:
        stage = Stage(scene, clock, Cast(scene))
        return read_fields([obj], stage, stage.depsgraph)


def blender_s_particles():
    """Their places, velocities and accelerations in one Euler step."""
    scene, mesh = bpy.context.scene, bpy.data.meshes.new("Points")
    scene.use_gravity = False
    mesh.from_pydata(np.random.default_rng(0).uniform(-3, 3, (200, 3)).tolist(), [], [])
    emitter = bpy.data.objects.new("Emitter", mesh)
    scene.collection.objects.link(emitter)
    settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.frame_start, settings.frame_end = 200, 1, 1
    settings.emit_from, settings.use_emit_random, settings.integrator = "VERT", False, "EULER"
    settings.normal_factor, settings.factor_random = 0, 1
    states = []
    for frame in (1, 2, 3):
        scene.frame_set(frame)
        particles = emitter.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems[0].particles
        states.append(np.array([(tuple(each.location), tuple(each.velocity)) for each in particles]))
    return states[1][:, 0], states[1][:, 1], (states[2][:, 1] - states[1][:, 1]) / settings.timestep


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("FORCE", {"falloff_power": 2, **LIMITS}),
        ("FORCE", {"shape": "LINE", "z_direction": "POSITIVE", "flow": 0.5, "falloff_power": 1}),
        ("FORCE", {"shape": "PLANE", "falloff_type": "TUBE", "radial_min": 1, "radial_max": 2, **RADIAL, **LIMITS}),
        ("FORCE", {"falloff_type": "CONE", "radial_min": 20, "radial_max": 70, **RADIAL}),
        ("FORCE", {"use_gravity_falloff": True, "z_direction": "NEGATIVE"}),
        ("VORTEX", {"falloff_power": 1, **LIMITS}),
        ("VORTEX", {"shape": "POINT", "inflow": 0.3}),
        ("DRAG", {"linear_drag": 0.4, "quadratic_drag": 0.4, "falloff_power": 1}),
        ("HARMONIC", {"rest_length": 1, "harmonic_damping": 0.3, "falloff_power": 1, **LIMITS}),
        ("HARMONIC", {"shape": "PLANE"}),
    ],
)
def test_a_field_pulls_as_it_does_on_blender_s_particles(kind, settings):
    fields = as_read(field(kind, strength=1.5, **settings))
    points, velocities, expected = blender_s_particles()
    pulls, rates = field_pulls(fields, points, velocities, 0.0)
    assert np.abs(expected).max() > 0.3
    assert pulls - rates[:, None] * velocities == pytest.approx(expected, abs=5e-3)


def test_a_wind_blows_where_it_pushes_blender_s_particles():
    bpy.context.scene.flotsam.gusts = 0
    fields = as_read(field("WIND", strength=3, flow=0, falloff_power=1, z_direction="POSITIVE", **LIMITS))
    points, _, expected = blender_s_particles()
    assert expected.any() and Air(fields).velocities(points) == pytest.approx(expected, abs=1e-3)


def test_drag_is_as_its_settings_are_labelled():
    fields = as_read(field("DRAG", linear_drag=0.5, quadratic_drag=0.1))
    assert field_pulls(fields, np.zeros((1, 3)), np.array([(0, 3, 0)]), 0.0)[1] == pytest.approx([0.5 + 0.1 * 3])


def test_a_field_in_the_shape_of_a_mesh_is_named():
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.forcefield_toggle()
    bpy.context.object.field.shape = "POINTS"
    assert '"Cube" acts from its origin' in next(field_warnings([bpy.context.object]))


def test_gusts_come_from_the_scene_and_from_the_noise():
    assert as_read(field("WIND")).gusts == pytest.approx([0.14])
    bpy.context.scene.flotsam.gusts = 0
    assert as_read(field("WIND", noise=1)).gusts == pytest.approx([0.25])


@pytest.mark.parametrize(
    ("kind", "settings", "word"),
    [
        ("MAGNET", {}, "Magnetic"),
        ("WIND", {"use_absorption": True}, "Absorption"),
        ("WIND", {"flow": 3}, "Flow"),
        ("DRAG", {"linear_drag": -1}, "negative"),
    ],
)
def test_what_cannot_be_followed_is_named(kind, settings, word):
    obj = field(kind, **settings)
    (warning,) = field_warnings([obj, field("WIND"), field("VORTEX")])
    assert word in warning and f'"{obj.name}"' in warning
