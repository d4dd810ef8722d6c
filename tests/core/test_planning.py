"""The command line up to the point where Blender would start."""

import os
import re

import pytest
from flotsam.batch import cli, console, runner
from flotsam.batch.arguments import make_parser
from flotsam.batch.plan import plan
from flotsam.batch.shots import Override, Progress, Result, Shot


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.blend", "b.blend", "a.blend1", ".hidden.blend", "notes.txt", "other/a.blend", "empty/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    os.link("a.blend", "other/twin.blend")


def planned(*arguments):
    return plan(make_parser("flotsam").parse_args(["bake", *arguments]))


def test_a_folder_stands_for_its_blend_files_and_each_is_taken_once(tmp_path):
    shots = planned(".", "b.blend", "-o", "out")
    assert [shot.output for shot in shots] == [tmp_path / "out" / "a.blend", tmp_path / "out" / "b.blend"]


def test_wildcards_are_expanded_where_the_shell_does_not():
    assert [shot.name for shot in planned("*.blend", "-o", "out")] == ["a.blend", "b.blend"]


def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch):
    home = tmp_path / "other"
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    options = make_parser("flotsam").parse_args(["bake", "~/a*.blend", "--output=~/x", "--report=~/r.json"])
    [shot] = plan(options)
    assert (shot.source, shot.output, options.report) == (home / "a.blend", home / "x" / "a.blend", home / "r.json")
    assert planned("a.blend", "-o", "~b.blend")[0].output == tmp_path / "~b.blend"
    assert planned("a.blend", "-o", "./~")[0].output == tmp_path / "~" / "a.blend"


def test_varying_two_settings_makes_every_combination():
    varied = ["--vary", "Flag: v1.2:cloth.quality=1, 2.5", "--vary", "body.velocity=(1,0,0),(../2,0,0)"]
    shots = planned("a.blend", "-o", "out/b.blend", "--set", "cloth.pin_group=a=b", *varied)
    assert [shot.output.name for shot in shots] == [
        f"b_quality-{quality}_velocity-{velocity}_0_0.blend" for quality in (1, 2.5) for velocity in (1, ".._2")
    ]
    assert shots[0].overrides == (
        Override(None, "cloth", "pin_group", "a=b"),
        Override("Flag: v1.2", "cloth", "quality", "1"),
        Override(None, "body", "velocity", "(1,0,0)"),
    )
    assert Shot.from_json(shots[0].to_json()) == shots[0]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("bake a.blend", "required"),
        ("bake missing.blend -o out", "does not exist"),
        ("bake a.blend --output=", "is empty"),
        ("bake empty -o out", "no .blend file"),
        ("bake a.blend -o a.blend", "is an input"),
        ("bake a.blend -o .", "is an input"),
        ("bake a.blend -o other/twin.blend", "is an input"),
        ("bake a.blend -o notes.txt", "is neither"),
        ("bake a.blend b.blend -o out.blend", "must be a folder"),
        ("bake a.blend other/a.blend -o out", "would both be written"),
        ("bake a.blend -o out --vary cloth.solver=pbd,PBD", "would both be written"),
        ("bake a.blend -o out --vary cloth.quality=1,,2", "empty value"),
        ("bake a.blend --in-place --vary cloth.quality=1,2", "needs -o"),
        ("bake a.blend -o out " + "--vary cloth.quality=0,1,2,3,4,5,6,7,8,9 " * 12, "up to 10,000"),
        ("bake a.blend -o out --set quality=2", "is not like"),
        ("bake a.blend -o out --frames 9:3", "not a range"),
        ("bake a.blend -o out --jobs 0", "at least 1"),
        ("bake a.blend -o out --time-limit soon", "not a time"),
        ("bake a.blend -o out --export obj", "cannot export"),
        ("bake a.blend -o out --report b.blend", "JSON file"),
        ("bake a.blend -o out --report notes.txt/report.json", "cannot be written"),
        ("bake a.blend -o out --blender ./nowhere", "is not a program"),
        ("check a.blend --force", "unrecognized"),
    ],
)
def test_a_wrong_call_exits_with_2_and_changes_nothing(call, complaint, tmp_path, capsys):
    def contents():
        return {path: path.is_file() and path.read_text() for path in tmp_path.rglob("*")}

    before = contents()
    assert cli.main(call.split()) == 2
    assert complaint in capsys.readouterr().err
    assert contents() == before


def test_jobs_share_the_threads(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "8")
    assert [runner.threads_for_each(jobs) for jobs in (1, 3, 20)] == [8, 2, 1]


def test_the_time_left_follows_the_latest_pace(monkeypatch, capsys):
    times = iter([0.0, 100.0, 110.0])
    monkeypatch.setattr(console, "monotonic", lambda: next(times))
    terminal = console.Console(planned("a.blend", "-o", "out"), quiet=False)
    for progress in (Progress("simulating", 1, 250), Progress("simulating", 50, 250), Progress("simulating", 70, 250)):
        terminal.progress(0, progress)
    terminal.finished(0, Result("failed", "It broke.", ["It creaked."]))
    printed = capsys.readouterr()
    assert re.search(r"simulating 70/250 \(28%\), 1 min 30 s left\n$", printed.out)
    assert printed.err == "a.blend: warning: It creaked.\na.blend: failed: It broke.\n"
