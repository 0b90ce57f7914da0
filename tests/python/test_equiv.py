"""`rewarp equiv`: proofs, refutations that can be replayed, and tests where there is no proof."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from corpus import CORPUS

PAIRS = Path(__file__).parent / "sources/pairs.cu"
X = {"dtype": "float32", "shape": ["n"], "access": "read"}
Y = {"dtype": "float32", "shape": ["n"], "access": "write"}
AMPLE = ("--proof-time", 120)


def spec_of(**tensors):
    return {"launch": {"grid": [1], "block": [32]}, "symbols": {"n": 200, "factor": 1.5}, "tensors": tensors}


SCALE = spec_of(x=X, y=Y)
GATHER = spec_of(x=X, at=X | {"dtype": "int32", "init": {"range": [0, "n"]}}, y=Y)


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    return tmp_path_factory.mktemp("pairs") / "pairs.rwp"


@pytest.fixture
def equiv(rewarp, pairs):
    if not pairs.exists():
        subprocess.run([rewarp.command, "emit", PAIRS, "--to", "bytecode", "-O0", "-o", pairs], check=True)

    def compare(first, second, spec, *flags, second_spec=None, as_json=True):
        (rewarp.folder / "a.yaml").write_text(yaml.safe_dump(spec))
        if second_spec:
            (rewarp.folder / "b.yaml").write_text(yaml.safe_dump(second_spec))
            flags += ("--spec-b", "b.yaml")
        flags += ("--json",) if as_json else ()
        return rewarp("equiv", pairs, pairs, "--spec", "a.yaml", "--entry", first, "--entry-b", second, *AMPLE, *flags)

    return compare


def replay(rewarp, pairs, entry, result):
    inputs = [f"--input={name}={path}" for name, path in result.json["counterexample"]["inputs"].items()]
    flags = ["--entry", entry, "--backend", "reference", "--no-edge-cases", "--output", "y=y.npy", *inputs]
    assert rewarp("run", pairs, "--spec", "a.yaml", *flags).status == 0
    return np.load(rewarp.folder / "y.npy")


def test_same_ops_are_equal_bit_for_bit(equiv):
    result = equiv("scale", "scale_reordered", SCALE)
    assert (result.status, result.json["verdict"], result.json["exact"]) == (0, "proved", True)
    text = equiv("scale", "scale_reordered", SCALE, as_json=False).stdout
    assert text.startswith("scale and scale_reordered: proved equal for this shape, bit for bit")


def test_other_roundings_are_equal_over_the_reals(equiv):
    result = equiv("scale", "scale_in_two_steps", SCALE)
    assert (result.status, result.json["verdict"], result.json["exact"]) == (0, "proved", False)


def test_tiled_matmul_is_the_naive_one(rewarp):
    naive, tiled = CORPUS / "kernels/sgemm_naive", CORPUS / "kernels/sgemm_shared_tile"
    sizes = ["--set", "M=19", "--set", "N=35", "--set", "K=41"]
    specs = ["--spec", naive / "spec.yaml", "--spec-b", tiled / "spec.yaml"]
    result = rewarp("equiv", naive / "kernel.cu", tiled / "kernel.cu", *specs, *sizes, *AMPLE, "--json")
    assert (result.status, result.json["verdict"]) == (0, "proved")


def test_second_source_may_name_its_only_kernel_otherwise(rewarp):
    line = "__global__ void {}(const float* x, float* y) {{ y[threadIdx.x] = {}; }}"
    (rewarp.folder / "b b.cu").write_text(line.format("doubled", "2 * x[threadIdx.x]"))
    first, *spec = rewarp.write(
        line.format("twice", "x[threadIdx.x] + x[threadIdx.x]"), SCALE | {"source": {"entry": "twice"}}
    )
    assert rewarp("equiv", first, "b b.cu", *spec, *AMPLE, "--json").json["verdict"] == "proved"


@pytest.mark.parametrize(
    ("first", "second", "spec"),
    [
        ("scale", "scale_nearly", SCALE | {"verification": {"tolerance": {"rtol": 0.1}}}),
        ("gather", "gather_clamped", GATHER),
        ("gather", "gather_without_nan", GATHER),
    ],
)
def test_refutation_can_be_replayed(rewarp, pairs, equiv, first, second, spec):
    result = equiv(first, second, spec, "--out", "the input")
    assert (result.status, result.json["verdict"], result.error["code"]) == (1, "refuted", "not_equivalent")
    assert result.json["counterexample"]["inputs"]["x"] == "the input/x.npy"
    index = int(result.json["counterexample"]["mismatch"].split("]")[0].removeprefix("y["))
    assert replay(rewarp, pairs, first, result)[index] != replay(rewarp, pairs, second, result)[index]


def test_element_that_one_leaves_unwritten_refutes(equiv):
    result = equiv("scale", "scale_but_one", SCALE | {"symbols": {"n": 50, "factor": 0}})
    assert (result.status, result.json["counterexample"]["mismatch"]) == (1, "y has 1 unwritten elements, expected 0")


def test_scalars_of_other_values_are_not_matched(equiv):
    result = equiv("scale", "scale", SCALE, second_spec=SCALE | {"symbols": {"n": 200, "factor": 2}})
    assert (result.status, result.json["verdict"]) == (1, "refuted")


@pytest.mark.parametrize(("first", "second"), [("gather", "gather_cached"), ("gather_sums", "gather_sums_backwards")])
def test_without_a_proof_both_are_run(equiv, first, second):
    result = equiv(first, second, GATHER, "--set", "n=100")
    assert (result.status, result.json["verdict"]) == (0, "tested")
    assert {"large values", "NaN"} < set(result.json["tested_on"])
    line = result.json["obstacle"]["location"]["start_line"]
    assert "x[at[" in PAIRS.read_text().splitlines()[line - 1]


def test_refutation_keeps_to_the_specs_data(equiv):
    total = Y | {"shape": [1], "access": "read_write"}
    assert equiv("sum", "sum_into", spec_of(x=X, y=total)).json["verdict"] == "refuted"
    assert equiv("sum", "sum_into", spec_of(x=X, y=total | {"init": "zeros"})).status == 0


def test_tensors_that_overlap_are_only_tested(equiv):
    result = equiv("scale", "scale", spec_of(x=X | {"alias_group": "a"}, y=Y | {"alias_group": "a"}))
    assert (result.status, result.json["verdict"]) == (0, "tested")


@pytest.mark.parametrize("entries", [("scale", "scale_too_far"), ("scale_too_far", "scale")])
def test_fault_is_reported_as_run_reports_it(rewarp, pairs, equiv, entries):
    result = equiv(*entries, SCALE)
    assert (result.status, result.json["verdict"]) == (1, "faulted")
    assert "// fault" in PAIRS.read_text().splitlines()[result.error["line"] - 1]
    assert result.error == rewarp("run", pairs, "--spec", "a.yaml", "--entry", "scale_too_far", "--json").error


def test_data_that_the_first_cannot_take_is_skipped(equiv):
    result = equiv("look_up", "look_up", SCALE)
    assert (result.status, result.json["verdict"]) == (0, "tested")
    assert "outliers" not in result.json["tested_on"]
    assert any("outliers" in warning["message"] for warning in result.diagnostics("input_skipped"))


def test_launch_that_can_be_neither_proved_nor_run(equiv):
    result = equiv("gather_sums", "gather_sums", GATHER, "--budget", 1000)
    assert (result.status, result.error["code"]) == (3, "launch_too_large")


@pytest.mark.parametrize(
    ("second_spec", "message"),
    [
        (spec_of(x=X | {"shape": ["n + 1"]}, y=Y), "float32[201] here, and float32[200]"),
        (spec_of(x=X, z=Y) | {"arguments": {"y": "z"}}, "no output `y`"),
    ],
)
def test_specs_must_agree_on_tensors(equiv, second_spec, message):
    result = equiv("scale", "scale", SCALE, second_spec=second_spec)
    assert (result.status, result.error["code"]) == (2, "tensor_mismatch")
    assert message in result.error["message"]


def test_results_that_cannot_be_compared_do_not_agree(rewarp):
    source = """
        __global__ void last(const float* x, float* y) { atomicExch(y, x[threadIdx.x]); }
        __global__ void fixed(const float* x, float* y) { if (threadIdx.x == 0) *y = 42; }"""
    y = {"dtype": "float32", "shape": [1], "init": "zeros"}
    kernels, *spec = rewarp.write(source, spec_of(x=X | {"init": {"range": [-1, 1]}}, y=y))
    result = rewarp("equiv", kernels, kernels, *spec, "--entry=last", "--entry-b=fixed", "--json")
    assert (result.status, result.error["code"]) == (3, "order_dependent")
