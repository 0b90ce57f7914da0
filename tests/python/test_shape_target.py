"""--shape: compiling for a machine that is elsewhere."""

import json
import platform

import pytest
import test_ascend_project
from conftest import ROOT

NVIDIA = ROOT / "tests/fixtures/shapes/nvaccelinfo.txt"
ROCM = [ROOT / "tests/fixtures/shapes/rocminfo.txt", "--rocm"]
CPU = ["--backend", "cpu"]
NPU = ["--backend", "ascendc", "--npu-arch", "dav-3510"]
SOURCE = """
    __global__ void reverse(const float* x, float* y) {
      __shared__ float staged[64];
      staged[threadIdx.x] = 2 * x[threadIdx.x];
      __syncthreads();
      y[threadIdx.x] = __shfl_xor_sync(~0U, staged[63 - threadIdx.x], 1);
    }
"""
MODEL = ["--backend", "ptx", "--ptx-device", "model", "--no-session"]


def use(rewarp, command, source, *flags, shared=0, env=None, **changes):
    """Runs the command with the shape from `source`, changed."""
    found = rewarp("shape", "measure", *source, "--json").json["shape"]
    (rewarp.folder / "shape.json").write_text(json.dumps(found | changes))
    tensors = {
        name: {"dtype": "float32", "shape": [64], "access": use} for name, use in [("x", "read"), ("y", "write")]
    }
    files = rewarp.write(SOURCE, {"launch": {"grid": [1], "block": [64], "shared_memory": shared}, "tensors": tensors})
    return rewarp(command, *files, "--json", *flags, *([] if env else ["--shape", "shape.json"]), env=env)


def test_a_gpu_selects_its_architecture(rewarp):
    small = [NVIDIA, "--device", "1"]
    assert ".target sm_86" in use(rewarp, "emit", small, "--to", "ptx").json["text"]
    assert use(rewarp, "audit", [NVIDIA], env={"REWARP_SHAPE": "shape.json"}).json["arch"] == "sm_80"
    report = use(rewarp, "run", small, *MODEL).json
    assert report["passed"] and report["executed_on"].endswith("no GPU, with PTX for sm_86")


@pytest.mark.parametrize(
    ("command", "flags", "changes", "words"),
    [
        ("emit", ["--to", "ptx"], {"max_threads_per_block": 32}, "64 threads"),
        ("audit", [], {"shared_mem_per_block_bytes": 255}, "256 bytes of static"),
        ("emit", ["--to", "ptx"], {"shared": 60000, "shared_mem_opt_in_bytes": 60000}, "60256 bytes"),
        ("emit", ["--to", "ptx"], {"shared": 60000, "architecture": "sm_120"}, "allows 49152"),
        ("bench", MODEL, {"max_threads_per_block": 32}, "64 threads"),
        ("emit", ["--to", "wgsl"], {"shared_mem_per_block_bytes": 256}, "warp ops"),
        ("run", ["--backend", "opencl", "--no-session"], {"shared_mem_per_block_bytes": 256}, "warp ops"),
    ],
)
def test_a_kernel_must_fit_the_gpu(rewarp, command, flags, changes, words):
    result = use(rewarp, command, [NVIDIA], *flags, **changes)
    assert (result.status, result.error["code"]) == (3, "exceeds_limit"), result.stdout
    assert words in result.error["message"] and "Example Large" in result.error["message"]


def test_what_fits_is_compiled(rewarp):
    assert use(rewarp, "emit", [NVIDIA], "--to", "ptx", shared=60000).status == 0
    assert use(rewarp, "run", ROCM, "--backend", "vulkan", "--no-session").json["passed"]


