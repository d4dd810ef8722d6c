"""Cloths that may touch, solved as one net: they share a rate, an origin, a retry and a sleep."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..compute.points import gather_points, is_finite
from ..deformable.contact.pace import Crossed
from ..deformable.sleep import Sleep
from ..domain import Arrays, Span, Surroundings
from ..errors import DivergedError
from ..geometry.boxes import grown, no_box, union
from ..scene.fields import fields_stir
from ..soft.solid import rest_shapes, set_rest_shapes, unfold
from .bodies.coupling import NO_LOADS, Coupling, SteadyLoads
from .bodies.proxies import Proxies
from .controls import Controls
from .drive import Drive
from .fabric import make_fabric
from .immersion import Immersion, is_near_water
from .material import make_links
from .model import make_model, relax_dashpots, set_shears, shears_of
from .motion import motion_of, set_motion
from .net import imperfection, make_net
from .regrouping import ClothState, own_parts
from .settings import KEYED_MATERIAL
from .setup import Cloth
from .shelter import shelter
from .stepper import make_contact, run_span
from .subframes import subframe_keys
from .substep_rate import Gauge, bending_time, rate_limits, whole_ticks
from .tearing import Tears
from .volumes import check_closed

_ORIGIN_GRID = 8.0  # m: the origin follows the cloth in such steps, so that float32 keeps its precision
_NONE = np.empty(0, int)


class Island:
    """It is begun by `start`, `take_over` or `load`.

    In a frame it makes attempts at spans, which can be taken back until `commit`, and then `finish` ends the frame.
    A tear or a closing seam replaces `net`, `model`, `particles` and `contact` between two frames.
    """

    def __init__(
        self, cloths: Sequence[Cloth], numbers: Sequence[int], surroundings: Surroundings, proxies: Proxies | None
    ) -> None:
        """`numbers` are the cloths' places in the setup."""
        self.cloths, self.numbers, self._surroundings, self._proxies = cloths, numbers, surroundings, proxies
        self.fabric = fabric = make_fabric(cloths)
        self.controls = Controls(cloths, numbers)
        self.origin = np.array([(axis.min() + axis.max()) / 2 for axis in fabric.rest.T])  # m: world = rows + origin
        self._tears = Tears(fabric) if fabric.setting("tear_strain").any() else None
        self._torn = np.zeros(fabric.triangles.size, bool)  # for each half-edge
        self._closed = np.zeros(len(fabric.seams), bool)
        self._pose_as_cut = fabric.rest - self.origin
        self._sewn_pose = self._pose_as_cut  # of the vertices, when a seam last closed
        self.net = make_net(fabric, self._torn, self._closed)
        check_closed(fabric, self.net)
        self._materials = self.controls.materials()
        self._limits = rate_limits(fabric, self.net)
        self.rate = float(self._limits[:, 0].max())  # substeps a second
        self.time_apart = 0.0  # s for which its cloths have not all been near one another

        self.done = 0.0  # the fraction of the frame that it has reached
        self.is_asleep = False  # so far in this frame
        self.is_coupled = False  # whether its last attempt was at one tick, against solids and water
        self.box = no_box()  # around all that it met in its last attempt, or lies on
        self.reach = no_box()  # the same for the whole frame
        self._upwind = np.array([no_box()] * len(cloths))  # for each cloth, around all that may shelter it
        self._between: Arrays = {}  # the last frame's keys on subframes
        self._attempted: tuple[Span, float, Arrays] | None = None  # with the rate and the motion as it began
        self._tearing = _NONE
        self._shown: Arrays = {}

    def start(self) -> None:
        positions, velocities = self._pose_as_cut[self.net.vertex], imperfection(self.fabric, self.net)
        self._build(positions, velocities, np.ones(len(self.cloths)), NO_LOADS)

    def take_over(self, states: Sequence[ClothState], steady: SteadyLoads) -> None:
        """Goes on with cloths that other islands have brought so far."""
        positions, velocities, shears, self._torn, self._closed, sewn_pose, shapes = map(
            np.concatenate, list(zip(*states, strict=True))[:7]
        )
        if self._torn.any() or self._closed.any():
            self.net = make_net(self.fabric, self._torn, self._closed)
        self._sewn_pose = sewn_pose if self._closed.any() else self._pose_as_cut
        self.origin = positions[len(positions) // 2].copy()
        self.rate = min(max(self.rate, *(each.rate for each in states)), float(self._limits[:, 1].max()))
        self._build(positions - self.origin, velocities, np.array([each.scale for each in states]), steady)
        set_shears(self.model, shears)
        set_rest_shapes(self.model.solid, shapes)
        relax_dashpots(self.model)
        pace, self.contact.crossed = self.contact.pace, np.array([each.crossed for each in states]).T.copy()
        pace.rate, pace.age = max(each.contact_rate for each in states), min(each.age for each in states)

    def states(self) -> list[ClothState]:
        rows, velocity = (each[: self.net.count, :3] for each in (self.particles.rows, self.particles.velocity))
        shears = shears_of(self.model)[: self.net.count]
        pace, shapes, found = self.contact.pace, rest_shapes(self.model.solid, self.fabric), []
        for number, scale in enumerate(self._drive.scale):
            particles, halves, seams, vertices = own_parts(self.fabric, self.net, number)
            motion = rows[particles] + self.origin, velocity[particles], shears[particles]
            cut = self._torn[halves], self._closed[seams], self._sewn_pose[vertices], shapes[number]
            found.append(
                ClothState(*motion, *cut, scale, self.contact.crossed[:, number], self.rate, pace.rate, pace.age)
            )
        return found

    @property
    def steady(self) -> SteadyLoads:
        return self.coupling.steady if self.coupling else NO_LOADS

    @property
    def upwind(self) -> np.ndarray:
        return np.array([self._upwind[:, 0].min(axis=0), self._upwind[:, 1].max(axis=0)])

    def begin_frame(self, frame: Span) -> None:
        """It sleeps through the frame if it can, and waits through a warm-up that is longer than its own."""
        is_waiting = frame.time < 0 and frame.time + frame.duration / 2 <= -self.controls.warm_up.max()
        if not self.is_asleep and (is_waiting or self._sleep.is_due):
            self.box = self.contact.bounds(self.origin, 0.0)
        self.is_asleep = is_waiting or (self._sleep.is_due and not self._is_disturbed(frame))
        self.done, self.is_coupled, self._attempted = float(self.is_asleep), False, None
        if self._between:
            self._between, self._shown = {}, {}
        if not self.is_asleep:
            self.follow_inputs(frame)
        if frame.time >= 0:
            self.reach = no_box()
        self.reach = union(self.reach, self.upwind)
        if self.is_asleep or self._sleep.is_due:
            self.reach = union(self.reach, self.box) if frame.time < 0 else self.box

    def needs_ticks(self, tick: Span) -> bool:
        """Whether it may meet a solid or a pond in the tick that it is about to take."""
        if not (self.coupling or self._surroundings.media):
            return False
        box = self.contact.bounds(self.origin, tick.duration)
        self.reach = union(self.reach, box)
        return self._is_near_water(tick, box) or bool(self.coupling and self.coupling.is_needed(box))

    def is_overtaken(self, tick: Span) -> bool:
        """Whether a solid or a pond has come where it has gone ahead on its own, or where it sleeps."""
        if self.coupling and (self.coupling.stirs if self.is_asleep else self.coupling.is_needed)(self.box):
            return True
        return self._is_near_water(tick, self.box)

    def attempt(self, span: Span, is_coupled: bool) -> None:
        """A span in which the solver let the cloth stretch is taken again in finer substeps."""
        start, most = self._motion(), float(self._limits[:, 1].max())
        self._attempted, self.is_coupled, self.done = (span, self.rate, start), is_coupled, span.last
        self._shown = {}
        immersed = is_coupled and self._is_near_water(span, self.reach) and self._immersion.soak(self.origin, span)
        while True:
            rate = self.rate
            while not self._advance(span, immersed):
                self._load_motion(start)
            self.contact.forget_attempts()
            self.reach = union(self.reach, self.box)
            self.rate, again = self._gauge.judge(self.particles.rows, rate, self.contact.rate, span.duration)
            self._tearing = self._due_to_tear() if span.last == 1 else _NONE
            if len(self._tearing):  # the solver's own stretch must tear nothing
                self.rate, again = most, rate < most
            if not again:
                break
            self._load_motion(start)

    def rewind(self, tick: Span) -> None:
        """Brings it to the beginning of this tick, and wakes it."""
        if self._attempted:
            span, self.rate, start = self._attempted
            self._load_motion(start)
            if span.first < tick.first:
                fraction = (tick.first - span.first) / (span.last - span.first)
                self.attempt(replace(span, duration=span.duration * fraction, last=tick.first), False)
        if self.coupling:
            self.coupling.discard()
        self.done, self.is_asleep, self._attempted = tick.first, False, None

    def commit(self) -> None:
        """Gives solids and ponds what its attempt at a tick did to them."""
        self._attempted = None
        self._immersion.commit()
        if self.coupling:
            self.coupling.commit()

    def finish(self, frame: Span) -> None:
        pace = self.contact.pace
        is_held_up = pace.is_resting or (pace.is_slow and self.model.pins.weights.any())
        if is_held_up and not self._is_disturbed(frame):
            self._sleep.watch(frame.duration, self.particles.rows)
        else:
            self._sleep.restart()
        self._attempted = None
        if frame.time >= 0:
            self._between = subframe_keys(self.cloths, self.numbers, self.net, self.contact.trail, self.origin)
        self._follow_with_origin()
        self._sew_and_tear(frame.time + frame.duration)

    def end_warm_up(self) -> None:
        count, velocity = self.net.count, self.fabric.setting("velocity")
        self._drive.end_warm_up()
        self.is_asleep, self.reach = False, union(self.reach, self.contact.bounds(self.origin, 0.0))
        if velocity.any():
            self.particles.velocity[:count, :3] += velocity[self.net.owner]
            self._sleep.restart()

    def jump(self, matrix: np.ndarray) -> None:
        """Carries it by a (4, 4) rigid motion that takes no time."""
        rows, _, velocity = self.particles
        turn = matrix[:3, :3]
        rows[:, :3], velocity[:, :3] = (np.einsum("ij,nj->ni", turn, each[:, :3]) for each in (rows, velocity))
        self.origin, self._shown, self.is_asleep = turn @ self.origin + matrix[:3, 3], {}, False
        self._drive.rotate(turn)
        self.contact.pace.may_cross = Crossed.ANYTHING
        self.contact.cache.clear()
        self._sleep.restart()

    def cloth_boxes(self, lookahead: float) -> np.ndarray:
        """Where each cloth will be for so long, with room for it to swing."""
        starts = self.net.starts
        boxes = (self.contact.bounds(self.origin, lookahead, *starts[n : n + 2]) for n in range(len(self.cloths)))
        rooms = zip(boxes, self.fabric.spacing, self._upwind, strict=True)
        return np.array([union(grown(box, 2 * spacing), upwind) for box, spacing, upwind in rooms])

    def output(self) -> Arrays:
        """The same arrays while it sleeps."""
        if not self._shown:
            rows, origin, net = self.particles.rows, self.origin, self.net
            for number, own in zip(self.numbers, net.particle_of, strict=True):
                self._shown[f"positions/{number}"] = gather_points(rows, own, origin)
            if tears := self._tears:
                for place in tears.numbers:
                    number = self.numbers[place]
                    self._shown[f"corners/{number}"] = gather_points(rows, tears.corner_particles(place, net), origin)
                    self._shown[f"torn/{number}"] = tears.torn_edges(place, self._torn)
            self._shown |= self._between
        return self._shown

    def save(self) -> Arrays:
        state = {"origin": self.origin, "torn": self._torn, "closed": self._closed}
        state |= {"rate": np.array([self.rate]), "time_apart": np.array([self.time_apart])}
        state |= {"steady/bodies": self.steady.bodies, "steady/wrenches": self.steady.wrenches}
        if self.fabric.cloths is not self.cloths:
            state["materials"] = self._materials
        if self._closed.any():
            state["sewn_pose"] = self._sewn_pose
        return {name: array.copy() for name, array in state.items()} | self._motion() | self._sleep.save()

    def load(self, state: Arrays) -> None:
        self.origin, self.rate = state["origin"].copy(), float(state["rate"][0])
        self._torn, self._closed = state["torn"].copy(), state["closed"].copy()
        self._sewn_pose, self.time_apart = (
            state.get("sewn_pose", self._pose_as_cut).copy(),
            float(state["time_apart"][0]),
        )
        if self._torn.any() or self._closed.any():
            self.net = make_net(self.fabric, self._torn, self._closed)
        if "materials" in state:
            self._set_materials(state["materials"].copy())
        steady = SteadyLoads(state["steady/bodies"].copy(), state["steady/wrenches"].copy())
        self._build(state["rows"][: self.net.count, :3], 0.0, state["scale"], steady)
        self._load_motion(state)
        self._sleep.load(state)

    def _motion(self) -> Arrays:
        return motion_of(self.model, bool(self.fabric.is_soft.any())) | self._drive.save() | self.contact.save()

    def _load_motion(self, state: Arrays) -> None:
        set_motion(self.model, state)
        self._drive.load(state)
        self.contact.load(state)

    def _build(
        self, positions: np.ndarray, velocity: np.ndarray | float, scale: np.ndarray, steady: SteadyLoads
    ) -> None:
        fabric, net, surroundings = self.fabric, self.net, self._surroundings
        links, longest_substep = make_links(fabric, net), 1 / whole_ticks(self._limits[:, 0].max())
        self.model = model = make_model(fabric, net, links, positions, self._sewn_pose, longest_substep)
        self.particles = model.particles
        self.particles.velocity[: net.count, :3] = velocity
        self.coupling = Coupling(self._proxies, self.cloths, net, model, steady) if self._proxies else None
        rides_on = self.coupling.rides_on() if self.coupling else np.full(net.count, -1)
        self.contact = make_contact(fabric, net, model, rides_on, surroundings.colliders)
        self._let_soft_bodies_unfold()
        self._immersion = Immersion(fabric, net, model, surroundings.media)
        self._sleep = Sleep(fabric.size[net.owner])
        self._drive = Drive(fabric, net, model, self.controls, self._torn, scale)
        self._gauge = Gauge(fabric, net, links, model.strands, self._limits)
        self._bending_time = bending_time(fabric, links, net.owner)

    def follow_inputs(self, frame: Span) -> None:
        """Those that hold for a whole frame."""
        self._follow_material(frame)
        self.contact.crossed[1, self.fabric.is_soft] = False  # a soft body springs back, so only the present counts
        self._let_soft_bodies_unfold()
        self._upwind = shelter(self.fabric, self.net, self.model, self.contact.view, self.origin, frame)

    def _let_soft_bodies_unfold(self) -> None:
        """While a cell is inside out, the skin must pass through itself."""
        if self.fabric.is_soft.any():
            self.contact.suspend_self_collision(unfold(self.model.solid, self.fabric, self.net, self.particles.rows))

    def _follow_material(self, frame: Span) -> None:
        materials = self.controls.materials(frame.after)
        if not np.array_equal(materials, self._materials):
            self.contact.cache.clear()
            self._set_materials(materials)
            self.rate = float(np.clip(self.rate, *self._limits.max(axis=0)))
            self._rebuild()

    def _rebuild(self) -> None:
        """The new model has the same links, so the motion carries over."""
        motion = self._motion()
        self._build(motion["rows"][: self.net.count, :3], 0.0, motion["scale"], self.steady)
        if motion["bends"].shape != self.model.hinges.stretches.shape:  # a bending length of zero has no hinges
            relax_dashpots(self.model)
            motion["bends"] = self.model.hinges.stretches
        self._load_motion(motion)

    def _set_materials(self, materials: np.ndarray) -> None:
        cloths = [
            replace(cloth, settings=replace(cloth.settings, **dict(zip(KEYED_MATERIAL, row, strict=True))))
            for cloth, row in zip(self.cloths, materials.tolist(), strict=True)
        ]
        self._materials, self.fabric = materials, replace(self.fabric, cloths=cloths)
        self._limits = rate_limits(self.fabric, self.net)

    def _is_near_water(self, tick: Span, box: np.ndarray) -> bool:
        return tick.time >= 0 and is_near_water(self._surroundings.media, self.cloths, box)

    def _is_disturbed(self, frame: Span) -> bool:
        before, after = frame.before, frame.after
        return (
            self.controls.change_during(frame)
            or (before.gravity is not after.gravity and bool((before.gravity != after.gravity).any()))
            or fields_stir(before.fields, after.fields, self.box)
            or self.contact.view.stirs(self.box)
        )

    def _advance(self, span: Span, immersed: bool) -> bool:
        """Tick by tick while rest lengths change, so that they change smoothly. False if it must begin again."""
        is_fitting = not np.array_equal(self.controls.scale(span), self._drive.scale)
        is_fitting |= not self._closed.all() and self.controls.progress(span.time).min() < 1
        bodies, self.box = self.coupling if self.is_coupled else None, no_box()
        for part in span.split() if is_fitting else [span]:
            steps = self._drive.prepare(part, self.origin, self.rate, self._bending_time, immersed, bodies)
            if not run_span(self.model, self.contact, part, steps, self.origin, bodies, self._gauge):
                return False
            self.box = union(self.box, self.contact.box)
        self._check()
        return True

    def _due_to_tear(self) -> np.ndarray:
        return self._tears.due(self.net, self.particles.rows, self._drive.scale) if self._tears else _NONE

    def _check(self) -> None:
        rows = self.particles.rows
        if not is_finite(rows):
            lost = ~np.isfinite(rows[: self.net.count]).all(axis=1)
            raise DivergedError(self.cloths[self.net.owner[lost.argmax()]].name)

    def _follow_with_origin(self) -> None:
        """Pinned cloth counts first: what falls for ever must not drag the origin away from what is in the picture."""
        rows, pinned = self.particles.rows, self.model.pins.particles
        sample = rows[pinned[:: len(pinned) // 32 + 1]] if len(pinned) else rows[: self.net.count : len(rows) // 32 + 1]
        middle = np.sort(sample[:, :3], axis=0)[len(sample) // 2]
        if max(map(abs, middle.tolist())) >= _ORIGIN_GRID:
            shift = _ORIGIN_GRID * np.trunc(middle / _ORIGIN_GRID)
            rows[:, :3] -= shift
            self.origin = self.origin + shift

    def _sew_and_tear(self, time: float) -> None:
        """Closed seams are welded, so that strands and hinges run across them."""
        rows, velocity, old = self.particles.rows, self.particles.velocity, self.net
        closing = ~self._closed
        if closing.any():
            closing &= self._drive.fitting.shut_seams(self.controls.progress(time))
        if closing.any():
            self._closed |= closing
            self._sewn_pose = rows[old.of_vertex, :3].astype(float)
        elif not len(self._tearing):
            return
        self._torn[self._tearing] = True
        self.net = net = make_net(self.fabric, self._torn, self._closed)
        source = old.of_vertex[net.vertex]
        source[net.triangles] = old.triangles
        self.contact.cache.clear()
        self.contact.snags.forget_rows()
        contact, shears = self.contact.save(), shears_of(self.model)[source]
        shapes = np.concatenate(rest_shapes(self.model.solid, self.fabric))
        self._build(rows[source, :3], velocity[source, :3], self._drive.scale, self.steady)
        set_rest_shapes(self.model.solid, shapes)
        self.contact.load(contact)
        set_shears(self.model, shears)
        relax_dashpots(self.model)
