"""Plays the shot, to find where objects are hit."""

import json
from collections.abc import Generator, Sequence
from contextlib import ExitStack

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import FlotsamError
from ..objects import Cast
from ..read.clock import Clock
from ..read.mesh import transformed
from ..read.rigid import RigidReading
from ..read.timeline import last_index
from ..session import hide_previews, session_of, solver_lock
from ..stored.records import Withdrawal

_SHATTERED = 0.5  # of a chunk's bonded area, lost in one frame. A crack that only passes by takes less
_MOST_HITS = 200


def find_hits(scene: Scene, sources: Sequence[Object]) -> Generator[tuple[float, str], None, dict[Object, str]]:
    """Returns `fracture.hits` for each of the sources that is hit. It changes nothing."""
    session, last = session_of(scene), max(last_index(scene), 1)
    with ExitStack() as afterwards:
        afterwards.callback(session.invalidate)
        afterwards.enter_context(solver_lock)
        clock = afterwards.enter_context(Clock(scene))
        cast = Cast(scene)
        afterwards.callback(Withdrawal(cast.with_members(cast.simulated())).put_back)
        afterwards.callback(lambda: hide_previews(Cast(scene)))
        session.read(scene, clock)
        if not (session.shot and session.simulation and "rigid" in session.shot.stage.readings):
            raise FlotsamError(f'"{sources[0].name}" is not simulated. Include its chunks in the view layer.')
        stage = session.shot.stage
        matrices = {source: stage.matrix(source) for source in sources}
        for _ in session.catch_up(clock, last):
            yield session.simulation.confirmed / (last + 1), "Playing the shot"
        chunks = stage.reading(RigidReading).chunks
        if chunks is None:
            return {}
        bonds, structure, frames = chunks.bonds, chunks.structure, session.simulation.frames
        ends, count = bonds.chunks + 1, len(structure.volumes) + 1

        def area_of(index: int) -> np.ndarray:
            held = bonds.areas * (frames[index]["destruction"]["health"] > 0)
            return np.bincount(ends.ravel(), np.repeat(held, 2), count)[1:]

        whole = before = area_of(0)
        lost = np.zeros(len(whole))
        for index in range(1, last + 1):
            now = area_of(index)
            lost, before = np.maximum(lost, (before - now) / np.maximum(whole, 1e-30)), now
    found = {}
    for number, source in enumerate(chunks.sources):
        own = np.flatnonzero((structure.owners == number) & (lost > 0))
        if source in matrices and len(own):
            own = own[lost[own] >= _SHATTERED * lost[own].max()]
            own, inverse = own[np.argsort(-lost[own], kind="stable")[:_MOST_HITS]], np.linalg.inv(matrices[source])
            radii = 0.5 * np.cbrt(structure.volumes[own] * abs(np.linalg.det(inverse)))
            found[source] = json.dumps(
                np.c_[transformed(structure.centres[own], inverse), radii, lost[own] ** 2].tolist()
            )
    return found