def test_a_cpu_selects_its_code(rewarp):
    for processor, register in [("x86-64-v2", "%xmm"), ("x86-64-v4", "%zmm"), ("neoverse-n1", ".4s")]:
        text = use(rewarp, "emit", CPU, "--to", "asm", architecture=processor).json["text"]
        assert register in text and ("%zmm" in text) == (register == "%zmm")
    assert use(rewarp, "run", CPU, "--no-session").json["passed"]
    for command, *flags in [("run", "--no-session"), ("export", "-o", "library.so")]:
        assert "abacus" in use(rewarp, command, CPU, *flags, architecture="abacus").error["message"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an x86 processor")
@pytest.mark.parametrize(
    ("command", "flags", "processor", "words"),
    [
        ("run", ["--no-session"], "neoverse-n1", "on this x86_64 machine"),
        ("bench", ["--no-session"], "neoverse-n1", "on this x86_64 machine"),
        ("export", ["-o", "library.so"], "neoverse-n1", "on this x86_64 machine"),
        ("run", ["--no-session"], "bdver2", "xop"),  # No later processor has it.
    ],
)
def test_code_that_cannot_be_linked_or_run_is_refused(rewarp, command, flags, processor, words):
    result = use(rewarp, command, CPU, *flags, architecture=processor)
    assert (result.status, result.error["code"]) == (3, "unsupported_processor"), result.stdout
    assert words in result.error["message"]


def test_an_npu_gives_the_estimates_their_cores(rewarp):
    found = rewarp("shape", "measure", "--backend", "ascendc", "--json").json["shape"]
    (rewarp.folder / "shape.json").write_text(json.dumps(found | {"cube_cores": 20, "cores": 40}))
    files = rewarp.write(test_ascend_project.SOURCE, test_ascend_project.SPEC)
    flags = ["--backend=ascendc", "--target=scaffold", "--out=out", "--no-session", "--no-edge-cases", "--budget=1"]
    report = rewarp("tune", *files, *flags, "--set=n=200000", "--shape=shape.json", "--json").json
    assert {candidate["parameters"]["cores"] for candidate in report["candidates"]} == {40, 20, 10}
    assert "40 vector cores" in report["estimate_basis"]


def test_an_npu_selects_its_chip(rewarp):
    flags = ["--backend", "ascendc", "--target", "scaffold", "--out", "project", "--no-session"]
    assert use(rewarp, "run", NPU, *flags, cube_cores=28, cores=56).status == 0
    assert "dav-3510" in (rewarp.folder / "project/CMakeLists.txt").read_text()


@pytest.mark.parametrize(
    ("command", "source", "flags", "changes", "words"),
    [
        ("run", [NVIDIA], [], {}, "needs that of a CPU"),
        ("run", CPU, ["--backend", "reference"], {}, "no effect"),
        ("run", CPU, ["--backend", "auto"], {}, "no effect"),
        ("emit", CPU, ["--to", "ir"], {}, "no effect"),
        ("emit", CPU, ["--to", "wgsl"], {}, "needs that of a GPU"),
        ("emit", CPU, ["--to", "asm"], {"architecture": None}, "no `architecture`"),
        ("emit", CPU, ["--to", "asm", "--processor", "znver1"], {"architecture": "x86-64"}, "--processor"),
        ("emit", ROCM, ["--to", "ptx"], {}, "gfx1031"),
        ("audit", [NVIDIA], ["--arch", "sm_90"], {}, "--arch selects sm_90"),
        ("export", NPU, ["-o", "library.so"], {}, "needs that of a CPU"),
        ("run", NPU, ["--backend", "ascendc"], {"unified_buffer_bytes": 1024}, "unified_buffer_bytes"),
    ],
)
def test_a_shape_is_never_ignored(rewarp, command, source, flags, changes, words):
    result = use(rewarp, command, source, *flags, **changes)
    assert (result.status, result.error["code"]) == (2, "wrong_shape"), result.stdout
    assert words in result.error["message"]


def test_a_capture_must_have_one_shape(rewarp):
    (rewarp.folder / "one").write_text(NVIDIA.read_text().split("Device Number:                 1")[0])
    assert use(rewarp, "audit", CPU, env={"REWARP_SHAPE": "one"}).json["arch"] == "sm_80"
    assert "different shapes" in use(rewarp, "audit", CPU, env={"REWARP_SHAPE": str(NVIDIA)}).error["message"]
