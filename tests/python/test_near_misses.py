"""Kernels that are nearly an operator get neither its name nor its code."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from styles import compiled

from rewarp import load

SOURCE = Path(__file__).parent / "sources/near_misses.cu"
AMPLE = ("--proof-time", 120)


def tensor(shape, dtype="float32", **more):
    return {"dtype": dtype, "shape": shape, "access": "read_write", **more}


def by_rows(y, dtype="float32", cols=20, **x):
    tensors = {"x": tensor([4, cols], dtype, **x), "y": tensor(y, dtype)}
    return {"launch": {"grid": [4], "block": [32]}, "symbols": {"cols": cols}, "tensors": tensors}


def as_one_row(y):
    return by_rows(y) | {"launch": {"grid": [1], "block": [32]}, "symbols": {"cols": 80}}


def flat(x, y, **others):
    return {"launch": {"grid": [2], "block": [32]}, "symbols": {"n": 64}, "tensors": {"x": x, "y": y, **others}}


def cast(source, target):
    return flat(tensor([64], source), tensor([64], target))


def attention(window):
    tensors = {name: tensor([8, 4]) for name in "qkvy"}
    return {"launch": {"grid": [8], "block": [4]}, "symbols": {"window": window}, "tensors": tensors}


FOLD, MAP, SQUARE = by_rows([4]), by_rows([4, 20]), tensor([8, 8])


@pytest.fixture
def prepare(rewarp, tmp_path_factory):
    def write(entry, spec):
        path = rewarp.folder / "spec.yaml"
        path.write_text(yaml.safe_dump({"version": 1, "entry": entry} | spec))
        return compiled(rewarp.command, SOURCE, tmp_path_factory.getbasetemp()), path

    return write


@pytest.fixture
def intent_of(rewarp, prepare):
    def ask(entry, spec):
        program, path = prepare(entry, spec)
        result = rewarp("info", program, "--spec", path, "--json", "--no-session", *AMPLE)
        assert result.status == 0, result.stdout
        (intent,) = result.json["intents"]
        return intent

    return ask


@pytest.mark.parametrize(
    ("entry", "spec"),
    [
        ("sum_of_bfloat16", FOLD),
        ("sum_of_clamped", FOLD),
        ("sum_of_selected", FOLD),
        ("sum_of_rounded", FOLD),
        ("sum_of_exp_log", FOLD),
        ("sum_plain", by_rows([4], stride=[24, 1])),
        ("sum_plain", by_rows([4], cols=4, stride=[1, 4])),
        ("max_of_doubles", by_rows([4], "float64")),
        ("max_unsigned", by_rows([4], "int32")),
        ("max_from_infinity", as_one_row([1])),
        ("softmax_plain", as_one_row([4, 20])),
        ("softmax_clamped", MAP),
        ("softmax_of_columns", MAP),
        ("copy_flat", flat(tensor([64], stride=[2]), tensor([64]))),
        ("copy_flat", flat(tensor([8, 8], stride=[1, 8]), SQUARE)),
        ("exp_of_half", cast("float32", "float32")),
        ("cast_as_unsigned", cast("int32", "float32")),
        ("cast_as_signed", cast("uint8", "int32")),
        ("cast_through_signed", cast("float32", "uint32")),
        ("relu_of_unsigned", cast("uint32", "uint32")),
        ("transpose_each_tile", flat(SQUARE, SQUARE)),
        ("add_along_wrong_axis", flat(tensor([4, 16]), tensor([4, 16]), b=tensor([4]))),
        ("attention_in_windows", attention(4)),
    ],
)
def test_gets_no_name(intent_of, entry, spec):
    assert intent_of(entry, spec)["subkind"] in {"fused", "unknown"}


@pytest.mark.parametrize(
    ("entry", "spec", "name"),
    [
        ("sum_plain", FOLD, "row_sum"),
        ("max_from_lowest", FOLD, "row_max"),
        ("softmax_padded", MAP, "softmax"),
        ("softmax_online", MAP, "softmax"),
        ("copy_flat", flat(*[tensor([8, 8], stride=[1, 8])] * 2), "copy"),
        ("cast_bytes", cast("int8", "float32"), "cast"),
        ("cast_unsigned_bytes", cast("uint8", "float32"), "cast"),
        ("add_along_wrong_axis", flat(tensor([16, 4]), tensor([16, 4]), b=tensor([4])), "add"),
        ("attention_in_windows", attention(8), "full"),
    ],
)
def test_the_real_thing_keeps_its_name(intent_of, entry, spec, name):
    assert intent_of(entry, spec)["subkind"] == name


def test_an_expression_shows_a_rounding_between_its_ops(intent_of):
    assert intent_of("exp_of_half", cast("float32", "float32"))["expression"] == "y[i] = exp(f16(x[i]))"


def test_a_name_that_rests_on_a_constant_is_for_this_shape(intent_of):
    intent = intent_of("norm_of_twenty", MAP)
    assert (intent["subkind"], intent["proof"]) == ("rms_norm", "this_shape")


def test_a_name_for_all_shapes_says_how_large_the_tensors_are(intent_of):
    intent = intent_of("copy_without_tail", cast("float32", "float32"))
    assert (intent["subkind"], intent["proof"]) == ("copy", "all_shapes")
    assert "y has 4 * (n / 4) elements" in intent["guard"]["conditions"]


def with_special_values():
    x = np.random.default_rng(0).uniform(-1, 1, (4, 20)).astype(np.float32)
    x[0], x[1, 0], x[2, 5], x[3, 7] = -np.inf, -np.inf, np.nan, 0
    return x


@pytest.mark.parametrize(
    ("entry", "spec", "is_replaced"),
    [
        ("sum_of_bfloat16", FOLD, False),
        ("sum_of_selected", FOLD, False),
        ("sum_of_rounded", FOLD, False),
        ("sum_of_exp_log", FOLD, False),
        ("sum_of_quotients", FOLD, False),
        ("max_from_lowest", FOLD, False),
        ("softmax_clamped", MAP, True),
        ("softmax_padded", MAP, False),
        ("softmax_online", MAP, False),
        ("max_from_infinity", FOLD, True),
        ("softmax_plain", MAP, True),
        ("sum_then_double", FOLD, False),
        ("scale_and_sum", FOLD, True),
    ],
)
def test_substitution_keeps_the_results(prepare, monkeypatch, entry, spec, is_replaced):
    monkeypatch.setenv("REWARP_SUBSTITUTE", "always")
    results = []
    for substitute in (False, True):
        kernel = load(*prepare(entry, spec), substitute=substitute)
        x, y = with_special_values(), np.zeros(spec["tensors"]["y"]["shape"], np.float32)
        kernel(x=x, y=y)
        results.append(np.append(x, y))
    np.testing.assert_allclose(*results, rtol=1e-5, atol=1e-6)
    assert kernel.substitution.replaced == is_replaced, kernel.substitution


def test_a_sum_in_16_bits_keeps_its_order(rewarp, prepare):
    program, path = prepare("sum_in_bfloat16", by_rows([4], "bfloat16", cols=1000, init={"value": 1}))
    flags = "--json", "--no-session", "--no-edge-cases"
    report = rewarp("run", program, "--spec", path, *flags, env={"REWARP_SUBSTITUTE": "always"}).json
    assert "sums are kept in bf16" in report["substitution"]["reason"]
