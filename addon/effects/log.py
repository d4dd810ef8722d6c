"""A bake's events, kept in the .blend file for as long as one of its objects stays baked.

They are a table in a mesh that has no object. Each baked object's record holds that mesh, and its own number in it.
"""

import json
import uuid
from collections.abc import Iterator, Mapping

import numpy as np
from bpy.types import Mesh, Scene

from ...core.effects.tempo import Tempo
from ...core.errors import FlotsamError
from ...core.events import Events, join_events, make_events
from ..objects import Cast, is_baked
from ..stored.records import Change, Recorder
from .table import point_table, read_column

_VERSION = 2  # version 1 has no column "frame", as its time ran steadily
_ABOUT, _TOKEN = "flotsam_events", "flotsam_token"


def write_log(
    events: Events, tempo: Tempo, owners: np.ndarray, holders: Mapping[int, Recorder], names: list[str]
) -> str:
    """`owners` has each event's object by number, and `holders` their records. Returns a token to `claim`."""
    log = point_table(".Flotsam Events", {**events._asdict(), "owner": owners, "frame": tempo.frame_at(events.time)})
    log[_ABOUT], log[_TOKEN] = json.dumps({"version": _VERSION, "names": names}), uuid.uuid4().hex
    for number, recorder in holders.items():
        recorder.note(Change("CREATED", value=str(number), data=log))
    return log[_TOKEN]


def claim(token: str, owner: int) -> str:
    """Ties a strip or a marker to one object's part in one bake."""
    return f"{token}/{owner}"


def living_claims(scene: Scene) -> set[str]:
    return {claim(log[_TOKEN], owner) for log, owner in _holdings(scene)}


def baked_events(scene: Scene) -> tuple[Events, np.ndarray, list[str]]:
    """Of all baked objects; the animation frame of each; and the name that each piece had when baked."""
    held: dict[Mesh, list[int]] = {}
    for log, owner in _holdings(scene):
        held.setdefault(log, []).append(owner)
    parts: list[Events] = []
    frames, names = [np.empty(0)], list[str]()
    steady = Tempo.steady(scene.flotsam.start_frame, scene.render.fps_base / scene.render.fps)
    for log, owners in held.items():
        about = json.loads(log[_ABOUT])
        if about["version"] > _VERSION:
            raise FlotsamError(f'The scene "{scene.name}" was baked by a newer Flotsam. Update the extension.')
        events = make_events(len(log.vertices), **{name: read_column(log, name) for name in Events._fields})
        events.pieces[events.pieces >= 0] += len(names)
        is_held = np.isin(read_column(log, "owner"), owners)
        parts.append(events.where(is_held))
        frames.append((read_column(log, "frame") if about["version"] > 1 else steady.frame_at(events.time))[is_held])
        names += about["names"]
    return join_events(parts), np.concatenate(frames), names


def _holdings(scene: Scene) -> Iterator[tuple[Mesh, int]]:
    for obj in filter(is_baked, Cast(scene).simulated()):
        for change in obj.flotsam.bake_record.changes:
            if change.kind == "CREATED" and isinstance(change.data, Mesh) and change.data.get(_TOKEN):
                yield change.data, int(change.value)
