"""Cloth in a pond: it floats or sinks, drifts, and ripples the surface."""

from collections.abc import Sequence

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import add3, clamp, length, load3, store3, vec3
from ..deformable.particles import Particles, padded_rows
from ..domain import Span
from ..ports.medium import Liquid, Samples, meet
from .air import WEIGHT, Medium
from .fabric import Fabric
from .model import Model
from .net import Net
from .setup import Cloth
from .tuning import FASTEST_RISE, FREEBOARD, LEAST_WET_RATE, RADIATION, SURFACING, WET_CREEP, WET_DRAG


def is_near_water(media: Sequence[Liquid], cloths: Sequence[Cloth], box: np.ndarray) -> bool:
    """Whether a pond that one of the cloths meets reaches into a (2, 3) box. It changes nothing."""
    return any(_overlap(pond.box(), box) and any(meet(pond, cloth) for cloth in cloths) for pond in media)


class Immersion:
    """Belongs to one net, and keeps nothing from one tick to the next."""

    def __init__(self, fabric: Fabric, net: Net, model: Model, media: Sequence[Liquid]) -> None:
        self._cloths, self._net, self._model, self._media = fabric.cloths, net, model, media
        self._pushes: list[tuple[Liquid, np.ndarray, np.ndarray]] = []

    def soak(self, origin: np.ndarray, tick: Span) -> bool:
        """Sets `model.medium` for a tick, and returns whether any particle is wet. It pushes nothing."""
        net, (rows, _, velocity), medium = self._net, self._model.particles, self._model.medium
        self._pushes = []
        if not self._media or tick.time < 0:
            return False
        points = rows[: net.count, :3] + origin
        margin = tick.duration * float(np.abs(velocity).max())
        box = np.array([(column.min() - margin, column.max() + margin) for column in points.T]).T
        lift = self._model.air.drag[: net.count, WEIGHT].astype(float) * -float(tick.after.gravity[2])
        medium.flow.fill(0)
        medium.push.fill(0)
        for pond in self._media:
            if not is_near_water([pond], self._cloths, box):
                continue
            pond.catch_up()
            water, impulses = pond.sample(points), np.zeros_like(points)
            water.cover[:] *= np.array([meet(pond, cloth) for cloth in self._cloths])[net.owner]
            is_wet = False
            for cloth, own in zip(self._cloths, net.particle_of, strict=True):
                if cloth.filling:
                    is_wet |= self._float_solid(cloth, own, pond, water, tick, impulses)
                    water.cover[own] = 0
            sheet = self._model.particles, medium, pond.density * net.area / net.mass, net.mass, lift
            buoyancy = np.minimum(pond.density / np.array([each.settings.density for each in self._cloths]), 1)
            if (
                _wet(*sheet, buoyancy[net.owner], water, FREEBOARD * pond.resolution, float(tick.duration), impulses)
                or is_wet
            ):
                self._pushes.append((pond, points, impulses))
        return bool(self._pushes)

    def _float_solid(
        self, cloth: Cloth, own: np.ndarray, pond: Liquid, water: Samples, tick: Span, impulses: np.ndarray
    ) -> bool:
        """Each particle of a soft body stands for a cell's height of it."""
        assert cloth.filling
        medium, gravity, cell = self._model.medium, max(-float(tick.after.gravity[2]), 0.0), cloth.filling.cell
        wetness = np.clip(water.depth[own] / cell + 0.5, 0, 1) * water.cover[own]
        own, displaced = own[wetness > 0], wetness[wetness > 0] * pond.density / cloth.settings.density
        relative = self._model.particles.velocity[own, :3] - water.velocity[own]
        size = np.cbrt(cloth.filling.mass.sum() / cloth.settings.density)
        # Form drag, the waves that it makes, and what makes its buoyancy implicit.
        rate = 0.5 * np.linalg.norm(relative, axis=1) / size + RADIATION * np.sqrt(gravity / size)
        rate = displaced * (rate + gravity * tick.duration / cell)
        medium.flow[own, :3], medium.flow[own, 3], medium.push[own, 2] = water.velocity[own], rate, displaced * gravity
        impulses[own] = relative * (self._net.mass[own] * rate * tick.duration / (1 + rate * tick.duration))[:, None]
        return len(own) > 0

    def commit(self) -> None:
        """Gives the ponds the impulses of the last `soak`."""
        for pond, points, impulses in self._pushes:
            pond.push(points, impulses)
        self._pushes = []


def warm_up() -> None:
    rows, none, vectors = padded_rows(0), np.empty(0), np.empty((0, 3))
    _wet(
        Particles(rows, rows, rows),
        Medium(rows, rows),
        none,
        none,
        none,
        none,
        Samples(none, none, vectors),
        1.0,
        1.0,
        vectors,
    )


def _overlap(first: np.ndarray, second: np.ndarray) -> bool:
    return bool((first[0] <= second[1]).all() and (second[0] <= first[1]).all())


@kernel
def _wet(
    particles: Particles, medium: Medium, per_speed: np.ndarray, mass: np.ndarray, lift: np.ndarray,
    buoyancy: np.ndarray, water: Samples, freeboard: float, duration: float, impulses: np.ndarray,
) -> bool:  # fmt: skip
    """`per_speed` is ρ A / m in 1/m, `lift` would cancel a particle's weight, and `buoyancy` is the fraction of that
    which it gets. `impulses` are those on the water.
    """
    is_wet = False
    for particle in range(len(mass)):
        velocity, depth = load3(particles.velocity, particle), water.depth[particle] + freeboard
        arriving = depth - 0.5 * duration * min(velocity.z, 0.0)
        wetness = clamp(1 + arriving / freeboard, 0.0, 1.0) * water.cover[particle]
        if wetness == 0:
            continue
        flow = load3(water.velocity, particle)
        relative = velocity - flow
        rate = wetness * max(per_speed[particle] * (WET_CREEP + WET_DRAG * length(relative)), LEAST_WET_RATE)
        rise = min(SURFACING * depth, FASTEST_RISE) if buoyancy[particle] == 1 else 0.0
        store3(medium.flow, particle, flow + vec3(0, 0, rise))
        medium.flow[particle, 3] = rate
        add3(medium.push, particle, vec3(0, 0, wetness * buoyancy[particle] * lift[particle]))
        if particles.rows[particle, 3] > 0:
            store3(impulses, particle, relative * (mass[particle] * rate * duration / (1 + rate * duration)))
        is_wet = True
    return is_wet
