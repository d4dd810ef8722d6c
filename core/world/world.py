"""Steps one group: in each tick, every domain in order."""

from __future__ import annotations

import importlib
from collections.abc import Mapping

import numpy as np

from ..compute.blas import blas_on_one_thread
from ..compute.dispatch import TypeMemory
from ..compute.points import is_finite
from ..domain import (
    DOMAINS,
    Arrays,
    Domain,
    Frame,
    Inputs,
    Span,
    Surroundings,
)
from ..errors import DivergedError, FlotsamError
from ..scene.colliders import Colliders
from ..scene.trajectory import Trajectory
from .setup import Setup


class World:
    @blas_on_one_thread()
    def __init__(
        self, setup: Setup, inputs: Inputs | None = None, colliders: Colliders | None = None, is_resumed: bool = False
    ) -> None:
        """Worlds may share `colliders`. One that `is_resumed` has no `frame` until it is loaded and stepped."""
        self.setup = setup
        self.inputs = inputs or Inputs()
        self.frames_stepped, self._types = 0, TypeMemory()
        self.time = 0.0  # s
        self.colliders = colliders or Colliders(setup.all_colliders())
        self.colliders.rewind(setup.frame_time)
        self.domains: dict[str, Domain] = {}
        surroundings = Surroundings(setup.frame_time, self.inputs, self.colliders, self.domains)
        for name in sorted(setup.domains, key=DOMAINS.index):
            solver = importlib.import_module(f"..{name}.domain", __package__)  # late: it may have to compile
            self.domains[name] = getattr(solver, f"{name.title()}Domain")(setup.domains[name], surroundings)
        self.frame: Frame = {} if is_resumed else self._output()

    def step(self, inputs: Inputs | None = None) -> Frame:
        """Advances one frame, to the given inputs. By default they stay as they were."""
        before, after = self.inputs, inputs or self.inputs
        duration = self.setup.frame_time if after.duration is None else after.duration
        self.colliders.advance(before.colliders, after.colliders, duration)
        return self.take(Span(self.time, duration, 0.0, 1.0, before, after), self.frames_stepped + 1)

    def take(self, span: Span, index: int) -> Frame:
        """Advances over the frame that ends at that index. The colliders must have been posed for it."""
        self.inputs, self.time, self.frames_stepped = span.after, span.time + span.duration, index
        try:
            with self._types:
                for tick in span.split() if span.duration > 0 else ():
                    for domain in self.domains.values():
                        domain.step(tick)
                self.frame = self._output()
        except DivergedError as error:
            number = self.setup.first_frame + self.frames_stepped
            raise FlotsamError(f'"{error.name}" became unstable at frame {number}. {error.cure}') from error
        return self.frame

    def warnings(self) -> list[str]:
        return [warning for domain in self.domains.values() for warning in domain.warnings()]

    def reach(self) -> np.ndarray:
        return np.concatenate([domain.reach() for domain in self.domains.values()], dtype=float)

    def is_asleep(self) -> bool:
        return all(domain.is_asleep() for domain in self.domains.values())

    def save(self) -> dict[str, Arrays]:
        return {name: part.save() for name, part in self.domains.items()} | {"world": {"time": np.array(self.time)}}

    def load(self, state: Mapping[str, Arrays], frames_stepped: int, inputs: Inputs) -> None:
        """Goes on from a state saved after that many frames, when the inputs were these."""
        self.frames_stepped, self.inputs = frames_stepped, inputs
        self.time = float(state["world"]["time"])
        ends = [Trajectory.to(path.end) for path in inputs.colliders]
        self.colliders.advance(ends, ends, self.setup.frame_time)
        for name, part in self.domains.items():
            part.load(state.get(name, {}))

    def _output(self) -> Frame:
        frame = {name: domain.output() for name, domain in self.domains.items()}
        for name, arrays in frame.items():  # the last guard against baking NaN; domains name the object sooner
            if not all(is_finite(array) for array in arrays.values()):
                raise DivergedError(name)
        return frame
