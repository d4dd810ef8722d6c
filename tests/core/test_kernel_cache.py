"""Compiled kernels are found again under any package name, and never when they are out of date."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from flotsam.core.compute import sources

SCALE = """
import math
from typing import NamedTuple
from .compute.jit import kernel, routine
from .compute.threads import parallel_for
from .factor import FACTOR


class Given(NamedTuple):
    values: object


@routine
def _factor(x):  # too long to be merged into its callers, so that they find it by its symbol
    return FACTOR + 1e-9 * (WAVES)


@routine
def _one(item, given):
    given.values[item] = _factor(item * 1.0) if item % 2 else _factor(given.values[item]) * given.values[item]


@kernel
def scale(given):
    parallel_for(_one, len(given.values), (given,))
""".replace("WAVES", " + ".join(f"math.sin({each} * x)" for each in range(40)))
PRELUDE = """
import importlib, sys, numpy as np

def report(package):
    module, values = importlib.import_module(package + ".core.scale"), np.ones(9)
    with importlib.import_module(package + ".core.compute.threads").limited_to(2):
        module.scale(module.Given(values))
    print(round(values.mean()), "loaded" if module.scale.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A package `first` with the real machinery and one kernel."""
    core = tmp_path / "first" / "core"
    shutil.copytree(sources.ROOT / "core" / "compute", core / "compute", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("errors.py", "files.py"):
        shutil.copy(sources.ROOT / "core" / name, core)
    (core / "scale.py").write_text(SCALE)
    (core / "factor.py").write_text("FACTOR = 2\n")
    monkeypatch.setenv(sources.FOLDER_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return core.parent


def said(code="report('first')", **variables):
    command = [sys.executable, "-B", "-c", PRELUDE + code]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.smoke
def test_shipped_kernels_load_under_another_name(package):
    assert said() == ["2 compiled"]
    Path("cache").rename(package / "kernels")
    Path("bl_ext", "studio").mkdir(parents=True)
    package.rename("bl_ext/studio/flotsam")
    assert said("report('bl_ext.studio.flotsam')") == ["2 loaded"]
    assert not Path("cache").exists()


@pytest.mark.processes
def test_an_update_without_a_restart_runs_the_new_kernel(package):
    """Each version was compiled by a process of its own, so their symbols have the same names."""
    factor = package / "core" / "factor.py"
    for value in (1, 3, 2):  # the first also compiles the team's kernels, which shifts the numbers in symbols
        factor.write_text(f"FACTOR = {value}\n")
        said(PYTHONHASHSEED="0")
    update = f"""
report("first")
open({str(factor)!r}, "w").write("FACTOR = 3\\n")
for name in [name for name in sys.modules if name.startswith("first")]:
    del sys.modules[name]
report("first")
"""
    assert said(update) == ["2 loaded", "3 loaded"]


@pytest.mark.processes
def test_another_processor_or_numba_compiles_afresh(package):
    said()
    assert said(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") == ["2 compiled"]
    assert said("import numba; numba.__version__ += '.1'; report('first')") == ["2 compiled"]
    assert said() == ["2 loaded"]


@pytest.mark.processes
def test_a_processor_without_avx_is_not_given_the_common_kernels(package):
    code = "from first.core.compute.internals import target_name; print(target_name())"
    assert "x86-64-v3" not in said(code, NUMBA_ENABLE_AVX="0")[0]


@pytest.mark.processes
def test_a_kernel_made_from_files_of_two_versions_is_not_kept(package):
    edit = """
import first.core.compute.sources, first.core.factor, time
time.sleep(0.1)
open(first.core.factor.__file__, "w").write("FACTOR = 3\\n")
report("first")
"""
    assert said(edit) == ["2 compiled"]
    assert said() == ["3 compiled"]


def test_the_imports_that_are_followed_are_all_that_a_module_has_at_its_top_level():
    for file in (sources.ROOT / "core").rglob("*.py"):
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.level and node.module:
                named = file.parents[node.level - 1].joinpath(*node.module.split("."))
                assert not named.with_suffix(".py").exists() or named.with_suffix(".py") in sources.imported_by(file)


def test_one_module_knows_numbas_private_parts():
    knowing = {
        file.name
        for folder in ("core", "addon")
        for file in (sources.ROOT / folder).rglob("*.py")
        if any(name in file.read_text(encoding="utf-8") for name in ("numba.core", "numba._d"))
    }
    assert knowing == {"internals.py"}
