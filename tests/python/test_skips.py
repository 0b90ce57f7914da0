"""CI cannot pass without a back end that `make test` sets up."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

SKIPPING = """
import pytest
def test_driver(): pytest.skip("no Vulkan driver")
def test_pytorch(torch_python): pass
@pytest.mark.skipif(True, reason="needs nvcc")
def test_toolkit(): pass
"""


def test_the_back_ends_are_there(rewarp):
    backends = rewarp("doctor", "--json", env={"REWARP_PTX_DEVICE": "model"}).json["backends"]
    available = {backend["name"] for backend in backends if backend["available"]}
    assert available >= {"cpu", "reference", "ptx", "opencl", "vulkan", "webgpu", "ascendc"}, backends


@pytest.mark.parametrize(
    ("ci", "programs", "failing"),
    [("", ["micromamba"], []), ("true", [], ["driver"]), ("true", ["micromamba"], ["driver", "pytorch"])],
)
def test_skips_that_fail(tmp_path, ci, programs, failing):
    folder = tmp_path / "tests/python"
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "tests/python/conftest.py", folder)
    (folder / "test_it.py").write_text(SKIPPING)
    for program in programs:
        (tmp_path / program).touch(0o755)
    environment = os.environ | {"CI": ci, "PATH": str(tmp_path), "PYTHONPATH": str(ROOT / "tests/python")}
    environment.pop("REWARP_TORCH_PYTHON", None)
    command = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "--rootdir=.", "-pno:cacheprovider", "."]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)

    lines = done.stdout.splitlines()
    failed = [line.split()[1].rpartition("test_")[2] for line in lines if line.startswith(("FAILED", "ERROR"))]
    assert (done.returncode, failed) == (1 if failing else 0, failing), done.stdout
    assert any(line.startswith("SKIPPED") and line.endswith("needs nvcc") for line in lines)
