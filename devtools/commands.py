"""The commands that run one of the project's own programs in the right environment."""

from __future__ import annotations

from .environments import NEWEST, OLDEST
from .shell import ROOT, DevError, run, say

_SAMPLES = ROOT / "sample_blends"


def demo(names: list[str]) -> None:
    known = sorted(file.stem for file in _SAMPLES.glob("*.blend"))
    if unknown := set(names) - set(known):
        raise DevError(f"there is no sample {min(unknown)}. Choose from: {', '.join(known)}")
    folder, files = ROOT / "build" / "demo", [f"{name}.blend" for name in names or known]
    python, picture = NEWEST.program(), folder / "demo.png"
    say("Baking the samples. The first run also compiles the solvers, which takes a few minutes.")
    run(NEWEST.program("flotsam"), "bake", *(_SAMPLES / file for file in files), "-o", f"{folder}/", "--jobs", 2)
    say("Rendering a frame of each")
    run(python, "-m", "flotsam.sample_blends.gallery", picture, *(folder / file for file in files), quiet=True)
    say(f"Look at {picture.relative_to(ROOT)}. The baked shots beside it play in any Blender 5.2, without Flotsam.")


def samples(names: list[str]) -> None:
    """The oldest Blender saves them, so that every newer one can open them."""
    run(OLDEST.program(), "-m", "flotsam.sample_blends.save", *names)


def bench(names: list[str], only_list: bool, only_page: bool) -> None:
    mode = "--list" if only_list else "--page-only" if only_page else "--write"
    run(NEWEST.program(), "-m", "flotsam.benchmarks", mode, *names)


def validate() -> None:
    page = ROOT / "docs" / "validation.md"
    run(NEWEST.program(), "-m", "known_answers", page, cwd=ROOT / "tests")
    say(f"Wrote {page.relative_to(ROOT)}")
