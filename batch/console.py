"""What the person at the terminal, or the farm's log, is told."""

import collections
import io
import shutil
import sys
import threading
from contextlib import suppress
from time import monotonic
from typing import TextIO

from .shots import Progress, Result, Shot

_LOG_INTERVAL = 5.0  # s between a shot's progress lines, where a line cannot be written over


def clock(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


class Console:
    """Warnings and errors go to stderr, the rest to stdout. Any thread may call it."""

    def __init__(self, shots: list[Shot], quiet: bool) -> None:
        self._shots, self._quiet, self._finished = shots, quiet, 0
        if isinstance(sys.stdout, io.TextIOWrapper):  # as stderr does with a name that the terminal cannot spell
            sys.stdout.reconfigure(errors="backslashreplace")
        self._live = sys.stdout.isatty() and not quiet
        self._lock = threading.Lock()
        self._histories: dict[int, list[tuple[Progress, float]]] = {}  # of each shot's present stage
        self._logged: dict[int, float] = {}
        self._statuses: dict[int, str] = {}

    def progress(self, index: int, progress: Progress) -> None:
        with self._lock:
            now = monotonic()
            history = self._histories.setdefault(index, [])
            if history and (history[-1][0].stage != progress.stage or progress.done < history[-1][0].done):
                history.clear()
            history.append((progress, now))
            status = f"{self._shots[index].name}: {progress.stage}"
            if progress.total:
                status += f" {progress.done}/{progress.total} ({progress.done / progress.total:.0%})"
            halfway, since = history[len(history) // 2]  # the first frames are no guide: they load or compile kernels
            if progress.done > halfway.done:
                pace = (now - since) / (progress.done - halfway.done)
                status += f", {clock(pace * (progress.total - progress.done))} left"
            self._statuses[index] = status
            if self._live:
                self._print("")
            elif not self._quiet and now >= self._logged.get(index, now - _LOG_INTERVAL) + _LOG_INTERVAL:
                self._logged[index] = now
                self._print(status)

    def finished(self, index: int, result: Result) -> None:
        with self._lock:
            shot = self._shots[index]
            self._statuses.pop(index, None)
            self._histories.pop(index, None)
            self._finished += 1
            for warning in result.warnings:
                self._print(f"{shot.name}: warning: {warning}", sys.stderr)
            if result.outcome == "failed":
                self._print(f"{shot.name}: failed: {result.error}", sys.stderr)
            elif not self._quiet:
                self._print(f"[{self._finished}/{len(self._shots)}] {shot.name}: {_success(shot, result)}")

    def note(self, text: str) -> None:
        with self._lock:
            self._print(text, sys.stderr)

    def summary(self, results: list[Result], seconds: float) -> None:
        if len(results) > 1 and not self._quiet:
            counts = collections.Counter(result.outcome for result in results)
            self._print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()) + f" in {clock(seconds)}")

    def _print(self, line: str, stream: TextIO | None = None) -> None:
        width = shutil.get_terminal_size().columns - 1
        if self._live:
            _write(sys.stdout, f"\r{' ' * width}\r")
        if line:
            _write(stream or sys.stdout, line + "\n")
        if self._live:
            _write(sys.stdout, " | ".join(self._statuses.values())[:width])


def _success(shot: Shot, result: Result) -> str:
    if result.outcome == "skipped":
        return f"skipped, {shot.output} is up to date"
    first, last = result.frames or (0, 0)
    what = f"{len(result.objects)} object{'s' * (len(result.objects) != 1)}, frames {first} to {last}"
    if result.outcome == "checked":
        return f"ready to bake {what}, about {size(result.estimated_bytes or 0)}"
    resumed = "" if result.resumed_from is None else f", resumed at {result.resumed_from}"
    return f"baked {what}{resumed}, in {clock(result.seconds['total'])}, to {shot.output}"


def _write(stream: TextIO, text: str) -> None:
    with suppress(OSError):  # a reader that has gone may not end a night's bakes
        stream.write(text)
        stream.flush()
