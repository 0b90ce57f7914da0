"""Extensions that `rewarp patch` builds. Only one includes PyTorch's headers, as precompiling those takes a minute."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml

CALLS = Path(__file__).parent / "patched/extension/calls.py"
PYTEST = ("-m", "pytest", "-qs", "--noconftest", "-p", "no:cacheprovider")

KERNEL = """
#include "value.h"
__global__ void store(int* out) { *out = VALUE; }
extern "C" void launch(int* out) { store<<<1, 1>>>(out); }
"""
LOAD = """
import ctypes, torch
from torch.utils.cpp_extension import load, load_inline

def value(library):
    out = torch.zeros(1, dtype=torch.int32)
    ctypes.CDLL(library).launch(ctypes.c_void_p(out.data_ptr()))
    return out.item()

def build(**options):
    return value(load("plain", ["a b/kernel.cu"], is_python_module=False, **options))
"""
SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

extension = CUDAExtension("ported", ["module.cpp", "kernels.cu"], define_macros=[("FACTOR", "3")],
                          extra_compile_args={"cxx": ["-std=c++17", "-fopenmp"], "nvcc": ["-O3"]})
setup(name="ported", ext_modules=[extension], cmdclass={"build_ext": BuildExtension.with_options(use_ninja=False)})
"""


@pytest.fixture
def kernel(rewarp):
    (rewarp.folder / "a b").mkdir()
    (rewarp.folder / "a b/value.h").write_text("#define VALUE 1")
    (rewarp.folder / "a b/kernel.cu").write_text(KERNEL)


def layouts(spec):
    tensors = yaml.safe_load(spec.read_text())["tensors"].values()
    return [(tensor["dtype"], tensor["shape"], tensor.get("stride")) for tensor in tensors]


def test_an_extension_written_for_a_gpu(rewarp, torch_python):
    first = rewarp("patch", "--json", torch_python, *PYTEST, CALLS)
    assert first.status == 0, first.stderr
    assert "kernels.cu:" in next(line for line in first.stderr.splitlines() if "a launch of this kernel" in line)
    assert {kernel["name"].partition("<")[0] for kernel in first.json["kernels"] if kernel["launches"]} >= {
        "scaleKernel",
        "totalKernel",
    }

    checked = rewarp("patch", "--json", torch_python, *PYTEST, CALLS, "-k", "checked", env={"REWARP_CHECK": "1"})
    assert "1 passed" in checked.stderr, checked.stderr
    assert [(each["name"], each["cache_hit"]) for each in checked.json["captured_ops"]] == [("ported", True)]

    chosen = "accessors or transposed or atomics"
    verified = rewarp("patch", "--verify", "--json", torch_python, *PYTEST, CALLS, "-k", chosen)
    checks = verified.json["verified_launches"]
    assert (verified.status, [check["status"] for check in checks]) == (0, ["verified"] * 12), verified.stderr
    saved = {check["kernel"]: Path(check["folder"], "spec.yaml") for check in checks}
    assert layouts(saved["scaleKernel<c10::Half>"]) == [("float16", [200], None), ("float16", [400], None)]
    assert layouts(saved["shiftKernel"]) == [("float32", [6, 4], [1, 6]), ("float32", [2, 3, 4], None)]
    alone = rewarp("run", saved["shiftKernel"].with_name("kernel.rwp"), "--spec", saved["shiftKernel"])
    assert alone.status == 0, alone.stderr

    result = rewarp("patch", "--verify", "--json", torch_python, *PYTEST, CALLS, "-k", "gaps")
    (check,) = result.json["verified_launches"]
    assert (result.status, check["status"]) == (0, "verified"), result.stderr
    assert layouts(Path(check["folder"], "spec.yaml")) == [("float32", [24], None)]


@pytest.mark.usefixtures("kernel")
def test_a_change_is_built_and_an_error_has_its_line(rewarp, torch_python):
    script = """
print(build())
open("a b/value.h", "w").write("#define VALUE GIVEN")
print(build(extra_cuda_cflags=["-DGIVEN=2"]), build(extra_cuda_cflags=["-D GIVEN=3"]), flush=True)
build()
"""
    result = rewarp("patch", torch_python, "-c", LOAD + script)
    assert result.stdout == "1\n2 3\n", result.stderr
    assert "Error building extension 'plain'" in result.stderr
    assert "a b/kernel.cu:3:" in result.stderr


@pytest.mark.usefixtures("kernel")
def test_two_processes_share_a_cold_cache(rewarp, torch_python):
    script = """
print(value(load_inline("inline", "", open("a b/kernel.cu").read(), extra_include_paths=["a b"],
                        is_python_module=False, no_implicit_headers=True)))
"""
    both = '"$0" -c "$1" & "$0" -c "$1"; wait'
    result = rewarp("patch", "sh", "-c", both, torch_python, LOAD + script, env={"REWARP_CACHE_DIR": "cold"})
    assert result.stdout.split() == ["1", "1"], result.stderr
    assert len(list(rewarp.folder.glob("cold/*/extension-*/inline.so"))) == 1


@pytest.mark.usefixtures("kernel")
def test_setuptools_builds_only_cuda_with_rewarp(rewarp, torch_python):
    (rewarp.folder / "host.cpp").write_text("#if __has_include(<rewarp/checks.h>)\n#error overlay\n#endif")
    (rewarp.folder / "setup.py").write_text("""
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

setup(name="both", ext_modules=[CUDAExtension("device", ["a b/kernel.cu"]), CppExtension("host", ["host.cpp"])],
      cmdclass={"build_ext": BuildExtension.with_options(use_ninja=False, no_python_abi_suffix=True)})
""")
    (rewarp.folder / "device.so").write_text("what a build for a GPU has left")
    result = rewarp("patch", torch_python, "setup.py", "build_ext", "--inplace")
    assert result.status == 0, result.stderr
    assert (rewarp.folder / "host.so").exists()
    assert rewarp("patch", torch_python, "-c", LOAD + "print(value('./device.so'))").stdout == "1\n"


@pytest.mark.slow
def test_pip_installs_an_extension(rewarp, torch_python):
    shutil.copytree(CALLS.parent, rewarp.folder / "package")
    (rewarp.folder / "package/setup.py").write_text(SETUP)
    flags = ("--no-build-isolation", "--no-index", "--no-deps", "--target", ".")
    result = rewarp("patch", torch_python, "-m", "pip", "install", *flags, "./package")
    assert result.status == 0, result.stderr
    script = "import torch, ported; print(torch.ops.ported.cpu_last(torch.ones(1)).item())"
    assert rewarp("patch", torch_python, "-c", script).stdout == "3.0\n"


@pytest.mark.parametrize(
    ("version", "reason"), [("3.0.0", "have not been studied"), ("2.13.0", "DeviceType.h lacks `CPU = 0")]
)
def test_an_unknown_pytorch_is_refused_by_name(rewarp, version, reason):
    (rewarp.folder / "c10/core").mkdir(parents=True)
    (rewarp.folder / "c10/core/DeviceType.h").write_text("enum class DeviceType { CUDA, CPU };")
    script = f"import pathlib, rewarp_patch.overlay as overlay; overlay.generate('{version}', pathlib.Path())"
    result = rewarp("patch", sys.executable, "-c", script)
    assert f"for PyTorch {version}" in result.stderr
    assert reason in result.stderr
