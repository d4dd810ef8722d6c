"""Puffs of dust from broken faces and hard landings. The air stops each, then carries it as it spreads and thins."""

from typing import NamedTuple

import numpy as np

from ..events import BREAK, IMPACT, MATERIALS, Events
from ..geometry.surface import norms
from .debris import on_faces
from .forcing import Forcing
from .rays import Scenery

MOST_PUFFS = 2500
BRAKING = 0.35  # s in which a puff loses all but 1/e of its speed through the air
_DUSTINESS = {"CONCRETE": 1.0, "BRICK": 1.2, "STONE": 0.7, "GLASS": 0.15, "WOOD": 0.3, "PLASTER": 2.0}
_DUSTINESS |= {"REINFORCED": 0.5, "STEEL": 0.02}
_RISING = 0.25  # m/s at which eddies lift the dust of a face 1 m wide. It scales as √width
_LIFE = 7.0  # s, for such a face. It scales likewise
_SURGE = 0.15  # of the speed with which a puff bursts out: what the air that moves with it keeps
_LEG_STEP, _TURN = 1 / 12, 0.1  # s between looks at the air, and m/s of change that begin a new leg
_HARD_LANDING = 2.0  # J/kg


class Puffs(NamedTuple):
    """A row for each leg of a puff's way, from `start` to `end`.

    At age t the puff's centre is position + velocity BRAKING (1 - exp(-t / BRAKING)) + drift t.
    """

    puff: np.ndarray  # (k,) int32
    start: np.ndarray  # (k,) s
    end: np.ndarray  # (k,) s
    born: np.ndarray  # (k,) s
    life: np.ndarray  # (k,) s
    position: np.ndarray  # (k, 3) m
    velocity: np.ndarray  # (k, 3) m/s, through the air
    drift: np.ndarray  # (k, 3) m/s
    size: np.ndarray  # (k,) m: its radius at the end of its life
    floor: np.ndarray  # (k,) m: the height of what is under it


def usual_face(events: Events) -> float:
    """m² of a broken one; 0 if there is none."""
    areas = events.area[(events.kind == BREAK) & (events.area > 0)]
    return float(np.sum(areas**2) / areas.sum()) if len(areas) else 0.0


def make_dust(
    events: Events, amount: float, forcing: Forcing, scenery: Scenery, rng: np.random.Generator,
    most: int = MOST_PUFFS, face: float | None = None,
) -> Puffs:  # fmt: skip
    """A landing counts as a broken face of `face` m². It squeezes air out sideways, and that drives its dust."""
    face, is_break = usual_face(events) if face is None else face, (events.kind == BREAK) & (events.area > 0)
    is_hard = (events.kind == IMPACT) & (events.energy > _HARD_LANDING * events.mass)
    events = events._replace(area=np.where(is_break, events.area, face)).where((is_break | is_hard) & (face > 0))
    weights = np.array([_DUSTINESS[name] for name in MATERIALS])[events.material] * np.minimum(
        events.area / (face or 1), 4
    )
    count = min(round(amount * weights.sum()), most)
    born = events.where(rng.choice(len(weights), count, p=weights / weights.sum()) if count else np.empty(0, int))

    positions, outward = on_faces(born, scenery, rng)
    widths = np.sqrt(np.clip(born.area, face / 2, 2 * face))
    lost = np.divide(born.energy, born.mass, out=np.zeros(count), where=born.kind == IMPACT)  # J/kg
    landing = np.minimum(np.sqrt(2 * lost), norms(born.velocity))  # m/s
    burst = (1.5 * np.sqrt(widths) + 0.05 * norms(born.velocity) + landing) * rng.uniform(0.2, 1.4, count)
    velocities = born.velocity * rng.uniform(0.1, 0.8, (count, 1)) + outward * burst[:, None]
    drifts = (rng.normal(0, 0.3, (count, 3)) + (0, 0, _RISING)) * np.sqrt(widths)[:, None]
    drifts += _SURGE * outward * burst[:, None]
    tops, reach = positions + widths[:, None] * (0, 0, 0.1), 10 + 10 * widths
    depths = np.minimum(scenery.cast(tops, tops - reach[:, None] * (0, 0, 1))[0], 100) * reach
    lives = _LIFE * np.sqrt(widths).clip(0.3, 2) * rng.uniform(0.5, 1.3, count)
    times, sizes = born.time.astype(float), widths * rng.uniform(3, 6, count)
    rest = positions.astype(float), velocities, drifts, sizes, tops[:, 2] - depths
    return _carried(Puffs(np.arange(count, dtype=np.int32), times.copy(), times + lives, times, lives, *rest), forcing)


def _carried(puffs: Puffs, forcing: Forcing) -> Puffs:
    """Adds the wind to the drift, and the speed at which fields pull dust through the air. A change begins a leg."""
    own, legs = puffs.drift.copy(), []
    steps = np.floor(puffs.born / _LEG_STEP)[:, None] + np.arange(puffs.life.max(initial=0) / _LEG_STEP + 1)
    for time in np.unique(steps) * _LEG_STEP:
        alive = np.flatnonzero((puffs.born < time + _LEG_STEP) & (time < puffs.end))
        now = np.maximum(puffs.born[alive], time)
        age = (now - puffs.born[alive])[:, None]
        thrown = puffs.velocity[alive] * BRAKING * -np.expm1(-age / BRAKING)
        points = puffs.position[alive] + thrown + puffs.drift[alive] * (age + _LEG_STEP / 2)  # halfway
        wind, pull, rate = forcing.sample(points, puffs.drift[alive], time, _LEG_STEP)
        change = (own[alive] + wind + pull * BRAKING) / (1 + rate * BRAKING)[:, None] - puffs.drift[alive]
        is_new = now == puffs.born[alive]
        turns = (norms(change) > _TURN) & ~is_new
        legs.append(Puffs(*(column[alive[turns]] for column in puffs))._replace(end=now[turns]))
        change *= (turns | is_new)[:, None]
        puffs.start[alive[turns]] = now[turns]
        puffs.position[alive] -= change * age
        puffs.drift[alive] += change
    return Puffs(*map(np.concatenate, zip(*legs, puffs, strict=True)))
