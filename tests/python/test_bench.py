"""The benchmark's harness, with rewarp as its only contender. Nothing here looks at how long a launch takes."""

import shutil
import sys
from pathlib import Path

import pytest

from bench.cases import Case
from bench.race import ROOT, race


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
