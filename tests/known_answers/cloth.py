"""Cloth, ropes and the particle nets beneath them."""

import functools
from dataclasses import asdict

import numpy as np
from cloth_scenes import cantilever_angle, cloth_of, disc, film, rope, run_net, world_of
from flotsam.core.cloth.settings import MATERIALS
from flotsam.core.domain import Inputs

from . import known_answer


@known_answer("Oscillator", "1 kg on a constraint of compliance 0.001 m/N: period", 0.1987, "s", 0.001)
def oscillator():
    h = 1 / 2400
    x = run_net([(0, 0, 0), (1.1, 0, 0)], [0, 1], compliance=0.001, h=h, steps=2400)[:, 1, 0] - 1
    rising = np.flatnonzero((x[:-1] < 0) & (x[1:] >= 0))
    return np.diff(rising).mean() * h


@known_answer("Circular motion", "2 m/s on a hard constraint of 1 m: angle after 1 s", 2.0, "rad", 0.01)
def circular_motion():
    x, y, _ = run_net([(0, 0, 0), (1, 0, 0)], [0, 1], velocity=(0, 2, 0), h=1 / 2400, steps=2400)[-1, 1]
    return np.arctan2(y, x)


@known_answer("Catenary", "rope of 1.2 m over a span of 1 m: sag", 0.2923, "m", 0.002)
def catenary():
    along = np.linspace(-0.5, 0.5, 61)
    vee = np.c_[along, 0 * along, (np.abs(along) - 0.5) * np.sqrt(1.2**2 - 1)]
    hung = rope(vee, pinned=lambda x: np.abs(x[:, 0]) > 0.499, bending_length=0.0, air_drag=10.0)
    return -film(world_of(hung), 120)[-24:, 30, 2].mean()


@known_answer("Cantilever", "strip of quads, overhang twice its bending length: droop", 41.5, "°", 2.0)
def cantilever():
    return cantilever_angle(12)


@known_answer("Cantilever, mass-spring", "the same strip on springs: droop", 41.5, "°", 5.0)
def sprung_cantilever():
    return cantilever_angle(12, solver="MASS_SPRING")


@known_answer("Rope cantilever", "rope, overhang twice its bending length: droop", 41.5, "°", 2.0)
def rope_cantilever():
    along = np.arange(-1, 13) * 0.2 / 12
    stick = rope(np.outer(along, (1, 0, 0)), pinned=lambda x: x[:, 0] < 1e-6, bending_length=0.1, air_drag=10.0)
    x, _, z = film(world_of(stick), 96)[48:, -1].mean(axis=0)
    return np.degrees(np.arctan2(-z, x))


@known_answer("Hanging strip", "1 m of rubber, 0.5 kg/m² and 100 N/m: extension ρ g L² / 2 Y", 0.0245, "m", 0.002)
def hanging_strip():
    z = np.linspace(0, -1, 21).repeat(2)
    faces = np.arange(0, 40, 2)[:, None] + (0, 1, 3, 2)
    points = np.c_[np.tile((0, 0.05), 21), 0 * z, z]
    strip = cloth_of(
        points, faces, pinned=lambda x: x[:, 2] == 0, area_density=0.5, stretch_stiffness=100.0, shear_stiffness=0.1
    )
    return -1 - film(world_of(strip), 72)[-1, -1, 2]


@known_answer("Falling sheet", "0.15 kg/m², face on: terminal speed √(2 m g / ρ C A)", 1.43, "m/s", 0.1)
def falling_sheet():
    heights = film(world_of(cloth_of(*disc(0.3, 6))), 36)[..., 2].mean(axis=1)
    return (heights[-2] - heights[-1]) * 24


@known_answer("Balloon", "tube of radius 0.1 m, 300 N/m, at 100 Pa: hoop strain p r / (Y - p r)", 0.0345, "", 0.004)
def balloon():
    angle, ring = np.tile(np.arange(24) * np.pi / 12, 3), np.arange(24)
    points = np.c_[0.1 * np.cos(angle), 0.1 * np.sin(angle), np.repeat((0, 0.025, 0.05), 24)]
    faces = np.c_[ring, np.roll(ring, -1), np.roll(ring, -1) + 24, ring + 24]
    tube = cloth_of(
        points,
        np.r_[faces, faces + 24],
        area_density=0.5,
        stretch_stiffness=300.0,
        shear_stiffness=0.1,
        pressure=100.0,
        quality=3.0,
    )
    middle = film(world_of(tube, inputs=Inputs(gravity=np.zeros(3))), 36)[-1, 24:48]
    return np.linalg.norm(middle - middle.mean(axis=0), axis=1).mean() / 0.1 - 1


def cusick_drape(material, rings=20):
    """The share of the overhanging ring's area, in percent, that its shadow still covers."""
    points, faces = disc(0.15, rings)
    sample = cloth_of(points, faces, pinned=lambda x: np.hypot(*x[:, :2].T) < 0.0901, **asdict(MATERIALS[material]))
    x, y, _ = film(world_of(sample), 48)[-12:, -6 * rings :].mean(axis=0).T
    shadow = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return 100 * (shadow / np.pi - 0.09**2) / (0.15**2 - 0.09**2)


for _name, _low, _high in (("SILK", 20, 40), ("COTTON", 60, 76), ("DENIM", 70, 90)):
    _measure = functools.update_wrapper(functools.partial(cusick_drape, _name), cusick_drape)
    _setup = "30 cm disc on an 18 cm table: drape coefficient"
    known_answer(f"Cusick drape, {_name.lower()}", _setup, (_low + _high) / 2, "%", (_high - _low) / 2)(_measure)
