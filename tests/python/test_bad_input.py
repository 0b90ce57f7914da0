"""Bad input gets its exit status and a diagnostic at its line, and loses nothing."""

import pytest

SOURCE = """
    __global__ void k(const float* x, float* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i];
    }
"""
SPEC = """
    launch: {grid: ["ceil_div(n, 64)"], block: [64]}
    symbols: {n: 1000}
    tensors:
      x: {dtype: float32, shape: [n], access: read}
      y: {dtype: float32, shape: [n], access: write}
"""


def with_body(statement):
    """The statement is on line 3."""
    return SOURCE.replace("y[i] = x[i];", statement)


def summary(result):
    return result.status, result.error["code"], result.error["file"], result.error["line"]


def test_source_that_does_not_compile_shows_clangs_message(rewarp):
    result = rewarp("run", *rewarp.write(with_body("y[i] = z[i];"), SPEC))
    assert (result.status, result.stdout) == (2, "")
    assert "kernel.cu:3:21: error: use of undeclared identifier 'z'" in result.stderr
    assert "y[i] = z[i];" in result.stderr


@pytest.mark.parametrize(("comment", "encoding"), [("忠誠", "gbk"), ("機能", "shift_jis"), ("成功", "big5")])
def test_comment_that_would_swallow_the_next_line(rewarp, comment, encoding):
    arguments = rewarp.write('#include "twice.h"' + with_body("y[i] = twice(x[i]);"), SPEC)
    header = "__device__ float twice(float v) { // COMMENT\r\n  v *= 2;\r\n  return v; }"
    (rewarp.folder / "twice.h").write_text(header.replace("COMMENT", comment), encoding)
    result = rewarp("run", *arguments)
    assert result.status == 2
    assert "twice.h:1: error: this comment is not UTF-8" in result.stderr
    (rewarp.folder / "twice.h").write_text(header.replace("COMMENT", f"{comment}\n// {comment}\n"), encoding)
    assert rewarp("run", *arguments).status == 0


@pytest.mark.parametrize("victim", ["kernel.cu", "spec.yaml", "./own.h"])
@pytest.mark.parametrize("words", ["emit --to ir -o {}", "emit --to ptx -o {}", "run --output y={}", "export -o {}"])
def test_an_output_never_replaces_an_input(rewarp, words, victim):
    (rewarp.folder / "own.h").write_text("#pragma once\n")
    arguments = rewarp.write('#include "own.h"' + SOURCE, SPEC)
    before = (rewarp.folder / victim).read_bytes()
    command, *flags = words.format(victim).split()
    result = rewarp(command, *arguments, *flags)
    assert (result.status, (rewarp.folder / victim).read_bytes()) == (2, before)
    assert "is also" in result.stderr


@pytest.mark.parametrize("flag", ["--input", "--output"])
def test_an_output_never_replaces_another_tensor(rewarp, flag):
    result = rewarp.run(SOURCE, SPEC, flag, "x=data.npy", "--output", "y=./data.npy")
    assert result.status == 2
    assert "is also the file of" in result.error["message"]


def test_unsupported_construct_is_named_at_its_line(rewarp):
    source = "__device__ int f(int n);" + with_body("y[i] = f(i % 9);")
    result = rewarp.run(source, SPEC)
    assert summary(result) == (3, "unsupported_construct", "kernel.cu", 4)
    assert result.json["passed"] is False

    info = rewarp.info(source, SPEC)
    assert info.status == 0
    assert info.json["rejections"][0]["feature"] == "undefined_symbol"
    assert (info.json["confidence_band"], info.json["recommended_path"]) == ("rejected", "human")


@pytest.mark.parametrize(
    ("old", "new", "key", "line"),
    [
        ("x: {dtype: float32", "x: {dtype: float33", "tensors.x.dtype", 4),
        ("x: {dtype: float32", "x: {dtype: int32", "tensors.x", 4),
        ("ceil_div(n, 64)", "ceil_div(n, 64", "launch.grid", 1),
        ("launch:", "entry: other\n    launch:", "entry", 1),
    ],
)
def test_bad_spec_names_the_key_and_its_line(rewarp, old, new, key, line):
    result = rewarp.run(SOURCE, SPEC.replace(old, new))
    assert (result.status, result.error["file"], result.error["line"]) == (2, "spec.yaml", line)
    assert key in result.error["message"]


@pytest.mark.parametrize("command", ["info", "run", "bench"])
def test_read_tensor_that_is_written(rewarp, command):
    result = rewarp(command, *rewarp.write(SOURCE, SPEC.replace("access: write", "access: read")), "--json")
    assert summary(result) == (2, "access_mismatch", "kernel.cu", 3)
    assert "`y`" in result.error["message"]


