"""`flotsam bake` and `flotsam check`."""

import argparse
import contextlib
import dataclasses
import json
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.files import atomic_write
from .arguments import make_parser
from .cluster import run_on_cluster
from .console import Console
from .locks import BusyError, locked
from .plan import plan
from .product import version
from .runner import run_here
from .shots import Means, Result, Shot, UsageError

SUCCEEDED, SOME_FAILED, WRONG_CALL, INTERRUPTED = 0, 1, 2, 130
REPORT_VERSION = 1


def main(arguments: Sequence[str] | None = None, blender: str | None = None) -> int:
    """Returns the exit status. `blender` is the executable that this is running inside, if it is."""
    program = "blender --command flotsam" if blender else "flotsam"
    try:
        options = make_parser(program).parse_args(arguments)
    except SystemExit as ending:  # argparse has said why
        return int(ending.code or 0)
    options.blender = options.blender or blender
    try:
        shots = plan(options)
        with _sole_writer(options.report):
            return _run(shots, options)
    except UsageError as error:
        print(f"{program}: error: {error}", file=sys.stderr)
        return WRONG_CALL


def _run(shots: list[Shot], options: argparse.Namespace) -> int:
    began, console = time.monotonic(), Console(shots, options.quiet)
    means = Means(
        options.blender, None, options.time_limit, options.cache_memory, options.checkpoint_every, options.force
    )
    results = [Result("failed", "The command ended before this shot did.") for _ in shots]
    # Written at once, so that a bad path is found now, and no older report is left to pass for this one.
    if options.report and (problem := _write_report(options.report, shots, results, 0.0)):
        raise UsageError(problem)
    if options.scheduler:
        endings = run_on_cluster(shots, means, options.scheduler, console)
    else:
        endings = run_here(shots, means, options.jobs, console)
    try:
        with contextlib.closing(endings), _termination_as_interrupt():
            for index, result in endings:
                results[index] = result
                console.finished(index, result)
        status = SOME_FAILED if any(result.outcome == "failed" for result in results) else SUCCEEDED
        console.summary(results, time.monotonic() - began)
    except KeyboardInterrupt:
        console.note("Interrupted. The same command goes on from the last checkpoints.")
        status = INTERRUPTED
    if options.report and (problem := _write_report(options.report, shots, results, time.monotonic() - began)):
        console.note(problem)
        return status or SOME_FAILED
    return status


@contextlib.contextmanager
def _sole_writer(report: Path | None) -> Iterator[None]:
    with contextlib.ExitStack() as held:
        try:
            if report:
                held.enter_context(locked(report.parent, report.name))
        except BusyError:
            raise UsageError(f"another command is writing the report {report}. Give each its own.") from None
        except OSError as error:
            raise UsageError(f"the report {report} cannot be written: {error.strerror}") from error
        yield


@contextlib.contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """A farm manager stops a task with SIGTERM. It should get a report, and no drafts.

    Inside Blender, SIGINT is Blender's until it is taken here.
    """
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                before = signal.signal(number, signal.default_int_handler)
                undo.callback(signal.signal, number, before or signal.SIG_DFL)
        yield


def _write_report(path: Path, shots: list[Shot], results: list[Result], seconds: float) -> str | None:
    """Returns what went wrong, if anything did."""
    entries = [
        {
            "name": shot.name,
            "input": str(shot.source),
            "output": shot.output and str(shot.output),
            "settings": [str(override) for override in shot.overrides],
            **dataclasses.asdict(result),
        }
        for shot, result in zip(shots, results, strict=True)
    ]
    report = {"version": REPORT_VERSION, "flotsam": version(), "seconds": round(seconds, 3), "shots": entries}
    try:
        with atomic_write(path) as file:
            file.write(json.dumps(report, indent=2).encode() + b"\n")
    except OSError as error:
        return f"the report {path} cannot be written: {error.strerror}"
    return None
