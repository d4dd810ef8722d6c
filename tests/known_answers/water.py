from functools import cache

import numpy as np
from rigid_scenes import period
from scipy.signal import hilbert
from scipy.special import j0
from water_scenes import (
    ball,
    box,
    flood_of,
    frames,
    heights,
    mover,
    pond_of,
    raise_waves,
    shaped,
    solid,
    terrain,
    track,
    world_of,
)

from . import FIRST_ORDER, Miss, Truncation, known_answer

UNDAMPED = {"calming_time": 1e6}
PER_WAVELENGTH = "cells a wavelength"
PHASE = Truncation("(2π/n)² / 24", lambda n: (2 * np.pi / n) ** 2 / 24)  # of a second-order stencil's frequency


def standing_period(pond, wavelength, seconds, fps):
    """Of the wave that stands in a tank with a crest at its -X wall."""
    left = pond.positions[:, 0].min()
    world = world_of(pond, fps=fps)
    raise_waves(world, lambda x, y: 0.002 * np.cos(2 * np.pi * (x - left) / wavelength))
    return period(heights(world, seconds) @ np.cos(2 * np.pi * (pond.positions[:, 0] - left) / wavelength), fps)


@known_answer("Deep wave", "period at a wavelength of 1 m", 0.8003, "s", (8, 16, 32), PER_WAVELENGTH, PHASE)
def deep_wave(n, fps):
    return standing_period(pond_of((4 * n + 1, n + 1), (4, 1), depth=20, border="WALL", **UNDAMPED), 1, 4, fps)


