"""`rewarp library`, on small git repositories in CANN's layout."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import styles
import yaml

CORPUS = Path(__file__).resolve().parents[1] / "corpus"
HOTSET = yaml.safe_load((Path(__file__).resolve().parents[2] / "src/port/operators/hotset.yaml").read_text())
LICENSE = "MIT License\n\nThese few files are a test's.\n"
LOCK = "geyi-library.lock"
INDEX = ".rewarp/library/index.json"
CHIPS = ("ascend910b", "ascend950")


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    clean = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, env=clean, text=True).strip()


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if not (folder / ".git").exists():
        git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", "Change")


def definition(path, inputs, outputs, attributes=(), chips=CHIPS):
    """The file of one operator. `inputs` and `outputs` map names to their parallel lists of types."""
    name = path.rpartition("/")[2]
    lines = [
        f'this->{direction}("{operand}").DataType({{{", ".join("ge::DT_" + t for t in types.split())}}});'
        for direction, operands in (("Input", inputs), ("Output", outputs))
        for operand, types in operands.items()
    ]
    lines += [f'this->Attr("{attribute}").Float();' for attribute in attributes]
    lines += [f'this->AICore().AddConfig("{chip}");' for chip in chips]
    camel = name.title().replace("_", "")
    body = "\n".join(lines)
    text = f"struct {camel} : OpDef {{ {camel}(const char* n) : OpDef(n) {{\n{body}\n}} }};\nOP_ADD({camel});\n"
    return {f"{path}/op_host/{name}_def.cpp": text}


RMS_NORM = definition(
    "norm/rms_norm",
    {"x": "FLOAT16 FLOAT16 FLOAT", "gamma": "FLOAT16 FLOAT FLOAT"},
    {"y": "FLOAT16 FLOAT16 FLOAT", "rstd": "FLOAT FLOAT FLOAT"},
    ["epsilon"],
    chips=["ascend910b"],
)


@pytest.fixture
def ops(rewarp):
    """A locked checkout."""
    folder = rewarp.folder / "ops"
    files = {
        "LICENSE": LICENSE,
        "norm/rms_norm/docs/aclnnRmsNorm&aclnnOther.md": "",
        "norm/rms_norm/op_kernel/rms_norm.h": "// A kernel.\n",
        "norm/rms_norm/tests/fake_def.cpp": "",
        "odd/broken/op_host/broken_def.cpp": "class B : OpDef { B(char* n) : OpDef(n) { unknown(); } }; OP_ADD(B);",
    }
    one = {"x": "FLOAT"}, {"y": "FLOAT"}
    commit(
        folder, files | RMS_NORM | definition("experimental/rms_norm", *one) | definition("norm/rms_norm_grad", *one)
    )
    assert rewarp("library", "lock", "ops").status == 0
    return folder


def edit_lock(rewarp, change):
    lock = yaml.safe_load((rewarp.folder / LOCK).read_text())
    change(lock)
    (rewarp.folder / LOCK).write_text(yaml.safe_dump(lock))


def library(rewarp, *arguments):
    return rewarp("library", *arguments, "--json")


def test_index_reads_definitions_and_lists_the_unreadable(rewarp, ops):
    summary = library(rewarp, "index").json
    assert (summary["definitions_read"], summary["definitions_found"], summary["hotset_count"]) == (3, 4, 1)
    assert summary["unreadable"][0]["reason"] == "line 1: `unknown` has no definition that can be read"

    first, second = library(rewarp, "search", "--op", "RMS-Norm").json["results"]
    assert (first["source_paths"], second["source_paths"]) == (["norm/rms_norm"], ["experimental/rms_norm"])
    assert first["source"]["revision"] == git(ops, "rev-parse", "HEAD")
    assert first["source"]["license"] == "MIT"
    assert first["source"]["checksum"]["value"] == hashlib.sha256(LICENSE.encode()).hexdigest()
    assert first["contract_signature"]["intent"] == {"kind": "reduce", "subkind": "rms_norm"}
    assert first["definitions"][0]["variants"][0]["combinations"][1]["dtypes"] == ["float16", "float32"] * 2
    listing = subprocess.check_output(["sha256sum", *git(ops, "ls-files", "norm/rms_norm").split()], cwd=ops)
    assert first["files_sha256"] == hashlib.sha256(listing).hexdigest()


def test_a_similar_name_is_no_match(rewarp, ops):
    assert library(rewarp, "search", "--op", "aclnnOther").json["results"][0]["match_type"] == "interface"
    for name in ("rms", "rms_norms", "rms_norm_v2", "rms_normé"):
        result = library(rewarp, "search", "--op", name)
        assert (result.status, result.json["results"]) == (1, [])
    assert not (rewarp.folder / ".rewarp").exists()


def source(**fields):
    return lambda rewarp, _: edit_lock(rewarp, lambda lock: lock["sources"][0].update(fields))


def hot(**fields):
    return lambda rewarp, _: edit_lock(rewarp, lambda lock: lock["hotset"][0].update(fields))


def committed(files):
    def change(rewarp, ops):
        commit(ops, files)
        source(revision=git(ops, "rev-parse", "HEAD"))(rewarp, ops)

    return change


def declared(rewarp, name):
    edit_lock(rewarp, lambda lock: lock["allowed_licenses"].append(name))
    source(license=name)(rewarp, None)


def linked(path):
    def change(rewarp, ops):
        (ops / "out").symlink_to(rewarp.folder)
        committed({})(rewarp, ops)
        hot(paths=[path])(rewarp, ops)

    return change


def moved_behind_a_link(rewarp, ops):
    (ops / "norm").rename(rewarp.folder / "elsewhere")
    (ops / "norm").symlink_to(rewarp.folder / "elsewhere")


MISMATCHES = {
    "other revision": ("revision_mismatch", source(revision="a" * 40)),
    "new commit": ("revision_mismatch", lambda _, ops: commit(ops, {"new": ""})),
    "branch for revision": ("bad_lock", source(revision="main")),
    "other checksum": ("checksum_mismatch", source(checksum={"file": "LICENSE", "value": "a" * 64})),
    "other algorithm": ("bad_lock", source(checksum={"algorithm": "md5", "value": "a" * 64})),
    "licence not allowed": ("license_not_allowed", source(license="Apache-2.0")),
    "other licence": ("license_mismatch", source(license_file="norm/rms_norm/op_kernel/rms_norm.h")),
    "unknown licence": ("license_mismatch", lambda rewarp, _: declared(rewarp, "Proprietary")),
    "file's licence": ("license_not_allowed", committed({"norm/rms_norm/a.h": "// SPDX-License-Identifier: GPL-2.0"})),
    "edited": ("dirty_checkout", lambda _, ops: (ops / "norm/rms_norm/op_kernel/rms_norm.h").write_text("")),
    "deleted": ("dirty_checkout", lambda _, ops: (ops / "LICENSE").unlink()),
    "folder is a link": ("dirty_checkout", moved_behind_a_link),
    "no checkout": ("missing_checkout", lambda _, ops: shutil.rmtree(ops)),
    "no repository": ("missing_checkout", lambda _, ops: shutil.rmtree(ops / ".git")),
    "no such path": ("missing_path", hot(paths=["norm/rms"])),
    "no such source": ("bad_lock", hot(source="other")),
    "dots": ("path_outside_source", hot(paths=["norm/../../ops"])),
    "absolute": ("path_outside_source", lambda rewarp, ops: hot(paths=[str(ops / "norm")])(rewarp, ops)),
    "link": ("path_outside_source", linked("out")),
    "through a link": ("path_outside_source", linked(f"out/{LOCK}")),
    "licence outside": ("path_outside_source", source(license_file=f"../{LOCK}")),
    "checksum outside": ("path_outside_source", source(checksum={"file": f"../{LOCK}", "value": "a" * 64})),
}


@pytest.mark.parametrize("name", MISMATCHES)
def test_a_mismatch_keeps_the_old_index_and_makes_it_stale(rewarp, ops, name):
    code, change = MISMATCHES[name]
    assert library(rewarp, "index").status == 0
    before = (rewarp.folder / INDEX).read_bytes()
    change(rewarp, ops)
    for out in (INDEX, "new/index.json"):
        result = library(rewarp, "index", "--out", out)
        assert (result.status, result.error["code"]) == (2, code)
        assert result.error["file"] == LOCK
    assert (rewarp.folder / INDEX).read_bytes() == before
    assert not (rewarp.folder / "new").exists()
    if name != "deleted":
        result = library(rewarp, "search", "--op", "rms_norm")
        assert result.status == 2
        assert result.error["code"] in ("stale_index", code)


def test_an_operator_under_another_licence_is_left_out(rewarp, ops):
    notice = "/*\n * Licensed under the Apache License,\n * Version 2.0\n */"
    committed({"norm/rms_norm_grad/a.h": notice})(rewarp, ops)
    assert library(rewarp, "index").json["excluded"][0]["license"] == "Apache-2.0"
    result = library(rewarp, "search", "--op", "rms_norm_grad")
    assert (result.status, len(result.diagnostics("operators_excluded"))) == (1, 1)

    assert library(rewarp, "lock", "ops").error["code"] == "bad_usage"
    assert library(rewarp, "lock", "ops", "--force").json["allowed_licenses"] == ["MIT", "Apache-2.0"]
    assert library(rewarp, "index").json["excluded"] == []
    assert library(rewarp, "search", "--op", "rms_norm_grad").json["results"][0]["file_licenses"] == ["Apache-2.0"]


def test_a_notice_may_leave_the_version_open(rewarp, ops):
    notice = "Redistribution and use in source and binary forms are permitted."
    commit(ops, {"LICENSE": notice, "norm/rms_norm/a.h": f"// {notice}"})
    library(rewarp, "lock", "ops", "--force")
    edit_lock(rewarp, lambda lock: lock["allowed_licenses"].clear())
    declared(rewarp, "BSD-3-Clause")
    assert library(rewarp, "index").json["diagnostics"] == []
    declared(rewarp, "GPL-3.0-only")
    assert library(rewarp, "index").error["code"] == "license_mismatch"


def test_a_damaged_or_foreign_index_is_refused(rewarp, ops):
    library(rewarp, "index")
    good = (rewarp.folder / INDEX).read_text()
    digest = json.loads(good)["operators"][0]["files_sha256"]
    for text, code in (
        (good[: len(good) // 2], "bad_index"),
        ("[]", "bad_index"),
        (good.replace('"hotset_entry":0', '"hotset_entry":9'), "bad_index"),
        (good.replace('"index_version":1', '"index_version":2'), "stale_index"),
        (good.replace(digest, "0" * 64), "stale_index"),
    ):
        (rewarp.folder / INDEX).write_text(text)
        error = library(rewarp, "search", "--op", "rms_norm").error
        assert (error["code"], error["suggested_fix"]) == (code, "run `rewarp library index`")
    assert library(rewarp, "index", "--out", LOCK).error["code"] == "bad_usage"


def test_a_checkout_runs_nothing(rewarp, ops):
    committed({".gitattributes": "* filter=mark\n"})(rewarp, ops)
    mark = f"touch {rewarp.folder / 'ran'}; cat"
    for key in ("core.fsmonitor", "filter.mark.clean", "filter.mark.smudge", "core.pager", "alias.ls-tree"):
        git(ops, "config", key, mark)
    (ops / "LICENSE").touch()
    assert library(rewarp, "index").status == 0
    assert not (rewarp.folder / "ran").exists()


def test_other_kinds_of_checkout(rewarp, ops):
    git(ops, "worktree", "add", "-q", "--detach", "../tree")
    git(rewarp.folder, "clone", "-q", "-c", "core.autocrlf=true", "ops", "a: windows #1")
    (ops / "untracked_def.cpp").write_text("")
    assert library(rewarp, "lock", "ops", "tree", "a: windows #1", "--force").status == 0
    assert rewarp("library", "index", "--json", env={"GIT_DIR": "elsewhere"}).json["definitions_found"] == 12
    results = library(rewarp, "search", "--op", "rms_norm_grad").json["results"]
    assert len(results) == 3
    assert len({result["files_sha256"] for result in results}) == 1


def rms_norm(rewarp, x="float32", w="float32", shape=(4, 200), name="normalise", divisor="200"):
    types = {"float32": "float", "float16": "half"}
    kernel = f"""
        #include <cuda_fp16.h>
        __global__ void {name}(const {types[x]}* x, const {types[w]}* w, {types[x]}* y, float eps) {{
          const int row = blockIdx.x * 200;
          float sum = 0;
          for (int k = 0; k < 200; ++k) sum += float(x[row + k]) * float(x[row + k]);
          y[row + threadIdx.x] = float(x[row + threadIdx.x]) * rsqrtf(sum / {divisor} + eps) * float(w[threadIdx.x]);
        }}"""
    tensors = {
        "x": {"dtype": x, "shape": list(shape), "access": "read"},
        "w": {"dtype": w, "shape": [200], "access": "read"},
        "y": {"dtype": x, "shape": list(shape), "access": "write"},
    }
    return rewarp.write(kernel, {"launch": {"grid": 4, "block": 200}, "symbols": {"eps": 0.001}, "tensors": tensors})


def arguments(result):
    return {argument["name"]: argument["value"] for argument in result["arguments"]}


def test_recall_needs_a_combination_on_the_chip(rewarp, ops):
    (match,) = library(rewarp, "recall", *rms_norm(rewarp, "float16", "float32")).json["results"]
    assert arguments(match) == {"x": "x", "gamma": "w", "y": "y", "epsilon": "eps"}
    assert (match["chips"], match["differences"]) == (["ascend910b"], ["the operator also writes `rstd`"])

    # Each of these types is in its tensor's list, but no row has them together.
    result = library(rewarp, "recall", *rms_norm(rewarp, "float32", "float16"))
    assert result.status == 1
    assert result.json["near_misses"][0]["obstacles"] == ["no chip has it with x float32, gamma float16, y float32"]

    result = library(rewarp, "recall", *rms_norm(rewarp), "--npu-arch", "dav-3510")
    assert result.status == 1
    assert result.json["near_misses"][0]["obstacles"][0].endswith("only for ascend910b")
    assert library(rewarp, "recall", *rms_norm(rewarp), "--npu-arch", "sm_90").status == 2
    assert library(rewarp, "recall", *rms_norm(rewarp, name="rms_norm", divisor="199")).status == 1


def test_recall_takes_the_operators_own_definition(rewarp, ops):
    other = {"x": "FLOAT", "gamma": "FLOAT16"}, {"y": "FLOAT"}, ["epsilon"]
    (neighbour,) = definition("add_rms_norm", *other).values()
    commit(ops, definition("norm", *other) | {"norm/rms_norm/op_host/add_rms_norm_def.cpp": neighbour})
    library(rewarp, "lock", "ops", "--force")
    assert library(rewarp, "recall", *rms_norm(rewarp, "float32", "float16")).status == 1
    assert library(rewarp, "recall", *rms_norm(rewarp)).status == 0


def test_geyis_lock_and_command_lines(rewarp, ops):
    (rewarp.folder / "locks").mkdir()
    (rewarp.folder / "locks/g.lock").write_text(f"""
