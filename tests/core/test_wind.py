"""The air that force fields move."""

import numpy as np
import pytest
from flotsam.core.scene.fields import TURBULENCE, force_fields
from flotsam.core.scene.wind import air_velocities

POINTS = np.random.default_rng(0).uniform(-20, 20, (4000, 3))


def test_steady_winds_add_up():
    fields = force_fields({"speed": 3.0}, {"speed": 2.0, "direction": (0, 1, 0)})
    assert np.allclose(air_velocities(fields, POINTS, 5.0), (3, 2, 0))


def test_a_wind_falls_off_and_ends():
    fields = force_fields({"speed": 4.0, "power": 2.0, "near": 1.0, "far": 5.0})
    assert np.allclose(air_velocities(fields, np.outer((0.5, 2, 6), (0, 1, 0)), 0.0)[:, 0], (4, 1, 0))


def test_gusts_keep_the_mean_and_change_with_time_and_seed():
    gusty, other = (force_fields({"speed": 8.0, "gusts": 1.0, "seed": seed}) for seed in (1, 2))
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
