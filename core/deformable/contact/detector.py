"""Runs the broad and narrow phases, and owns their buffers."""

import numpy as np

from ...errors import DivergedError
from ..tuning import REACH, SKIN
from .broad import Overlaps, find_overlaps
from .narrow import Findings, Look, inspect, new_queues
from .pace import Crossed
from .pairs import PairLists, pair_lists
from .surface import Surface
from .tangles import find_crossed_edges
from .tree import Paths, build_tree, refit

_MOST_TASKS = 128
_MOST_PAIRS = 60_000_000  # of room in all lists: some gigabytes, which only cloth balled up in one spot asks for


class Detector:
    def __init__(self, surface: Surface, paths: Paths, name: str) -> None:
        self.surface, self.paths, self.name = surface, paths, name
        cloths, shapes = surface.meets.shape
        self._without_layers = surface._replace(meets=surface.meets & (np.arange(shapes) >= cloths))
        self.tree = build_tree(surface)
        self.tasks = tasks = int(np.clip(surface.cloth_branches // 6, min(surface.cloth_branches, 4), _MOST_TASKS))
        self.overlaps = Overlaps(np.empty((tasks, 256, 3), np.int64), np.zeros(tasks, np.int64))
        self.findings = Findings(pair_lists(tasks, 64), pair_lists(tasks, 256), new_queues(tasks))

    def refit_still_colliders(self) -> None:
        refit(self.surface, self.tree, self.paths, len(self.surface.family), 0.0, True)

    def search(self, look: Look, everything: bool) -> Findings | None:
        """Among all pairs, or those with a changed row. None if nothing is near anything."""
        if not self._overlap(self.surface, REACH if look.ahead else SKIN, everything):
            return None
        while True:
            inspect(self.surface, self.tree, self.paths, self.overlaps, look, self.findings)
            hits, contacts, queues = self.findings
            self.findings = Findings(self._with_room(hits), self._with_room(contacts), queues)
            if self.findings.hits is hits and self.findings.contacts is contacts:
                return self.findings

    def crossed_edges(self, resolution: float, everything: bool, may_cross: Crossed) -> PairLists | None:
        if not self._overlap(self.surface if may_cross == Crossed.ANYTHING else self._without_layers, 0.0, everything):
            return None
        while True:
            lists = self.findings.hits
            find_crossed_edges(self.surface, self.paths, self.overlaps, resolution, lists)
            self.findings = self.findings._replace(hits=self._with_room(lists))
            if self.findings.hits is lists:
                return lists

    def _overlap(self, surface: Surface, margin: float, everything: bool) -> bool:
        branches = surface.moving_branches if everything else surface.cloth_branches
        refit(surface, self.tree, self.paths, branches, margin, everything)
        while True:
            find_overlaps(surface, self.tree, self.overlaps, everything)
            need = int(self.overlaps.counts.max())
            if need <= self.overlaps.pairs.shape[1]:
                return need > 0
            self.overlaps = self.overlaps._replace(pairs=np.empty((self.tasks, self._room(need), 3), np.int64))

    def _with_room(self, lists: PairLists) -> PairLists:
        need = int(lists.counts.max())
        return lists if need <= lists.rows.shape[1] else pair_lists(self.tasks, self._room(need))

    def _room(self, need: int) -> int:
        if need * self.tasks > _MOST_PAIRS:
            cure = "Too much of it touches in one place: lower its Thickness, or give it a lighter collider."
            raise DivergedError(self.name, cure)
        return need * 3 // 2
