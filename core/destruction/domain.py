"""Watches the rigid bodies, damages their bonds, and splits them where the bonds have gone."""

from __future__ import annotations

import numpy as np

from ..domain import Arrays, Span, Surroundings
from ..events import IMPACT, Events
from ..ports.bodies import FIXED, Contacts
from ..rigid.domain import RigidDomain
from .actors import find_parts, make_parts
from .blows import make_blows, take_blows
from .equilibrium import FORCE, make_workspace
from .graph import build_graph, piece_materials
from .health import sound_health
from .impacts import damage_bonds, make_blast, push_bodies
from .journal import Journal
from .self_weight import SETTLING_TIME, SelfWeight
from .setup import DestructionSetup
from .sleepers import Sleepers
from .stress import bear_loads, carry, make_stress, take_loads

_CHECK_PERIOD = 1 / 24  # s over which loads are averaged and between checks of stress, at any frame rate
_CRACKS_A_CHECK = 8  # how often stress may break bonds and be solved again in one check
# Long ticks take more solves than short ones, so a struck piece takes in more only when the solves are running out.
_PLAIN_ATTEMPTS, _ESCALATION = 3, 5.0
_SLICK_TIME = 0.15  # s without friction for what a blow knocks loose
_SAVED_STRESS = ("carried", "applied", "twist", "pressure", "usage", "peak")


