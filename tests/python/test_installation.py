"""Each way to install rewarp, used away from its sources. The slow tests install the last commit, not the work tree."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, ROOT
from workflow import Workflow

BUILD = COMMAND.resolve().parents[1]
SOFTMAX = ("softmax/softmax.cu", "--spec", "softmax/spec.yaml")
CTEST_FAILURE = 8


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def by_wheel(folder):
    workflow = Workflow(folder)
    workflow.step("Fetch rewarp")
    workflow.step("Build rewarp")
    shutil.rmtree(workflow.temporary / "rewarp")
    for name in ("Install rewarp", "Build", "Test"):
        workflow.step(name)
    return workflow.temporary / "venv"


def by_git(folder):
    prefix = folder / "an environment"
    run(sys.executable, "-m", "venv", prefix)
    run(prefix / "bin/python", "-m", "pip", "install", f"git+{ROOT.as_uri()}")
    return prefix


def by_cmake(folder):
    source = folder / "source"
    run("git", "clone", ROOT, source)
    flags = ("-GNinja", "-DREWARP_BUILD_TESTS=OFF", f"-DPython_EXECUTABLE={sys.executable}")
    run("cmake", "-B", "build", *flags, cwd=source)
    run("cmake", "--build", "build", "--target", "product", cwd=source)
    run("cmake", "--install", "build", "--prefix", folder / "installed", cwd=source)
    shutil.rmtree(source)
    return (folder / "installed").rename(folder / "moved prefix")


class Installation:
    """Runs commands in a copy of the examples, as a user who has no CUDA toolkit and no checkout."""

    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.folder = shutil.copytree(ROOT / "examples", folder / "examples")
        path = [entry for entry in os.get_exec_path() if not shutil.which("nvcc", path=entry)]
        self.environment = {name: value for name, value in os.environ.items() if "cuda" not in (name + value).lower()}
        self.environment |= {"PATH": ":".join([str(prefix / "bin"), *path]), "REWARP_CACHE_DIR": str(folder / "cache")}

    def __call__(self, *command, **variables):
        return run(*command, cwd=self.folder, env=self.environment | variables)

    def python(self, program):
        if (self.prefix / "bin/python").exists():
            return self("python", "-c", program)
        return self(sys.executable, "-S", "-c", program, PYTHONPATH=str(self.prefix / "lib"))


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(way, marks=[pytest.mark.slow, pytest.mark.xdist_group(way.__name__)])
        for way in (by_wheel, by_git, by_cmake)
    ],
)
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param.__name__)
    return Installation(request.param(folder), folder)


def test_it_has_all_that_the_build_tree_has(installed):
    def files(prefix):
        walks = [os.walk(prefix / folder, followlinks=True) for folder in ("share/rewarp", "libexec/rewarp")]
        found = {os.path.relpath(Path(top, name), prefix) for walk in walks for top, _, names in walk for name in names}
        return {path for path in found if not re.search("__pycache__|^share/rewarp/(cccl|wgpu)/", path)}

    assert files(installed.prefix) == files(BUILD)
    report = json.loads(installed("rewarp", "doctor", "--json"))
    assert all(tool["available"] for tool in report["tools"])
    assert str(installed.prefix) in next(tool["description"] for tool in report["tools"] if tool["name"] == "cccl")


@pytest.mark.parametrize("backend", ["cpu", "webgpu", "ascendc"])
def test_run(installed, backend):
    flags = ("--backend", backend, "--set", "rows=8", "--no-edge-cases", "--json")
    assert json.loads(installed("rewarp", "run", *SOFTMAX, *flags))["passed"] is True


def test_cc(installed):
    installed("rewarp", "cc", "ci/sum_test.cu", "-Xlinker=--no-as-needed", "-lcublas", "-lcurand", "-o", "sum")
    assert "the sum is 499500" in installed("./sum")
    libraries = re.findall(r"(?:=> |\t)(/.*)/librewarp_\w+\.so \(", installed("ldd", "sum"))
    assert [Path(folder).resolve() for folder in libraries] == [installed.prefix / "lib"] * 3


def test_patch(installed, torch_python):
    report = json.loads(installed("rewarp", "patch", "--json", torch_python, "pytorch/model.py"))
    assert [(kernel["name"], kernel["launches"]) for kernel in report["kernels"]] == [("swiglu", 1)]


def test_export_and_the_package(installed):
    installed("rewarp", "export", *SOFTMAX, "-o", "softmax.so")
    program = """if True:
        import ctypes, rewarp
        ctypes.CDLL("./softmax.so").__tvm_ffi_softmax
        print(rewarp.load("softmax/softmax.cu", spec="softmax/spec.yaml").name, rewarp.__file__)
    """
    assert installed.python(program).startswith(f"softmax {installed.prefix}/lib/")


def test_no_binary_looks_for_libraries_in_the_working_directory():
    binaries = [*BUILD.glob("bin/*"), *BUILD.glob("libexec/rewarp/rewarp-*"), *BUILD.glob("lib/*.so")]
    paths = re.findall(r"PATH\).*\[(.*)\]", run("readelf", "-d", *binaries))
    assert paths
    assert all(entry.startswith(("/", "$ORIGIN")) for path in paths for entry in path.split(":")), paths


def test_the_workflow_passes_until_a_kernel_overruns(tmp_path):
    workflow = Workflow(tmp_path, [BUILD / "bin"])
    for name in ("Build", "Test", "Look for races and overruns"):
        workflow.step(name)

    source = workflow.workspace / "sum_test.cu"
    source.write_text(source.read_text().replace("i < n ? x[i]", "i <= n ? x[i]"))
    workflow.step("Build")
    assert "out_of_bounds" in workflow.step("Look for races and overruns", CTEST_FAILURE)
