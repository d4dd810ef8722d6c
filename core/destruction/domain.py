"""Watches the rigid bodies, damages their bonds, and splits them where the bonds have gone."""

from __future__ import annotations

import numpy as np

from ..domain import Arrays, Inputs, Span, Surroundings
from ..events import IMPACT, Events
from ..ports.bodies import DYNAMIC, Contacts
from ..rigid.domain import RigidDomain
from .actors import LOOSE, find_parts, make_parts
from .blows import judge_blows, make_region
from .collisions import BLOW, Solved, find_blows, make_relays
from .direction import Director, inputs_of
from .equilibrium import FORCE, make_workspace
from .footing import Footing
from .graph import build_graph, by_piece, piece_materials
from .health import cut, sound_health
from .hinges import Hinges
from .impacts import damage_bonds, make_blast, push_bodies
from .journal import Journal
from .loading import Loading
from .resistance import Collided, with_own_motion
from .self_weight import SelfWeight
from .settings import SOLID_STEEL
from .setup import DestructionSetup
from .stress import Actors, bear_loads, make_stress, return_jolts, take_loads, tensile_capacities
from .tuning import CHECK_PERIOD, CRACKS_PER_CHECK, RESOLVE_ENERGY, SETTLING_TIME

_SAVED_HEALTH = ("left", "strength", "has_steel", "closure", "shaken", "is_crumbled")
_SAVED_STRESS = ("carried", "applied", "twist", "velocity", "pressure", "usage", "is_crushed", "peak", "capacity")


