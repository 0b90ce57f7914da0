"""Kernels that are replaced by proved equivalents, from each tool."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import yaml
from styles import STYLES, style_case

from rewarp import load

SOURCE = Path(__file__).parent / "sources/substitution.cu"
N = 352
BLAS = f"a tuned sgemm of {N} x {N} x {N}"
QUICK = "--no-session", "--no-edge-cases", "--budget", "3000000"


def write_spec(folder, atol=1e-4, rtol=1e-4):
    matrix = {"dtype": "float32", "shape": ["n", "n"]}
    spec = {
        "version": 1,
        "launch": {"grid": ["ceil_div(n, 16)"] * 2, "block": [16, 16]},
        "symbols": {"n": N, "alpha": 1.5, "beta": 0.5},
        "tensors": {name: matrix | {"access": "read_write" if name == "c" else "read"} for name in "abc"},
        "verification": {"tolerance": {"atol": atol, "rtol": rtol}},
    }
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return folder / "spec.yaml"


@pytest.fixture
def spec(tmp_path):
    return write_spec(tmp_path)


def matrices(n):
    return np.random.default_rng(n).uniform(-1, 1, (3, n, n)).astype(np.float32)


def check_call(kernel, a, b, c, alpha=1.5, beta=0.5):
    with np.errstate(invalid="ignore"):
        want = alpha * (a.astype(np.float64) @ b) + beta * c
    kernel(a=a, b=b, c=c, alpha=alpha, beta=beta)
    np.testing.assert_allclose(c, want, atol=1e-4)
    return kernel.substitution


def test_each_call_says_what_ran(spec):
    kernel = load(SOURCE, spec)
    assert not kernel.substitution.replaced
    first = check_call(kernel, *matrices(N))
    assert (first.replaced, first.replacement) == (True, BLAS)
    assert first.proof in ("this_shape", "all_shapes") and first.expression.startswith("c[")
    assert "too small" in check_call(kernel, *matrices(16)).reason
    assert "not yet taken long enough" in check_call(kernel, *matrices(100)).reason
    assert check_call(kernel, *matrices(N), alpha=-2, beta=1).replacement == BLAS


def test_another_shape_is_not_run_with_the_first_ones_plan(spec, monkeypatch):
    monkeypatch.setenv("REWARP_SUBSTITUTE", "always")
    kernel = load(SOURCE, spec)
    for n in (30, 31, 30):
        assert check_call(kernel, *matrices(n)).replacement == f"a tuned sgemm of {n} x {n} x {n}"


def test_an_overlap_runs_the_kernels_own_code(spec):
    kernel = load(SOURCE, spec)
    a, b, c = matrices(N)
    assert check_call(kernel, a, a, c).replaced
    # With these scalars each thread stores what is there already, so the race is harmless.
    overlapping = check_call(kernel, a, b, a, alpha=0, beta=1)
    assert not overlapping.replaced and "overlap" in overlapping.reason
    assert check_call(kernel, a, b, c, alpha=0, beta=1).replaced


def test_a_zero_scalar_hides_no_nan(spec):
    kernel = load(SOURCE, spec)
    for alpha, beta in [(0, 1), (1, 0)]:
        a, b, c = matrices(N)
        a[3, 4] = c[7, 8] = np.nan
        assert check_call(kernel, a, b, c, alpha, beta).replaced
        assert np.isnan(c).sum() == N + 1


def test_threads_share_a_replacement(spec):
    kernel = load(SOURCE, spec)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: check_call(kernel, *matrices(N)), range(8)))
    assert check_call(kernel, *matrices(N)).replaced


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("float y = x[k] - lost, t = sum + y; lost = (t - sum) - y; sum = t;", "Kahan"),
        ("atomicAdd(&sums[threadIdx.x], x[k]);", "atomics"),
        ("sum += x[k] * x[int(x[k] * x[k])];", "no proof"),
    ],
)
def test_what_is_never_replaced(rewarp, monkeypatch, body, reason):
    monkeypatch.setenv("REWARP_SUBSTITUTE", "always")
    source = f"""
        __global__ void total(const float* x, float* sums) {{
          float sum = 0, lost = 0;
          for (int k = threadIdx.x; k < 64; k += 4) {{ {body} }}
          sums[threadIdx.x] += sum;
        }}"""
    tensors = {name: {"dtype": "float32", "shape": [n], "access": "read_write"} for name, n in [("x", 64), ("sums", 4)]}
    spec = {"version": 1, "launch": {"grid": [1], "block": [4]}, "tensors": tensors}
    substitution = rewarp.run(source, spec, *QUICK).json["substitution"]
    assert not substitution["replaced"] and reason in substitution["reason"]


def test_a_softmax_that_may_overflow_keeps_its_own_code(rewarp, tmp_path, monkeypatch):
    monkeypatch.setenv("REWARP_SUBSTITUTE", "always")
    case = style_case("softmax_unshifted", rewarp.command, tmp_path)
    substitution = case.run(rewarp, {}, {}, "--no-edge-cases").json["substitution"]
    assert substitution["proof"] and not substitution["replaced"] and "more than rounding" in substitution["reason"]


def test_python_switches(spec, monkeypatch):
    assert check_call(load(SOURCE, spec, substitute=False), *matrices(N)) is None
    monkeypatch.setenv("REWARP_SUBSTITUTE", "0")
    assert check_call(load(SOURCE, spec), *matrices(N)) is None


def test_run_verifies_the_replacement_and_keeps_its_proof(rewarp, spec):
    cache = rewarp.folder / "cache"
    env = {"REWARP_CACHE_DIR": str(cache)}
    report = rewarp("run", SOURCE, "--spec", spec, "--json", *QUICK, env=env).json
    assert report["passed"] and report["substitution"]["replacement"] == BLAS
    assert report["case_results"][0]["outputs"][0]["compared"] > 0

    (proof,) = cache.rglob("*.proof")
    kept = proof.stat().st_ino, proof.read_bytes()
    assert f"runs as {BLAS}" in rewarp("run", SOURCE, "--spec", spec, *QUICK, env=env).stdout
    assert (proof.stat().st_ino, proof.read_bytes()) == kept

    proof.write_bytes(kept[1].replace(b"fadd", b"fmax"))
    assert rewarp("run", SOURCE, "--spec", spec, "--json", *QUICK, env=env).json["substitution"]["replacement"] == BLAS
    assert proof.read_bytes() == kept[1]


@pytest.mark.parametrize(
    ("flags", "setting", "replaced"),
    [([], "", True), (["--no-substitute"], "always", None), ([], "0", None), (["-O0"], "", None), (["-O0"], "1", True)],
)
def test_command_switches(rewarp, spec, flags, setting, replaced):
    arguments = SOURCE, "--spec", spec, "--json", "--no-session", "--repeat=1", *flags
    substitution = rewarp("bench", *arguments, env={"REWARP_SUBSTITUTE": setting}).json["substitution"]
    assert (substitution and substitution["replaced"]) is replaced


def test_a_meaningless_setting(rewarp, spec):
    result = rewarp("run", SOURCE, "--spec", spec, "--json", env={"REWARP_SUBSTITUTE": "off"})
    assert (result.status, result.error["code"]) == (2, "bad_environment")


def test_a_replacement_that_misses_the_tolerance_gives_no_output(rewarp):
    # On some processors OpenBLAS has the very bits of a loop of fused multiply-adds.
    unfused = rewarp.folder / "unfused.cu"
    unfused.write_text(
        SOURCE.read_text().replace("a[y * n + k] * b[k * n + x]", "__fmul_rn(a[y * n + k], b[k * n + x])")
    )
    result = rewarp("run", unfused, "--spec", write_spec(rewarp.folder, atol=0, rtol=0), "--json", *QUICK)
    assert (result.status, result.json["max_abs_diff"], result.json["substitution"]["replaced"]) == (0, 0, False)
    assert BLAS in result.diagnostics("substitution_rejected")[0]["message"]


def test_without_the_library(rewarp, spec):
    prefix, built = rewarp.folder / "prefix", rewarp.command.resolve().parents[1]
    for folder in ("bin", "libexec/rewarp"):
        (prefix / folder).mkdir(parents=True)
    for name in ("share", "lib", "libexec/rewarp/rewarp-compile"):
        (prefix / name).symlink_to(built / name)
    command = shutil.copy(rewarp.command, prefix / "bin")
    output = subprocess.check_output([command, "run", SOURCE, "--spec", spec, *QUICK], text=True)
    assert "not replaced: OpenBLAS cannot be loaded" in output


def test_a_program_and_its_report(rewarp):
    assert rewarp("cc", SOURCE, "-o", "program").status == 0
    result = rewarp("patch", "--json", "--no-session", "./program")
    (kernel,) = result.json["kernels"]
    assert (kernel["launches"], kernel["substituted_launches"], kernel["substitution"]["replacement"]) == (3, 2, BLAS)
    assert f"{2 * N + 16} {2 * N}\n" in result.stderr
    assert f"runs as {BLAS}" in rewarp("patch", "--no-session", "./program").stderr

    for flags, env in [(["--no-substitute"], {}), ([], {"REWARP_SUBSTITUTE": "0"})]:
        (kernel,) = rewarp("patch", "--json", "--no-session", *flags, "./program", env=env).json["kernels"]
        assert (kernel["substituted_launches"], kernel["substitution"]) == (0, None)


@pytest.mark.slow
@pytest.mark.parametrize("name", STYLES)
def test_every_style_keeps_its_answer(rewarp, tmp_path_factory, monkeypatch, name):
    monkeypatch.setenv("REWARP_SUBSTITUTE", "always")
    case = style_case(name, rewarp.command, tmp_path_factory.getbasetemp())
    case.check(rewarp, case.sizes[0], "cpu", "--no-edge-cases")
