"""The first compile, in child processes."""

import shutil
import sys

import pytest
from flotsam.addon import compiler
from flotsam.core.compute import kernel_cache, sources
from flotsam.core.world import floating_warmup
from shot_files import wait_until

pytestmark = pytest.mark.processes
ROLES = ["RIGID", "WATER"]


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    """A folder with the kernels that other tests compiled, which saves minutes, but no receipt that says so."""
    floating_warmup.run()
    compiled = kernel_cache.kernel_folder()
    monkeypatch.setenv(sources.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(compiler, "_compiled", set())
    compiler.stop()
    yield shutil.copytree(compiled, kernel_cache.kernel_folder(), ignore=shutil.ignore_patterns("*.done", "*.draft"))
    compiler.stop()


def test_domains_and_then_what_they_share_are_compiled_in_the_background(kernels):
    assert not compiler.is_ready(ROLES)
    assert compiler.seconds_compiling() is not None
    wait_until(lambda: compiler.is_ready(ROLES), 400)
    done = {file.name.partition("-")[0] for file in kernels.glob("*.done")}
    domains = {f"{name}.warmup" for name in ("world", "rigid", "destruction", "effects", "water")}
    assert done == {*domains, "world.floating_warmup"}


def test_what_no_child_can_compile_is_left_to_blender_itself(kernels, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(kernels / "no-python"))
    assert compiler.is_ready(ROLES)
    assert not list(kernels.glob("*.done"))
