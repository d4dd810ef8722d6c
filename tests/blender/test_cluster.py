"""A real Dask scheduler and two workers, on loopback."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from flotsam.batch import cli, cluster
from shot_files import (
    baked_motion,
    caught_blender,
    has_ended,
    motion_baked_here,
    reported,
    save,
    save_with_trap,
    stage_sheet,
    start,
    wait_until,
)

pytestmark = pytest.mark.processes
distributed = pytest.importorskip("distributed")
# Without a host, Dask would look for the machine's public address and listen there.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def address(tmp_path, request):
    """Its parameter has a preload script for each worker, or None for a sound one."""
    with ExitStack() as running:

        def serve(role, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *map(str, options)]
            server = running.enter_context(subprocess.Popen(command, cwd=tmp_path))
            running.callback(server.kill)

        card = tmp_path / "scheduler.json"
        serve("scheduler", "--port", 0, "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        found = json.loads(card.read_text())["address"]
        preloads = getattr(request, "param", [None, None])
        for number, script in enumerate(preloads):
            (preload := tmp_path / f"preload_{number}.py").write_text(script or "")
            serve("worker", found, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path, "--preload", preload)
        with distributed.Client(found, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == len(preloads))
        yield found


def test_a_killed_worker_s_shot_is_resumed_by_the_other(address, tmp_path):
    cloth, out, report = stage_sheet(), tmp_path / "out", tmp_path / "report.json"
    trapped, plain = save_with_trap(tmp_path / "a" / "trapped.blend", "hang"), save(tmp_path / "plain.blend")
    broken = tmp_path / "broken.blend"
    broken.write_text("not a shot")
    unbroken = motion_baked_here(cloth)

    options = ["--scheduler", address, "--report", report, "--allow-scripts", "--checkpoint-every", "0.000001"]
    with start("bake", trapped, plain, broken, "-o", out, *options, stdout=subprocess.PIPE, text=True) as baking:
        try:
            blender = caught_blender(trapped)
            blender.parent().kill()
            printed, _ = baking.communicate(timeout=240)
        finally:
            baking.kill()
    assert baking.returncode == 1 and has_ended(blender)
    assert "trapped.blend: opening" in printed
    endings = [(shot["outcome"], shot["resumed_from"]) for shot in reported(report)]
    # With a second thread, the trap is read while the frame before it is simulated.
    assert endings in ([("baked", frame), ("baked", None), ("failed", None)] for frame in (6, 7))
    for name in ("trapped.blend", "plain.blend"):
        assert np.array_equal(baked_motion(out / name), unbroken)


def test_an_address_where_no_scheduler_answers_is_a_wrong_call(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        nobody = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert cli.main(["check", str(save(tmp_path / "shot.blend")), "--scheduler", nobody]) == 2
    assert "no Dask scheduler answers" in capsys.readouterr().err


CANNOT_START = "import sys; sys.executable = sys.executable + '-gone'"
ANOTHER_BUILD = "from flotsam.batch import cluster; cluster.code_digest = lambda: 'other'"


@pytest.mark.parametrize("address", [[CANNOT_START, ANOTHER_BUILD, None]], indirect=True)
def test_broken_workers_are_retired_and_fail_no_shot(address, tmp_path, capsys):
    stage_sheet()
    shots = [str(save(tmp_path / f"{number}.blend")) for number in range(3)]
    assert cli.main(["check", *shots, "--scheduler", address]) == 0
    printed = "".join(capsys.readouterr())
    assert printed.count("gets no more shots") == 2 and "another build" in printed


@pytest.mark.parametrize(
    ("address", "reason"), [([], "no workers"), ([ANOTHER_BUILD], "another build")], indirect=["address"]
)
def test_a_cluster_without_a_sound_worker_is_reported(address, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.5)
    report = tmp_path / "report.json"
    assert cli.main(["check", str(save(tmp_path / "shot.blend")), "--scheduler", address, "--report", str(report)]) == 1
    assert reason in reported(report)[0]["error"]
