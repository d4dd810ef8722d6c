"""The artist's keys on a structure: its strength, its anchors, chunks that are taken out, and what weakens it."""

from __future__ import annotations

import numpy as np

from ..domain import Arrays, Inputs, Span
from ..fracture.structure import WORLD
from ..geometry.surface import norms
from ..ports.bodies import DYNAMIC
from ..rigid.domain import RigidDomain
from .graph import Graph, by_piece
from .impacts import make_weakening, weaken_bonds
from .setup import DestructionInputs, DestructionSetup, Direction, bond_strengths

_NONE = np.empty(0, np.int64)


def inputs_of(inputs: Inputs) -> DestructionInputs:
    return inputs.domains.get("destruction") or DestructionInputs()


class Director:
    """What is keyed at a frame acts from that frame on."""

    def __init__(self, setup: DestructionSetup, graph: Graph, rigid: RigidDomain) -> None:
        self._setup, self._graph, self._rigid = setup, graph, rigid
        self._weakened = np.ones(len(graph.ends))
        limits = by_piece(setup, len(graph.mass), lambda each: each.speed_limit)
        self._limited, self._limits = np.flatnonzero(limits), limits[limits > 0]
        self.is_active = any(each.weakens for each in setup.impacts)

    def strengths(self, inputs: Inputs) -> np.ndarray:
        keyed = inputs_of(inputs).directions
        of_pieces = by_piece(self._setup, len(self._graph.mass), lambda each: keyed.get(each.uid, each).strength)
        return np.asarray(bond_strengths(self._setup.bonds, of_pieces) * self._weakened)

    def weaken(self, frame: Span) -> None:
        """Along the path that each weakening impact takes in the frame that begins."""
        before, after = (inputs_of(each).centres for each in (frame.before, frame.after))
        for number, impact in enumerate(self._setup.impacts):
            if impact.weakens and impact.time < frame.time + 1e-4 * frame.duration:
                path = np.array([impact.centre if each is None else each[number] for each in (before, after)], float)
                rigid = self._rigid
                weaken_bonds(self._graph, rigid.bodies, rigid.pieces.body, path, make_weakening(impact), self._weakened)

    def removed(self, inputs: Inputs) -> np.ndarray:
        return self._pieces(inputs, "removed")

    def cut_bonds(self, inputs: Inputs) -> np.ndarray:
        """Those of the removed chunks, and the anchors' pins on the released ones."""
        ends, removed, released = self._graph.ends, self.removed(inputs), self._pieces(inputs, "released")
        is_released = self._setup.bonds.anchored & (ends[:, 1] == WORLD) & np.isin(ends[:, 0], released)
        return np.flatnonzero(is_released | np.isin(ends, removed).any(axis=1))

    def limit_speeds(self) -> None:
        if len(self._limited):
            bodies, body = self._rigid.bodies, self._rigid.pieces.body[self._limited]
            speeds = norms(bodies.velocity[body])
            is_fast = (speeds > self._limits) & (bodies.mode[body] == DYNAMIC)
            bodies.velocity[body[is_fast]] *= (self._limits[is_fast] / speeds[is_fast])[:, None]

    def state(self) -> Arrays:
        return {"weakened": self._weakened}

    def _pieces(self, inputs: Inputs, field: str) -> np.ndarray:
        keyed = inputs_of(inputs).directions
        found = (each.pieces[list(getattr(keyed.get(each.uid, Direction()), field))] for each in self._setup.breakables)
        return np.concatenate([_NONE, *found])
