"""A long shot must cost no more a frame than a short one, and must not fill the memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

from .. import register
from ..addon.baking import BakeJob
from ..addon.session import session_of
from ..sample_blends.scenes import kit
from .harness import Figure, benchmark, in_fresh_process, peak_memory, reset_peak_memory, stopwatch

_CAP = 4  # MiB: so low that both bakes spill
_TRIES = 3
_TIMING_NOISE = 1.1
_PLAYED = 100  # frames


@benchmark
def flag() -> Iterator[Figure]:
    """A flag of 2,400 vertices in the wind, baked with checkpoints and a cache of 4 MiB."""
    for storage, label in (("SHAPE_KEYS", "shape keys"), ("PC2", "PC2")):
        (short, _, _), (long, cached, grown) = (_best(count, storage) for count in (250, 2500))
        yield Figure(f"250 frames to {label}", short, "ms a frame")
        yield Figure(f"2,500 frames to {label}", long, "ms a frame", quality=f"the process grew by {grown:.0f} MB")
        yield Figure(f"Long over short, {label}", long / short, "×", at_most=_TIMING_NOISE)
        yield Figure(f"Most cache in memory, {label}", cached / 2**20, "MiB", at_most=_CAP)


@benchmark
def playback() -> Iterator[Figure]:
    """A flag of 100 vertices, baked to shape keys."""
    for count in (250, 1000, 5000):
        yield Figure(f"Playing {count:,} frames", in_fresh_process(_play, count), "ms a frame", at_most=10)


def _play(frames: int) -> float:
    register()
    _stage_flag(frames, (10, 10))
    bpy.ops.flotsam.bake()
    scene, first = bpy.context.scene, frames // 2
    scene.frame_set(first)
    seconds = stopwatch()
    for frame in range(first, first + _PLAYED):
        scene.frame_set(frame + 1)
    return 1000 * seconds() / _PLAYED


def _best(frames: int, storage: str) -> tuple[float, int, float]:
    return min(in_fresh_process(_measure, frames, storage) for _ in range(_TRIES))


def _measure(frames: int, storage: str) -> tuple[float, int, float]:
    register()
    _bake(5, storage)
    held = reset_peak_memory()
    return *_bake(frames, storage), peak_memory() - held


def _stage_flag(frames: int, vertices: tuple[int, int]) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    kit.timeline(frames)
    cloth = kit.grid("Flag", vertices, (1.5, 1.0), (0, 0, 3), (1.5708, 0, 0))
    kit.make(
        "cloth", cloth, pin_group=kit.group(cloth, "Hoist", lambda points: points[:, 0] < -0.74), self_collision=False
    )
    kit.wind(6)


def _bake(frames: int, storage: str) -> tuple[float, int]:
    """The ms a frame, and the most bytes of frames that were in memory."""
    _stage_flag(frames, (60, 40))
    with tempfile.TemporaryDirectory() as folder:
        scene = bpy.context.scene
        scene.flotsam.cache_memory, scene.flotsam.surface_storage, scene.flotsam.pc2_folder = _CAP, storage, folder
        session, seconds = session_of(scene), stopwatch()
        job = BakeJob(scene, checkpoints=Path(folder), checkpoint_seconds=2.0)
        cached = max(session.simulation.cache.bytes_in_memory for _ in job.steps())
        ms = 1000 * seconds() / frames
        session.close()
    return ms, cached
