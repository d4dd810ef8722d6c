import subprocess
import sys
import time
import weakref
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from flotsam.core.compute import blas, threads
from flotsam.core.compute.atomics import now
from flotsam.core.compute.dispatch import TypeMemory
from flotsam.core.compute.jit import kernel, routine
from flotsam.core.compute.lanes import gather_rows, lane, lane_bits, load_rows, scatter_rows, store_rows
from flotsam.core.compute.rotation import apply, inverse, mat_from_quat, quat_from_turn, rotate
from flotsam.core.compute.sources import imported_by, source_hash
from flotsam.core.compute.threads import parallel_for
from flotsam.core.compute.vec import cross, length, load3, normalized, perpendicular, select, store3, vec3
from flotsam.core.geometry.bvh import build_bvh, first_overlap, join_bvhs, load_box, next_overlap
from flotsam.core.geometry.closest import closest_between_segments, closest_on_triangle
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_info

RANDOM = np.random.default_rng(0)


@kernel
def mix_eight(rows, table, out):
    a, w = gather_rows(rows, table, 0)
    b, _ = load_rows(rows, 8)
    mixed = select(w > 0, cross(a, b) * 0.5 - a / 2, -normalized(b))
    mixed += vec3(0, 0, 1)
    store_rows(out, 0, mixed, length(a))
    scatter_rows(out, table, 1, perpendicular(normalized(b)), w)
    return lane_bits(~(w > 0) & (w < 1)), lane(w, 3)


def test_lanes_compute_what_numpy_does():
    rows = RANDOM.normal(size=(16, 4)).astype("f")
    table = np.array([RANDOM.permutation(8), 8 + RANDOM.permutation(8)], np.uint32)
    out = np.zeros_like(rows)
    bits, third = mix_eight(rows, table, out)
    a, w, b = rows[table[0], :3], rows[table[0], 3], rows[8:, :3]
    unit = b / np.linalg.norm(b, axis=1, keepdims=True)
    assert np.allclose(out[:8, :3], np.where(w[:, None] > 0, np.cross(a, b) / 2 - a / 2, -unit) + (0, 0, 1), atol=1e-6)
    assert np.allclose(out[:8, 3], np.linalg.norm(a, axis=1))
    assert np.allclose((out[table[1], :3] * unit).sum(axis=1), 0, atol=1e-6)
    assert (out[table[1], 3] == w).all()
    assert (bits, third) == (sum(1 << i for i in range(8) if w[i] <= 0), w[3])


@kernel
def turn_three_ways(rows):
    q, v = quat_from_turn(load3(rows, 0)), load3(rows, 1)
    store3(rows, 2, rotate(q, v))
    store3(rows, 3, apply(mat_from_quat(q), v))
    store3(rows, 4, apply(inverse(mat_from_quat(q)), v))


def test_numpy_gets_its_threads_back():
    def counts():
        return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]

    before = counts()
    with blas.blas_on_one_thread():
        assert counts() == [1] * len(before)
    assert counts() == before


def test_rotations_agree_with_scipy():
    rows = RANDOM.normal(size=(5, 3))
    turn_three_ways(rows)
    turn = Rotation.from_rotvec(rows[0])
    assert np.allclose(rows[2:4], turn.apply(rows[1]))
    assert np.allclose(rows[4], turn.inv().apply(rows[1]))


@routine
def count_visit(item, visits, step, fails_at):
    if item == fails_at:
        raise ValueError
    visits[item] += step


@kernel
def visit_often(visits, rounds, fails_at):
    for _ in range(rounds):
        parallel_for(count_visit, len(visits), (visits, 1, fails_at))


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("items", [0, 1, 3, 1000])
def test_every_item_runs_exactly_once(count, items):
    visits = np.zeros(items, np.int64)
    with threads.limited_to(count):
        visit_often(visits, 2000, -1)
    assert (visits == 2000).all()


@routine
def dawdle(item, seconds):
    until = now() + seconds[item]
    while now() < until:
        pass


@kernel
def dawdle_together(seconds):
    parallel_for(dawdle, len(seconds), (seconds,))


@pytest.mark.smoke
def test_the_caller_sleeps_through_a_workers_long_item_and_is_woken():
    """The worker claims the second item while the caller is busy with the first."""
    with threads.limited_to(2):
        dawdle_together(np.zeros(2))
        began, used = time.perf_counter(), time.thread_time()
        dawdle_together(np.array([0.3, 1.0]))
    assert time.perf_counter() - began >= 0.99  # the kernels' clock counts seconds
    assert time.thread_time() - used < 0.6


@pytest.mark.smoke
def test_a_large_team_goes_to_sleep_when_the_work_ends():
    visits = np.zeros(640, np.int64)
    with threads.limited_to(threads.MOST_THREADS):
        visit_often(visits, 200, -1)
        flags = threads._job[threads._WORKERS + threads._ASLEEP :: 2 * threads._LINE]
        deadline = time.monotonic() + 30
        while not flags[1:].all() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert flags[1:].all() and (visits == 200).all()


