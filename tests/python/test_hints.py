"""`--opt-level conservative`: hints follow from the kernel, and only from a verified one."""

import hashlib
import json

SOURCE = """
    __global__ void pick(const float* x, float* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      float value = x[INDEX];
      y[i] = value;
    }
"""
SPEC = """
    version: 1
    launch: {grid: ["ceil_div(n, 64)"], block: [64]}
    symbols: {n: 256}
    tensors:
      x: {dtype: float32, shape: [16 * n], access: read}
      y: {dtype: float32, shape: [n], access: write}
"""


def record(rewarp, index, *flags):
    """The result, and the hints of its session, or None."""
    result = rewarp.run(SOURCE.replace("INDEX", index), SPEC, "--no-edge-cases", "--no-substitute", *flags)
    session = rewarp.folder / result.json["session"]
    file = session / "optimization_hints.json"
    hints = json.loads(file.read_text())["hints"] if file.exists() else None
    assert json.loads((session / "plan.json").read_text())["optimization_hints"] == (hints or [])
    return result, hints


def hinted(rewarp, index, *flags):
    return record(rewarp, index, "--opt-level=conservative", *flags)


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_cpu_names_the_strided_load(rewarp):
    _, [hint] = hinted(rewarp, "16 * i")
    assert (hint["kind"], hint["span"]["start_line"], "64 bytes apart" in hint["text"]) == ("strided_access", 4, True)
    assert hint["source"]["sha256"] == digest(rewarp.folder / "kernel.cu")
    assert hinted(rewarp, "i")[1] == []


def test_nothing_is_recorded_unasked_or_unverified(rewarp):
    assert record(rewarp, "16 * i")[1] is None
    result, hints = hinted(rewarp, "17 * i")
    assert (result.status, hints) == (1, None)


def test_ptx_has_what_the_audit_finds_blocked(rewarp):
    _, hints = hinted(rewarp, "4 * i + 1] + x[4 * i + 2", "--backend=ptx", "--ptx-device=model")
    audit = rewarp("audit", "kernel.cu", "--spec=spec.yaml", "--json").json["after"]["findings"]
    blocked = [(found["pattern"], found["line"]) for found in audit if found["status"] == "blocked"]
    assert [(hint["kind"], hint["span"]["start_line"]) for hint in hints] == blocked != []


def test_ascend_has_the_tiling(rewarp, monkeypatch):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    _, hints = hinted(rewarp, "16 * i", "--backend=ascendc", "--out=out")
    assert [hint["kind"] for hint in hints] == ["buffer_use", "idle_cores", "strided_access"]
    assert "4 of 48 vector cores" in hints[1]["text"]
    assert hints[0]["source"]["sha256"] == digest(rewarp.folder / "out" / hints[0]["source"]["document"])


def test_back_end_without_an_analysis_says_so(rewarp):
    result, hints = hinted(rewarp, "i", "--backend=reference")
    assert (hints, len(result.diagnostics("no_hints"))) == ([], 1)


def test_scaffold_says_that_it_has_none(rewarp):
    result, hints = hinted(rewarp, "i", "--backend=ascendc", "--target=scaffold", "--out=out")
    assert (hints, len(result.diagnostics("no_hints"))) == (None, 1)
