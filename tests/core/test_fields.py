"""The air that force fields move, their pull, and where they act."""

import numpy as np
import pytest
from flotsam.core.scene.air import Air
from flotsam.core.scene.fields import FORCE, HARMONIC, TUBE, TURBULENCE, field_boxes, fields_reaching, force_fields
from flotsam.core.scene.pull import field_pulls

POINTS = np.random.default_rng(0).uniform(-20, 20, (4000, 3))


def air_velocities(fields, points, time):
    return Air(fields, time).velocities(points)


def test_steady_winds_add_up():
    fields = force_fields({"speed": 3.0}, {"speed": 2.0, "direction": (0, 1, 0)})
    assert np.allclose(air_velocities(fields, POINTS, 5.0), (3, 2, 0))


def test_a_wind_falls_off_and_ends():
    fields = force_fields({"speed": 4.0, "power": 2.0, "near": 1.0, "far": 5.0})
    assert np.allclose(air_velocities(fields, np.outer((0.5, 2, 6), (0, 1, 0)), 0.0)[:, 0], (4, 1, 0))


def test_gusts_keep_the_mean_and_change_with_time_and_seed():
    gusty, other = (force_fields({"speed": 8.0, "gusts": 0.25, "seed": seed}) for seed in (1, 2))
    air = air_velocities(gusty, POINTS, 0.0)
    assert np.allclose(air.mean(axis=0), (8, 0, 0), atol=0.15)
    assert np.sqrt(air.var(axis=0).sum()) == pytest.approx(2.0, rel=0.1)
    assert np.abs(air - air_velocities(gusty, POINTS, 0.5)).mean() > 0.3
    assert np.abs(air - air_velocities(other, POINTS, 0.0)).mean() > 0.3


def test_turbulence_has_its_speed_and_no_sources():
    fields = force_fields({"kind": TURBULENCE, "speed": 2.0, "size": 1.0})
    air = air_velocities(fields, POINTS, 1.0)
    assert np.sqrt((air**2).sum(axis=1).mean()) == pytest.approx(2.0, rel=0.1)
    slopes = [(air_velocities(fields, POINTS + 1e-6 * step, 1.0) - air) @ step / 1e-6 for step in np.eye(3)]
    assert np.abs(sum(slopes)).max() < 1e-2 * np.abs(slopes).max()


def test_a_field_does_nothing_outside_its_box():
    random, bounded = np.random.default_rng(1), 0
    for _ in range(300):
        axis = random.normal(size=3) if random.random() < 0.5 else np.eye(3)[random.integers(3)]
        row = {name: int(random.integers(most)) for name, most in (("kind", 6), ("shape", 3), ("falloff", 3))}
        row |= {
            "origin": random.normal(size=3),
            "direction": axis / np.linalg.norm(axis),
            "side": random.integers(-1, 2),
        }
        row |= {"far": random.choice([6, 12, np.inf]), "radial_far": random.choice([5, 30, 120, np.inf])}
        fields = force_fields(row | {"speed": 3, "gusts": 0.2, "strength": 2, "noise": 1, "damping": 1, "power": 1})
        low, high = field_boxes(fields)[0]
        outside = POINTS[((low > POINTS) | (high < POINTS)).any(axis=1)]
        assert not air_velocities(fields, outside, 1.0).any()
        assert not any(each.any() for each in field_pulls(fields, outside, outside, 1.0))
        bounded += len(outside) > 0
    assert bounded > 100


def test_only_the_fields_near_a_box_reach_it():
    tube = {"speed": 5, "falloff": TUBE, "radial_far": 1}
    fields = force_fields(tube, tube | {"origin": (0, 50, 0)}, {"speed": 0}, {"kind": FORCE, "strength": 1, "far": 3})
    assert fields_reaching(fields, np.array([(99, -1, -1), (100, 1, 1)])).tolist() == [True, False, False, False]


def test_noise_keeps_a_force_s_mean():
    fields = force_fields({"kind": FORCE, "strength": 5.0, "noise": 0.5})
    pulls = np.linalg.norm(field_pulls(fields, POINTS, 0 * POINTS, 0.0)[0], axis=1)
    assert (pulls.mean(), pulls.std()) == pytest.approx((5, 0.5), abs=0.15)


def test_no_pull_is_too_stiff_for_its_step():
    points, step = POINTS * 1e-3, 0.01
    for row in ({"kind": HARMONIC, "strength": 1e6}, {"kind": FORCE, "strength": -50, "is_gravitational": True}):
        pulls = field_pulls(force_fields(row), points, 0 * points, 0.0, step)[0]
        assert (np.linalg.norm(pulls, axis=1) * step**2 <= 2 * np.linalg.norm(points, axis=1)).all()
