"""The process that opens one shot, bakes it, and writes drafts for its parent to publish."""

import dataclasses
import json
import os
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import bpy
from bpy.types import Scene

from ...batch import receipts
from ...batch.outputs import SHEET_SUFFIX, Site
from ...batch.process import MARK, Task
from ...batch.shots import EXPORT_SUFFIXES, Progress, Result, UsageError
from ...core.errors import FlotsamError
from ..baking import BakeJob
from ..read.timeline import timeline_of
from ..session import session_of
from . import contact_sheet, exports, files
from .choices import apply_override, chosen_objects, chosen_scene, set_frames
from .point_caches import PointCaches


def serve(task_file: str) -> NoReturn:
    # The pipe leaves standard input, since on Windows a pending read of that would block the loading of libraries.
    threading.Thread(target=_end_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    result = Result("failed", blender=bpy.app.version_string)
    task = None
    try:
        _Work(task := Task.read(Path(task_file)), result).run()
    except Exception as error:
        result.outcome, result.error = "failed", str(error)
        if isinstance(error, OSError):
            result.error = f"{error.filename}: {error.strerror}."
        elif not isinstance(error, FlotsamError | UsageError):
            result.error = f"Flotsam met an error of its own: {error!r}. --report has the details."
            result.log = traceback.format_exc()
        elif "to PC2 Files" in result.error:
            result.error += " From the command line: --storage pc2."
        _send(result=dataclasses.asdict(result), drafts=[], is_refused=task is None)
    os._exit(0)  # freeing a large scene takes seconds, and nothing is left to save


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def _send(**message: Any) -> None:
    unsent = f"{MARK}{json.dumps(message)}\n".encode()
    while unsent:
        unsent = unsent[os.write(1, unsent) :]


class _Work:
    def __init__(self, task: Task, result: Result) -> None:
        self.task, self.shot, self.result = task, task.shot, result
        self.drafts: list[tuple[Path, Path]] = []  # each file, and where it is until it is published
        self.needed: dict[str, Any] = {}

    def run(self) -> None:
        shot = self.shot
        with self._stage("opening"):
            self.result.warnings += files.open_shot(shot)
            self.needed = receipts.stamps(files.needed_files())
        with chosen_scene(shot.scene) as scene:
            site = shot.output and Site(shot.output, self.task.attempt)
            job = self._prepare(scene, site)
            if site is None:
                with self._stage("checking"):
                    job.check()
                self._note(job, "checked")
                self._answer()
                return
            point_caches = PointCaches(scene, site)
            with point_caches.collecting(), self._memory_cap(scene):
                self._bake(job)
            self.drafts += point_caches.drafts()
            self._note(job, "baked")
        # Out here, so that the file opens on the scene that it did before.
        with self._stage("saving"), point_caches.as_published():
            files.save_copy(site)
        with chosen_scene(shot.scene) as scene:
            for name in shot.exports:
                with self._stage(f"exporting {name}"):
                    exports.export(name, scene, self._draft(site, EXPORT_SUFFIXES[name]))
            self._draft(site, site.output.suffix)
            self._answer()
            if shot.contact_sheet:
                self._draw(scene, site)

    def _prepare(self, scene: Scene, site: Site | None) -> BakeJob:
        shot = self.shot
        if shot.frames:
            set_frames(scene, *shot.frames)
        if shot.storage:
            scene.flotsam.surface_storage = shot.storage.upper().replace("-", "_")
        for override in shot.overrides:
            apply_override(scene, override)
        objects = chosen_objects(scene, shot.objects)
        for name in shot.exports:
            exports.check(name, scene)
        return BakeJob(scene, objects, site and site.checkpoints, self.task.means.checkpoint_seconds)

    def _bake(self, job: BakeJob) -> None:
        _send(progress=Progress("starting"))
        session = session_of(job.scene)
        for _ in job.steps():
            if session.frames_ready() < job.report.frames:
                # Frames from a checkpoint go by at once, and would spoil the estimate of the time left.
                is_replayed = session.frames_ready() <= session.simulation.frames_resumed
                stage = "resuming" if is_replayed else "simulating"
                _send(progress=Progress(stage, session.frames_ready(), job.report.frames))
            else:
                _send(progress=Progress("writing"))
        self.result.seconds["simulating"] = round(job.report.seconds_simulating, 3)
        self.result.seconds["writing"] = round(job.report.seconds_writing, 3)

    def _note(self, job: BakeJob, outcome: Any) -> None:
        result, report, start = self.result, job.report, timeline_of(job.scene).origin
        result.outcome, result.objects, result.estimated_bytes = outcome, report.objects, int(report.bytes)
        result.frames = [start, start + report.frames - 1]
        result.resumed_from = start + report.frames_resumed - 1 if report.frames_resumed else None
        result.warnings += files.script_warnings() + report.warnings

    def _draw(self, scene: Scene, site: Site) -> None:
        try:
            with self._stage("drawing"):
                tiles = contact_sheet.render_tiles(scene, contact_sheet.spread_frames(scene))
                contact_sheet.save_sheet(tiles, site.draft(SHEET_SUFFIX))
        except Exception as error:  # no picture is worth losing the bake for
            _send(sheet_error=str(error).strip())
            return
        self.drafts.insert(0, (site.output.with_suffix(SHEET_SUFFIX), site.draft(SHEET_SUFFIX)))
        self._answer()

    def _draft(self, site: Site, suffix: str) -> Path:
        self.drafts.append((site.output.with_suffix(suffix), site.draft(suffix.lower())))
        return self.drafts[-1][1]

    def _answer(self) -> None:
        drafts = [(str(file), str(draft)) for file, draft in self.drafts]
        _send(result=dataclasses.asdict(self.result), drafts=drafts, needed=self.needed)

    @contextmanager
    def _memory_cap(self, scene: Scene) -> Iterator[None]:
        """The cap is this machine's, so it is not saved with the shot."""
        own = scene.flotsam.cache_memory
        scene.flotsam.cache_memory = min(self.task.means.cache_memory or own, 2**31 - 1)
        yield
        scene.flotsam.cache_memory = own

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        _send(progress=Progress(name))
        began = time.perf_counter()
        yield
        self.result.seconds[name] = round(time.perf_counter() - began, 3)
