"""What `rewarp info` proves of the kernels in tests/intents and tests/corpus, and how the contract says it."""

import json

import numpy as np
import pytest
from corpus import CORPUS, Case, cases
from styles import STYLES, style_case

# No test depends on how fast the machine is.
AMPLE = ("--proof-time", 120)


@pytest.fixture(scope="session")
def style_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("styles")


def info(rewarp, case, *flags):
    return rewarp("info", case.source, "--spec", case.spec_path, "--no-session", *AMPLE, *flags)


def check_names(rewarp, case):
    result = info(rewarp, case, "--json")
    assert result.status == 0, result.stdout
    intents = result.json["intents"]
    names = {name for intent in intents for name in (intent["kind"], f"{intent['kind']}.{intent['subkind']}")}
    assert case.reference.get("INTENT") in {None, *names}, intents
    assert case.reference.get("NOT_INTENT") not in names, intents


@pytest.mark.parametrize("name", STYLES)
def test_style_computes_its_answer_and_gets_its_name(rewarp, style_folder, name):
    case = style_case(name, rewarp.command, style_folder)
    case.check(rewarp, case.sizes[0], "reference", "--no-edge-cases")
    check_names(rewarp, case)


def has_intent(parameter):
    return {"INTENT", "NOT_INTENT"} & Case.load(*parameter.values).reference.keys()


@pytest.mark.parametrize("folder", list(filter(has_intent, cases("kernels", "lookalikes"))))
def test_corpus_kernel_gets_its_name(rewarp, folder):
    check_names(rewarp, Case.load(folder))


def test_contract_of_a_softmax(rewarp, style_folder):
    case = style_case("softmax_unshifted", rewarp.command, style_folder)
    contract = info(rewarp, case, "--json").json
    (intent,) = contract["intents"]
    assert (intent["inputs"], intent["outputs"]) == (["x"], ["y"])
    assert (len(intent["axes"]), len(intent["reduction_axes"])) == (2, 1)
    assert {(access["tensor"], access["access"], access["pattern"]) for access in intent["access_patterns"]} == {
        ("x", "read", "contiguous"),
        ("y", "write", "contiguous"),
    }
    assert (intent["proof"], intent["exact"], contract["recommended_path"]) == ("this_shape", False, "template")
    assert (intent["confidence"], contract["confidence"], contract["confidence_band"]) == (0.99, 0.99, "certain")
    assert 0 < intent["error_probability"] < 1e-9
    assert "cols == 45" in intent["guard"]["conditions"]
    assert any(difference["changes_range"] for difference in intent["floating_point_differences"])

    source = STYLES["softmax_unshifted"]["source"].read_text().splitlines()
    cited = [evidence for evidence in contract["evidence"] if evidence["id"] in intent["evidence"]]
    assert any("/ total" in source[evidence["span"]["start_line"] - 1] for evidence in cited)

    computes, proved = info(rewarp, case).stdout.splitlines()[1:3]
    assert "y[r, c] = softmax(x[r, :])[c]" in computes
    assert "for this shape, over the reals" in proved


def test_each_output_has_an_intent(rewarp, style_folder):
    case = style_case("layer_norm_with_statistics", rewarp.command, style_folder)
    intents = {intent["outputs"][0]: intent for intent in info(rewarp, case, "--json").json["intents"]}
    assert sorted(intents) == ["mean", "rstd", "y"]
    assert (intents["mean"]["inputs"], sorted(intents["y"]["inputs"])) == (["x"], ["b", "w", "x"])


@pytest.mark.parametrize(
    ("name", "patterns"),
    [("transpose_flat", ["contiguous", "strided"]), ("outer_product", ["broadcast", "contiguous", "contiguous"])],
)
def test_access_patterns(rewarp, style_folder, name, patterns):
    (intent,) = info(rewarp, style_case(name, rewarp.command, style_folder), "--json").json["intents"]
    assert sorted(access["pattern"] for access in intent["access_patterns"]) == patterns


def test_unknown_says_why_and_where(rewarp):
    case = Case.load(CORPUS / "kernels/embedding_gather")
    contract = info(rewarp, case, "--json").json
    (intent,) = contract["intents"]
    assert (intent["kind"], intent["proof"], contract["recommended_path"]) == ("unknown", None, "llm_plan")
    obstacle = intent["obstacle"]
    assert "data" in obstacle["reason"]
    assert not obstacle["budget_expired"]
    assert f"(kernel.cu:{obstacle['location']['start_line']})" in info(rewarp, case).stdout


def test_hash_does_not_depend_on_the_budget(rewarp):
    case = Case.load(CORPUS / "kernels/softmax_block")
    proved = info(rewarp, case, "--json").json
    hurried = rewarp("info", case.source, "--spec", case.spec_path, "--json", "--proof-time", 1e-6).json
    assert proved["intents"][0]["subkind"] == "softmax"
    assert hurried["intents"][0]["obstacle"]["budget_expired"]
    assert hurried["contract_hash"] == proved["contract_hash"]
    report = case.run(rewarp, {}, {}, "--backend", "reference", "--no-edge-cases").json
    assert report["contract_hash"] == proved["contract_hash"]


SHIFT = """
    __global__ void shift(const float* x, float* y, int n) {
      int i = threadIdx.x;
      if (i < n) y[i] = x[i] + 1.0f;
    }"""


