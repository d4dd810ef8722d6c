"""Flotsam builds on numba's private parts, which change from one release series to the next."""

import importlib
from pathlib import Path

from ..errors import FlotsamError

NUMBA_SERIES = "0.68"


def require_numba() -> None:
    """All extensions share one folder of libraries, and Blender keeps the newest of each that any of them brings."""
    try:
        numba = importlib.import_module("numba")
    except (ImportError, OSError) as error:
        found = f"the one that is installed does not load ({error})"
    else:
        if numba.__version__.startswith(f"{NUMBA_SERIES}."):
            return
        found = f"{Path(numba.__path__[0]).parent} holds {numba.__version__}"
    raise FlotsamError(
        f"Flotsam needs numba {NUMBA_SERIES}, and {found}. If another extension brought it, disable that extension and "
        "restart Blender. Otherwise install Flotsam again."
    )
