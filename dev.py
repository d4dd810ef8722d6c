"""Everything a developer runs. It needs only Python: it sets up its own environments, in .dev/."""

import argparse
import sys
from pathlib import Path

from devtools import commands, packages, suite, window
from devtools.shell import DevError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python dev.py", description=__doc__)
    choices = parser.add_subparsers(dest="command", required=True)

    demo = choices.add_parser("demo", help="bake the samples and render a picture of them")
    demo.add_argument("names", nargs="*", metavar="SAMPLE", help="all by default")
    demo.set_defaults(run=lambda options: commands.demo(options.names))

    test = choices.add_parser("test", help="run the linters and the tests")
    test.add_argument("--only", action="append", choices=suite.PARTS, help="run this part; may be repeated")
    test.add_argument("arguments", nargs="*", metavar="PYTEST", help="files to test; pytest's options go after --")
    test.set_defaults(run=lambda options: suite.run_suite(options.only, options.arguments))

    build = choices.add_parser("build", help="make the wheel and each platform's extension zip, in dist/")
    build.add_argument("--platform", action="append", choices=packages.PLATFORMS, help="all by default")
    build.set_defaults(run=lambda options: packages.build(options.platform))

    samples = choices.add_parser("samples", help="make sample_blends/*.blend from their scripts")
    samples.add_argument("names", nargs="*", metavar="SAMPLE", help="all by default")
    samples.set_defaults(run=lambda options: commands.samples(options.names))

    bench = choices.add_parser("bench", help="race the peers and write docs/performance.md")
    bench.add_argument("names", nargs="*", metavar="PART[.NAME]", help="all by default")
    bench.add_argument("--list", action="store_true", help="run nothing; name the benchmarks")
    bench.add_argument("--page-only", action="store_true", help="run nothing; write the page from the kept figures")
    bench.set_defaults(run=lambda options: commands.bench(options.names, options.list, options.page_only))

    validate = choices.add_parser("validate", help="measure the known answers and write docs/validation.md")
    validate.set_defaults(run=lambda _: commands.validate())

    drive = choices.add_parser("window", help="install the zip in a real Blender and click through it")
    drive.add_argument("--blender", type=Path, help="the executable; by default the one on PATH")
    drive.add_argument("arguments", nargs="*", metavar="STEP", help="passed on to tests/window/drive.py")
    drive.set_defaults(run=lambda options: window.drive(options.blender, options.arguments))

    options = parser.parse_args()
    try:
        options.run(options)
    except DevError as error:
        print(f"dev.py: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
