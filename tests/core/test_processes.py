"""A batch's processes and its console, on each system."""

import io
import sys
import time

import psutil
import pytest
from flotsam.batch import process
from flotsam.batch.console import Console
from flotsam.batch.shots import Means, Result, Shot


@pytest.mark.smoke
def test_the_time_limit_ends_a_blender_behind_a_script(tmp_path):
    """Studios start Blender through a .bat file or a shell script. Ending only that would leave Blender running."""
    stuck, mark = tmp_path / "stuck.py", tmp_path / "pid"
    stuck.write_text(f"import os, time\nprint(os.getpid(), file=open({str(mark)!r}, 'w'), flush=True)\ntime.sleep(90)")
    script = tmp_path / "blender.bat"
    script.write_text(("@" if sys.platform == "win32" else "#!/bin/sh\n") + f'"{sys.executable}" -S "{stuck}"\nexit\n')
    script.chmod(0o755)
    shot, began = Shot(tmp_path / "shot.blend", tmp_path / "out.blend", "shot"), time.monotonic()
    ending, *_ = process.run(process.Task(shot, Means(str(script), time_limit=4), "attempt"), print)
    assert "time limit" in ending and time.monotonic() - began < 80
    pid = int(mark.read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_name_that_the_terminal_cannot_spell_is_escaped(tmp_path, monkeypatch):
    terminal = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(terminal, "ascii"))
    Console([Shot(tmp_path, tmp_path, "港")], quiet=False).finished(0, Result("skipped"))
    assert rb"\u6e2f: skipped" in terminal.getvalue()
