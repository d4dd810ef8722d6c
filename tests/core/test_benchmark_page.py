import os

import pytest
from flotsam.benchmarks.harness import Figure, page, results
from flotsam.benchmarks.harness.measuring import measured_apart
from flotsam.benchmarks.harness.results import Result


def test_a_figure_meets_its_target_only_at_sound_quality():
    assert Figure("", 5, "×", at_least=5).met
    assert not Figure("", 6, "s", at_most=5).met
    assert not Figure("", float("nan"), "s", at_most=5).met
    assert not Figure("", 6, "×", at_least=5, sound=False).met


def test_a_fresh_process_has_its_own_variables_and_peak_memory():
    assert measured_apart(os.getenv, "WORD", WORD="here")[0] == "here"
    assert measured_apart(os.urandom, 40_000_000)[1] > measured_apart(os.urandom, 1)[1] + 35
    with pytest.raises(RuntimeError, match="ValueError"):
        measured_apart(int, "x")


def test_the_page_gets_the_figures_and_the_losses_and_keeps_its_prose(tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    copy = tmp_path / "performance.md"
    copy.write_bytes(page._PAGE.read_bytes())
    monkeypatch.setattr(page, "_PAGE", copy)
    monkeypatch.setattr(page, "_PLOT", tmp_path / "plot.png")
    monkeypatch.setattr(results, "_FILE", tmp_path / "results.json")
    race = [Figure("Flotsam", 1234.5, "ms"), Figure("Peer", 617, "ms"), Figure("Against Peer", 0.5, "×")]
    made = {
        "races.one": Result("A race.", race, 100, "A machine", "2000-01-01"),
        "long_bake.two": Result("A bake.", [Figure("Cache", 5, "MB", at_most=4)], 200, "A machine", "2000-01-02"),
    }
    results.write_results(made)
    assert results.read_results() == made

    page.write(made)
    text = copy.read_text(encoding="utf-8")
    assert "| Flotsam | 1,234 ms |" in text and "### Long bake" in text and "## Method" in text
    assert "- `races.one`, Against Peer: 0.5×\n- `long_bake.two`, Cache: 5 MB; at most 4 MB **missed**" in text
    assert "A machine. Last measured on 2000-01-02." in text
    page.write(made)
    assert copy.read_text(encoding="utf-8") == text and (tmp_path / "plot.png").exists()