@known_answer("Seiche", "period in a tank 2 m long and 0.5 m deep", 1.977, "s", (40, 80, 160), PER_WAVELENGTH, PHASE)
def seiche(n, fps):
    return standing_period(pond_of((n // 2 + 1, n // 4 + 1), (2, 1), depth=0.5, border="WALL", **UNDAMPED), 4, 6, fps)


@cache
def _wake(n, fps, speed=2):
    """The distance behind the hull, y, and the heights, in units of the wavelength that this speed should make."""
    unit = 2 * np.pi * speed**2 / 9.81
    pond = pond_of((28 * n + 1, 12 * n + 1), (28 * unit, 12 * unit), depth=50, **UNDAMPED)
    world = world_of(pond, colliders=[mover(ball(np.array([0.2, 0.2, 0.005]) * unit), (-13 * unit, 0, 0))], fps=fps)
    *_, frame = frames(world, 26 * unit / speed, (speed, 0, 0))
    x, y, z = frame["water"]["positions/0"].reshape(12 * n + 1, -1, 3).transpose(2, 0, 1) / unit
    return 13 - x[0], y[:, 0], z


@known_answer("Kelvin wake, wavelength", "along the track at 2 m/s", 2.562, "m", (8, 12, 16), PER_WAVELENGTH, PHASE)
def wake_wavelength(n, fps):
    behind, y, z = _wake(n, fps)
    near = (behind > 2) & (behind < 9)
    lengths = np.arange(0.7, 1.3, 0.001)
    track = z[np.abs(y).argmin(), near] * np.hanning(near.sum())
    fits = np.abs(np.exp(2j * np.pi * behind[near] / lengths[:, None]) @ track)
    return float(lengths[fits.argmax()] * 2 * np.pi * 2**2 / 9.81)


@known_answer(
    "Kelvin wake, half-angle",
    "of its edge, 3 to 11 wavelengths behind, at 2 m/s",
    19.47,
    "°",
    (8, 12, 16),
    PER_WAVELENGTH,
    FIRST_ORDER,
)
def wake_angle(n, fps):
    """Across its edge the wake is an Airy function, which at the edge itself has 66% of its greatest value."""
    behind, y, z = _wake(n, fps)
    near = (behind > 3) & (behind < 11)
    envelope = np.abs(hilbert(z[y >= 0], axis=1))[:, near]
    edge = [y[y >= 0][np.flatnonzero(across > 0.663 * across.max())[-1]] for across in envelope.T]
    return float(np.degrees(np.arctan(np.polyfit(behind[near], edge, 1)[0])))


@known_answer(
    "Open border",
    "height that returns of a ring of 1.5 m waves, in a 10 m pond, against the ring's",
    0,
    "%",
    (64, 128, 192),
    "cells across",
    scale=100,
    miss=Miss("The sponge is 24 cells wide, which on a fine grid is less than a wavelength.", (0.04, 0.05, 0.06)),
)
def reflection(n, fps):
    world = world_of(pond_of(n + 1, 10, **UNDAMPED), fps=fps)
    raise_waves(world, lambda x, y: 0.005 * j0(2 * np.pi * np.hypot(x, y) / 1.5) * np.exp(-(x * x + y * y) / 7))
    energy = np.square(heights(world, 18)).sum(axis=1)
    return float(100 * np.sqrt(energy[-2 * fps :].mean() / energy[: 2 * fps].mean()))


@known_answer(
    "Volume in a tank",
    "change of level after a stone has passed through, against 1 mm",
    0,
    "mm",
    (32, 64, 128),
    "cells across",
    scale=1,
)
def volume_kept(n, fps):
    pond = pond_of(n + 1, 4, border="WALL", keep=lambda x, y: np.hypot(x, y) < 2)
    world = world_of(pond, colliders=[mover(ball(0.3), (0.8, 0.3, 0.5))], fps=fps)
    assert np.abs(heights(world, 5, (0, 0, -3))[-1]).max() > 0.003
    water = world.domains["water"].ponds[0]
    return float(1000 * water.fields.surface[water.grid.wet > 0].mean())


@known_answer("Floating slab", "draught of 2 × 2 × 0.5 m at 600 kg/m³", 0.3, "m", (24, 48, 96), "cells in 12 m")
def slab(n, fps):
    world = world_of(pond_of(n + 1, 12, depth=5), pieces=[solid(box((2, 2, 0.5)), (0, 0, 0), density=600)], fps=fps)
    return float(0.25 - track(world, 10)[-3 * fps :, 0, 2].mean())


SMOOTH_TANK = {"model": "FLOW", "border": "WALL", "bed_friction": 0, "spray": 0}


@known_answer(
    "Dam break (Ritter)",
    "depth at the dam, 2 s after 0.25 m is let go",
    0.11111,
    "m",
    (64, 128, 256),
    "cells in the run of a wave, √(g h) t",
    FIRST_ORDER,
)
def ritter(n, fps):
    run = 2 * np.sqrt(9.81 * 0.25)
    pond = shaped(
        pond_of((6 * n + 1, 5), (6 * run, 4 * run / n), **SMOOTH_TANK), lambda x, y: np.where(x < 0, 0.25, -0.01)
    )
    return float(heights(world_of(pond, colliders=[terrain(2, 40, lambda x, y: 0)], fps=fps), 2)[-1, 3 * n])


def _sent_off(pond, ground, depth, fps):
    """A world in which the modelled hump runs along +X, as a long wave in that depth."""
    world = world_of(pond, colliders=[ground], fps=fps)
    bulk = flood_of(world).bulk
    level = bulk.ground + bulk.depth + pond.level()
    bulk.velocity[0] = np.where(bulk.depth > 0, level * np.sqrt(9.81 / depth), 0)
    return world


@known_answer(
    "Shoaling (Green)",
    "growth of a long wave from 2 m of water to 0.5 m",
    1.4142,
    "×",
    (8, 16, 32),
    "cells across the hump as it arrives",
    FIRST_ORDER,
)
def green(n, fps):
    pond = shaped(
        pond_of((100 * n + 1, 5), (400, 16 / n), **SMOOTH_TANK), lambda x, y: 0.002 * np.exp(-(((x + 175) / 4) ** 2))
    )
    ground = terrain((43, 2), (420, 10), lambda x, y: np.interp(x, [-150, 150], [-2, -0.5]))
    return float(heights(_sent_off(pond, ground, 2, fps), 110)[:, 90 * n].max() / 0.002)


@known_answer(
    "Run-up (Synolakis)",
    "R/d of a solitary wave with H/d = 0.0185, on 1:19.85",
    0.0861,
    "",
    (10, 20, 40),
    "cells in a depth",
    Truncation("0.6/n", lambda n: 1 / (19.85 * 0.0861 * n)),
    miss=Miss("The thin tongue of the wave is damped, by about 1.1/n.", (0.12, 0.07, 0.03)),
)
def synolakis(n, fps):
    """The shoreline is known to within a cell, over which the beach rises by 1 / 19.85 n."""
    sharpness = np.sqrt(0.75 * 0.0185)
    crest = 35 - 19.85 - np.arccosh(np.sqrt(20)) / sharpness
    pond = shaped(
        pond_of((80 * n + 1, 5), (80, 4 / n), **SMOOTH_TANK),
        lambda x, y: 0.0185 / np.cosh(sharpness * (x - crest)) ** 2,
    )
    world = _sent_off(pond, terrain((1801, 2), (90, 1), lambda x, y: np.maximum((x - 35) / 19.85, -1)), 1, fps)
    bulk = flood_of(world).bulk
    shore = bulk.ground + pond.level() > -0.1
    return float(
        max((bulk.ground + bulk.depth)[(bulk.depth > 1e-4) & shore].max() for _ in frames(world, 22)) + pond.level()
    )


@known_answer(
    "Heaving spar",
    "period at 0.2 m square and 1.6 m of draught, with 0.29 ρ a³ added",
    2.583,
    "s",
    (32, 64, 128),
    "cells in 6 m",
)
def heave(n, fps):
    spar = solid(box((0.2, 0.2, 2)), (0, 0, -0.55), density=800, centre=(0, 0, -0.6))
    swing = track(world_of(pond_of(n + 1, 6, depth=10), pieces=[spar], fps=fps), 8)[:, 0, 2] + 0.6
    return period(swing, fps)
