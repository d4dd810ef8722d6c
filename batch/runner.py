"""One shot from end to end: skip it, or have Blender make drafts and publish them. The same here and on a cluster."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from ..core.compute.cores import usable_cores
from . import process, receipts
from .console import Console
from .locks import BusyError
from .outputs import SHEET_SUFFIX, Site
from .process import Message, Task
from .shots import Busy, MachineFault, Means, Progress, Result, Shot, UsageError

Listener = Callable[[Progress], None]
Endings = Generator[tuple[int, Result], None, None]  # the number and the result of each shot, as it ends


def threads_for_each(jobs: int) -> int:
    return max(1, usable_cores() // jobs)


def run_here(shots: list[Shot], means: Means, jobs: int, console: Console) -> Endings:
    jobs = min(jobs, len(shots))
    means = dataclasses.replace(means, blender=process.find_blender(means.blender), threads=threads_for_each(jobs))

    def run(index: int) -> tuple[int, Result]:
        return index, run_shot(shots[index], means, lambda progress: console.progress(index, progress))

    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(run, index) for index in range(len(shots))]):
            yield future.result()
    finally:
        with process.stopping_all():
            pool.shutdown(cancel_futures=True)


def run_shot(shot: Shot, means: Means, listener: Listener) -> Result:
    """Never raises: whatever goes wrong with a shot is its own failure."""
    began = time.monotonic()
    try:
        result = _bake(shot, Site(shot.output), means, listener) if shot.output else _ask(shot, means, "", listener)[0]
    except OSError as error:
        result = Result("failed", f"{error.filename or shot.output or shot.source}: {error.strerror or error}.")
    except UsageError as error:  # on a cluster, about one worker's machine
        result = MachineFault("failed", f"{error}.")
    result.seconds["total"] = round(time.monotonic() - began, 3)
    return result


def _bake(shot: Shot, site: Site, means: Means, listener: Listener) -> Result:
    made_from = receipts.fingerprint(shot)
    if not means.force and (earlier := receipts.earlier_result(site, shot, made_from)):
        return earlier
    try:
        with site.locked():
            # Another command may have finished it meanwhile.
            earlier = None if means.force else receipts.earlier_result(site, shot, made_from)
            return earlier or _make(shot, site, made_from, means, listener)
    except BusyError:
        return Busy("failed", f"Another command is baking {site.output}. Let it end, or choose another output.")
    except OSError as error:
        return Result("failed", f"{site.output} cannot be written: {error.strerror}.")


def _make(shot: Shot, site: Site, made_from: str, means: Means, listener: Listener) -> Result:
    try:
        site.prepare()
        result, answer = _ask(shot, means, site.attempt, listener)
        if result.outcome == "failed":
            return result
        in_place = site.output == shot.source
        if in_place and receipts.fingerprint(shot) != made_from:
            return Result("failed", "Somebody saved the file while it was baking, so it is left as they saved it.")
        drafts = {Path(file): Path(draft) for file, draft in answer["drafts"]}
        diverted = site.publish(drafts, ours=receipts.untouched_files(site))
        result.files = [str(diverted.get(file, file)) for file in drafts]
        result.warnings += [f"{file} is in use, so the new one is {other.name}." for file, other in diverted.items()]
        if diverted:
            return result
        with contextlib.suppress(OSError):  # without a receipt, a rerun merely bakes again
            receipts.write(site, receipts.fingerprint(shot) if in_place else made_from, answer["needed"], result)
        return result
    finally:
        site.tidy()


def _ask(shot: Shot, means: Means, attempt: str, listener: Listener) -> tuple[Result, Message]:
    """Blender may answer twice: once when the bake is safe, and again after drawing it, which a driver can crash."""
    answer: Message = {}

    def listen(message: Message) -> None:
        if "progress" in message:
            listener(Progress(*message["progress"]))
        else:
            answer.update(message)

    ending, log, has_started = process.run(Task(shot, means, attempt), listen)
    kind = Result if has_started and not answer.get("is_refused") else MachineFault
    result = kind(**answer["result"]) if answer else kind("failed", ending, log=log)
    has_sheet = any(file.endswith(SHEET_SUFFIX) for file, _ in answer.get("drafts", ()))
    if result.outcome == "baked" and shot.contact_sheet and not has_sheet:
        result.warnings.append(
            f"There is no contact sheet. {answer.get('sheet_error', ending)} Drawing it needs OpenGL."
        )
    return result, answer
