"""The latest figures, kept so that one part can be measured again without the others."""

import dataclasses
import json
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from .figures import Figure

_FILE = Path(__file__).parents[1] / "results.json"


@dataclass(frozen=True)
class Result:
    scene: str
    figures: list[Figure]
    peak_memory: int  # MB, of the whole process
    machine: str
    date: str


def read_results() -> dict[str, Result]:
    stored = json.loads(_FILE.read_text(encoding="utf-8")) if _FILE.exists() else {}
    return {
        name: Result(**each | {"figures": [Figure(**figure) for figure in each["figures"]]})
        for name, each in stored.items()
    }


def write_results(results: dict[str, Result]) -> None:
    plain = {name: dataclasses.asdict(result) for name, result in results.items()}
    text = json.dumps(plain, indent=1, ensure_ascii=False, default=lambda numpy_number: numpy_number.item())
    _FILE.write_text(text + "\n", encoding="utf-8")


def machine() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    processor = named[1] if named else platform.processor()
    hardware = f"{processor}, {psutil.cpu_count()} logical cores, {psutil.virtual_memory().total / 2**30:.0f} GiB"
    software = f"Python {platform.python_version()}, Blender {version('bpy')}, numba {version('numba')}"
    return f"{hardware}; {platform.system()}, {software}"
