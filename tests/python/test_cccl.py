"""Where CUB, Thrust and libcu++ are found. tests/programs runs their algorithms."""

import json
import shutil
import subprocess

SOURCE = """
    #include <cuda/std/bit>
    __global__ void count(int* y) { y[threadIdx.x] = cuda::std::popcount(threadIdx.x); }
"""
SPEC = {
    "version": 1,
    "source": {"files": ["kernel.cu"]},
    "launch": {"grid": [1], "block": [32]},
    "tensors": {"y": {"dtype": "int32", "shape": [32], "access": "write"}},
}


def test_a_prefix_without_cccl_says_so_until_pip_installs_it(rewarp):
    built, prefix = rewarp.command.resolve().parents[1], rewarp.folder / "prefix"
    for name in ("bin/rewarp", "libexec/rewarp/rewarp-compile"):
        (prefix / name).parent.mkdir(parents=True)
        shutil.copy(built / name, prefix / name)
    (prefix / "share/rewarp").mkdir(parents=True)
    (prefix / "share/rewarp/cuda").symlink_to(built / "share/rewarp/cuda")

    def ask(*arguments):
        command = [prefix / "bin/rewarp", *arguments, "--json"]
        return json.loads(subprocess.run(command, cwd=rewarp.folder, capture_output=True, check=False).stdout)

    def doctor():
        return next(tool for tool in ask("doctor")["tools"] if tool["name"] == "cccl")

    arguments = rewarp.write(SOURCE, SPEC)
    assert not doctor()["available"] and "nvidia-cuda-cccl" in doctor()["remedy"]
    refusal = ask("run", *arguments)["diagnostics"][0]
    assert (refusal["code"], refusal["line"]) == ("missing_tool", 1)

    package = prefix / "lib/python3.11/site-packages/nvidia/cuda_cccl"
    package.mkdir(parents=True)
    (package / "include").symlink_to(built / "share/rewarp/cccl")
    assert doctor()["description"] == str(package / "include")
    assert ask("run", *arguments)["passed"]
