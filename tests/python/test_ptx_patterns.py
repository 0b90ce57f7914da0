"""Each pattern where it applies and where it must not. What the audit says is checked against the emitted text, and
the text is run on the model."""

import re

import pytest
import yaml
from corpus import CORPUS
from ptx_tools import MODEL, assemble, bytes_moved, instructions


def check_against_text(findings, text):
    """Every claim has its instruction, and every instruction of a pattern has its claim."""
    code = instructions(text)
    applied = [finding for finding in findings if finding["status"] == "applied"]
    for finding in (finding for finding in applied if finding["instruction"]):
        matching = [
            one
            for one in code
            if one.line == finding["line"]
            and re.match(re.escape(finding["instruction"]) + r"\.(?!param|wait)", one.name)
            and finding["bytes"] in (None, finding["bytes"] and bytes_moved(one))
            and (one.guarded or finding["pattern"] != "predication")
        ]
        assert matching, finding

    def claims(pattern, one):
        return any(finding["pattern"] == pattern and finding["line"] == one.line for finding in applied)

    for one in code:
        if re.match(r"(ld|st)\.(global|shared)", one.name):
            pattern = "vector_load" if one.name.startswith("ld") else "vector_store"
            assert (
                ".v" not in one.name.replace(".volatile", "") or claims(pattern, one) or claims("tensor_core", one)
            ), one
            assert not one.guarded or claims("predication", one), one
        assert not re.match(r"cp\.async\.c|ldmatrix", one.name) or claims("async_copy", one), one
        assert not one.name.startswith("mma") or claims("tensor_core", one), one


def audit(rewarp, source, *flags):
    """The findings after optimisation as (line, pattern, status, detail), and that code."""
    result = rewarp("audit", *source, "--json", *flags)
    assert result.status == 0, result.stdout
    for stage, level in [("before", "-O0"), ("after", "-O1")]:
        assert rewarp("emit", *source, "--to", "ptx", level, "-o", "k.ptx", *flags).status == 0
        text = (rewarp.folder / "k.ptx").read_text()
        check_against_text(result.json[stage]["findings"], text)
    assemble(rewarp.folder / "k.ptx")
    return result.json["after"]["findings"], instructions(text)


def verify(rewarp, source, *flags):
    result = rewarp("run", *source, "--json", "--no-edge-cases", *MODEL, *flags)
    # The model warns of a race in the PTX.
    assert [found for found in result.json["diagnostics"] if found["severity"] != "note"] == []
    assert result.status == 0
    return result.json


SPEC = """
launch: {grid: [2], block: [32]}
symbols: {n: 50}
tensors:
  x: {dtype: float32, shape: [512], access: read}
  y: {dtype: float32, shape: [512], access: read_write}
"""
HEAD = """__global__ void k(const float* x, float* y, int n) {
  __shared__ float s[256]; int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
"""
SHARE = "\n__syncthreads(); y[i] = s[31 - t];"

