"""The project that the ascendc back end writes, and its targets. A script stands in for CANN's build."""

import os
import runpy
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import COMMAND, ROOT

SOURCE = """
    __global__ void scale(const float* x, float* y, float factor, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = factor * x[i];
    }
"""
SPEC = """
    version: 1
    launch: {grid: ["ceil_div(n, 64)"], block: [64]}
    symbols: {n: 100, factor: 1.5}
    tensors:
      x: {dtype: float32, shape: [n], access: read}
      y: {dtype: float32, shape: [n], access: write}
"""
FLAGS = ("--backend=ascendc", "--no-session")
# It "builds" a host program that launches nothing, but computes what SOURCE does.
CMAKE = f"""#!{sys.executable}
import sys
from pathlib import Path
with open(Path(__file__).with_name("log"), "a") as log:
    print(*sys.argv[1:], file=log)
if sys.argv[1] == "--build":
    program = Path(sys.argv[2]) / "run-case"
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text('''#!{sys.executable}
import array, os, sys
x = array.array("f", open(sys.argv[1] + "/memory0.bin", "rb").read())
x.tofile(open(sys.argv[2] + "/result0.bin", "wb"))
array.array("f", [float(os.environ["FACTOR"]) * v for v in x]).tofile(open(sys.argv[2] + "/result1.bin", "wb"))
''')
    program.chmod(0o700)
"""


@pytest.fixture(autouse=True)
def _no_toolkit(monkeypatch):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)


@pytest.fixture
def toolkit(tmp_path, monkeypatch):
    folder = tmp_path / "toolkit"
    folder.mkdir()
    (folder / "cmake").write_text(CMAKE)
    (folder / "cmake").chmod(0o700)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(folder))
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("FACTOR", "1.5")
    return folder


@pytest.fixture
def project(rewarp):
    result = rewarp.run(SOURCE, SPEC, *FLAGS, "--target=scaffold", "--out=project")
    assert (result.status, result.json["passed"], result.json["level"]) == (0, False, "unverified")
    return rewarp.folder / "project"


def test_model_is_the_default_and_is_named(rewarp):
    result = rewarp.run(SOURCE, SPEC, *FLAGS, "--no-edge-cases", "--out=project")
    assert (result.status, result.json["level"]) == (0, "golden")
    assert "no NPU ran" in result.json["executed_on"]
    assert result.json["executed_on"] in (rewarp.folder / "project/README.md").read_text()


def test_scaffold_has_cases_with_the_interpreters_answers(project):
    assert "neither compiled nor run" in (project / "README.md").read_text()
    sizes = set()
    for case in (project / "cases").iterdir():
        x = np.fromfile(case / "memory0.bin", np.float32)
        np.testing.assert_array_equal(np.fromfile(case / "y.expected.bin", np.float32), x * np.float32(1.5))
        sizes.add(len(x))
    assert {1, 100} <= sizes


def test_script_builds_runs_and_compares(project, toolkit):
    def run(mode, **env):
        return subprocess.run(
            [project / "run.sh", mode], env=os.environ | env, capture_output=True, text=True, check=False
        )

    assert (run("sim").returncode, run("gpu").returncode, run("sim", ASCEND_HOME_PATH="").returncode) == (0, 2, 3)
    assert "-DCMAKE_ASC_RUN_MODE=sim" in (toolkit / "log").read_text()
    wrong = run("npu", FACTOR="1.6")
    assert (wrong.returncode, "cases/0: 100 of 100 wrong" in wrong.stdout) == (1, True)


@pytest.mark.parametrize(("mode", "level"), [("sim", "golden"), ("npu", "runs_on_npu")])
def test_only_the_npu_mode_claims_a_device(rewarp, toolkit, mode, level):
    result = rewarp.run(SOURCE, SPEC, *FLAGS, "--no-edge-cases", "--target=cann", f"--npu-mode={mode}")
    assert (result.status, result.json["level"]) == (0, level)
    assert ("no NPU ran" in result.json["executed_on"]) == (mode == "sim")
    assert f"-DCMAKE_ASC_RUN_MODE={mode}" in (toolkit / "log").read_text()


@pytest.mark.parametrize(
    ("flag", "status", "words"),
    [
        ("--target=cann", 3, "needs the CANN toolkit"),
        ("--target=scaffold", 2, "only writes a project"),
        ("--npu-arch=dav-1", 2, "`dav-1`"),
        ("--npu-mode=fast", 2, "`fast`"),
    ],
)
def test_bad_flag_is_one_line(rewarp, flag, status, words):
    result = rewarp.run(SOURCE, SPEC, *FLAGS, flag)
    assert (result.status, len(result.json["diagnostics"])) == (status, 1)
    assert words in result.error["message"]


