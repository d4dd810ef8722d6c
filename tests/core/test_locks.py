"""Two commands never write the same files."""

import subprocess
import sys

import pytest
from flotsam.batch import cli, locks

HOLD = """
import pathlib, sys
from flotsam.batch.locks import locked
with locked(pathlib.Path(sys.argv[1]), "Shot"):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.smoke
def test_a_lock_holds_against_another_process_until_that_is_killed(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", HOLD, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(locks.BusyError), locks.locked(tmp_path, "shot"):
            pass
        with locks.locked(tmp_path, "another shot"):
            other.kill()
    with locks.locked(tmp_path, "shot"):
        assert len(list(tmp_path.iterdir())) == 1
    assert not list(tmp_path.iterdir())


def test_a_report_that_another_command_is_writing_is_left_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(locks, "_GRACE", 0)
    shot, report = tmp_path / "shot.blend", tmp_path / "report.json"
    shot.touch()
    report.write_text("theirs")
    with locks.locked(tmp_path, report.name):
        assert cli.main(["check", str(shot), "--report", str(report)]) == 2
    assert report.read_text() == "theirs" and "another command" in capsys.readouterr().err
