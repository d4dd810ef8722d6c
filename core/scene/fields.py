"""Force fields, as the air that they move."""

from typing import NamedTuple

import numpy as np

WIND, TURBULENCE = 0, 1


class ForceFields(NamedTuple):
    """One row a field. A field's reach is 1 / (1 + d - near)^power beyond `near`, and nothing beyond `far`."""

    kind: np.ndarray  # (k,) int32: WIND or TURBULENCE
    origin: np.ndarray  # (k, 3) m
    direction: np.ndarray  # (k, 3) unit; where a wind blows
    speed: np.ndarray  # (k,) m/s: of the wind, or of the eddies
    gusts: np.ndarray  # (k,) Blender's Noise Amount, 0 to 10
    size: np.ndarray  # (k,) m, of the eddies; 0 when the artist has not set it
    seed: np.ndarray  # (k,) int32
    power: np.ndarray  # (k,)
    near: np.ndarray  # (k,) m
    far: np.ndarray  # (k,) m; infinite without a limit
    from_plane: np.ndarray  # (k,) bool: d is measured along the direction, not from the origin


def force_fields(*rows: dict[str, object]) -> ForceFields:
    """Fields from one dict each, with the names of `ForceFields`. What is left out means a steady wind along +X."""
    defaults = ForceFields(WIND, (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), 0.0, 0.0, 0.0, 0, 0.0, 0.0, np.inf, False)  # type: ignore[arg-type]
    columns = []
    for name, default in defaults._asdict().items():
        dtype = np.int32 if type(default) is int else np.asarray(default).dtype
        columns.append(np.array([row.get(name, default) for row in rows], dtype).reshape(len(rows), *np.shape(default)))
    return ForceFields(*columns)
