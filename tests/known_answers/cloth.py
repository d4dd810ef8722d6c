"""Cloth, ropes and the particle nets beneath them."""

from dataclasses import asdict

import numpy as np
from cloth_scenes import cantilever_angle, cloth_of, disc, film, irregular, quads, rope, run_net, world_of
from flotsam.core.cloth.settings import MATERIALS
from flotsam.core.domain import Inputs
from rigid_scenes import period

from . import FIRST_ORDER, SECOND_ORDER, Miss, Truncation, known_answer

SUBSTEPS = (25, 50, 100), "substeps a frame"
ALONG = (6, 12, 24), "cells along"
DROOP = 41.49  # °: of the chord of the heavy elastica, θ″ = −8 (1 − s) cos θ
LOCKING = "Triangles that cannot stretch resist bending a little by themselves."


@known_answer(
    "Oscillator", "1 kg on a constraint of compliance 0.001 m/N: period", 0.19869, "s", *SUBSTEPS, SECOND_ORDER
)
def oscillator(n, fps):
    x = run_net([(0, 0, 0), (1.1, 0, 0)], [0, 1], compliance=0.001, h=1 / (n * fps), steps=n * fps)[:, 1, 0]
    return period(x - 1, n * fps)


@known_answer(
    "Circular motion", "2 m/s on a hard constraint of 1 m: angle after 1 s", 2.0, "rad", *SUBSTEPS, FIRST_ORDER
)
def circular_motion(n, fps):
    x, y, _ = run_net([(0, 0, 0), (1, 0, 0)], [0, 1], velocity=(0, 2, 0), h=1 / (n * fps), steps=n * fps)[-1, 1]
    return np.arctan2(y, x)


@known_answer("Catenary", "rope of 1.2 m over a span of 1 m: sag", 0.29234, "m", (20, 40, 80), "links", SECOND_ORDER)
def catenary(n, fps):
    along = np.linspace(-0.5, 0.5, n + 1)
    vee = np.c_[along, 0 * along, (np.abs(along) - 0.5) * np.sqrt(1.2**2 - 1)]
    hung = rope(vee, pinned=lambda x: np.abs(x[:, 0]) > 0.499, bending_length=0.0, air_drag=10.0)
    return -film(world_of(hung, fps=fps), 5 * fps)[-fps:, n // 2, 2].mean()


def _cantilever(case, mesh, solver, order, miss=None):
    setup = "overhang of twice the bending length: droop"
    known_answer(case, setup, DROOP, "°", *ALONG, order, miss=miss)(
        lambda n, fps: cantilever_angle(n, mesh, fps, solver=solver)
    )


_cantilever("Cantilever of quads", quads, "XPBD", SECOND_ORDER)
_cantilever("Cantilever of uneven triangles", irregular, "XPBD", FIRST_ORDER)
_cantilever("Cantilever of quads, mass-spring", quads, "MASS_SPRING", SECOND_ORDER)
_cantilever(
    "Cantilever of uneven triangles, mass-spring", irregular, "MASS_SPRING", FIRST_ORDER, Miss(LOCKING, (0, 0, 0.06))
)


@known_answer(
    "Cantilever of rope",
    "overhang of twice the bending length: droop",
    DROOP,
    "°",
    *ALONG,
    SECOND_ORDER,
    miss=Miss("A fine rope is slightly too stiff.", (0, 0, 0.025)),
)
def rope_cantilever(n, fps):
    along = np.arange(-1, n + 1) * 0.2 / n
    stick = rope(np.outer(along, (1, 0, 0)), pinned=lambda x: x[:, 0] < 1e-6, bending_length=0.1, air_drag=10.0)
    x, _, z = film(world_of(stick, fps=fps), 4 * fps)[2 * fps :, -1].mean(axis=0)
    return np.degrees(np.arctan2(-z, x))


@known_answer(
    "Hanging strip",
    "1 m of rubber, 0.5 kg/m², 100 N/m: extension ρ g L² / 2 Y",
    24.525,
    "mm",
    (10, 20, 40),
    "cells along",
)
def hanging_strip(n, fps):
    z = np.linspace(0, -1, n + 1).repeat(2)
    faces = np.arange(0, 2 * n, 2)[:, None] + (0, 1, 3, 2)
    points = np.c_[np.tile((0, 1 / n), n + 1), 0 * z, z]
    strip = cloth_of(
        points, faces, pinned=lambda x: x[:, 2] == 0, area_density=0.5, stretch_stiffness=100.0, shear_stiffness=0.1
    )
    return 1000 * (-1 - film(world_of(strip, fps=fps), 3 * fps)[-1, -1, 2])


@known_answer(
    "Falling sheet",
    "0.15 kg/m², face on: terminal speed √(2 m g / ρ C A)",
    1.4296,
    "m/s",
    (3, 6, 12),
    "rings",
    label="self-check",
)
def falling_sheet(n, fps):
    heights = film(world_of(cloth_of(*disc(0.3, n)), fps=fps), round(1.5 * fps))[..., 2].mean(axis=1)
    return (heights[-2] - heights[-1]) * fps


@known_answer(
    "Balloon",
    "tube of radius 0.1 m, 300 N/m, at 100 Pa: hoop strain p r / (Y − p r)",
    0.034483,
    "",
    (12, 24, 48),
    "sides",
    Truncation("(π/n)²", lambda n: (np.pi / n) ** 2),
    miss=Miss("The solver adds a strain of its own, 0.08%, at the default substep.", (0, 0.03, 0.03)),
)
def balloon(n, fps):
    angle, ring = np.tile(np.arange(n) * 2 * np.pi / n, 3), np.arange(n)
    points = np.c_[0.1 * np.cos(angle), 0.1 * np.sin(angle), np.repeat((0, 0.6 / n, 1.2 / n), n)]
    faces = np.c_[ring, np.roll(ring, -1), np.roll(ring, -1) + n, ring + n]
    material = {"area_density": 0.5, "stretch_stiffness": 300.0, "shear_stiffness": 0.1}
    tube = cloth_of(points, np.r_[faces, faces + n], pressure=100.0, **material)
    middle = film(world_of(tube, inputs=Inputs(gravity=np.zeros(3)), fps=fps), round(1.5 * fps))[-1, n : 2 * n]
    return np.linalg.norm(middle - middle.mean(axis=0), axis=1).mean() / 0.1 - 1


def cusick_drape(material, rings, fps):
    """The fraction of the overhanging ring's area that its shadow still covers."""
    points, faces = disc(0.15, rings)
    sample = cloth_of(points, faces, pinned=lambda x: np.hypot(*x[:, :2].T) < 0.0901, **asdict(MATERIALS[material]))
    x, y, _ = film(world_of(sample, fps=fps), 2 * fps)[-fps // 2 :, -6 * rings :].mean(axis=0).T
    shadow = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return (shadow / np.pi - 0.09**2) / (0.15**2 - 0.09**2)


for _name, _low, _high in (("SILK", 0.2, 0.4), ("COTTON", 0.6, 0.76), ("DENIM", 0.7, 0.9)):
    known_answer(
        f"Cusick drape, {_name.lower()}",
        f"30 cm disc on an 18 cm table: drape coefficient, {_low} to {_high} for real cloth",
        (_low + _high) / 2,
        "",
        (15, 20, 30),
        "rings",
        margin=(_high - _low) / (_high + _low),
        label="fitted",
    )(lambda n, fps, name=_name: cusick_drape(name, n, fps))