def shift_spec(block=32, **tensor):
    return {
        "launch": {"grid": [1], "block": [block]},
        "symbols": {"n": 21},
        "tensors": {
            "x": {"dtype": "float32", "shape": ["n"], "access": "read", **tensor},
            "y": {"dtype": "float32", "shape": ["n"], "access": "write", **tensor},
        },
    }


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        (shift_spec(alias_group="both"), "overlap"),
        (shift_spec(block=2048), "block.x is 2048"),
        (shift_spec(shape=["n - 1"]), ""),
        (shift_spec() | {"launch": {}}, "the whole launch"),
    ],
)
def test_nothing_is_claimed_of_a_launch_outside_the_proof(rewarp, spec, reason):
    result = rewarp.info(SHIFT, spec, *AMPLE)
    (intent,) = result.json["intents"]
    assert (result.status, intent["kind"]) == (0, "unknown")
    assert reason in intent["obstacle"]["reason"]


def test_tensors_are_not_allocated(rewarp):
    result = rewarp.info(SHIFT, shift_spec(shape=[1 << 42]), *AMPLE)
    assert result.json["intents"][0]["kind"] == "elementwise"


def check_plan(rewarp, text, source=SHIFT):
    (rewarp.folder / "my plan").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    return rewarp.info(source, shift_spec(), "--plan", "my plan", *AMPLE)


def plan_of(body):
    return f"plan(x: f32*, y: f32*, n: i32)\naxis i < n\ny[i] = {body}\n"


def test_printed_plan_is_proved_again(rewarp):
    plan = rewarp.info(SHIFT, shift_spec(), *AMPLE).json["intents"][0]["plan"]
    assert rewarp("info", *rewarp.write(SHIFT, shift_spec()), "--show-plan", *AMPLE).stdout.endswith(plan)
    assert check_plan(rewarp, plan).status == 0


def test_own_plan_is_proved(rewarp):
    result = check_plan(rewarp, plan_of("(x[i] + x[i] + f32(2)) * f32(0.5)"))
    (intent,) = result.json["intents"]
    assert (result.status, intent["proof"], intent["exact"]) == (0, "this_shape", False)
    assert "f32(0.5)" in intent["plan"]


def test_own_plan_may_choose_by_an_integer(rewarp):
    assert check_plan(rewarp, plan_of("select(slt(n, i32(0)), x[0], x[i]) + f32(1)")).status == 0


def test_own_plan_is_refuted_with_an_input(rewarp):
    result = check_plan(rewarp, plan_of("x[i] * x[i] + f32(1)"))
    assert (result.status, result.error["code"]) == (1, "plan_refuted")
    assert result.json["intents"][0]["kind"] == "unknown"
    x = np.load(rewarp.folder / result.json["counterexample"]["inputs"]["x"])
    assert (x * x != x).any()
    assert json.loads((rewarp.folder / result.json["session"] / "contract.json").read_text())["confidence"] == 0.7


def test_own_plan_may_stay_open(rewarp):
    result = check_plan(rewarp, plan_of("x[i] + f32(1)"), SHIFT.replace("x[i]", "x[(int)fabsf(x[i])]"))
    assert (result.status, result.error["code"], result.error["line"]) == (3, "plan_not_proved", 3)


@pytest.mark.parametrize(
    ("text", "advice"), [(plan_of("x[i] +"), ""), (plan_of("x[i]").replace("n: i32", "n: i64"), "n: i32)")]
)
def test_bad_plan_is_bad_input(rewarp, text, advice):
    result = check_plan(rewarp, text)
    assert (result.status, result.error["code"], result.error["file"]) == (2, "invalid_plan", "my plan")
    assert advice in (result.error["suggested_fix"] or "")


def in_many_blocks(rewarp, body):
    """The warp sync keeps the kernel from the prover for all shapes, so one block must stand for thousands."""
    source = f"""
        __global__ void twice(const float* x, float* y, int n) {{
          __shared__ float tile[64];
          int t = threadIdx.x, i = blockIdx.x * 64 + t;
          __syncwarp();
          {body}
        }}"""
    spec = shift_spec() | {"launch": {"grid": ["ceil_div(n, 64)"], "block": [64]}, "symbols": {"n": 3_000_001}}
    (intent,) = rewarp.info(source, spec, *AMPLE).json["intents"]
    return intent


@pytest.mark.parametrize(
    "body",
    [
        "if (i < n) y[i] = x[i];",
        "if (i < n) tile[t] = x[i]; __syncthreads(); if (i - t + 63 - t < n) y[i - t + 63 - t] = tile[63 - t];",
        "tile[0] = x[i - t]; __syncthreads(); if (i < n) y[i] = t == 0 ? tile[0] : x[i];",
    ],
)
def test_one_block_stands_for_many(rewarp, body):
    intent = in_many_blocks(rewarp, body)
    assert (intent["subkind"], intent["proof"]) == ("copy", "this_shape")


@pytest.mark.parametrize(
    "body",
    [
        "if (i < n) y[i] = i == 2345678 ? -x[i] : x[i];",
        "if (i < n && blockIdx.x != 31000) y[i] = x[i];",
        "if (i < n) y[i] = x[i % 2999999];",
        "if (i < n) y[i] = x[i * 1024 / 1024];",
        "if (i < n) y[i] = x[i]; if (i == 2000000) y[5] = x[6];",
        "if (i < n) { float racing = y[5]; y[i] = blockDim.x == 1 ? racing : x[i]; }",
        "float stray = x[i]; if (i < n) y[i] = blockDim.x == 1 ? stray : x[i];",
        "float local[2]; int k = 2; if (i < n) { local[k] = x[i]; y[i] = local[k]; }",
        "if (i < n) tile[0] = x[i]; if (i < n) y[i] = x[i];",
    ],
)
def test_a_flaw_in_any_block_stops_the_claim(rewarp, body):
    assert in_many_blocks(rewarp, body)["subkind"] in {"unknown", "fused"}
