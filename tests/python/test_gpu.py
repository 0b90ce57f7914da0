"""The OpenCL, Vulkan and WebGPU back ends, on the drivers that `make drivers` installs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import CORPUS, Case

BACKENDS = ["opencl", "vulkan", "webgpu"]
FOLDERS = [folder for group in ("kernels", "lookalikes") for folder in sorted((CORPUS / group).iterdir())]
SOURCES = Path(__file__).parent / "sources"
NEWER_POCL = Path(__file__).resolve().parents[2] / ".venv/peers/etc/OpenCL/vendors/pocl.icd"
# What the refused line has.
BEYOND_WEBGPU = {
    "last_block_reduction": "__threadfence",
    "look_back_scan": "__threadfence",
    "spin_lock": "__threadfence",
    "cas_double_add": "atomicCAS",
}
SCALE = """
    __global__ void scale(const float* x, float* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = 2 * x[i];
    }
"""
SPEC = """
    version: 1
    source: {files: [kernel.cu]}
    launch: {grid: ["ceil_div(n, 64)"], block: [64]}
    symbols: {n: 100}
    tensors:
      x: {dtype: float32, shape: [n], access: read}
      y: {dtype: float32, shape: [n], access: write}
"""


def corpus_on_backends():
    """Every pair, of which each case has one that is not slow."""
    for number, folder in enumerate(FOLDERS):
        for backend in BACKENDS:
            # This one is large enough for llvmpipe to compile in whatever it can.
            is_usual = backend == BACKENDS[number % len(BACKENDS)] or (folder.name, backend) == (
                "flash_attention",
                "webgpu",
            )
            marks = [] if is_usual else [pytest.mark.slow]
            yield pytest.param(folder, backend, id=f"{folder.name}-{backend}", marks=marks)


@pytest.mark.parametrize(("folder", "backend"), list(corpus_on_backends()))
def test_result_is_numpys(rewarp, folder, backend):
    case = Case.load(folder)
    symbols = case.sizes[0]
    if backend == "webgpu" and folder.name in BEYOND_WEBGPU:
        refused = case.run(rewarp, symbols, case.inputs(symbols), "--backend", backend)
        assert (refused.status, refused.error["code"]) == (3, "unsupported_op")
        assert BEYOND_WEBGPU[folder.name] in case.source.read_text().splitlines()[refused.error["line"] - 1]
    else:
        case.check(rewarp, symbols, backend, "--no-edge-cases")


def test_spirv_is_valid_for_the_whole_corpus(rewarp):
    for folder in FOLDERS:
        emitted = rewarp("emit", folder / "kernel.cu", "--spec", folder / "spec.yaml", "--to=spirv", "-o", "k.spv")
        assert emitted.status == 0, emitted.stderr
        checked = subprocess.run(
            ["spirv-val", "--target-env", "vulkan1.2", "k.spv"], cwd=rewarp.folder, capture_output=True, check=False
        )
        assert checked.returncode == 0, (folder.name, checked.stderr)


def test_the_validation_layer_is_loaded_and_silent(rewarp):
    folder = CORPUS / "kernels/rms_norm_bf16"
    layer = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG": "layer"}
    result = rewarp(
        "run", folder / "kernel.cu", "--spec", folder / "spec.yaml", "--backend=vulkan", "--no-edge-cases", env=layer
    )
    assert result.status == 0
    assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in result.stderr
    assert "Validation " not in result.stdout + result.stderr


def test_wgsl_needs_no_extension_without_doubles(rewarp):
    for name in ("hash_64bit", "swiglu_half2", "generic_pointers", "softmax_online_warp"):
        folder = CORPUS / "kernels" / name
        assert (
            rewarp(
                "emit", folder / "kernel.cu", "--spec", folder / "spec.yaml", "--to=wgsl", "-o", f"{name}.wgsl"
            ).status
            == 0
        )
    script = """if True:
        import pathlib, wgpu
        device = wgpu.gpu.request_adapter_sync().request_device_sync()
        for path in pathlib.Path().glob("*.wgsl"):
            module = device.create_shader_module(code=path.read_text())
            device.create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": "main"})
            print(path)
    """
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=rewarp.folder, capture_output=True, text=True, check=False
    )
    assert (done.returncode, len(done.stdout.split())) == (0, 4), done.stderr


def test_opencl_reads_like_the_source(rewarp):
    text = rewarp("emit", *rewarp.write(SCALE, SPEC), "--to=opencl").stdout
    assert "kernel void scale_kernel(global f32* x_, global f32* y_, u32 n_)" in text
    assert "// line 3" in text


@pytest.mark.parametrize(
    ("backend", "form", "suffix"), [("opencl", "opencl", "cl"), ("vulkan", "spirv", "spv"), ("webgpu", "wgsl", "wgsl")]
)
def test_a_project_holds_the_emitted_code(rewarp, backend, form, suffix):
    assert rewarp.run(SCALE, SPEC, "--backend", backend, "--no-edge-cases", "--out=project").status == 0
    assert rewarp("emit", *rewarp.write(SCALE, SPEC), "--to", form, "-o", "code").status == 0
    assert (rewarp.folder / f"project/generated/kernel.{suffix}").read_bytes() == (rewarp.folder / "code").read_bytes()


def test_a_project_holds_ptx_for_the_chosen_architecture(rewarp):
    flags = ["--backend=ptx", "--ptx-device=model", "--arch=sm_86", "--no-edge-cases", "--out=project"]
    assert rewarp.run(SCALE, SPEC, *flags).status == 0
    assert ".target sm_86" in (rewarp.folder / "project/generated/kernel.ptx").read_text()


@pytest.mark.parametrize("backend", BACKENDS)
def test_names_stay_names(rewarp, backend):
    (rewarp.folder / "kernel.rir").write_text(
        'kernel "*/ fn main() {"(%y: ptr name "y", %a: i32 name "global", %b: i32 name "select") {'
        ' shared $s size 4 align 4 name "\\0a#error größe" %s = address $s store %s, %a barrier'
        " %v: i32 = load %s %r = add %v, %b store %y, %r }"
    )
    spec = {
        "version": 1,
        "source": {"files": ["kernel.rir"]},
        "launch": {"grid": [1], "block": [1]},
        "symbols": {"global": 3, "select": 4},
        "tensors": {"y": {"dtype": "int32", "shape": [1], "access": "write"}},
    }
    result = rewarp("run", "kernel.rir", *rewarp.write("", spec)[1:], "--backend", backend, "--json")
    assert (result.status, result.json["passed"]) == (0, True), result.json["diagnostics"]


@pytest.mark.parametrize(
    ("backend", "variable"),
    [("opencl", "OCL_ICD_VENDORS"), ("vulkan", "VK_ICD_FILENAMES"), ("webgpu", "VK_ICD_FILENAMES")],
)
def test_a_missing_driver_says_how_to_get_one(rewarp, backend, variable):
    (rewarp.folder / "none").mkdir()
    result = rewarp(
        "run", *rewarp.write(SCALE, SPEC), "--backend", backend, "--json", env={variable: str(rewarp.folder / "none")}
    )
    assert (result.status, result.error["code"]) == (3, "backend_unavailable")
    assert "install" in result.error["suggested_fix"]


def test_doctor_lists_the_devices_that_the_flag_picks(rewarp):
    listed = {backend["name"]: backend["devices"] for backend in rewarp("doctor", "--json").json["backends"]}
    for backend in BACKENDS:
        picked = rewarp.run(SCALE, SPEC, "--backend", backend, "--device=0", "--no-edge-cases")
        assert listed[backend][0] in picked.json["executed_on"]
        absent = rewarp.run(SCALE, SPEC, "--backend", backend, "--device=no such thing")
        assert absent.status == 3
        assert listed[backend][0] in absent.error["suggested_fix"]
    assert rewarp.run(SCALE, SPEC, "--device=0").status == 2


def test_auto_times_software_devices_only_when_one_is_named(rewarp):
    assert "no GPU here" in rewarp.run(SCALE, SPEC, "--backend=auto", "--no-edge-cases").json["routing"]
    named = rewarp.run(SCALE, SPEC, "--backend=auto", "--device=0", "--no-edge-cases")
    assert named.json["passed"] is True
    assert "no GPU here" not in named.json["routing"]
    assert all(backend in named.json["routing"] + named.json["backend"] for backend in BACKENDS)


def test_too_much_shared_memory_names_the_line_and_a_back_end(rewarp):
    source = SCALE.replace(
        "if (i < n) y[i] = 2 * x[i];", "__shared__ volatile float s[10000]; s[i] = 1; if (i < n) y[i] = s[i];"
    )
    result = rewarp.run(source, SPEC, "--backend=vulkan")
    assert (result.status, result.error["code"], result.error["line"]) == (3, "exceeds_limit", 1)
    assert "cpu back end" in result.error["suggested_fix"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_binding_runs_there_but_not_after_a_fork(rewarp, backend):
    rewarp.write(SCALE, SPEC)
    script = f"""if True:
        import os, numpy as np, rewarp
        kernel = rewarp.load("kernel.cu", spec="spec.yaml", backend="{backend}")
        x, y = np.arange(70, dtype="f"), np.zeros(70, "f")
        kernel(x=x, y=y)
        print((y == 2 * x).all(), flush=True)
        if os.fork() == 0:
            try:
                kernel(x=x, y=y)
            except rewarp.Unsupported as error:
                print("forked" in str(error), flush=True)
            os._exit(0)
        os.wait()
    """
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=rewarp.folder, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.stdout.split() == ["True", "True"], done.stderr


def test_a_program_runs_on_each(rewarp):
    built = rewarp("cc", SOURCES / "on_device.cu", "-o", "program")
    assert built.status == 0, built.stderr
    for backend, device in [("opencl", "OpenCL"), ("vulkan", "Vulkan"), ("webgpu", "WebGPU")]:
        done = subprocess.run(
            ["./program"],
            cwd=rewarp.folder,
            env=os.environ | {"REWARP_BACKEND": backend, "REWARP_OPENCL_MEMORY": "device"},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert device in done.stdout.splitlines()[0]
        assert done.stdout.splitlines()[1:] == ["total 6012 from the device", "counted 1000", "table followed"], (
            done.stderr
        )


def output_of(rewarp, command, **variables):
    done = subprocess.run(
        command, cwd=rewarp.folder, env=os.environ | variables, capture_output=True, text=True, timeout=120, check=True
    )
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not NEWER_POCL.exists(), reason="`make setup` has not installed the benchmark's peers")
def test_a_newer_pocl_adds_no_barriers_to_loops(rewarp):
    assert rewarp("cc", SOURCES / "tangled_loops.cu", "-o", "program").status == 0
    newer = {"OCL_ICD_VENDORS": str(NEWER_POCL), "REWARP_OPENCL_MEMORY": "device"}
    expected = output_of(rewarp, ["./program"], REWARP_BACKEND="reference")
    assert output_of(rewarp, ["./program"], REWARP_BACKEND="opencl", **newer) == expected


def test_the_local_arrays_of_a_block_fit_a_small_stack(rewarp):
    """With no limit on the stack, a driver's threads get 2 MiB too."""
    (rewarp.folder / "main.cu").write_text("""
        #include <cstdio>
        __global__ void k(int n) {
          int kept[512];
          for (int i = 0; i < 512; ++i) kept[i] = i * threadIdx.x;
          __syncthreads();
          if (threadIdx.x == 1000) printf("%d", kept[n]);
        }
        int main() { k<<<2, 1024>>>(7); return cudaDeviceSynchronize(); }
    """)
    assert rewarp("cc", "main.cu", "-o", "program").status == 0
    assert output_of(rewarp, ["sh", "-c", "ulimit -s 2048 && ./program"], REWARP_BACKEND="opencl") == "70007000"
