"""Runs benchmarks, each in a fresh process, and prints their figures."""

import argparse
import datetime
import importlib
import pkgutil
import sys
from pathlib import Path

from .harness import page
from .harness.figures import MARKED, Benchmark
from .harness.measuring import measured_apart
from .harness.results import Result, machine, read_results, write_results

PARTS = [each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.name[0] != "_"]
PARTS.remove("harness")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python dev.py bench", description=__doc__)
    parser.add_argument("chosen", nargs="*", metavar="PART[.NAME]", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--write", action="store_true", help="put the figures into docs/performance.md")
    parser.add_argument("--page-only", action="store_true", help="run nothing; write the page from the kept figures")
    parser.add_argument("--list", action="store_true", help="run nothing; name the benchmarks")
    options = parser.parse_args()
    parts = {choice.partition(".")[0] for choice in options.chosen} if options.chosen and not options.write else PARTS
    known = _find([part for part in PARTS if part in parts])
    if unknown := [choice for choice in options.chosen if choice not in (*known, *PARTS)]:
        parser.error(f"there is no benchmark {unknown[0]}; see --list")
    chosen = [name for name in known if not options.chosen or {name, name.partition(".")[0]} & {*options.chosen}]
    if options.list:
        print("\n".join(chosen))
        return 0

    all_met, kept = True, read_results()
    for name in () if options.page_only else chosen:
        result = _run(name, known[name])
        all_met &= result is not None and all(figure.met for figure in result.figures)
        if result and options.write:
            kept[name] = result
            write_results(kept)
    if options.write or options.page_only:
        kept = {name: kept[name] for name in known if name in kept}
        write_results(kept)
        page.write(kept)
    return 0 if all_met else 1


def _find(parts: list[str]) -> dict[str, Benchmark]:
    for part in parts:
        importlib.import_module(f".{part}", __package__)
    return {f"{each.__module__.rpartition('.')[2]}.{each.__name__}": each for each in MARKED}


def _run(name: str, function: Benchmark) -> Result | None:
    print(name, flush=True)
    try:
        figures, peak = measured_apart(function)
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return None
    for figure in figures:
        print("  " + "  ".join(filter(None, page.cells(figure))))
    print(f"  peak memory {peak:.0f} MB", flush=True)
    scene = (function.__doc__ or "").strip().partition("\n")[0]
    return Result(scene, figures, round(peak), machine(), datetime.date.today().isoformat())


if __name__ == "__main__":
    sys.exit(main())