def test_an_error_in_a_task_reaches_the_caller_and_the_team_goes_on():
    visits = np.zeros(100, np.int64)
    with threads.limited_to(2):
        with pytest.raises(RuntimeError, match="count_visit"):
            visit_often(visits, 1, 70)
        visit_often(visits, 1, -1)
    assert visits.sum() == 199


def test_an_edit_to_an_imported_file_changes_the_source_hash(tmp_path):
    hashes = []
    for version in "12":
        folder = tmp_path / version
        folder.mkdir()
        (folder / "caller.py").write_text("from . import middle\n")
        (folder / "middle.py").write_text("from .callee import (\n    VALUE,\n)\n")
        (folder / "callee.py").write_text(f"VALUE = {version}\n")
        hashes.append(source_hash(folder / "caller.py"))
    assert hashes[0] != hashes[1]


def test_a_kernel_outside_the_package_depends_on_what_it_imports_from_it():
    assert Path(threads.__file__) in imported_by(Path(__file__))


def test_a_damaged_kernel_file_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("FLOTSAM_KERNEL_CACHE", str(tmp_path / "kernels"))
    script = tmp_path / "double.py"
    script.write_text(
        "from flotsam.core.compute.jit import kernel\n"
        "@kernel\ndef double(x): return 2 * x\n"
        "print(double(21), sum(double.stats.cache_hits.values()))\n"
    )

    def run():
        return subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout.split()

    assert (run(), run()) == (["42", "0"], ["42", "1"])
    [file] = tmp_path.rglob("*.bin")
    file.write_bytes(file.read_bytes()[:-9])
    assert run() == ["42", "0"]


def test_a_file_that_has_moved_does_not_load_the_kernels_of_its_old_place(tmp_path, monkeypatch):
    monkeypatch.setenv("FLOTSAM_KERNEL_CACHE", str(tmp_path / "kernels"))
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "double.py").write_text(
        "from flotsam.core.compute.jit import kernel\n@kernel\ndef double(x): return 2 * x\n"
    )

    def run(package):
        script = tmp_path / "run.py"
        script.write_text(f"from {package}.double import double\nprint(double(21), len(double.stats.cache_hits))\n")
        return subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout.split()

    run("old")
    (tmp_path / "old").rename(tmp_path / "new")
    assert run("new") == ["42", "0"]


@kernel
def query(tree, box, found):
    low, high = load_box(box, 0)
    count, walk = 0, first_overlap(tree, low, high)
    while walk.item >= 0:
        found[count], count, walk = walk.item, count + 1, next_overlap(tree, low, high, walk)
    return count


@pytest.mark.parametrize("count", [0, 1, 5, 500])
@pytest.mark.parametrize("parts", [1, 7])
def test_the_tree_finds_what_brute_force_finds(count, parts):
    boxes = np.sort(RANDOM.random((count, 1, 3)) + 0.1 * RANDOM.random((count, 2, 3)), axis=1).astype("f")
    tree, found = join_bvhs([build_bvh(part) for part in np.array_split(boxes, parts)]), np.empty(count, np.int32)
    for box in np.sort(RANDOM.random((20, 1, 2, 3)), axis=2):
        touching = ((boxes[:, 0] <= box[0, 1]) & (boxes[:, 1] >= box[0, 0])).all(axis=1)
        assert sorted(found[: query(tree, box, found)]) == np.flatnonzero(touching).tolist()


@kernel
def two_gaps(points):
    p, a, b, c = load3(points, 0), load3(points, 1), load3(points, 2), load3(points, 3)
    w = closest_on_triangle(p, a, b, c)
    s, t = closest_between_segments(p, a, b, c)
    return length(a * w.x + b * w.y + c * w.z - p), length(p + (a - p) * s - b - (c - b) * t)


def test_closest_points_beat_a_dense_search():
    u, v = np.mgrid[0:1:101j, 0:1:101j].reshape(2, -1, 1)
    for points in RANDOM.normal(size=(40, 4, 3)):
        p, a, b, c = points
        searched = [a + (b - a) * u + (c - a) * v * (1 - u) - p, p + (a - p) * u - b - (c - b) * v]
        for gap, offsets in zip(two_gaps(points), searched, strict=True):
            assert -1e-9 < np.linalg.norm(offsets, axis=1).min() - gap < 0.03


class Pair(NamedTuple):
    values: np.ndarray
    scale: float


@kernel
def scaled_sum(pair):
    total = 0.0
    for value in pair.values:
        total += value * pair.scale
    return total


def test_remembered_types_tell_tuples_apart_and_keep_none_alive():
    numbers, memory = np.arange(8.0), TypeMemory()
    kinds = [numbers, numbers.astype(np.float32), numbers.astype(np.int64), numbers[::2]]
    gone = weakref.ref(kinds[1])
    with memory:
        for values in kinds * 3:
            assert scaled_sum(Pair(values, 2.0)) == 2 * values.sum()
    del kinds[1]
    assert gone() is None
