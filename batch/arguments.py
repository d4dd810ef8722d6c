"""The options, and the parsing of their values."""

import argparse
import math
import os
import re
from pathlib import Path

from .product import version
from .shots import EXPORT_SUFFIXES, Override

_SETTING = re.compile(r"(?:(?P<owner>.+?):)?(?P<group>[a-z_]+)\.(?P<name>[a-z_0-9.]+)\s*=\s*(?P<value>.*)", re.DOTALL)
_LAST_FRAME = 1_048_574  # Blender's
_EXPORT_ALIASES = {suffix[1:]: name for name, suffix in EXPORT_SUFFIXES.items()}
_WHEN_CHECKING = dict.fromkeys(("output", "in_place", "contact_sheet", "force", "cache_memory", "checkpoint_every"))
_EXIT_CODES = "Exit status: 0 if every shot succeeded, 1 if some failed, 2 for a wrong call."


def make_parser(program: str) -> argparse.ArgumentParser:
    # No abbreviations: a farm's scripts must not break when an option is added.
    parser = argparse.ArgumentParser(program, description="Bakes Flotsam's simulations in .blend files.")
    parser.add_argument("--version", action="version", version=f"Flotsam {version()}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in (
        ("bake", "simulate shots and save them baked"),
        ("check", "find problems without simulating"),
    ):
        description = f"{purpose.capitalize()}."
        command = commands.add_parser(
            name, help=purpose, description=description, epilog=_EXIT_CODES, allow_abbrev=False
        )
        command.add_argument("inputs", nargs="+", type=_path, metavar="SHOT", help="a .blend file, or a folder of them")
        if name == "bake":
            _add_output_options(command)
        else:
            command.set_defaults(**_WHEN_CHECKING)
        _add_shot_options(command)
        _add_running_options(command)
    return parser


def _add_output_options(command: argparse.ArgumentParser) -> None:
    place = command.add_mutually_exclusive_group(required=True)
    place.add_argument("-o", "--output", type=_path, help="a .blend file for one shot, or a folder")
    place.add_argument("--in-place", action="store_true", help="replace each input, keeping the old one as .blend1")
    command.add_argument("--contact-sheet", action="store_true", help="also draw six frames into a PNG")
    command.add_argument("--force", action="store_true", help="bake again what is done and unchanged")
    command.add_argument("--cache-memory", type=_count, metavar="MB", help="of frames to hold; the rest go to disk")
    command.add_argument("--checkpoint-every", type=_duration, default=30.0, metavar="TIME", help="30s by default")


def _add_shot_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("what is baked").add_argument
    add("--scene", metavar="NAME", help="by default the one that the file opens on")
    add("--object", dest="objects", action="append", default=[], metavar="NAME", help="only this; may be repeated")
    add("--frames", type=_frame_range, metavar="FIRST:LAST", help="in place of the scene's range")
    setting = "[OBJECT:]GROUP.NAME=VALUE"
    add("--set", action="append", default=[], type=_override, metavar=setting, help="such as Flag:cloth.quality=2")
    add("--vary", action="append", default=[], type=_variation, metavar=f"{setting},...", help="one shot for each")
    add("--storage", choices=("shape-keys", "pc2"), help="of cloth and water; pc2 files lie beside the output")
    formats = ", ".join(EXPORT_SUFFIXES)
    add("--export", action="extend", default=[], type=_formats, metavar="FORMAT,...", help=f"also write {formats}")
    add("--allow-scripts", action="store_true", help="let the Python inside the files run; only if you trust them")


def _add_running_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("how it is run")
    where = group.add_mutually_exclusive_group()
    where.add_argument("-j", "--jobs", type=_count, default=1, metavar="N", help="shots at a time, sharing the cores")
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster that sees the same paths")
    group.add_argument("--time-limit", type=_duration, metavar="TIME", help="for each shot: 90, 90s, 15m or 2h")
    group.add_argument("--blender", metavar="PROGRAM", help="a Blender with the extension, in place of the bpy module")
    group.add_argument("--report", type=_path, metavar="FILE", help="write each shot's outcome there, as JSON")
    group.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")


def _path(text: str) -> Path:
    """No shell expands the ~ of `--output=~/x`, and those of Windows expand none."""
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    if re.match(r"~$|~[^/\\]*[/\\]", text):  # but ~shot.blend is a file's name
        text = os.path.expanduser(text)
        if text.startswith("~"):
            raise argparse.ArgumentTypeError(f'"{text}" is in no home folder. For a folder of that name, begin with ./')
    return Path(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number of at least 1')
    return int(text)


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([smh]?)", text)
    seconds = float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1) if match else 0
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f'"{text}" is not a time such as 90, 90s, 15m or 2h')
    return seconds


def _frame_range(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*(?::|-|\.\.)\s*(\d+)\s*", text)
    if not match or not int(match[1]) <= int(match[2]) <= _LAST_FRAME:
        raise argparse.ArgumentTypeError(f'"{text}" is not a range such as 1:250, between 0 and {_LAST_FRAME}')
    return int(match[1]), int(match[2])


def _formats(text: str) -> list[str]:
    names = [_EXPORT_ALIASES.get(word, word) for word in text.lower().replace(" ", "").split(",")]
    if not set(names) <= set(EXPORT_SUFFIXES):
        raise argparse.ArgumentTypeError(f'cannot export "{text}"; choose from {", ".join(EXPORT_SUFFIXES)}')
    return names


def _override(text: str) -> Override:
    match = _SETTING.fullmatch(text)
    if not match:
        raise argparse.ArgumentTypeError(f'"{text}" is not like cloth.quality=2 or Flag:cloth.quality=2')
    return Override(**match.groupdict())


def _variation(text: str) -> list[Override]:
    """Commas part the values, except inside brackets: `body.velocity=(1,0,0),(2,0,0)`."""
    setting = _override(text)
    values = [value.strip() for value in re.split(r",(?![^(\[]*[)\]])", setting.value)]
    if not all(values):
        raise argparse.ArgumentTypeError(f'"{text}" has an empty value')
    return [setting._replace(value=value) for value in values]
