"""The event file: JSON, for game engines and sound tools."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import FlotsamError
from ..events import KINDS, MATERIALS, NO_PIECE, Events, make_events
from .walkable import Walkable

FORMAT, VERSION = "flotsam-events", 1
_MEASURES = ("position", "energy", "normal", "area", "velocity", "mass")


def event_document(
    events: Events,
    frames: np.ndarray,
    names: Sequence[str],
    start_frame: int,
    fps: float,
    navigation: Walkable | None = None,
) -> dict[str, Any]:
    """`frames` has each event's animation frame, and `names` the object of each piece."""
    order = np.argsort(events.time, kind="stable")
    rows = events.where(order)
    columns = {
        "kind": [KINDS[kind] for kind in rows.kind],
        "time": _rounded(rows.time),
        "frame": np.round(frames[order].astype(float), 4).tolist(),
        "material": [MATERIALS[material] for material in rows.material],
        "objects": [[names[piece] for piece in pair if piece >= 0] for pair in rows.pieces.tolist()],
        **{name: _rounded(getattr(rows, name)) for name in _MEASURES},
    }
    document = {
        "format": FORMAT,
        "version": VERSION,
        "start_frame": start_frame,
        "frames_per_second": round(fps, 6),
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


def read_events(document: Any) -> tuple[Events, list[str]]:
    """From a parsed event file: its events, and the object of each piece."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FlotsamError("This is not a Flotsam event file. Make one with Export Events.")
    try:
        if document["version"] > VERSION:
            raise FlotsamError("This event file was written by a newer Flotsam. Update the extension.")
        rows = document["events"]
        names = sorted({name for row in rows for name in row["objects"]})
        numbers = {name: number for number, name in enumerate(names)}
        columns = {name: [row[name] for row in rows] for name in ("time", *_MEASURES)}
        columns["kind"] = [KINDS.index(row["kind"]) for row in rows]
        columns["material"] = [MATERIALS.index(row["material"]) for row in rows]
        columns["pieces"] = [[*(numbers[name] for name in row["objects"]), NO_PIECE][:2] for row in rows]
        return (make_events(len(rows), **columns) if rows else make_events()), names
    except (KeyError, TypeError, ValueError) as error:
        raise FlotsamError(f"This event file is damaged ({error!r}). Export it again.") from error


def _rounded(values: np.ndarray) -> list[Any]:
    return np.round(values.astype(float), 6).tolist()
