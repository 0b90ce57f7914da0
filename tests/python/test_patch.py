"""The `rewarp patch` command and its Python side. Nothing here builds an extension."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
INLINE = """
from torch.utils.cpp_extension import load_inline
module = load_inline("twice", "void f();", "__global__ void k(float* x) {}", functions=["f"], with_cuda=True)
module.f()
"""


def saved_report(rewarp):
    (path,) = rewarp.folder.glob(".rewarp/sessions/*/model_harness_report.json")
    return json.loads(path.read_text())


def test_the_command_keeps_its_arguments_output_and_status(rewarp):
    script = "import sys; print(sys.argv[1:]); sys.exit(7)"
    result = rewarp("patch", sys.executable, "-c", script, "--json", "--help", "a b")
    assert (result.status, result.stdout) == (7, "['--json', '--help', 'a b']\n")
    assert "no CUDA kernel was launched" in result.stderr
    assert (saved_report(rewarp)["exit_status"], saved_report(rewarp)["launches"]) == (7, 0)


def test_json_is_all_of_standard_output(rewarp):
    result = rewarp("patch", "--no-session", "--json", "echo", "hello")
    assert (result.json["command"], result.stderr) == (["echo", "hello"], "hello\n")
    assert not (rewarp.folder / ".rewarp").exists()


@pytest.mark.parametrize(
    "words", [[], ["no-such-program"], ["--capture-only", "--execute-original", "true"], ["--x", "true"]]
)
def test_bad_usage(rewarp, words):
    assert rewarp("patch", "--json", *words).status == 2
    assert not list(rewarp.folder.glob(".rewarp/sessions/*"))


def test_a_signal_reaches_the_command_and_the_report_is_still_written(rewarp):
    command = [rewarp.command, "patch", "sh", "-c", "echo started; exec sleep 60"]
    with subprocess.Popen(command, cwd=rewarp.folder, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(30) == saved_report(rewarp)["exit_status"] == 128 + signal.SIGTERM


def test_another_sitecustomize_still_runs(rewarp):
    (rewarp.folder / "sitecustomize.py").write_text("print('mine')")
    assert rewarp("patch", sys.executable, "-c", "", env={"PYTHONPATH": str(rewarp.folder)}).stdout == "mine\n"


def test_launches_are_summed_over_processes(rewarp):
    source = "__global__ void\nk() {}\nint main() { for (int i = 0; i < 3; ++i) k<<<1, 1>>>(); _Exit(0); }"
    (rewarp.folder / "a.cu").write_text(source)
    (kernel,) = rewarp("patch", "--json", "sh", "-c", '"$0" cc a.cu && ./a.out && ./a.out', rewarp.command).json[
        "kernels"
    ]
    assert (kernel["name"], kernel["line"], kernel["launches"], kernel["backend"]) == ("k", 2, 6, "cpu")


def test_python_written_for_a_gpu(rewarp, torch_python):
    flags = ("-q", "--noconftest", "-p", "no:cacheprovider")
    result = rewarp("patch", torch_python, "-m", "pytest", *flags, HERE / "patched/emulation.py")
    assert result.status == 0, result.stdout
    assert "skipped" not in result.stdout


def test_capture_only_builds_nothing(rewarp, torch_python):
    result = rewarp("patch", "--capture-only", "--json", torch_python, "-c", INLINE)
    assert "twice.f cannot run" in result.stderr
    (extension,) = result.json["captured_ops"]
    assert (extension["name"], extension["functions"], extension["status"]) == ("twice", ["f"], "captured")
    assert "__global__ void k" in Path(extension["source_files"][-1]).read_text()
    assert "cuda.cu" in Path(extension["spec_path"]).read_text()


def test_execute_original_leaves_pytorch_alone(rewarp, torch_python):
    script = "import torch; print(torch.ones(1).is_cuda)" + INLINE
    result = rewarp("patch", "--execute-original", "--json", torch_python, "-c", script, env={"CUDA_HOME": "/absent"})
    assert result.stderr.startswith("False")
    assert (result.status, result.json["captured_ops"][0]["status"]) == (1, "original")


def test_a_library_that_rewarp_has_not_built_is_a_black_box(rewarp, torch_python):
    sources = {
        "nvidia": '__attribute__((section(".nv_fatbin"))) const unsigned code = 0xba55ed50;',
        "plain": "int value;",
        "no_kernels": "int cudaDeviceSynchronize(void); int settle(void) { return cudaDeviceSynchronize(); }",
    }
    for name, source in sources.items():
        (rewarp.folder / f"{name}.c").write_text(source)
        assert rewarp("cc", "-shared", "-cudart=shared", f"{name}.c", "-o", f"{name}.so").status == 0
    script = f"import torch\nfor name in {[*sources, 'absent']}: torch.ops.load_library(name + '.so')"
    result = rewarp("patch", "--json", torch_python, "-c", script)
    boxes = {Path(box["path"]).stem: "NVIDIA" in box["reason"] for box in result.json["black_box_extensions"]}
    assert boxes == {"nvidia": True, "plain": False}
    assert "nvidia.so is a black box" in result.stderr
    assert "absent.so" in result.stderr


def test_pip_keeps_each_kind_of_wheel_apart(rewarp, torch_python):
    def folder(*mode):
        environment = {"PIP_CACHE_DIR": str(rewarp.folder / "gpu"), "PIP_CONFIG_FILE": os.devnull}
        script = 'unset PIP_NO_CACHE_DIR; "$0" -m pip cache dir'
        result = rewarp("patch", *mode, "sh", "-c", script, torch_python, env=environment)
        assert result.status == 0, result.stderr
        return Path(result.stdout.strip())

    ported, captured = folder(), folder("--capture-only")
    assert ported != captured
    assert ported.is_relative_to(os.environ["REWARP_CACHE_DIR"])
    assert folder("--execute-original") == rewarp.folder / "gpu"
