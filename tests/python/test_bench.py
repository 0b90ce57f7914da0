"""The benchmark's harness, with rewarp as its only contender. Nothing here looks at how long a launch takes."""

import shutil
import sys
from pathlib import Path

import pytest

from bench import chart, growth, plans, solo
from bench.cases import Case
from bench.race import ROOT, race, speedup
from bench.races import Suite


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "bench/kernels/sgemm_naive", tmp_path / "case")


def test_a_right_result_gets_a_time(folder):
    assert race(Case(folder), {"rewarp": Path(sys.executable)}).keys() == {"rewarp"}


def test_a_wrong_result_gets_none(folder, capfd):
    reference = folder / "reference.py"
    reference.write_text(reference.read_text().replace("a @ b", "b @ a"))
    assert race(Case(folder), {"rewarp": Path(sys.executable)}) == {}
    assert "differs from NumPy's result" in capfd.readouterr().err


def test_the_mark_is_the_fastest_peer_and_needs_them_all():
    assert speedup({"rewarp": 2, "intel": 8, "pocl": 6, "torch": 1}, ["intel", "pocl"]) == 3
    assert speedup({"rewarp": 2, "intel": 8}, ["intel", "pocl"]) is None


SUITE = Suite("some", {"a": {"rewarp": 0.001, "intel": 0.032}}, {"a": 32, "b": 0.5}, {"a": 2, "b": None})


def test_figures_are_held_to_their_targets_and_a_failure_misses_them():
    assert [figure.cells()[1:] for figure in SUITE.figures()] == [
        ["4.00x (2 kernels)", "at least 3.5x", "yes"],
        ["0.50x (b)", "at least 0.9x", "**no**"],
        ["failed (2 kernels)", "above 1x", "**no**"],
        ["failed (b)", "at least 0.5x", "**no**"],
    ]
    assert SUITE.table().endswith("| a | 1.00 | 32.0 | 32.0 | 2.00 |")


def test_the_same_figures_give_the_same_chart(tmp_path):
    for name in "ab":
        chart.draw([SUITE], tmp_path / f"{name}.svg")
    drawn = (tmp_path / "a.svg").read_text()
    assert drawn == (tmp_path / "b.svg").read_text()
    assert all(f">{label}<" in drawn for label in ["32.0", "0.50", "failed"])


def test_the_footprint_leaves_out_the_tensors():
    tensor_bytes = 2 * 4 * Case(solo.KERNELS / "saxpy").symbols["n"]
    assert 0 < solo.run_probe("footprint", solo.KERNELS / "saxpy", "1")["bytes"] < tensor_bytes


def test_a_stage_that_is_quadratic_misses_its_target(monkeypatch):
    def measure(source, folder, scale=1):
        return {stage: growth.Cost(scale ** (2 if stage == "prove" else 1), 1e6) for stage in growth.STAGES}

    monkeypatch.setattr(growth, "measure", measure)
    assert [(figure.value, figure.met) for figure in growth.figures(["loops"])] == [
        (10, True),
        (10, True),
        (100, False),
        (10, True),
    ]


def test_the_fused_chain_is_right_and_gets_a_figure(capfd):
    assert [figure.target for figure in plans.fused_chain(1001)] == [2]
    assert "steps 0 to 3, fused" in capfd.readouterr().err