def test_read_tensor_that_only_the_interpreter_sees_written(rewarp):
    source = with_body("(n > 5 ? (float*)x : y)[i] = 1;")
    assert rewarp.info(source, SPEC).status == 0
    assert summary(rewarp.run(source, SPEC)) == (2, "access_mismatch", "kernel.cu", 3)


def test_missing_fact_is_an_unknown_until_a_launch_needs_it(rewarp):
    spec = SPEC.replace("x: {dtype: float32, shape: [n],", "x: {dtype: float32,")
    info = rewarp.info(SOURCE, spec)
    assert (info.status, info.json["confidence"], info.json["recommended_path"]) == (0, 0.55, "human")
    assert info.json["unknowns"][0]["id"] == "missing_shape"
    assert summary(rewarp.run(SOURCE, spec)) == (2, "missing_shape", "spec.yaml", 4)


@pytest.mark.parametrize("launch", ["block: [2048]", "block: [0]", "block: [64], shared_memory: 1000000"])
def test_illegal_launch_is_refused(rewarp, launch):
    result = rewarp.run(SOURCE, SPEC.replace("block: [64]", launch))
    assert (result.status, result.error["code"]) == (2, "invalid_launch")


@pytest.mark.parametrize(
    "flags",
    [
        ["run"],
        ["run", "--backend=reference"],
        ["run", "--budget=2000"],  # the block is outside the sample
        ["bench"],
    ],
)
def test_wild_store_is_a_diagnostic(rewarp, flags):
    arguments = rewarp.write(with_body("y[i == 500 ? 1ll << 44 : i] = x[i];"), SPEC)
    assert summary(rewarp(*flags, *arguments, "--json")) == (1, "out_of_bounds", "kernel.cu", 3)


@pytest.mark.parametrize(
    "flags",
    [["run", "--budget=1000000"], ["run", "--backend=reference"], ["run", "--budget=2000"], ["bench"]],
)
def test_endless_loop_is_a_diagnostic(rewarp, flags):
    arguments = rewarp.write(with_body("{ while (i == 500) y[i] = x[i]; }"), SPEC)
    assert summary(rewarp(*flags, *arguments, "--json", "--timeout=0.5")) == (1, "timeout", "kernel.cu", 3)


def test_failure_leaves_earlier_outputs_alone(rewarp):
    (rewarp.folder / "y.npy").write_text("earlier")
    result = rewarp.run(with_body("y[i + 1] = x[i];"), SPEC, "--output=y=y.npy", "--out=project", "--no-session")
    assert result.status == 1
    assert (rewarp.folder / "y.npy").read_text() == "earlier"
    assert sorted(path.name for path in rewarp.folder.iterdir()) == ["kernel.cu", "spec.yaml", "y.npy"]


def test_failure_leaves_no_cache_entry(rewarp):
    cache = rewarp.folder / "cache"
    assert rewarp("run", *rewarp.write(with_body("oops;"), SPEC), env={"REWARP_CACHE_DIR": str(cache)}).status == 2
    assert {path.suffix for path in cache.rglob("*.*")} == {".macros", ".pch", ".prelude"}


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--frobnicate"], 2, "--frobnicate"),
        (["--timeout=-1"], 2, "--timeout"),
        (["--timeout=nan"], 2, "--timeout"),
        (["--allow=everything"], 2, "data_race"),
        (["--set=n"], 2, "NAME=VALUE"),
        (["--set=m=3"], 2, "`m`"),
        (["--input=x"], 2, "NAME=FILE.npy"),
        (["--input=z=z.npy"], 2, "no tensor `z`"),
        (["--input=x=absent.npy"], 2, "absent.npy"),
        (["--output=y=absent/y.npy"], 2, "no directory"),
        (["--session-root=kernel.cu/sessions"], 2, "kernel.cu/sessions"),
        (["--backend=gpu"], 2, "`gpu`"),
        (["--target=cann"], 3, "`cann`"),
    ],
)
def test_bad_flag_is_one_json_object(rewarp, flags, status, words):
    result = rewarp.run(SOURCE, SPEC, "--no-edge-cases", *flags)
    assert (result.status, result.json["schema_version"], result.json["passed"]) == (status, 1, False)
    assert words in result.error["message"]


@pytest.mark.parametrize("arguments", [[], ["fly"], ["run"], ["run", "absent.cu", "--spec=absent.yaml"]])
def test_bad_usage(rewarp, arguments):
    plain = rewarp(*arguments)
    assert (plain.status, plain.stdout) == (2, "")
    assert rewarp(*arguments, "--json").error["message"] in plain.stderr


def test_launch_from_device_code_is_refused_at_its_line(rewarp):
    result = rewarp.run("__global__ void child() {}" + with_body("child<<<1, 1>>>();"), SPEC)
    assert summary(result) == (3, "unsupported_construct", "kernel.cu", 4)
    assert "launch from device code" in result.json["diagnostics"][0]["message"]