# Each body starts on line 3, where the pattern has that status, and words of its detail.
PATTERNS = {
    "float4": ("((float4*)y)[i] = ((const float4*)x)[i];", "vector_store", "applied", "4 stores to `y` are one of 16"),
    "neighbours": ("for (int j = 0; j < 4; j++) y[4 * i + j] = 2 * x[4 * i + j];", "vector_load", "applied", "4 loads"),
    "backwards": ("y[2 * i + 1] = x[0]; y[2 * i] = x[0];", "vector_store", "applied", "2 stores"),
    "odd start": ("y[i] = x[2 * i + 1] + x[2 * i + 2];", "vector_load", "blocked", "not known to be aligned to 8"),
    "any start": ("y[i] = x[i] + x[i + 1];", "vector_load", "blocked", "not known to be aligned"),
    "even n": ("y[i] = x[t % 3 * n] + x[t % 3 * n + 1];", "vector_load", "applied", "2 loads"),
    "store between": (
        "float a = y[4 * i]; y[4 * i + (n & 3) - 1] = 7; y[4 * i + 2] = a + y[4 * i + 1];",
        "vector_load",
        "blocked",
        "a store to `y` on line 3 may overlap it",
    ),
    "load between": (
        "y[4 * i] = 1; y[4 * i + 1] = y[4 * i + (n & 1)] + 1;",
        "vector_store",
        "blocked",
        "a load from `y` on line 3 may overlap it",
    ),
    "barrier between": (
        "s[2 * t] = 1; __syncthreads(); s[2 * t + 1] = s[62 - 2 * t];" + SHARE,
        "vector_store",
        "blocked",
        "a barrier on line 3",
    ),
    "short": ("if (x[i] > 0) y[i] = 1; else y[i + 64] = 2;", "predication", "applied", "the store to `y`"),
    "nested": ("if (i < n) { if (x[i] > 0) y[i] = x[i + 100]; }", "predication", "applied", "the load from `x`"),
    "division": ("if (i < n) y[i] = 1 / x[i];", "predication", "blocked", "`fdiv` on line 3"),
    "atomic": ("if (i < n) atomicAdd(y + i, 1.0f);", "predication", "blocked", "an atomic access"),
    "long": ("if (i < n) for (int j = 0; j < 5; j++) y[i + 64 * j] = 0;", "predication", "blocked", "5 accesses"),
    "copy": ("s[t] = x[i];" + SHARE, "async_copy", "applied", "4 bytes go to `s`"),
    "wide copy": ("((float4*)s)[t] = ((const float4*)x)[i];" + SHARE, "async_copy", "applied", "16 bytes"),
    "padded copy": ("s[t] = i < n ? x[i] : 0;" + SHARE, "async_copy", "applied", "or zeros"),
    "copy loop": ("for (int j = t; j < n; j += blockDim.x) s[j] = x[j];" + SHARE, "async_copy", "applied", "4 bytes"),
    "copies collide": ("for (int j = 0; j < n; j++) s[t] = x[j];" + SHARE, "async_copy", "blocked", "same place"),
    "copy is read": (
        "s[t] = x[i]; y[i + 64] = s[t + (n & 1)];" + SHARE,
        "async_copy",
        "blocked",
        "a load from `s` on line 3",
    ),
    "source changes": ("s[t] = y[i]; y[i + (n & 1)] = 0;" + SHARE, "async_copy", "blocked", "a store to `y` on line 3"),
    "copy is used": ("y[i + 64] = s[t] = x[i];" + SHARE, "async_copy", "blocked", "also uses the value"),
    "independent": ("y[i] = 2 * x[i]; y[i + 64] = 3 * x[i + 64];", "load_scheduling", "applied", "starts before"),
    "dependent": ("y[i] = x[(int)(9 * x[i] + 9)];", "load_scheduling", "blocked", "its address or its condition needs"),
    "aliased": ("y[i] += 1; y[i + 64] = y[i + (n & 1)];", "load_scheduling", "blocked", "a store to `y` on line 3"),
}


@pytest.mark.parametrize(("body", "pattern", "status", "words"), PATTERNS.values(), ids=PATTERNS)
def test_pattern(rewarp, body, pattern, status, words):
    source = rewarp.write(f"{HEAD}{body}\n}}", SPEC)
    findings, _ = audit(rewarp, source, "--arch", "sm_80")
    found = [finding for finding in findings if finding["pattern"] == pattern and finding["line"] == 3]
    assert {finding["status"] for finding in found} == {status}, findings
    assert any(words in finding["detail"] for finding in found), found
    verify(rewarp, source, "--arch", "sm_80")


def names(code, *prefixes):
    """The prefix of each instruction that has one, in order."""
    return [prefix for one in code for prefix in prefixes if one.name.startswith(prefix)]


def test_order_of_instructions(rewarp):
    """The model copies at once and never stalls, so only the text shows a wait or an early load."""

    def code_of(name, arch="sm_80"):
        return audit(rewarp, rewarp.write(f"{HEAD}{PATTERNS[name][0]}\n}}", SPEC), "--arch", arch)[1]

    assert names(code_of("independent"), "ld.global", "st.global") == ["ld.global"] * 2 + ["st.global"] * 2
    assert names(code_of("aliased"), "ld.global", "st.global") == ["ld.global", "st.global"] * 2
    assert names(code_of("nested"), "bra") == []
    assert names(code_of("division"), "bra") != []
    for name in ("copy", "copy loop"):
        order = names(code_of(name), "cp.async.ca", "cp.async.wait_all", "bar.sync", "ld.shared")
        assert order[-4:] == ["cp.async.ca", "cp.async.wait_all", "bar.sync", "ld.shared"]
    assert names(code_of("copy", "sm_75"), "cp.async") == []


