"""Reads what animation moves, between frames too: colliders, keyframed bodies and pins."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.errors import FlotsamError
from ...core.scene.motions import Motion, PointMotion, RigidMotion, along_arc
from ...core.scene.sampling import Request, TooFastError, Traced, trajectories
from ...core.scene.trajectory import Cut, Trajectory
from .aliasing import Aliasing
from .clock import Clock
from .poses import deforming_rig, with_pose_swept
from .timeline import Timeline

_KEPT_FRAMES = 6  # a frame's motion is judged from three, and a jump from its neighbours' too
_ON_ONES = 3  # what jumps in so many frames in a row is animated frame by frame, so its jumps count as motion
_KEY_ROUNDING = 1e-3  # animation frames


@dataclass(eq=False)
class Mover:
    name: str
    read: Callable[[Depsgraph], np.ndarray]  # its sample at the depsgraph's frame
    points: np.ndarray  # (n, 3) m, at time zero
    objects: Sequence[Object]  # whose animation it follows
    is_rigid: bool = False  # its samples are matrices, which take the world at time zero to its place
    last_index: float = math.inf  # after which it is of no interest
    is_straight: bool = False  # known to go in straight lines from frame to frame
    may_carry: bool = False  # something may lie on it
    # In the frame that `Movers` is at. While it stands still, the trajectory stays the same object.
    trajectory: Trajectory = field(init=False)
    last_end: np.ndarray | None = None  # its sample before that frame, unless it stands still
    rig: Object | None = field(init=False)  # if one deforms it

    def __post_init__(self) -> None:
        self.trajectory = Trajectory.to(np.eye(4) if self.is_rigid else self.points)
        self.rig = None if self.is_rigid or self.is_straight else deforming_rig(self.objects)

    @property
    def knots(self) -> np.ndarray | None:
        return None if self.last_end is None else self.trajectory.knots(self.last_end)


class _Batch:
    """Movers whose samples fit one array."""

    def __init__(self, motion: Motion, movers: list[Mover], aliasing: Aliasing) -> None:
        self.motion, self.movers = motion, movers
        self.first = self._ends = np.array([each.trajectory.end for each in movers])
        self._moving: set[int] = set()
        self._last_index = np.array([-1 if each.is_straight else each.last_index for each in movers])
        ranges = [aliasing.ranges(() if each.is_straight else each.objects) for each in movers]
        self._ranges = np.concatenate(ranges)
        self._range_rows = np.repeat(np.arange(len(movers)), [len(each) for each in ranges])

    def read(self, depsgraph: Depsgraph, index: int) -> np.ndarray:
        samples = zip(self.movers, self.first, strict=True)
        return np.array([each.read(depsgraph) if index <= each.last_index else first for each, first in samples], float)

    def least_steps(self, index: int, first: float, last: float) -> np.ndarray:
        """In the frame that ends at that index, and lies between these animation frames. -1 for what is not sampled."""
        steps = np.zeros(len(self.movers))
        if len(ranges := self._ranges):
            inside = (ranges[:, 0] < last + _KEY_ROUNDING) & (ranges[:, 1] > first - _KEY_ROUNDING)
            np.maximum.at(steps, self._range_rows[inside], ranges[inside, 2])
        steps[self._last_index < index] = -1
        return steps

    def moves(
        self, last_ends: np.ndarray, begins: np.ndarray, ends: np.ndarray, found: dict[Mover, Traced]
    ) -> dict[int, Trajectory]:
        """By row, of those that move. One `begins` elsewhere than it last ended if it has moved during a pause."""
        moves = {}
        for row in _differing(begins, ends):
            mover = self.movers[row]
            is_plain = mover.is_rigid or not mover.may_carry or mover in found
            moves[row] = Trajectory.to(ends[row]) if is_plain else along_arc(begins[row], ends[row])
        for row, mover in enumerate(self.movers) if found else ():
            if mover in found:
                moves[row] = found[mover].trajectory
        for row in _differing(last_ends, begins):
            trajectory = moves.get(row) or Trajectory.to(ends[row])
            start = trajectory.cut.start if trajectory.cut else begins[row]
            moves[row] = Trajectory(trajectory.samples, Cut(start, self.motion.jump(row, last_ends[row], start)))
        return moves

    def show(self, last_ends: np.ndarray, ends: np.ndarray, moves: dict[int, Trajectory]) -> None:
        """Sets each mover's trajectory."""
        resting = self._moving.union(_differing(self._ends, last_ends)).difference(moves)
        for row in resting:
            self.movers[row].trajectory, self.movers[row].last_end = Trajectory.to(ends[row]), None
        for row, trajectory in moves.items():
            self.movers[row].trajectory, self.movers[row].last_end = trajectory, last_ends[row]
        self._ends, self._moving = ends, set(moves)