class DestructionDomain:
    """All its work is done in the rigid domain's ticks, by hooks."""

    def __init__(self, setup: DestructionSetup, surroundings: Surroundings) -> None:
        self.setup = setup
        self.rigid = rigid = surroundings.domains["rigid"]
        assert isinstance(rigid, RigidDomain)
        pieces, count = rigid.pieces, len(rigid.pieces.body)
        self.graph = graph = build_graph(setup, pieces)
        self._director = Director(setup, graph, rigid)
        self.health = health = sound_health(graph, self._director.strengths(surroundings.inputs))
        self.stress = make_stress(graph)
        self.stress.capacity[:] = tensile_capacities(graph, health.strength)
        self._bonded = np.flatnonzero(np.diff(graph.link_starts)).astype(np.int32)
        self._journal = Journal(graph, rigid.bodies, pieces.body, piece_materials(setup, count))
        self._footing = Footing(setup, graph, health, rigid)
        self._loading = Loading(graph, self.stress, self._bonded, surroundings)
        self._parts, self._relays, self._region = make_parts(count), make_relays(count), make_region(graph)
        self._workspace, self._blows = make_workspace(count, len(graph.ends)), np.zeros(0, BLOW)
        self._struck: dict[int, Span] = {}  # by body: the step of this tick in which it last took a blow
        self._skin = by_piece(setup, count, lambda each: each.material.crumbling) * np.cbrt(pieces.volume)
        self._unchecked = 0.0  # s since the last check of stress
        self._is_idle = False  # in this frame
        self._health_before = health.left  # as it began
        self._self_weight = SelfWeight(setup.breakables, pieces.mass, self._footing.by_body()[pieces.body] != LOOSE)
        self._hinges: Hinges | None = None
        if health.has_steel.any():
            self._hinges = Hinges(graph, health, rigid.bodies, pieces.body, self._footing.pins)
            rigid.add_constraints(self._hinges)
            rigid.leave_to_hinges(by_piece(setup, count, lambda each: each.material.reinforcement) > SOLID_STEEL)
        rigid.before_tick.append(self._begin_tick)
        rigid.after_step.append(lambda step, contacts: self._journal.impacts(step.time, contacts, rigid))
        rigid.after_tick.append(self._end_tick)
        if len(self._bonded):
            rigid.after_solve.append(self._take_blows)
            rigid.between_steps.append(self._free_broken)
            self._check_stress(0.0, 0.0, surroundings.inputs)

    def step(self, span: Span) -> None:
        """The rigid domain has already called the hooks."""

    def output(self) -> Arrays:
        events, health = self._journal.take(), self.health
        self._note_disturbance(events)
        self._is_idle = self._is_idle and not len(events.kind) and np.array_equal(health.left, self._health_before)
        return {
            **events.to_arrays(),
            "health": np.ceil(255 * health.left).astype(np.uint8),
            "stress": (255 * np.minimum(self.stress.usage, health.left > 0)).astype(np.uint8),
            "bars": health.has_steel & (health.left == 0),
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
        return state | self._loading.save() | {"unchecked": np.array(self._unchecked)}

    def load(self, state: Arrays) -> None:
        for name, array in self._state().items():
            array[...] = state[name]
        self._loading.load(state)
        self._unchecked = float(state["unchecked"])
        self._journal.take()
        if self._hinges:
            self._hinges.connect()

    def _state(self) -> Arrays:
        state = {name: getattr(self.health, name) for name in _SAVED_HEALTH} | self._director.state()
        state |= {name: getattr(self.stress, name) for name in _SAVED_STRESS}
        state |= {f"supports/{name}": getattr(self.stress.supports, name) for name in ("carried", "weight", "applied")}
        state |= {"disturbed": self._self_weight.disturbed, "overload": self._self_weight.overload}
        return state | self._hinges.state() if self._hinges else state

    def _begin_tick(self, tick: Span) -> None:
        if tick.first == 0.0:
            now, then = (inputs_of(each).directions for each in (tick.after, tick.before))
            is_directed = any(not each.is_like(then[uid]) for uid, each in now.items())
            self._is_idle = self._unchecked == 0 and tick.time > SETTLING_TIME and not is_directed
            self._health_before = self.health.left.copy()
            if self._director.is_active or now:
                self._direct(tick)
        if self._footing.moves:
            if len(torn := self._footing.follow(tick)):
                self._cut(tick.time, torn)
                self._footing.follow(tick)
            self._self_weight.disturbed |= self.rigid.bodies.awake[self.rigid.pieces.body] & (
                self._self_weight.is_pinned
            )
        if tick.time == 0:  # its footing was already moving, so the start is no jolt
            self.stress.velocity[:] = self.rigid.piece_velocities()
        self._set_off_impacts(tick)

    def _direct(self, tick: Span) -> None:
        director, health = self._director, self.health
        director.weaken(tick)
        strength = director.strengths(tick.before)
        if (changed := strength != health.strength).any():
            health.strength[:], health.shaken[self.graph.ends[changed, 0]] = strength, True
            self.stress.capacity[:] = tensile_capacities(self.graph, strength)
            self._self_weight.disturbed[self.graph.ends[changed, 0]] = True
        bonds = np.concatenate([director.cut_bonds(tick.before), np.flatnonzero(strength <= 0)])
        if len(bonds := bonds[(health.left[bonds] > 0) | health.has_steel[bonds]]) or changed.any():
            self._cut(tick.time, bonds)
        self.rigid.take_out(director.removed(tick.before))

    def _cut(self, time: float, bonds: np.ndarray) -> None:
        cut(self.graph, self.health, bonds.astype(np.int64))
        self._self_weight.disturbed[self.graph.ends[bonds, 0]] = True
        self._report(time, *self._split())

    def _set_off_impacts(self, tick: Span) -> None:
        rigid, centres = self.rigid, inputs_of(tick.before).centres
        for number, impact in enumerate(self.setup.impacts):
            if not impact.weakens and 0 <= (max(impact.time, 0.0) - tick.time) / tick.duration + 1e-4 < 1:
                blast = make_blast(impact, impact.centre if centres is None else centres[number], len(self.graph.mass))
                damage_bonds(self.graph, self.health, rigid.bodies, rigid.pieces.body, rigid.hulls, blast)
                self._self_weight.disturbed |= blast.distance < blast.radius_max
                broken, loosened = self._split()
                push_bodies(self.graph, rigid.bodies, rigid.pieces.body, blast)
                self._director.limit_speeds()
                self._report(tick.time, broken, loosened)

    def _take_blows(self, step: Span, contacts: Contacts) -> None:
        """Where a step is not solved again, what has broken comes apart once the bodies have moved."""
        graph, health, bodies, body_of = self.graph, self.health, self.rigid.bodies, self.rigid.pieces.body
        if len(self._blows) < 2 * len(contacts.pieces):
            self._blows = np.zeros(4 * len(contacts.pieces), BLOW)
        velocity, spin = self.rigid.solved_motion
        solved, is_ground = Solved(velocity, spin, self.rigid.islands), self._footing.is_ground
        count = find_blows(
            graph, health, bodies, body_of, contacts, solved, is_ground, self._relays, float(step.duration), self._blows
        )
        if not count:
            return
        blows = self._blows[_in_groups(self._blows[:count])]
        collided, paid = Collided(bodies, body_of, contacts, self._relays, solved), with_own_motion(bodies)
        judge_blows(graph, health, collided, blows, paid, with_own_motion(bodies), self._region, self._workspace)
        self._struck |= dict.fromkeys(blows["body"].tolist(), step)
        # A tap may break the last bond of the piece that stops the striker, whose own blow then costs nothing.
        has_given = np.isin(blows["piece"], graph.ends[health.broken[: health.broken_count[0]]])
        if len(blows := self._worth_solving_again(blows[has_given | (blows["cost"] > 0)])):
            pays = np.isin(solved.island, self._islands_of(blows)) & (solved.island >= 0)
            for name in ("velocity", "spin", "still_time"):
                getattr(bodies, name)[pays] = getattr(paid, name)[pays]
            self._report(step.time, *self._split(blows["body"]))

    def _free_broken(self, step: Span) -> None:
        """Left in its body, a piece without bonds would stop the striker, and no blow could break anything off it."""
        if self.health.broken_count[0]:
            struck = np.array([body for body, when in self._struck.items() if when is step], int)
            self._report(step.time + step.duration, *self._split(struck))

    def _islands_of(self, blows: np.ndarray) -> np.ndarray:
        """-1 where animation has struck what is static."""
        root = self.rigid.islands
        return np.asarray(np.maximum(root[blows["body"]], np.where(blows["other"] < 0, -1, root[blows["other"]])))

    def _worth_solving_again(self, blows: np.ndarray) -> np.ndarray:
        """The blows in islands where the bonds that broke had stopped more than RESOLVE_ENERGY of the motion."""
        if not len(blows):
            return blows
        bodies, root = self.rigid.bodies, self.rigid.islands
        island = self._islands_of(blows) + 1
        squared_speeds = np.einsum("ij,ij->i", bodies.velocity, bodies.velocity)
        energies = 0.5 * bodies.mass * squared_speeds * (bodies.mode == DYNAMIC)
        moving = np.bincount(root + 1, energies * (root >= 0))
        stakes = np.bincount(island, blows["energy"] + blows["rubbing"] - blows["cost"], len(moving))
        return np.asarray(blows[(stakes >= RESOLVE_ENERGY * moving)[island]])

    def _end_tick(self, tick: Span) -> None:
        now = tick.time + tick.duration
        self._struck.clear()
        if self.rigid.linkage and len((joints := self.rigid.linkage.take_breaks()).energy):
            self._journal.snaps(now, joints)
        if len(self.rigid.fell_asleep):
            self._journal.rests(now, self.rigid.fell_asleep)
        if not len(self._bonded):
            return
        if self._hinges:
            self._hinges.end_tick(tick.duration, self.stress.carried)
        if self.health.broken_count[0]:
            self._report(now, *self._split())
        self._director.limit_speeds()
        self._loading.end_tick(tick)
        self._unchecked += tick.duration
        if self._unchecked > CHECK_PERIOD - 0.5 * tick.duration:
            self._check_stress(now, self._unchecked, tick.after)
            self._unchecked = 0.0

    def _check_stress(self, now: float, period: float, inputs: Inputs) -> None:
        graph, health, stress, rigid = self.graph, self.health, self.stress, self.rigid
        actors, gravity = self._actors(), np.array(inputs.gravity, float)
        self._loading.take_media(inputs, now, period)
        self._loading.take_fields(inputs, now, period, actors.footing)
        if 0 < now < SETTLING_TIME:  # so early, the rest frame is still the world's
            self._self_weight.note_loads(stress.carried[:, FORCE] / period, gravity)
        jolts, overloads = stress.velocity.copy(), None
        take_loads(graph, rigid.bodies, actors, gravity, rigid.gravity_scale, period, health, stress)
        jolts = stress.velocity - jolts
        for crack in range(CRACKS_PER_CHECK):
            bear_loads(graph, actors, health, stress, self._workspace)
            if crack == 0 and now < SETTLING_TIME and (now == 0 or health.broken_count[0]):
                self._note_disturbance(self._journal.peek())
                self._self_weight.judge(stress.peak, now == 0)
            if not health.broken_count[0]:
                break
            if overloads is None and jolts.any():
                overloads = np.ones(len(jolts))
                np.maximum.at(overloads, actors.body_of, stress.peak)
                overloads = overloads[actors.body_of]
            self._report(now, *self._split())
            actors = self._actors()
        if overloads is not None:
            return_jolts(graph, rigid.bodies, actors, jolts * (1 - 1 / overloads[:, None]))

    def _actors(self) -> Actors:
        body_of = self.rigid.pieces.body
        return Actors(self._bonded[np.argsort(body_of[self._bonded], kind="stable")], body_of, self._footing.by_body())

    def _note_disturbance(self, events: Events) -> None:
        hit = events.pieces[events.kind == IMPACT]
        self._self_weight.disturbed[hit[hit >= 0]] = True

    def _split(self, among: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Gives a body to each part that has come loose, from any body or from those `among` some.

        Returns the broken bonds, and one piece of each new body.
        """
        parts, health, rigid = self._parts, self.health, self.rigid
        broken = health.broken[: health.broken_count[0]].copy()
        is_due = (
            np.ones(len(broken), bool)
            if among is None
            else np.isin(rigid.pieces.body[self.graph.ends[broken, 0]], among)
        )
        health.broken_count[0] = np.count_nonzero(~is_due)
        health.broken[: health.broken_count[0]], broken = broken[~is_due], broken[is_due]
        count = find_parts(self.graph, health, rigid.pieces.body, self._footing.by_body(), broken, parts)
        leaves = parts.leaves[:count]
        if leaves.any():
            pieces = parts.pieces[: parts.starts[count]]
            pieces = pieces[leaves[parts.label[pieces]]]
            rigid.split(pieces, (leaves.cumsum() - 1)[parts.label[pieces]], parts.pinned[:count][leaves])
            rigid.set_skins(self._skin * health.is_crumbled)
        self._self_weight.disturbed |= health.is_crumbled
        if self._hinges:
            self._hinges.connect()
        return broken, parts.pieces[parts.starts[:count][leaves & ~parts.pinned[:count]]]

    def _report(self, time: float, broken: np.ndarray, loosened: np.ndarray) -> None:
        self._journal.breaks(time, broken, self.health.strength)
        self._journal.splits(time, loosened)


def _in_groups(blows: np.ndarray) -> np.ndarray:
    """An order in which those on one body from one source follow each other. It does not depend on bodies' numbers."""
    _, firsts, group = np.unique(blows["body"] << 32 | blows["source"] + 1, return_index=True, return_inverse=True)
    return np.argsort(firsts[group], kind="stable")
