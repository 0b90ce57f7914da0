"""Random kernels that have a proof, on each back end that generates code from one. `run` judges the results."""

import os

import pytest
from random_operators import RandomOperator
from test_tilelang import needs_package

FIRST = int(os.environ.get("REWARP_RANDOM_SEED", 1))
SEEDS = range(FIRST, FIRST + int(os.environ.get("REWARP_RANDOM_COUNT", 6)))


def reports(rewarp, *flags):
    """The report on each kernel that the back end does not refuse."""
    for seed in SEEDS:
        kernel = RandomOperator(seed)
        result = rewarp.run(kernel.source, kernel.spec, "--no-session", "--no-edge-cases", *flags)
        about = f"REWARP_RANDOM_SEED={seed}\n{kernel.source}{kernel.spec}\n{result.json['diagnostics']}"
        assert result.status in (0, 3), about
        assert not result.diagnostics("substitution_rejected"), about
        if result.status == 0:
            yield result.json


def test_cpu_with_substitution(rewarp, monkeypatch):
    monkeypatch.setenv("REWARP_SUBSTITUTE", "always")
    replaced = [report["substitution"]["replaced"] for report in reports(rewarp)]
    assert len(replaced) == len(SEEDS) and any(replaced)


def test_cpu_without_substitution(rewarp):
    assert len(list(reports(rewarp, "--no-substitute"))) == len(SEEDS)


@pytest.mark.slow
def test_ptx_with_substitution(rewarp, monkeypatch):
    monkeypatch.setenv("REWARP_SUBSTITUTE", "always")
    assert len(list(reports(rewarp, "--backend=ptx", "--ptx-device=model", "--arch=sm_80"))) == len(SEEDS)


@pytest.mark.slow
def test_ascendc(rewarp):
    assert list(reports(rewarp, "--backend=ascendc"))


@needs_package
def test_tilelang(rewarp, monkeypatch):
    monkeypatch.setenv("TILELANG_CACHE_DIR", str(rewarp.folder / "tilelang"))
    assert list(reports(rewarp, "--backend=tilelang"))
