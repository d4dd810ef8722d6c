"""Turns a call into shots, and refuses one that would overwrite what it should not."""

import argparse
import glob
import itertools
import math
import os
import re
from pathlib import Path

from .outputs import promised_files
from .shots import Override, Shot, UsageError

MOST_SHOTS = 10_000


def plan(options: argparse.Namespace) -> list[Shot]:
    sources = list(dict.fromkeys(source for given in options.inputs for source in _blend_files(given)))
    count = len(sources) * math.prod(map(len, options.vary))
    if count > MOST_SHOTS:
        raise UsageError(f"that makes {count:,} shots, and one call takes up to {MOST_SHOTS:,}")
    if options.in_place and options.vary:
        raise UsageError("--vary makes several shots of one file, so it needs -o and not --in-place")
    if len(sources) > 1 and options.output and _names_a_file(options.output):
        raise UsageError(f"there are {len(sources)} inputs, so -o must be a folder and not {options.output.name}")
    shots = [
        Shot(
            source=source,
            output=_output(source, varied, options),
            name=source.name + (f" [{', '.join(map(str, varied))}]" if varied else ""),
            scene=options.scene,
            objects=tuple(options.objects),
            frames=options.frames,
            overrides=(*options.set, *varied),
            storage=options.storage,
            exports=tuple(dict.fromkeys(options.export)),
            contact_sheet=bool(options.contact_sheet),
            allow_scripts=options.allow_scripts,
        )
        for source in sources
        for varied in itertools.product(*options.vary)
    ]
    _refuse_clashes(shots, options.in_place, options.report)
    return shots


def _blend_files(given: Path) -> list[Path]:
    try:
        if given.is_dir():
            found = [each for each in sorted(given.iterdir()) if _names_a_file(each) and each.name[0] != "."]
            if not found:
                raise UsageError(f"there is no .blend file in {given}")
        else:  # Windows' shells leave wildcards to the program
            found = [given] if given.exists() else [Path(each) for each in sorted(glob.glob(str(given)))]
            if not found:
                raise UsageError(f"{given} does not exist")
    except OSError as error:
        raise UsageError(f"cannot read {given}: {error.strerror}") from error
    return [_absolute(each) for each in found]


def _absolute(path: Path) -> Path:
    """Through real folders: Blender works a relative path out from the text alone, and `..` leaves a link's target."""
    return Path(os.path.realpath(path.parent)) / path.name


def _names_a_file(path: Path) -> bool:
    return path.suffix.lower() == ".blend" and not os.path.isdir(path)


def _output(source: Path, varied: tuple[Override, ...], options: argparse.Namespace) -> Path | None:
    if options.output is None:
        return source if options.in_place else None
    if not _names_a_file(options.output) and os.path.isfile(options.output):
        raise UsageError(f"-o takes a .blend file or a folder, and {options.output} is neither")
    path = options.output if _names_a_file(options.output) else options.output / f"{source.stem}.blend"
    labels = [re.sub(r"[^\w.+-]+", "_", f"{each.name}-{each.value.strip('()[]')}") for each in varied]
    return _absolute(path.with_stem("_".join([path.stem, *labels])))


def _refuse_clashes(shots: list[Shot], in_place: bool, report: Path | None) -> None:
    inputs = {_identity(shot.source): shot.source for shot in shots}
    targets = [(shot.name, file) for shot in shots for file in promised_files(shot)]
    if report:
        if os.path.isdir(report) or report.suffix.lower() == ".blend":
            raise UsageError(f"--report takes the name of a JSON file, not {report}")
        targets.append(("the report", _absolute(report)))
    writers: dict[str, str] = {}
    for writer, file in targets:
        if _identity(file) in inputs and not (in_place and file != report):
            raise UsageError(f"{file} is an input. Choose another output, or ask for --in-place.")
        key = str(file).casefold()  # as Windows, macOS and many file servers see it
        if key in writers:
            raise UsageError(f"{writers[key]} and {writer} would both be written to {file}")
        writers[key] = writer


def _identity(path: Path) -> object:
    """The same for all links to one file."""
    try:
        status = path.stat()
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