def test_arrays_that_may_overlap_stay_in_order(rewarp):
    spec = SPEC.replace("access: read", "alias_group: g, access: read")
    findings, _ = audit(rewarp, rewarp.write(f"{HEAD}{PATTERNS['neighbours'][0]}\n}}", spec))
    assert {finding["status"] for finding in findings} == {"blocked"}


def test_the_text_has_both_stages_at_the_line(rewarp):
    text = rewarp("audit", *rewarp.write(f"{HEAD}{PATTERNS['neighbours'][0]}\n}}", SPEC)).stdout
    assert "x is aligned to 16 bytes" in text
    assert re.search(
        r"3 \| for .*\n +\| vector_load +before +not present\n +\| +after +applied: 4 loads from `x`", text
    )
    assert re.search(r"^vector_store +not present +1 applied, 0 blocked$", text, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("folder", sorted((CORPUS / "kernels").iterdir()), ids=lambda folder: folder.name)
def test_the_audit_describes_the_corpus(rewarp, folder):
    audit(rewarp, [folder / "kernel.cu", "--spec", folder / "spec.yaml"], "--arch", "sm_90", "--ptx-precision", "tf32")


def matmul(rewarp, dtype="float16", sizes=(70, 24, 40), a="row * K + k", b="k * N + col", store="sum", total="float"):
    element = {"float16": "__half", "bfloat16": "__nv_bfloat16", "float32": "float"}[dtype]
    source = f"""
        #include <cassert>
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        __global__ void k(const {element}* a, const {element}* b, float* c, int M, int N, int K, float beta) {{
          int col = blockIdx.x * 8 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
          assert(K > 0); if (row >= M || col >= N) return;
          a += blockIdx.z * M * K; c += blockIdx.z * M * N;
          {total} sum = 0.0f;
          for (int k = 0; k < K; k++) sum += ({total})a[{a}] * ({total})b[{b}];
          c[row * N + col] = {store};
        }}
    """
    spec = {
        "launch": {"grid": ["ceil_div(N, 8)", "ceil_div(M, 8)", 2], "block": [8, 8]},
        "symbols": dict(zip("MNK", sizes, strict=True)) | {"beta": 0.5},
        "tensors": {
            "a": {"dtype": dtype, "shape": [2, "M * K"], "access": "read"},
            "b": {"dtype": dtype, "shape": ["K * N"], "access": "read"},
            "c": {"dtype": "float32", "shape": [2, "M", "N"], "access": "read_write"},
        },
        "verification": {"tolerance": {"atol": 1e-2 if dtype == "float32" else 1e-5, "rtol": 1e-5}},
    }
    return rewarp.write(source, spec)


def tensor_core(findings):
    (finding,) = [finding for finding in findings if finding["pattern"] == "tensor_core"]
    assert finding["line"] == 9
    return finding["status"], finding["detail"]


TRANSPOSED = {"a": "k * M + row", "b": "col * K + k"}
PRODUCTS = {
    "f16": ({}, "sm_80", 2),
    "transposed": ({"sizes": (72, 17, 48), **TRANSPOSED}, "sm_90", 2),
    "odd sizes": ({"sizes": (19, 67, 33)}, "sm_86", 0),
    "turing": ({}, "sm_75", 0),
    "turing transposed": ({"sizes": (17, 18, 35), **TRANSPOSED}, "sm_75", 0),
    "bf16 with an epilogue": ({"dtype": "bfloat16", "store": "tanhf(sum) + beta * c[row * N + col]"}, "sm_89", 2),
    "tf32": ({"dtype": "float32", "sizes": (20, 66, 20)}, "sm_80", 1),
}


@pytest.mark.parametrize(("form", "arch", "copied"), PRODUCTS.values(), ids=PRODUCTS)
def test_a_proved_product_runs_on_the_tensor_cores(rewarp, form, arch, copied):
    source = matmul(rewarp, **form)
    flags = ["--arch", arch, *(["--ptx-precision", "tf32"] if form.get("dtype") == "float32" else [])]
    findings, code = audit(rewarp, source, *flags)
    assert tensor_core(findings)[0] == "applied"
    assert sum("a stage ahead" in finding["detail"] for finding in findings) == copied
    before_barriers = {code[i - 1].name for i, one in enumerate(code) if one.name == "bar.sync"}
    assert before_barriers == {"cp.async.wait_all"} or arch == "sm_75"
    assert verify(rewarp, source, *flags)["substitution"]["replacement"].startswith("mma of")


@pytest.mark.parametrize("entry", ["gemm_wmma", "gemm_double_buffered", "gemm_column_major"])
def test_the_style_of_a_product_does_not_matter(rewarp, entry):
    intents = CORPUS.parent / "intents"
    spec = yaml.safe_load((intents / "matmul.yaml").read_text())[entry]["spec"]
    spec["symbols"] = {name: 32 for name in spec["symbols"] if name not in ("alpha", "beta")}
    spec["verification"] = {"tolerance": {"atol": 1e-2, "rtol": 0}}
    source = [intents / "matmul.cu", *rewarp.write("", spec)[1:], "--entry", entry]
    report = verify(rewarp, source, "--arch", "sm_80", "--ptx-precision", "tf32")
    assert report["substitution"]["replacement"].startswith("mma of 32 x 32 x 32")


def test_a_line_that_ends_within_a_chunk_is_padded_with_zeros(rewarp):
    source = matmul(rewarp, sizes=(21, 19, 27), a="row * 32 + k", b="k * 24 + col")
    spec = rewarp.folder / "spec.yaml"
    spec.write_text(spec.read_text().replace("M * K", "M * 32").replace("K * N", "K * 24"))
    kernel = rewarp.folder / "kernel.cu"
    kernel.write_text(kernel.read_text().replace("M * K", "M * 32"))
    findings, _ = audit(rewarp, source, "--arch", "sm_80")
    assert sum("a stage ahead" in finding["detail"] for finding in findings) == 2
    assert verify(rewarp, source, "--arch", "sm_80")["substitution"]["replaced"]


@pytest.mark.parametrize(
    ("form", "flags", "words"),
    [
        ({"dtype": "float32"}, [], "--ptx-precision tf32"),
        ({"dtype": "bfloat16"}, ["--arch", "sm_75"], "take only f16"),
        ({}, ["--arch", "sm_70"], "sm_70 has no ldmatrix"),
        ({}, ["--no-substitute"], "substitution is off"),
        ({"total": "__half"}, [], "rounded to f16"),
        ({"total": "double"}, [], "f64"),
        ({"sizes": (32, 8, 32)}, [], "an extent below 16"),
        ({"b": "(k + (int)(float)a[0]) * N + col"}, [], "no proof: an address depends on the data"),
    ],
)
def test_any_other_product_keeps_its_own_code(rewarp, form, flags, words):
    source = matmul(rewarp, **form)
    flags = flags if "--arch" in flags else [*flags, "--arch", "sm_80"]
    status, detail = tensor_core(audit(rewarp, source, *flags)[0])
    assert status == "blocked"
    assert words in detail
    report = verify(rewarp, source, *flags)
    assert not (report["substitution"] or {}).get("replaced")
    assert report["max_abs_diff"] == 0


def test_a_product_that_misses_the_tolerance_is_withdrawn(rewarp):
    source = matmul(rewarp, dtype="float32", sizes=(16, 16, 16))
    spec = rewarp.folder / "spec.yaml"
    spec.write_text(spec.read_text().replace("atol: 0.01", "atol: 0"))
    result = rewarp("run", *source, "--json", "--no-edge-cases", *MODEL, "--arch", "sm_80", "--ptx-precision", "tf32")
    assert result.status == 0
    assert result.diagnostics("substitution_rejected")
