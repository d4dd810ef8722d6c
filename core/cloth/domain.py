"""Cloth as the world steps it: in islands, which join when they come near and part again.

An island with no solid or pond near takes the rest of the frame at once, which is cheaper than its ticks. If that
turns out to have brought it near something, it goes back and meets it. So only what it really came near has a say.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..domain import Arrays, Span, Surroundings
from ..geometry.boxes import no_box, overlapping, union
from ..ports.medium import meet
from .bodies.coupling import NO_LOADS, SteadyLoads
from .bodies.proxies import Proxies, matrix_of
from .dressing import warm_up_spans
from .garment.tailor import tailor
from .island import Island
from .regrouping import clusters, joined
from .setup import Cloth, ClothSetup
from .substep_rate import stiffness_warnings
from .tuning import PARTING_LOOKAHEAD, PARTING_TIME

_LEAST_JUMP = 1e-6  # m or rad; a body that splits is posed anew, with other rounding


class ClothDomain:
    def __init__(self, setup: ClothSetup, surroundings: Surroundings) -> None:
        self._garments = [tailor(cloth) for cloth in setup.cloths]
        self.cloths, self._surroundings = [each.cloth for each in self._garments], surroundings
        self._reports = {f"tailoring/{n}": np.array(each.tailoring, "f") for n, each in enumerate(self._garments)}
        self._followed: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # simulated positions, and the mesh's for them
        self._too_stiff = [warning for cloth in self.cloths for warning in stiffness_warnings(cloth)]
        self.islands: list[Island] = []  # by their first cloths; made at the first output, unless they are loaded
        self._proxies = Proxies(surroundings.solids) if surroundings.solids else None
        if surroundings.solids:
            surroundings.solids.before_tick.append(self._before_tick)
        rides = [(number, piece) for number, cloth in enumerate(self.cloths) for piece in _sole_carriers(cloth)]
        self._carried, self._carriers = np.array(rides, int).reshape(-1, 2).T
        self._carrier_poses = np.empty((0, 10))  # when the last frame ended
        self._frame: Span | None = None
        self._ticking: set[int] = set()  # the cloths that have been overtaken in this frame, and keep to its ticks

    def step(self, span: Span) -> None:
        self._begin()
        for tick in span.split():
            self._take(tick)

    def output(self) -> Arrays:
        self._begin()
        shown = {name: array for island in self.islands for name, array in island.output().items()}
        for number, garment in enumerate(self._garments):
            if garment.binding:
                simulated = shown[name := f"positions/{number}"]
                if number not in self._followed or self._followed[number][0] is not simulated:
                    self._followed[number] = simulated, garment.binding.follow(simulated)
                shown[name] = self._followed[number][1]
                if (name := f"between/{number}") in shown:
                    shown[name] = np.array([garment.binding.follow(pose) for pose in shown[name]])
        return shown | self._reports

    def warnings(self) -> list[str]:
        crossed = [island for island in self.islands if island.contact.crossed.any()]
        return [*self._too_stiff, *(warning for island in crossed for warning in island.contact.warnings())]

    def reach(self) -> np.ndarray:
        return np.reshape([island.reach for island in self.islands], (-1, 2, 3))

    def is_asleep(self) -> bool:
        return all(island.is_asleep for island in self.islands)

    def save(self) -> Arrays:
        self._begin()
        state: Arrays = {}
        for island in self.islands:
            uids = np.array([cloth.uid for cloth in island.cloths], np.int64)
            state |= {f"{uids.min()}/{name}": array for name, array in (island.save() | {"members": uids}).items()}
        return state

    def load(self, state: Arrays) -> None:
        saved: dict[str, Arrays] = {}
        for key, array in state.items():
            uid, _, name = key.partition("/")
            saved.setdefault(uid, {})[name] = array
        own = {uid: each for each in saved.values() for uid in each["members"].tolist()}
        number_of, self.islands = {cloth.uid: number for number, cloth in enumerate(self.cloths)}, []
        for cloth in self.cloths:
            if (members := own[cloth.uid]["members"].tolist())[0] == cloth.uid:
                self.islands.append(self._island([number_of[uid] for uid in members]))
                self.islands[-1].load(own[cloth.uid])
        self._note_carriers()

    def _island(self, numbers: Sequence[int]) -> Island:
        return Island([self.cloths[number] for number in numbers], numbers, self._surroundings, self._proxies)

    def _may_meet(self, first: Sequence[int], second: Sequence[int]) -> bool:
        return any(meet(self.cloths[a], self.cloths[b]) for a in first for b in second)

    def _begin(self) -> None:
        """Makes the islands, and warms them up."""
        if self.islands or not self.cloths:
            return
        boxes = np.array([_box_around(cloth.positions) for cloth in self.cloths])
        self.islands = [self._island(numbers) for numbers in clusters(boxes, self._may_meet)]
        for island in self.islands:
            island.start()
        for span in warm_up_spans(self.cloths, self._surroundings):
            self._take(span)
        for island in self.islands:
            island.end_warm_up()
        self._note_carriers()

    def _before_tick(self, _tick: Span) -> None:
        assert self._proxies
        self._proxies.begin_tick()
        for island in self.islands:
            if len(island.steady.bodies):
                island.steady.lend(self._proxies.solids)

    def _take(self, tick: Span) -> None:
        duration = tick.duration * (1 - tick.first) / (tick.last - tick.first)
        rest = replace(tick, duration=duration, last=1.0)
        if self._proxies:
            self._proxies.follow(tick.time < 0)
        if tick.first == 0:
            self._begin_frame(rest)
        while True:
            fresh = self._attempt_due(tick, rest)
            while self._rewind_overtaken(tick):
                fresh |= self._attempt_due(tick, rest)
            if not self._join(fresh, tick):
                break
        for island in self.islands:
            if island.is_coupled:
                island.commit()
        if tick.last == 1:
            self._finish_frame()

    def _begin_frame(self, frame: Span) -> None:
        self._frame, self._ticking = frame, set()
        if frame.time >= 0:
            self._follow_cuts(frame)
        for island in self.islands:
            island.begin_frame(frame)

    def _attempt_due(self, tick: Span, rest: Span) -> set[Island]:
        due = [island for island in self.islands if island.done <= tick.first]
        for island in due:
            is_coupled = island.needs_ticks(tick) or not self._ticking.isdisjoint(island.numbers)
            island.attempt(tick if is_coupled else rest, is_coupled)
        return set(due)

    def _rewind_overtaken(self, tick: Span) -> bool:
        if not (self._proxies or self._surroundings.media):
            return False
        overtaken = [island for island in self.islands if not island.is_coupled and island.is_overtaken(tick)]
        for island in overtaken:
            island.rewind(tick)
            self._ticking.update(island.numbers)
        return bool(overtaken)

    def _join(self, fresh: set[Island], tick: Span) -> bool:
        """Takes islands that have come near one another, or push the same body, back to begin the tick as one."""
        islands = self.islands
        if len(islands) < 2 or not fresh:
            return False
        moved = [number for number, island in enumerate(islands) if island in fresh]
        boxes, pairs, pusher = np.array([union(each.box, each.upwind) for each in islands]), [], dict[int, int]()
        for row, other in np.argwhere(overlapping(boxes[moved, None], boxes)).tolist():
            if moved[row] != other and self._may_meet(islands[moved[row]].numbers, islands[other].numbers):
                pairs.append([moved[row], other])
        for number, island in enumerate(islands):
            for body in island.coupling.pushed() if island.coupling else ():
                if pusher.setdefault(body, number) != number:
                    pairs.append([pusher[body], number])
        for members in joined(len(islands), pairs) if pairs else ():
            if len(met := [islands[number] for number in members]) > 1:
                for island in met:
                    island.rewind(tick)
                self._regroup(met, [sorted(number for island in met for number in island.numbers)])[0].done = tick.first
        return bool(pairs)

    def _regroup(self, old: list[Island], sets: list[list[int]]) -> list[Island]:
        """Deals the cloths of some islands out to new ones. The first takes over what has been lent to the solids."""
        states = {number: state for each in old for number, state in zip(each.numbers, each.states(), strict=True)}
        steady = SteadyLoads(*map(np.concatenate, zip(*(island.steady for island in old), strict=True)))
        new, reach = [self._island(numbers) for numbers in sets], no_box()
        for island in old:
            reach = union(reach, island.reach)
        for island in new:
            island.take_over([states[number] for number in island.numbers], steady if island is new[0] else NO_LOADS)
            island.reach = reach
            if self._frame:
                island.follow_inputs(self._frame)
                island.reach = union(reach, island.upwind)
        self.islands = sorted(
            [each for each in self.islands if each not in old] + new, key=lambda each: each.numbers[0]
        )
        return new

    def _finish_frame(self) -> None:
        assert self._frame
        for island in [each for each in self.islands if not each.is_asleep]:
            island.finish(self._frame)
            if len(island.cloths) > 1:
                self._part(island, self._frame.duration)
        self._note_carriers()

    def _part(self, island: Island, duration: float) -> None:
        """Splits it once its cloths have been apart for a while. Those that lean on bodies stay together."""
        sets = clusters(island.cloth_boxes(PARTING_LOOKAHEAD), lambda _, __: True)
        island.time_apart = island.time_apart + duration if len(sets) > 1 and not len(island.steady.bodies) else 0.0
        if island.time_apart >= PARTING_TIME:
            self._regroup([island], [[island.numbers[place] for place in each] for each in sets])

    def _note_carriers(self) -> None:
        if self._proxies and len(self._carriers):
            self._carrier_poses = self._proxies.now().of(self._carriers)

    def _follow_cuts(self, frame: Span) -> None:
        """Cloth goes with its pins, or with the body that they ride on, when those jump."""
        carried = self._carrier_jumps()
        if not carried and frame.before.domains.get("cloth") is frame.after.domains.get("cloth"):
            return
        for island in list(self.islands):
            jumps = [carried.get(n, own) for n, own in zip(island.numbers, island.controls.jumps(frame), strict=True)]
            if all(each is None for each in jumps):
                continue
            alike: dict[int, list[int]] = {}
            for number, jump in zip(island.numbers, jumps, strict=True):
                alike.setdefault(next(n for n, each in enumerate(jumps) if _are_alike(each, jump)), []).append(number)
            parts = self._regroup([island], list(alike.values())) if len(alike) > 1 else [island]
            for first, part in zip(alike, parts, strict=True):
                if (jump := jumps[first]) is not None:
                    part.jump(jump)

    def _carrier_jumps(self) -> dict[int, np.ndarray]:
        """By the cloth's number. Between two frames only a cut, or being lifted out of the ground, moves a body.

        Cloth on several bodies goes along if they all jump alike.
        """
        if not (self._proxies and len(self._carriers)):
            return {}
        poses, jumps = self._proxies.before.of(self._carriers), dict[int, list[np.ndarray]]()
        for row in np.flatnonzero((poses != self._carrier_poses).any(axis=1)):
            jump = matrix_of(poses[row]) @ np.linalg.inv(matrix_of(self._carrier_poses[row]))
            if np.abs(jump - np.eye(4)).max() > _LEAST_JUMP:
                jumps.setdefault(int(self._carried[row]), []).append(jump)
        return {
            number: own[0]
            for number, own in jumps.items()
            if sum(_are_alike(own[0], each) for each in own) == np.count_nonzero(self._carried == number)
        }


def _sole_carriers(cloth: Cloth) -> list[int]:
    """The pieces that its pins ride on, unless some are held by the scene."""
    pieces = [] if cloth.carriers is None else np.unique(cloth.carriers[cloth.pin_weights > 0]).tolist()
    return [] if -1 in pieces else pieces


def _are_alike(first: np.ndarray | None, second: np.ndarray | None) -> bool:
    return first is second or (first is not None and second is not None and np.allclose(first, second, atol=1e-4))


def _box_around(points: np.ndarray) -> np.ndarray:
    return np.array([(column.min(initial=np.inf), column.max(initial=-np.inf)) for column in points.T], float).T
