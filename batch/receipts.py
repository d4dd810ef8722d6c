"""A receipt says what an output was made from, so that a rerun can skip it."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.files import atomic_write
from .outputs import Site, promised_files
from .product import code_digest
from .shots import Result, Shot

_VERSION = 1


def fingerprint(shot: Shot) -> str:
    """Of the input's content, the options and Flotsam itself."""
    with shot.source.open("rb") as stream:
        content = hashlib.file_digest(stream, "sha256").hexdigest()
    return hashlib.sha256(json.dumps([content, shot.to_json(), code_digest()]).encode()).hexdigest()


def stamps(files: Iterable[str]) -> dict[str, list[int] | None]:
    """The size and the time of each file, or None where there is none."""
    return {file: _stamp(file) for file in files}


def write(site: Site, made_from: str, needed: dict[str, Any], result: Result) -> None:
    """`needed` has the stamps of the libraries, caches and textures that the shot read."""
    kept = {name: getattr(result, name) for name in ("warnings", "files", "objects", "frames", "blender")}
    receipt = {"version": _VERSION, "made_from": made_from, "stamps": needed | stamps(result.files), "result": kept}
    with atomic_write(site.receipt) as file:
        file.write(json.dumps(receipt).encode())


def earlier_result(site: Site, shot: Shot, made_from: str) -> Result | None:
    """What the last bake gave, if neither what went in nor what came out has changed since."""
    receipt = _read(site.receipt)
    try:
        whole = {str(file) for file in promised_files(shot)} <= set(receipt["result"]["files"])
        if whole and receipt["made_from"] == made_from and stamps(receipt["stamps"]) == receipt["stamps"]:
            return Result("skipped", **receipt["result"])
    except (KeyError, TypeError):
        pass
    return None


def untouched_files(site: Site) -> list[Path]:
    """What is still as the last bake left it, and so holds no work of an artist's."""
    receipt = _read(site.receipt)
    try:
        return [Path(file) for file in receipt["result"]["files"] if _stamp(file) == receipt["stamps"][file]]
    except (KeyError, TypeError):
        return []


def _read(path: Path) -> dict[str, Any]:
    try:
        receipt = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return receipt if isinstance(receipt, dict) and receipt.get("version") == _VERSION else {}


def _stamp(file: str) -> list[int] | None:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]
