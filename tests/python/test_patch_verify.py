"""`rewarp patch --verify`, on a plain program. test_patch_extensions.py has it on PyTorch's tensors."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import COMMAND


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("verify") / "program"
    subprocess.run([COMMAND, "cc", Path(__file__).parent / "sources/first_launches.cu", "-o", path], check=True)
    return path


def statuses(result):
    return {check["kernel"]: check["status"] for check in result.json["verified_launches"]}


def test_first_launches_are_verified_and_a_race_is_a_warning(rewarp, program):
    result = rewarp("patch", "--verify", "--json", program)
    kernels = ["in_place", "mixed", "old_tail", "structured", "views"]
    assert (result.status, statuses(result)) == (0, dict.fromkeys(kernels, "verified"))
    assert not result.diagnostics("out_of_bounds")
    assert {(found["severity"], found["line"]) for found in result.diagnostics("data_race")} == {("warning", 31)}


def test_a_saved_launch_runs_by_itself(rewarp, program):
    assert rewarp("patch", "--verify", "--out", "record", program).status == 0
    for kernel, output in [("structured", "o_in"), ("views", "odd"), ("mixed", "y"), ("in_place", "x")]:
        (folder,) = rewarp.folder.glob(f"record/launches/{kernel}-*")
        result = rewarp("run", folder / "kernel.rwp", "--spec", folder / "spec.yaml", f"--output={output}=got.npy")
        assert result.status == 0, result.stderr
        np.testing.assert_array_equal(np.load(rewarp.folder / "got.npy"), np.load(folder / f"results/{output}.npy"))
    np.testing.assert_array_equal(np.load(rewarp.folder / "got.npy")[:32], np.arange(32) % 17 * 3)


def test_a_buffer_is_saved_whole_unless_its_types_differ(rewarp, program):
    assert rewarp("patch", "--verify", "--out", "record", program).status == 0
    views, mixed = (
        yaml.safe_load(next(rewarp.folder.glob(f"record/launches/{kernel}-*/spec.yaml")).read_text())
        for kernel in ("views", "mixed")
    )
    assert views["arguments"] == {"odd": "odd + 65", "even": "odd + 64"}
    assert [tensor["shape"] for tensor in views["tensors"].values()] == [[6144], [8]]
    assert [tensor["shape"] for tensor in mixed["tensors"].values()] == [[32], [6112]]
    assert ("assumptions" in views, "assumptions" in mixed) == (False, True)


def test_a_differing_result_is_an_error(rewarp, program):
    result = rewarp("patch", "--verify", "--json", program, "with last_bits")
    assert (result.status, result.json["exit_status"], statuses(result)["last_bits"]) == (1, 0, "differs")
    assert "`y`" in result.error["message"]
