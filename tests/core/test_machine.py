"""What differs from one machine to the next."""

import math
import os
from pathlib import Path

import pytest
from flotsam.batch.outputs import Site
from flotsam.core.compute.cores import quota_in, team_size


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 1.5),
        ({"cpu.max": "max 100000\n"}, math.inf),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, math.inf),
        ({}, math.inf),
    ],
)
def test_a_containers_quota_is_read(files, cores, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert quota_in(tmp_path) == cores


def test_a_team_is_no_larger_than_the_machine(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1000")
    assert 1 == team_size(1) <= team_size() == team_size(1000) <= os.cpu_count()


def test_an_export_that_is_open_elsewhere_costs_no_bake(tmp_path, monkeypatch):
    site, export, replace = Site(tmp_path / "shot.blend"), tmp_path / "shot.abc", Path.replace

    def as_on_windows(draft, target):
        if Path(target) == export:
            raise PermissionError(13, "Access is denied", str(draft))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    export.write_text("old")
    drafts = {export: site.draft(".abc"), site.output: site.draft(".blend")}
    for draft in drafts.values():
        draft.write_text("new")
    diverted = site.publish(drafts, ours=[export])
    assert [file.read_text() for file in (export, diverted[export], site.output)] == ["old", "new", "new"]