class DestructionDomain:
    """All its work is done in the rigid domain's ticks, by hooks."""

    def __init__(self, setup: DestructionSetup, surroundings: Surroundings) -> None:
        self.setup = setup
        self.rigid: RigidDomain = surroundings.domains["rigid"]
        pieces, count = self.rigid.pieces, len(self.rigid.pieces.body)
        self.graph = build_graph(setup, pieces)
        self.health = sound_health(self.graph)
        self.stress = make_stress(self.graph)
        self._journal = Journal(self.graph, self.rigid.bodies, pieces.body, piece_materials(setup, count))
        self._parts, self._blows = make_parts(count), make_blows(count)
        self._workspace = make_workspace(count, len(self.graph.ends))
        self._bonded = np.flatnonzero(np.diff(self.graph.link_starts)).astype(np.int32)
        self._unchecked = 0.0  # s since the last check of stress
        self._is_idle, self._health_before = False, self.health.left  # in this frame, and as it began
        self._sleepers = Sleepers(self.rigid.bodies, pieces.body)
        is_pinned = self.rigid.bodies.mode[pieces.body] == FIXED
        self._self_weight = SelfWeight(setup.breakables, pieces.mass, is_pinned)
        self.rigid.before_tick.append(self._set_off_impacts)
        self.rigid.after_step.append(self._take_loads)
        self.rigid.after_tick.append(self._end_tick)
        if len(self._bonded):
            self.rigid.after_solve.append(self._take_blows)
            self._check_stress(0.0, 0.0, surroundings.inputs.gravity)

    def step(self, span: Span) -> None:
        """The rigid domain has already called the hooks."""

    def _bear(self, contacts: Contacts, scale: float = 1.0) -> None:
        if len(self._bonded):
            carry(self.graph, self.rigid.bodies, self.rigid.pieces.body, contacts, scale, self.stress)

    def output(self) -> Arrays:
        events = self._journal.take()
        self._note_disturbance(events)
        self._is_idle = self._is_idle and not len(events.kind) and np.array_equal(self.health.left, self._health_before)
        health = self.health.left / np.maximum(self.graph.sound_health, 1e-30)
        return {
            **events.to_arrays(),
            "health": np.ceil(255 * health).astype(np.uint8),
            "stress": (255 * np.minimum(self.stress.usage, health > 0)).astype(np.uint8),
        }

    def warnings(self) -> list[str]:
        inverted = [
            f'"{impact.name}" has its inner radius outside its outer one, so it acts in full up to the outer radius.'
            for impact in self.setup.impacts
            if impact.radius_min > impact.radius_max
        ]
        return self._self_weight.warnings() + inverted

    def reach(self) -> np.ndarray:
        return np.empty((0, 2, 3))

    def is_asleep(self) -> bool:
        """Only if each frame ends with a check of stress, as leaving one out would otherwise shift the checks."""
        return self._is_idle and self._unchecked == 0

    def save(self) -> Arrays:
        state = {name: array.copy() for name, array in self._state().items()}
        return state | self._sleepers.save() | {"unchecked": np.array(self._unchecked)}

    def load(self, state: Arrays) -> None:
        for name, array in self._state().items():
            array[...] = state[name]
        self._sleepers.load(state)
        self._unchecked = float(state["unchecked"])
        self._journal.take()

    def _state(self) -> Arrays:
        stress = {name: getattr(self.stress, name) for name in _SAVED_STRESS}
        notes = {"disturbed": self._self_weight.disturbed, "overload": self._self_weight.overload}
        return {"health": self.health.left, "shaken": self.health.shaken, **stress, **notes}

    def _set_off_impacts(self, tick: Span) -> None:
        rigid, centres = self.rigid, tick.before.domains.get("destruction")
        if tick.first == 0.0:
            self._is_idle, self._health_before = (
                self._unchecked == 0 and tick.time > SETTLING_TIME,
                self.health.left.copy(),
            )
        for number, impact in enumerate(self.setup.impacts):
            if 0 <= (max(impact.time, 0.0) - tick.time) / tick.duration + 1e-4 < 1:
                blast = make_blast(impact, impact.centre if centres is None else centres[number], len(self.graph.mass))
                damage_bonds(self.graph, self.health, rigid.bodies, rigid.pieces.body, rigid.hulls, blast)
                self._self_weight.disturbed |= blast.distance < blast.radius_max
                broken, loosened = self._split()
                push_bodies(self.graph, rigid.bodies, rigid.pieces.body, blast)
                self._report(tick.time, broken, loosened)
        self.health.blow[0] += 1  # a tick's collisions are one blow, however often it is solved

    def _take_blows(self, step: Span, contacts: Contacts) -> None:
        rigid = self.rigid
        escalation = _ESCALATION ** max(rigid.attempt - _PLAIN_ATTEMPTS + 1, 0)
        take_blows(self.graph, self.health, rigid.bodies, rigid.pieces.body, contacts, escalation, self._blows)
        if self.health.broken_count[0]:
            broken, loosened = self._split()
            # Real fragments crumble as they are driven out. Rigid ones would jam in their hole, or not, by chance.
            rigid.make_slick(rigid.pieces.body[loosened], _SLICK_TIME)
            self._self_weight.disturbed[self.graph.ends[broken, 0]] = True
            self._report(step.time, broken, loosened)

    def _take_loads(self, step: Span, contacts: Contacts) -> None:
        self._journal.impacts(step.time, contacts)
        self._bear(contacts)
        if step.last == 1.0 and len(self._bonded):
            self._sleepers.note(contacts, step.duration)

    def _end_tick(self, tick: Span) -> None:
        now = tick.time + tick.duration
        if self.rigid.linkage and len((joints := self.rigid.linkage.take_breaks()).energy):
            self._journal.snaps(now, joints)
        if len(self.rigid.fell_asleep):
            self._journal.rests(now, self.rigid.fell_asleep)
        if len(self._bonded):
            self._weigh_sleepers(tick)
            self._unchecked += tick.duration
            if self._unchecked > _CHECK_PERIOD - 0.5 * tick.duration:
                self._check_stress(now, self._unchecked, tick.after.gravity)
                self._unchecked = 0.0

    def _weigh_sleepers(self, tick: Span) -> None:
        if len(self._sleepers.contacts.pieces):
            self._sleepers.drop_woken()
            self._bear(self._sleepers.contacts, tick.duration)
        if tick.last == 1.0:
            self._sleepers.end_frame()

    def _check_stress(self, now: float, period: float, gravity: np.ndarray) -> None:
        graph, bodies, body_of = self.graph, self.rigid.bodies, self.rigid.pieces.body
        order, gravity = self._by_actor(), np.array(gravity, float)
        if 0 < now < SETTLING_TIME:  # so early, the rest frame is still the world's
            self._self_weight.note_loads(self.stress.carried[:, FORCE] / period, gravity)
        take_loads(graph, bodies, body_of, order, gravity, self.rigid.gravity_scale, period, self.health, self.stress)
        for crack in range(_CRACKS_A_CHECK):
            bear_loads(graph, bodies, body_of, order, self.health, self.stress, self._workspace)
            if crack == 0 and now < SETTLING_TIME and (now == 0 or self.health.broken_count[0]):
                self._note_disturbance(self._journal.peek())
                self._self_weight.judge(self.stress.peak, now == 0)
            if not self.health.broken_count[0]:
                break
            self._report(now, *self._split())
            order = self._by_actor()

    def _by_actor(self) -> np.ndarray:
        return self._bonded[np.argsort(self.rigid.pieces.body[self._bonded], kind="stable")]

    def _note_disturbance(self, events: Events) -> None:
        hit = events.pieces[events.kind == IMPACT]
        self._self_weight.disturbed[hit[hit >= 0]] = True

    def _split(self) -> tuple[np.ndarray, np.ndarray]:
        """Gives a body to each part that has come loose. Returns the broken bonds, and one piece of each new body."""
        parts, health = self._parts, self.health
        count = find_parts(self.graph, health, self.rigid.bodies, self.rigid.pieces.body, parts)
        broken, health.broken_count[0] = health.broken[: health.broken_count[0]].copy(), 0
        leaves = parts.leaves[:count]
        if leaves.any():
            pieces = parts.pieces[: parts.starts[count]]
            pieces = pieces[leaves[parts.label[pieces]]]
            self.rigid.split(pieces, (leaves.cumsum() - 1)[parts.label[pieces]], parts.pinned[:count][leaves])
        return broken, parts.pieces[parts.starts[:count][leaves & ~parts.pinned[:count]]]

    def _report(self, time: float, broken: np.ndarray, loosened: np.ndarray) -> None:
        self._journal.breaks(time, broken)
        self._journal.splits(time, loosened)
