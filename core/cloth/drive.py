"""Applies an island's controls to its model before each span: pins, shrinking, seams, pressure and the warm-up."""

import math

import numpy as np

from ..domain import Arrays, Span
from ..scene.effectors import make_effectors
from ..scene.ticks import TICK_RATE
from .air import PRESSURE, WEIGHT
from .bodies.coupling import Coupling
from .controls import Controls
from .fabric import Fabric
from .fitting import Fitting
from .inertia import carried_velocities
from .leashes import face_backstops
from .model import Model
from .net import Net
from .pins import aim_pins
from .substep import Substepping
from .substep_rate import whole_ticks
from .tuning import FACING_RATE

_NOT_CARRIED = np.empty((0, 3))  # not known yet, so the next span gives nothing


class Drive:
    """Belongs to one model."""

    def __init__(
        self, fabric: Fabric, net: Net, model: Model, controls: Controls, torn: np.ndarray, scale: np.ndarray
    ) -> None:
        """`torn` has a bool for each half-edge, and `scale` each cloth's size, as a fraction of its size when cut."""
        self._fabric, self._net, self._model, self._controls = fabric, net, model, controls
        self.scale, self.fitting = scale, Fitting(fabric, net, model)
        self.fitting.resize(scale)
        self._is_airtight = np.bincount(fabric.owner[fabric.triangles.ravel()[torn]], minlength=len(scale)) == 0
        self._pressure = np.zeros(len(scale))
        self._is_eased = bool((fabric.setting("inertia") != 1).any())
        self._carried = _NOT_CARRIED  # m/s that its rig has given each particle for free
        self._give_weight(fabric.setting("gravity_scale"))

    def save(self) -> Arrays:
        return {"scale": self.scale.copy()} | ({"carried": self._carried.copy()} if len(self._carried) else {})

    def load(self, state: Arrays) -> None:
        self.scale, self._carried = state["scale"].copy(), state.get("carried", _NOT_CARRIED)

    def end_warm_up(self) -> None:
        count = self._net.count
        self._model.particles.rows[:count, 3] = 1 / self._net.mass
        self._give_weight(self._fabric.setting("gravity_scale"))
        if self._is_eased:
            self._carried = np.zeros((count, 3))

    def rotate(self, rotation: np.ndarray) -> None:
        self._carried = self._carried @ rotation.T

    def prepare(
        self, span: Span, origin: np.ndarray, rate: float, bending_time: float, immersed: bool, bodies: Coupling | None
    ) -> Substepping:
        controls, model, net = self._controls, self._model, self._net
        rows, pins = model.particles.rows, model.pins
        rows[pins.particles, 3] = 1 / net.mass[pins.particles]
        if span.time < 0:
            self._stagger_warm_up(span.time + span.duration / 2)
        if len(pins.particles):
            self._aim_pins(span, origin, bodies)

        progress = controls.progress(span.time + span.duration)
        self.scale = controls.scale(span)
        self.fitting.resize(self.scale)
        self.fitting.draw_seams(progress)
        pressure = controls.value("pressure", span) * progress * self._is_airtight
        if not np.array_equal(pressure, self._pressure):
            self._pressure, model.air.facing[: net.count, PRESSURE] = pressure, pressure[net.owner]

        rate = whole_ticks(rate)
        count = max(1, math.ceil(span.duration * rate - 0.01))
        middle = (span.first + span.last) / 2
        gravity = span.before.gravity + (span.after.gravity - span.before.gravity) * middle
        return Substepping(
            h=span.duration / count,
            count=count,
            first=float(span.first),
            last=float(span.last),
            time=float(span.time),
            vectors=np.array([gravity, origin], float),
            wind=make_effectors(span.after.fields),
            wind_every=round(rate / TICK_RATE),
            facing_every=1 if pressure.any() else math.ceil(rate / FACING_RATE),
            bending_time=bending_time,
            immersed=immersed,
        )

    def _give_weight(self, gravity_scales: np.ndarray) -> None:
        self._model.air.drag[: self._net.count, WEIGHT] = gravity_scales[self._net.owner]

    def _stagger_warm_up(self, time: float) -> None:
        """Each cloth holds still until its turn. Then it is weightless while being sewn, or it would slide off."""
        fabric, net, controls = self._fabric, self._net, self._controls
        self._model.particles.rows[: net.count, 3] = (time > -controls.warm_up)[net.owner] / net.mass
        has_seams = np.isin(np.arange(len(fabric.cloths)), fabric.owner[fabric.seams])
        self._give_weight(fabric.setting("gravity_scale") * ~(has_seams & (controls.progress(time) < 1)))

    def _aim_pins(self, span: Span, origin: np.ndarray, bodies: Coupling | None) -> None:
        controls, net, particles, pins = self._controls, self._net, self._model.particles, self._model.pins
        if (weights := controls.pin_weights(span)) is not None:
            pins.weights[:] = weights[pins.targets]
        strength = controls.value("pin_strength", span)[net.owner[pins.particles]]
        path = bodies.carry(controls.pin_path(span)) if bodies else controls.pin_path(span)
        aim_pins(pins, particles.rows, strength, np.ascontiguousarray(path - origin))
        face_backstops(self._model.leashes, pins)
        if span.time >= 0 and self._is_eased:
            carried = carried_velocities(self._fabric, net, pins, particles.rows, span.duration)
            if len(self._carried):
                particles.velocity[: net.count, :3] += carried - self._carried
            self._carried = carried
