"""The event file: JSON, for game engines and sound tools."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..events import KINDS, MATERIALS, Events
from .walkable import Walkable

FORMAT, VERSION = "flotsam-events", 1


def event_document(
    events: Events, names: Sequence[str], start_frame: int, frame_time: float, navigation: Walkable | None = None
) -> dict[str, Any]:
    """`names` has the object of each piece. Readers must ignore keys that they do not know."""
    rows = events.where(np.argsort(events.time, kind="stable"))
    columns = {
        "kind": [KINDS[kind] for kind in rows.kind],
        "time": _rounded(rows.time),
        "frame": _rounded(start_frame + rows.time / frame_time),
        "material": [MATERIALS[material] for material in rows.material],
        "objects": [[names[piece] for piece in pair if piece >= 0] for pair in rows.pieces.tolist()],
        **{
            name: _rounded(getattr(rows, name)) for name in ("position", "energy", "normal", "area", "velocity", "mass")
        },
    }
    document = {
        "format": FORMAT,
        "version": VERSION,
        "start_frame": start_frame,
        "frames_per_second": round(1 / frame_time, 6),
        "events": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
    }
    if navigation:
        ends = [None if end == np.inf else end for end in _rounded(navigation.end)]
        cells = zip(_rounded(navigation.centres), _rounded(navigation.start), ends, strict=True)
        document["navigation"] = {
            "cell_size": navigation.cell_size,
            "step": navigation.step,
            "cells": [[*centre, start, end] for centre, start, end in cells],
        }
    return document


def _rounded(values: np.ndarray) -> list[Any]:
    return np.round(values.astype(float), 6).tolist()