def test_debugger_is_refused_for_simt(rewarp, toolkit):
    result = rewarp.run(SOURCE, SPEC, *FLAGS, "--npu-arch=dav-3510", "--npu-mode=cpu")
    assert (result.status, "SIMT" in result.error["message"], (toolkit / "log").exists()) == (3, True, False)


def test_bad_count_of_cores_is_not_the_kernels_fault(rewarp, monkeypatch):
    monkeypatch.setenv("REWARP_NPU_CORES", "0")
    result = rewarp.run(SOURCE, SPEC, *FLAGS)
    assert (result.status, result.error["code"]) == (2, "bad_environment")


def test_project_replaces_only_a_project(rewarp, project):
    flags = (*FLAGS, "--target=scaffold", "--no-edge-cases")
    (rewarp.folder / "README.md").write_text("mine")
    result = rewarp.run(SOURCE, SPEC, *flags, "--out=.")
    assert (result.status, (rewarp.folder / "README.md").read_text()) == (2, "mine")
    assert rewarp.run(SOURCE, SPEC, *flags, "--npu-arch=dav-3510", f"--out={project}").status == 0
    assert "--enable-simt" in (project / "CMakeLists.txt").read_text()


def test_names_do_not_become_code(rewarp):
    rewarp.write(SOURCE.replace("factor", "tile").replace("scale", "core"), SPEC.replace("factor", "tile"))
    text = rewarp("emit", "kernel.cu", "--to=ir", "-O0").stdout
    hostile = text.replace("kernel core(", 'kernel "a; $(touch b) */ @NAME@"(')
    assert hostile != text
    (rewarp.folder / "kernel.rir").write_text(hostile)
    result = rewarp("run", "kernel.rir", "--spec=spec.yaml", *FLAGS, "--no-edge-cases", "--out=project")
    assert result.status == 0, result.stderr
    for path in (rewarp.folder / "project").iterdir():
        assert path.is_dir() or path.suffix == ".json" or "touch b" not in path.name + path.read_text()


def test_binding_passes_arguments_to_the_hosts_checks(project, monkeypatch):
    """The library has the project's own checks, and then scales on the host. The tensors are NumPy's."""
    (project / "acl").mkdir()
    (project / "acl/acl.h").write_text("using aclrtStream = void*;")
    (project / "host.cpp").write_text("""#include "scale_tiling.h"
        const char* scale_launch(const scale_arguments& a, aclrtStream) {
          scale_sizes t;
          if (const char* refusal = scale_tile(a, 8, t)) return refusal;
          for (int i = 0; i < t.i_extent; ++i) ((float*)a.y)[i] = t.factor_value * ((float*)a.x)[i];
          return nullptr;
        }""")
    (project / "build/npu").mkdir(parents=True)
    sources = ["-xc++", "host.cpp", "scale_tiling.asc", "c-entry.asc"]
    subprocess.run(
        ["c++", "-shared", "-fPIC", "-I.", *sources, "-obuild/npu/libscale_ascend.so"], cwd=project, check=True
    )
    npu = SimpleNamespace(current_device=lambda: 0, current_stream=lambda: SimpleNamespace(npu_stream=0))
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(npu=npu))
    monkeypatch.setitem(sys.modules, "torch_npu", SimpleNamespace())
    launch = runpy.run_path(str(project / "scale_torch.py"))["launch"]

    def tensor(array):
        return SimpleNamespace(
            device=SimpleNamespace(type="npu", index=0),
            dtype=f"torch.{array.dtype}",
            is_contiguous=lambda: True,
            data_ptr=lambda: array.ctypes.data,
            numel=lambda: array.size,
            element_size=lambda: array.itemsize,
        )

    x, y = np.arange(300, dtype=np.float32), np.zeros(300, np.float32)
    launch(tensor(x), tensor(y), 2.0, 300, grid=(5,))
    np.testing.assert_array_equal(y, 2 * x)
    for arguments, grid, words in [
        ((tensor(x), tensor(y), 2.0, 300), (4,), "gridDim.x"),
        ((tensor(x), tensor(y[:299]), 2.0, 300), (5,), "y to have bytes"),
        ((tensor(x), tensor(x[1:]), 2.0, 200), (5,), "not to overlap"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            launch(*arguments, grid=grid)
    with pytest.raises(TypeError, match="float32"):
        launch(tensor(x.astype(np.float64)), tensor(y), 2.0, 100)


@pytest.mark.slow
def test_example_goes_from_pytorch_to_a_project(torch_python, tmp_path):
    script = ROOT / "examples/ascend/port.sh"
    subprocess.run([script, torch_python, tmp_path], env=os.environ | {"REWARP": str(COMMAND)}, check=True)
    assert "model of Ascend C" in (tmp_path / "project/README.md").read_text()
    assert "__vector__" in (tmp_path / "project/swiglu.asc").read_text()
