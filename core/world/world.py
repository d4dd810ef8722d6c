"""One clock: steps every domain and couples them."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..compute.blas import blas_on_one_thread
from ..domain import (
    COUPLED_PAIRS,
    DOMAINS,
    Arrays,
    Coupling,
    Domain,
    Frame,
    Inputs,
    Resumable,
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
        self.frames_stepped = 0
        self.time = 0.0  # s
        self.colliders = colliders or Colliders(setup.all_colliders())
        self.colliders.rewind(setup.frame_time)
        self.domains: dict[str, Domain] = {}
        surroundings = Surroundings(setup.frame_time, self.inputs, self.colliders, self.domains)
        for name in sorted(setup.domains, key=DOMAINS.index):
            solver = importlib.import_module(f"..{name}.domain", __package__)  # late: it may have to compile
            self.domains[name] = getattr(solver, f"{name.title()}Domain")(setup.domains[name], surroundings)
        self.couplings: dict[tuple[str, str], Coupling] = {}
        for first, second in COUPLED_PAIRS:
            if first in self.domains and second in self.domains:  # imported late: a scene compiles only what it uses
                module = importlib.import_module(f"..coupling.{first}_{second}", __package__)
                self.couplings[first, second] = module.couple(self.domains[first], self.domains[second])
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
            if span.duration > 0:
                self._advance(span)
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
        return {name: part.save() for name, part in self._parts().items()} | {"world": {"time": np.array(self.time)}}

    def load(self, state: Mapping[str, Arrays], frames_stepped: int, inputs: Inputs) -> None:
        """Goes on from a state saved after that many frames, when the inputs were these."""
        self.frames_stepped, self.inputs = frames_stepped, inputs
        self.time = float(state["world"]["time"])
        ends = [Trajectory.to(path.end) for path in inputs.colliders]
        self.colliders.advance(ends, ends, self.setup.frame_time)
        for name, part in self._parts().items():
            part.load(state.get(name, {}))

    def _parts(self) -> dict[str, Resumable]:
        return {**self.domains, **{"+".join(pair): coupling for pair, coupling in self.couplings.items()}}

    def _advance(self, frame: Span) -> None:
        """Domains that may meet take turns tick by tick. The others take the frame at their own pace."""
        meeting = {pair: coupling for pair, coupling in self.couplings.items() if coupling.may_meet(frame)}
        coupled = {name for pair in meeting for name in pair}
        ticking = [
            name
            for name, domain in self.domains.items()
            if name in coupled or name not in ("water", "cloth") or getattr(domain, "takes_ticks", False)
        ]
        for tick in frame.split() if ticking else ():
            for coupling in meeting.values():
                coupling.before_tick(tick)
            for name in ticking:
                self.domains[name].step(replace(tick, is_coupled=name in coupled))
            for coupling in meeting.values():
                coupling.after_tick(tick)
        for name in self.domains:
            if name not in ticking:
                self.domains[name].step(frame)

    def _output(self) -> Frame:
        frame = {name: domain.output() for name, domain in self.domains.items()}
        for name, arrays in frame.items():  # the last guard against baking NaN; domains name the object sooner
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise DivergedError(name)
        return frame