version: 1
allowed_licenses: [MIT]
sources:
  - id: nn
    kind: local_git
    path: ../ops
    revision: {git(ops, "rev-parse", "HEAD")}
    license: MIT
    license_file: LICENSE
    checksum: {{algorithm: sha256, file: LICENSE, value: {hashlib.sha256(LICENSE.encode()).hexdigest()}}}
hotset:
  - op: rms_norm
    aliases: [t5_norm]
    family: reduction_norm
    source: nn
    paths: [norm/rms_norm]
    rank: 1
    contract_signature:
      intent: {{kind: reduce, subkind: rms_norm}}
      inputs: [{{name: x, rank: 2, dtypes: [float32], access: read}}]
      outputs: [{{name: y, rank: 2, dtypes: [float16, float32], access: write}}]
  - op: anything
    source: nn
    paths: [norm/rms_norm_grad]
    contract_signature: {{intent: {{kind: composite, subkind: fused}}, inputs: [{{name: x}}], outputs: [{{name: y}}]}}
""")
    flags = "--lock", "locks/g.lock", "--index", "g.json"
    assert library(rewarp, "index", *flags[:2], "--out", "g.json").diagnostics("unmatchable_signature")
    (found,) = library(rewarp, "search", "--op", "T5Norm", *flags).json["results"]
    assert (found["match_type"], found["contract_signature"]["inputs"][0]["rank"]) == ("alias", 2)
    (match,) = library(rewarp, "recall", *rms_norm(rewarp), *flags).json["results"]
    assert "the kernel has epsilon = eps; give the operator the same" in match["differences"]
    for variant, obstacle in (
        ({"shape": (2, 2, 200)}, "`x` has rank 2, and x has rank 3"),
        ({"x": "float16"}, "`x` is float32, and x is float16"),
    ):
        assert (
            obstacle
            in library(rewarp, "recall", *rms_norm(rewarp, **variant), *flags).json["near_misses"][0]["obstacles"]
        )
    result = library(rewarp, "recall", *rms_norm(rewarp, divisor="199"), *flags)
    assert (result.status, result.json["near_misses"]) == (1, [])


def test_run_mentions_a_match_and_a_stale_index(rewarp, ops):
    command = "run", *rms_norm(rewarp), "--backend", "ascendc", "--target", "scaffold", "--out", "project", "--json"
    assert not rewarp(*command).diagnostics("library_match")
    library(rewarp, "index")
    assert "rms_norm(x = x, gamma = w" in rewarp(*command).diagnostics("library_match")[0]["message"]
    commit(ops, {"new": ""})
    result = rewarp(*command)
    assert (result.status, result.diagnostics("library_match")) == (0, [])
    assert result.diagnostics("stale_index")[0]["severity"] == "warning"


@pytest.fixture(scope="module")
def whole_hotset(tmp_path_factory):
    """An index with each built-in operator, for float32 alone."""
    folder = tmp_path_factory.mktemp("hotset")
    files = {"LICENSE": LICENSE}
    for entry in HOTSET:
        signatures = entry["contract_signature"]
        signatures = signatures if isinstance(signatures, list) else [signatures]
        inputs, outputs = ({tensor["name"]: "FLOAT" for tensor in signatures[0][key]} for key in ("inputs", "outputs"))
        if entry["op"] == "cast":
            inputs = {"x": "INT32"}
        files |= definition(entry["paths"][0], inputs, outputs, {name for s in signatures for name in s.get("set", ())})
    commit(folder / "ops", files)
    return folder


@pytest.fixture
def recall(rewarp, whole_hotset):
    index = whole_hotset / "index.json"
    if not index.exists():
        lock = whole_hotset / LOCK
        assert len(library(rewarp, "lock", whole_hotset / "ops", "--out", lock).json["hotset"]) == len(HOTSET) >= 24
        assert library(rewarp, "index", "--lock", lock, "--out", index).json["diagnostics"] == []

    def run(*flags):
        result = library(rewarp, "recall", *flags, "--index", index, "--proof-time", 60)
        assert result.status == (0 if result.json["results"] else 1)
        return {match["op"]: arguments(match) for match in result.json["results"]}

    return run


GELU = "0.5f * a * (1 + tanhf(0.7978845608f * (a + 0.044715f * a * a * a)))"
ELEMENTWISE = {
    "fmaxf(a, 0)": {"relu": {}},
    GELU: {"gelu": {}, "gelu_v2": {"approximate": "tanh"}},
    "a * 0.5f * (1 + erff(a * 0.70710678f))": {"gelu_v2": {"approximate": "none"}},
    "1 / (1 + expf(-a))": {"sigmoid": {}},
    "a * (1 / (1 + __expf(-a)))": {"swish": {"scale": "1"}},
    "a / (1 + expf(-s * a))": {"swish": {"scale": "s"}},
    "a > 0 ? a : 0.25f * a": {"leaky_relu": {"negative_slope": "0.25"}},
    "fminf(fmaxf(a, 0), 6)": {"relu6": {}},
    "fmaxf(a, 0) * fmaxf(a, 0)": {"squared_relu": {}},
    "log1pf(expf(a))": {"softplus": {}},
    "a / (fabsf(a) + 1)": {"softsign": {}},
    "a * tanhf(logf(1 + expf(a)))": {"mish": {}},
    "a * (b / (1 + expf(-b)))": {"silu_mul": {"x": "v", "y": "u"}},
    "s * a + b": {"axpy": {"x1": "v", "x2": "u", "alpha": "s"}},
    "a + b": {"add": {}},
    "b - a": {"sub": {"x1": "v", "x2": "u"}},
    "a * b": {"mul": {}},
    "b / a": {"real_div": {"x1": "v", "x2": "u"}},
    "fmaxf(a, b)": {"maximum": {}},
    "fminf(a, b)": {"minimum": {}},
    "a": {"tensor_move": {}},
    "-a": {"neg": {}},
    "fabsf(a)": {"abs": {}},
    "a * a": {"square": {}},
    "1 / a": {"reciprocal": {}},
    "1 / sqrtf(a)": {"rsqrt": {}},
    **{f"{name}f(a)": {name: {}} for name in ("exp", "log", "sqrt", "tanh", "erf", "sin", "cos")},
    GELU.replace("0.044715", "0.04472"): {},
    "1 / (1 + expf(a))": {},
    "1 / (1 + expf(-fmaxf(a, -3.402823466e38f)))": {},
    "1 / (1 + expf(-u[i % 32]))": {},
    "1 / (1 + expf(-u[63 - i]))": {},
    "fminf(fmaxf(a, 0), 5)": {},
    "a > 1 ? a : 0.25f * a": {},
    "float(half(a)) * float(half(a))": {},
}


def test_each_elementwise_signature_matches_its_formula_and_no_other(rewarp, recall):
    kernels = "#include <cuda_fp16.h>\n#define i threadIdx.x\n#define a u[i]\n#define b v[i]\n" + "".join(
        f"__global__ void k{n}(const float* u, const float* v, float* y, float s) {{ y[i] = {text}; }}\n"
        for n, text in enumerate(ELEMENTWISE)
    )
    tensors = {
        name: {"dtype": "float32", "shape": [64], "access": "write" if name == "y" else "read"} for name in "uvy"
    }
    files = rewarp.write(kernels, {"launch": {"grid": 1, "block": 64}, "symbols": {"s": 0.5}, "tensors": tensors})
    program = styles.compiled(rewarp.command, rewarp.folder / files[0], rewarp.folder)
    for n, (text, expected) in enumerate(ELEMENTWISE.items()):
        found = recall(program, *files[1:], "--entry", f"k{n}")
        assert list(found) == list(expected), text
        assert all(expected[op].items() <= found[op].items() for op in found), (text, found)


CASES = {
    "kernels/layer_norm": {"layer_norm_v4": {}, "layer_norm_v3": {"begin_norm_axis": "1"}, "layer_norm": {}},
    "kernels/softmax_block": {"softmax_v2": {"axes": "[-1]"}},
    "kernels/row_max": {"reduce_max": {"axes": "[1]"}},
    "kernels/sum_atomic": {"reduce_sum": {"axes": "[0]"}},
    "kernels/transpose_tiled": {"transpose": {"perm": "[1, 0]"}},
    "kernels/cast_int_to_float": {"cast": {"dst_type": "float32"}},
    "kernels/sgemm_shared_tile": {"mat_mul_v3": {"transpose_x2": "false"}, "gemm_v3": {"alpha": "1", "c": "none"}},
    "kernels/bmm_transposed_b": {"batch_mat_mul_v3": {"adj_x1": "false", "adj_x2": "true"}},
    "kernels/flash_attention": {"prompt_flash_attention": {}},
    "kernels/bias_gelu": {},
    **{f"lookalikes/{case.name}": {} for case in sorted((CORPUS / "lookalikes").iterdir())},
    "lookalikes/add_that_subtracts": {"sub": {"x1": "a", "x2": "b"}},
}


@pytest.mark.parametrize("case", CASES)
def test_recall_on_the_corpus(recall, case):
    found = recall(CORPUS / case / "kernel.cu", "--spec", CORPUS / case / "spec.yaml")
    assert list(found) == list(CASES[case])
    assert all(CASES[case][op].items() <= found[op].items() for op in found), found


def attend(query, key, value, scale_value, input_layout, num_heads, sparse_mode=0, **_):
    order = (0, 1, 2, 3) if input_layout == "BNSD" else (0, 2, 1, 3)
    q, k, v = (tensor.transpose(order) for tensor in (query, key, value))
    assert q.shape[1] == num_heads
    visible = np.tri(q.shape[2], k.shape[2]) if sparse_mode == 2 else True
    return (styles.softmax(q @ k.mT * scale_value, visible) @ v).transpose(order)


def product(a, b, transpose_a, transpose_b):
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


# What the operators' documents say, for those whose arguments take some working out.
MEANINGS = {
    "rms_norm": lambda x, gamma, epsilon: styles.rms_norm(x, epsilon) * gamma,
    "layer_norm_v3": lambda x, gamma, beta, epsilon, **_: styles.layer_norm(x, epsilon) * gamma + beta,
    "softmax_v2": lambda x, axes: styles.softmax(x),
    "log_softmax_v2": lambda logits, axes: np.log(styles.softmax(logits)),
    "reduce_sum": lambda x, axes: x.sum(tuple(axes)),
    "reduce_max": lambda x, axes: x.max(tuple(axes)),
    "transpose": lambda x, perm: x.transpose(perm),
    "mat_mul_v3": lambda x1, x2, transpose_x1, transpose_x2: product(x1, x2, transpose_x1, transpose_x2),
    "batch_mat_mul_v3": lambda x1, x2, adj_x1, adj_x2: product(x1, x2, adj_x1, adj_x2),
    "gemm_v3": lambda c, alpha, beta, **factors: alpha * product(**factors) + beta * c,
    "prompt_flash_attention": attend,
    "add": lambda x1, x2: x1 + x2,
    "sub": lambda x1, x2: x1 - x2,
    "mul": lambda x1, x2: x1 * x2,
}


@pytest.mark.slow
def test_the_arguments_of_a_match_give_the_kernels_answer(rewarp, recall):
    words = {"ones": 1, "zeros": 0, "none": 0, "true": True, "false": False, "BNSD": "BNSD", "BSND": "BSND"}
    functions = {"f32": float, "sqrt": np.sqrt, "rsqrt": lambda x: x**-0.5}
    checked = set()
    for name in styles.STYLES:
        case = styles.style_case(name, rewarp.command, rewarp.folder)
        for op, given in recall(case.source, "--spec", case.spec_path).items():
            if op not in MEANINGS:
                continue
            values = {key: array.astype(float) for key, array in case.inputs(case.sizes[0]).items()} | case.sizes[0]
            output = given.pop(next(key for key in given if key in ("y", "logsoftmax", "attention_out")))
            if op == "reduce_sum" and (total := output.split()[0]) in values:
                values[total] *= 0
            (want,) = case.reference["expected"](**values).values()
            given.pop("atten_mask", None)
            texts = {key: re.sub(r" as (.*)", r".reshape(\1)", text) for key, text in given.items()}
            got = MEANINGS[op](**{key: eval(text, words | functions, values) for key, text in texts.items()})
            np.testing.assert_allclose(got.ravel(), np.ravel(want), 1e-4, 1e-5, err_msg=f"{name}: {op} {given}")
            checked.add(op)
    assert checked >= MEANINGS.keys() - {"sub", "mul"}
