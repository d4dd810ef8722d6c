"""Which Flotsam this is."""

import hashlib
import tomllib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]


def version() -> str:
    return tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))["version"]


@cache
def code_digest() -> str:
    """Changes with any code that could change a bake, released or not."""
    sources = sorted(file for part in ("core", "addon") for file in (ROOT / part).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
