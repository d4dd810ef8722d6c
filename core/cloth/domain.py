"""Cloth as the world steps it."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..compute.points import gather_points
from ..domain import TICK_RATE, Arrays, Span, Surroundings
from ..errors import DivergedError
from ..scene.effectors import make_effectors
from .air import PRESSURE, WEIGHT
from .controls import Controls
from .fabric import Fabric, make_fabric
from .fitting import Fitting
from .immersion import Immersion, is_near_water
from .material import make_links
from .model import make_model
from .net import Net, make_net
from .pins import aim_pins
from .setup import ClothSetup
from .sleep import Sleep
from .stepper import Stepper
from .substep import Clock
from .substep_rate import Gauge, rate_limits, whole_ticks
from .tearing import Tears

_FACING_RATE = 2 * TICK_RATE  # Hz
_ORIGIN_GRID = 8.0  # m: the origin follows the cloth in such steps, so that float32 keeps its precision
_WARM_UP_STEP = 3 / TICK_RATE  # s
_NONE = np.empty(0, int)


class ClothDomain:
    """A tear or a closing seam replaces `net`, `model`, `particles` and `stepper` between two frames."""

    def __init__(self, setup: ClothSetup, surroundings: Surroundings) -> None:
        self.cloths = setup.cloths
        self.surroundings = surroundings
        self.fabric = fabric = make_fabric(setup.cloths)
        self.origin = (fabric.rest.min(axis=0) + fabric.rest.max(axis=0)) / 2  # m: world = rows + origin
        self.immersed = False  # whether `model.medium` acts
        self.takes_ticks, self._is_near_water = bool(surroundings.media), False
        self._controls = Controls(setup.cloths)
        self._tears = Tears(fabric) if fabric.setting("tear_strain").any() else None
        self._torn = np.zeros(fabric.triangles.size, bool)  # for each half-edge
        self._closed = np.zeros(len(fabric.seams), bool)
        self._pose_as_cut = fabric.rest - self.origin
        self._sewn_pose = self._pose_as_cut  # of the vertices, when a seam last closed
        self._scale = np.ones(len(self.cloths))

        self.net = make_net(fabric, self._torn, self._closed)
        self._limits = rate_limits(fabric, self.net)
        self.rate = float(self._limits[:, 0].max())  # substeps a second
        self._build(self._pose_as_cut[self.net.vertex], _imperfection(fabric, self.net))
        self._has_begun = False

    def step(self, span: Span) -> None:
        """A frame in which the solver let the cloth stretch is taken again in finer substeps."""
        self._begin()
        if self.takes_ticks and span.time >= 0:
            if span.first == 0:
                self._is_near_water = is_near_water(self.surroundings.media, self.cloths, self.reach()[0])
            if self._is_near_water:
                span, immersion = (
                    replace(span, is_coupled=True),
                    Immersion(self.fabric, self.net, self.model, self.surroundings.media),
                )
                self.immersed = immersion.soak(self.origin, span)
                immersion.commit()
            elif not span.is_coupled:
                if span.last < 1:
                    return
                span = span.since(0.0)
            self.immersed &= self._is_near_water
        if self._sleep.lasts_through(span, self.origin):
            return
        may_repeat = len(span.split()) > 1  # a single tick may have pushed on another domain
        start = self._motion() if may_repeat else {}
        while True:
            rate, most = self.rate, float(self._limits[:, 1].max())
            self._advance(span)
            self.rate, again = self._gauge.judge(self.particles.rows, rate, span.duration)
            tearing = self._due_to_tear() if span.last == 1 else _NONE
            if len(tearing):  # the solver's own stretch must tear nothing
                self.rate, again = most, rate < most
            if not (again and may_repeat):
                break
            self._load_motion(start)
        self._sleep.watch(span, self.particles.rows, self.origin, self.stepper.contact.pace.is_resting)
        if span.last == 1:
            self._follow_with_origin()
            self._sew_and_tear(span.time + span.duration, tearing)

    def output(self) -> Arrays:
        self._begin()
        rows, origin = self.particles.rows, self.origin
        arrays = {
            f"positions/{number}": gather_points(rows, own, origin) for number, own in enumerate(self.net.particle_of)
        }
        if self._tears:
            for number in self._tears.numbers:
                arrays[f"corners/{number}"] = gather_points(
                    rows, self._tears.corner_particles(number, self.net), origin
                )
                arrays[f"torn/{number}"] = self._tears.torn_edges(number, self._torn)
        return arrays

    def warnings(self) -> list[str]:
        return self.stepper.warnings()

    def reach(self) -> np.ndarray:
        points, speed = self.particles.rows[: self.net.count, :3], np.abs(self.particles.velocity[:, :3]).max()
        margin = 0.5 + 3 * speed * self.surroundings.frame_time
        return np.array([[points.min(axis=0) - margin, points.max(axis=0) + margin]]) + self.origin

    def is_asleep(self) -> bool:
        return False

    def save(self) -> Arrays:
        state = {"origin": self.origin, "torn": self._torn, "closed": self._closed, "rate": np.array([self.rate])}
        if self._closed.any():
            state["sewn_pose"] = self._sewn_pose
        return {name: array.copy() for name, array in state.items()} | self._motion() | self._sleep.save()

    def load(self, state: Arrays) -> None:
        self._has_begun = True
        self.origin, self.rate = state["origin"].copy(), float(state["rate"][0])
        self._torn, self._closed = state["torn"].copy(), state["closed"].copy()
        self._sewn_pose = state.get("sewn_pose", self._pose_as_cut).copy()
        self.net = make_net(self.fabric, self._torn, self._closed)
        self._build(state["rows"][: self.net.count, :3], 0.0)
        self._load_motion(state)
        self._sleep.load(state)

    def _motion(self) -> Arrays:
        state = {"rows": self.particles.rows, "velocity": self.particles.velocity, "scale": self._scale}
        state |= {"stretches": self.model.strands.stretches, "bends": self.model.hinges.stretches}
        return {name: array.copy() for name, array in state.items()} | self.stepper.save()

    def _load_motion(self, state: Arrays) -> None:
        self.particles.rows[:], self.particles.velocity[:] = state["rows"], state["velocity"]
        self.model.strands.stretches[:], self.model.hinges.stretches[:] = state["stretches"], state["bends"]
        self._scale = state["scale"].copy()
        self.stepper.load(state)

    def _build(self, positions: np.ndarray, velocity: np.ndarray | float) -> None:
        fabric, net = self.fabric, self.net
        links, longest_substep = make_links(fabric, net), 1 / whole_ticks(self._limits[:, 0].max())
        self.model = make_model(fabric, net, links, positions, self._sewn_pose, longest_substep)
        self.particles = self.model.particles
        self.particles.velocity[: net.count, :3] = velocity
        self.stepper = Stepper(self, self.surroundings)
        self._sleep = Sleep(fabric, net, self._controls, self.surroundings.colliders)
        self._fitting = Fitting(fabric, net, self.model)
        self._gauge = Gauge(fabric, net, links, self.model.strands, self._limits)
        self._is_airtight = (
            np.bincount(fabric.owner[fabric.triangles.ravel()[self._torn]], minlength=len(self.cloths)) == 0
        )
        self._pressure = np.zeros(len(self.cloths))

    def _begin(self) -> None:
        """Warms up, once the world has coupled the cloth to what it may settle on."""
        if self._has_begun:
            return
        self._has_begun = True
        inputs, lengths = self.surroundings.inputs, self._controls.warm_up
        for left in range(math.ceil(lengths.max() / _WARM_UP_STEP - 1e-6), 0, -1):
            self.step(Span(-left * _WARM_UP_STEP, _WARM_UP_STEP, 0.0, 1.0, inputs, inputs))
        self.particles.rows[: self.net.count, 3] = 1 / self.net.mass
        self.model.air.drag[:, WEIGHT] = 1
        self.particles.velocity[: self.net.count, :3] += self.fabric.setting("velocity")[self.net.owner]

    def _stagger_warm_up(self, time: float) -> None:
        """Each cloth holds still until its turn. Then it is weightless while being sewn, or it would slide off."""
        net, controls = self.net, self._controls
        self.particles.rows[: net.count, 3] = (time > -controls.warm_up)[net.owner] / net.mass
        has_seams = np.isin(np.arange(len(self.cloths)), self.fabric.owner[self.fabric.seams])
        self.model.air.drag[: net.count, WEIGHT] = ~(has_seams & (controls.progress(time) < 1))[net.owner]

    def _advance(self, span: Span) -> None:
        """Tick by tick while rest lengths change, so that they change smoothly."""
        is_fitting = not np.array_equal(self._controls.scale(span), self._scale)
        is_fitting |= not self._closed.all() and self._controls.progress(span.time).min() < 1
        for part in span.split() if is_fitting else [span]:
            self.stepper.advance(part, self._prepare(part))
        self._check()

    def _due_to_tear(self) -> np.ndarray:
        return self._tears.due(self.net, self.particles.rows, self._scale) if self._tears else _NONE

    def _prepare(self, span: Span) -> Clock:
        controls, model, net = self._controls, self.model, self.net
        rows, pins = self.particles.rows, model.pins
        rows[pins.particles, 3] = 1 / net.mass[pins.particles]
        if span.time < 0:
            self._stagger_warm_up(span.time + span.duration / 2)
        start, end = (controls.pin_targets(span, share) - self.origin for share in (span.first, span.last))
        aim_pins(pins, rows, controls.value("pin_strength", span, span.last)[net.owner[pins.particles]], start, end)

        progress = controls.progress(span.time + span.duration)
        self._scale = controls.scale(span)
        self._fitting.resize(self._scale)
        self._fitting.draw_seams(progress)
        pressure = controls.value("pressure", span, span.last) * progress * self._is_airtight
        if not np.array_equal(pressure, self._pressure):
            self._pressure, model.air.facing[: net.count, PRESSURE] = pressure, pressure[net.owner]

        rate, fields = whole_ticks(self.rate), span.after.fields
        count = max(1, math.ceil(span.duration * rate - 0.01))
        share = (span.first + span.last) / 2
        gravity = span.before.gravity + (span.after.gravity - span.before.gravity) * share
        return Clock(
            h=span.duration / count,
            count=count,
            first=float(span.first),
            last=float(span.last),
            time=float(span.time),
            vectors=np.array([gravity, self.origin], float),
            wind=make_effectors(fields),
            wind_every=round(rate / TICK_RATE),
            facing_every=1 if pressure.any() else math.ceil(rate / _FACING_RATE),
            immersed=bool(self.immersed),
        )

    def _check(self) -> None:
        rows = self.particles.rows
        if not np.isfinite(rows).all():
            lost = ~np.isfinite(rows[: self.net.count]).all(axis=1)
            raise DivergedError(self.cloths[self.net.owner[lost.argmax()]].name)

    def _follow_with_origin(self) -> None:
        """Pinned cloth counts first: what falls for ever must not drag the origin away from what is in the picture."""
        rows, pinned = self.particles.rows, self.model.pins.particles
        sample = rows[pinned[:: len(pinned) // 32 + 1]] if len(pinned) else rows[: self.net.count : len(rows) // 32 + 1]
        shift = _ORIGIN_GRID * np.trunc(np.sort(sample[:, :3], axis=0)[len(sample) // 2] / _ORIGIN_GRID)
        if shift.any():
            rows[:, :3] -= shift
            self.origin = self.origin + shift

    def _sew_and_tear(self, time: float, tearing: np.ndarray) -> None:
        """Closed seams are welded, so that strands and hinges run across them."""
        rows, velocity, old = self.particles.rows, self.particles.velocity, self.net
        closing = ~self._closed
        if closing.any():
            closing &= self._fitting.shut_seams(self._controls.progress(time))
        if closing.any():
            self._closed |= closing
            self._sewn_pose = rows[old.of_vertex, :3].astype(float)
        elif not len(tearing):
            return
        self._torn[tearing] = True
        self.net = net = make_net(self.fabric, self._torn, self._closed)
        source = old.of_vertex[net.vertex]
        source[net.triangles] = old.triangles
        self.stepper.contact.forget_contacts()
        contact = self.stepper.save()
        self._build(rows[source, :3], velocity[source, :3])
        self.stepper.load(contact)


def _imperfection(fabric: Fabric, net: Net) -> np.ndarray:
    """Tiny velocities, in m/s. Without them a sheet that stands exactly upright could never buckle out of its plane."""
    is_flat = np.array([np.ptp(np.ascontiguousarray(cloth.positions.T), axis=1) < 1e-6 for cloth in fabric.cloths])
    velocity = np.zeros((net.count, 3))
    chosen = (is_flat & (True, True, False))[net.owner]
    velocity[chosen] = np.random.default_rng(0).uniform(-1e-3, 1e-3, chosen.sum())
    return velocity