class Movers:
    """Frames may be asked for in any order, and give the same."""

    def __init__(self, timeline: Timeline) -> None:
        self.index = 0
        self._timeline = timeline
        self._movers: list[Mover] = []
        self._batches: list[_Batch] = []
        self._frames: dict[int, list[np.ndarray]] = {}  # each batch's samples, by index, the last used last
        self._jumpers: dict[int, set[Mover]] = {}  # by index

    def add(self, mover: Mover) -> Mover:
        self._movers.append(mover)
        return mover

    def start(self) -> None:
        """Once all have been added."""
        aliasing = Aliasing(self._timeline.stretch)
        self._batches = [
            _Batch(PointMotion(bool(each.rig)), [each], aliasing) for each in self._movers if not each.is_rigid
        ]
        if rigid := [each for each in self._movers if each.is_rigid]:
            boxes = np.array([(each.points.min(axis=0), each.points.max(axis=0)) for each in rigid])
            self._batches.append(_Batch(RigidMotion(boxes), rigid, aliasing))

    def go_to(self, clock: Clock, index: int, since: int, is_paused: bool) -> None:
        """`since` is the last index before this one up to which time passed. It may leave the clock anywhere."""
        self.index = index
        if not self._batches:
            return
        found = {} if is_paused else self._traced(clock, index)
        for mover in [each for each, (_, gaps) in found.items() if gaps]:
            if self._is_on_ones(clock, mover, index):
                del found[mover]
        frames = [self._whole(clock, each) for each in ((since,) * 3 if is_paused else (since, index - 1, index))]
        for batch, last_ends, begins, ends in zip(self._batches, *frames, strict=True):
            moves = batch.moves(last_ends, begins, ends, found)
            for row, trajectory in moves.items():
                if trajectory.cut and (rig := (mover := batch.movers[row]).rig):
                    gaps: list[tuple[float, float]] = [(since, index - 1)] * (since < index - 1)
                    gaps += [(index - 1 + a, index - 1 + b) for a, b in found[mover].gaps] if mover in found else []
                    moves[row] = with_pose_swept(trajectory, last_ends[row], rig, clock, gaps)
            batch.show(last_ends, ends, moves)

    def _whole(self, clock: Clock, index: int) -> list[np.ndarray]:
        if index <= 0:
            return [batch.first for batch in self._batches]
        samples = self._frames.pop(index, None)
        if samples is None:
            depsgraph = clock.at(index)
            samples = [batch.read(depsgraph, index) for batch in self._batches]
            # What has not changed is the same array as in the frame before, which is quick to tell.
            for number, last in enumerate(self._frames.get(index - 1, ())):
                if (samples[number] == last).all():
                    samples[number] = last
        self._frames[index] = samples
        if len(self._frames) > _KEPT_FRAMES:
            del self._frames[next(iter(self._frames))]
        return samples

    def _is_on_ones(self, clock: Clock, mover: Mover, index: int) -> bool:
        """As with a driver on the whole frame number, or a constant key on every frame."""
        run = 1
        for direction in (-1, 1):
            other = index + direction
            while run < _ON_ONES and other > 0 and mover in self._jumpers_at(clock, other):
                run, other = run + 1, other + direction
        return run == _ON_ONES

    def _jumpers_at(self, clock: Clock, index: int) -> set[Mover]:
        if index not in self._jumpers:
            clock.at(index - 1)  # Blender's own simulations reach a new frame only from the one before
            try:
                self._traced(clock, index)
            except FlotsamError:  # it is raised again in that frame's turn
                return set()
        return self._jumpers[index]

    def _traced(self, clock: Clock, index: int) -> dict[Mover, Traced]:
        """Those that one step from frame to frame does not describe."""
        frames = [self._whole(clock, each) for each in (index - 2, index - 1, index)]
        first, last = (self._timeline.read_frame(each) * self._timeline.stretch for each in (index - 1, index))
        samplings = {}
        for batch, *samples in zip(self._batches, *frames, strict=True):
            steps = batch.least_steps(index, first, last)
            if steps.max() > 0 or (steps.max() == 0 and not _go_on_straight(batch, samples)):
                samplings[batch] = trajectories(batch.motion, np.stack(samples, axis=1), steps)
        found: dict[Mover, Traced] = {}
        answers: dict[_Batch, np.ndarray | None] = dict.fromkeys(samplings)
        while answers:
            requests = {}
            for batch, answer in answers.items():
                try:
                    requests[batch] = samplings[batch].send(answer)
                except StopIteration as stop:
                    found |= {batch.movers[row]: traced for row, traced in stop.value.items()}
                except TooFastError as error:
                    raise self._too_fast(batch.movers[error.row], batch.motion, index) from None
            answers = _answered(requests, clock, index)
        self._jumpers[index] = {mover for mover, (_, gaps) in found.items() if gaps}
        return found

    def _too_fast(self, mover: Mover, motion: Motion, index: int) -> FlotsamError:
        return FlotsamError(
            f'"{mover.name}" turns or shakes too fast to follow at frame {self._timeline.origin + index}. '
            f"Keep it under {motion.most_samples // 5} turns a frame, or let a still shape around it take its role."
        )


def _go_on_straight(batch: _Batch, samples: list[np.ndarray]) -> bool:
    """A quick test for the commonest cases, which sampling would find plain too."""
    first, second, third = samples
    if first is second is third:
        return True
    if not batch.movers[0].is_rigid:
        return False
    before, now = second - first, third - second
    is_turning = np.count_nonzero(before[:, :, :3]) or np.count_nonzero(now[:, :, :3])
    return not (is_turning or np.count_nonzero(np.abs(now - before) > batch.motion.plain.distance))


def _answered(requests: dict[_Batch, Request], clock: Clock, index: int) -> dict[_Batch, np.ndarray | None]:
    """It goes to each subframe once."""
    answers = {batch: np.empty((len(request.rows), *batch.first.shape[1:])) for batch, request in requests.items()}
    wanted = defaultdict(list)
    for batch, request in requests.items():
        for row, fraction, sample in zip(
            request.rows.tolist(), request.fractions.tolist(), answers[batch], strict=True
        ):
            wanted[fraction].append((batch.movers[row], sample))
    for fraction in sorted(wanted):
        depsgraph = clock.at(index - 1 + fraction)
        for mover, sample in wanted[fraction]:
            sample[:] = mover.read(depsgraph)
    return dict(answers)


def _differing(first: np.ndarray, second: np.ndarray) -> list[int]:
    return [] if first is second else list((first != second).any(axis=(1, 2)).nonzero()[0].tolist())
