"""Every case of tests/corpus, through the command, against NumPy."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import yaml

CORPUS = Path(__file__).resolve().parents[1] / "corpus"


class Case:
    def __init__(self, folder):
        self.source = folder / "kernel.cu"
        self.spec_path = folder / "spec.yaml"
        self.spec = yaml.safe_load(self.spec_path.read_text())
        self.tensors = self.spec["tensors"]
        self.reference = runpy.run_path(str(folder / "reference.py"))
        self.sizes = [self.spec.get("symbols", {}) | size for size in [{}, *self.reference.get("SIZES", [])]]

    def inputs(self, symbols):
        """Each tensor that the kernel reads, as a .npy file holds it."""
        rng = np.random.default_rng(0)
        chosen = self.reference["inputs"](rng, **symbols) if "inputs" in self.reference else {}
        stored = {}
        for name, tensor in self.tensors.items():
            if tensor["access"] != "write":
                shape = [evaluate(extent, symbols) for extent in tensor["shape"]]
                values = np.reshape(chosen[name], shape) if name in chosen else rng.uniform(-1, 1, shape)
                stored[name] = encode(values, tensor["dtype"])
        return stored

    def run(self, rewarp, symbols, inputs, *flags):
        flags = [*flags, *(f"--set={name}={value}" for name, value in symbols.items())]
        for name, tensor in self.tensors.items():
            if name in inputs:
                np.save(rewarp.folder / f"{name}.in.npy", inputs[name])
                flags.append(f"--input={name}={name}.in.npy")
            if tensor["access"] != "read":
                flags.append(f"--output={name}={name}.out.npy")
        return rewarp("run", self.source, "--spec", self.spec_path, "--json", "--no-session", *flags)

    def check(self, rewarp, symbols, backend, *flags):
        tolerance = {key: float(value) for key, value in self.spec["verification"]["tolerance"].items()}
        inputs = self.inputs(symbols)
        result = self.run(rewarp, symbols, inputs, "--backend", backend, *flags)
        assert result.status == 0, (symbols, result.json["diagnostics"])
        assert result.json["passed"] is True
        assert result.json["backend"] == backend

        values = {name: decode(array, self.tensors[name]["dtype"]) for name, array in inputs.items()}
        for name, want in self.reference["expected"](**symbols, **values).items():
            got = decode(np.load(rewarp.folder / f"{name}.out.npy"), self.tensors[name]["dtype"])
            assert got.shape == np.shape(want)
            if got.dtype.kind == "f":
                np.testing.assert_allclose(got, want, **tolerance, err_msg=f"{name} at {symbols}")
            else:
                np.testing.assert_array_equal(got, want, err_msg=f"{name} at {symbols}")


def evaluate(expression, symbols):
    functions = {"ceil_div": lambda a, b: -(-a // b), "min": min, "max": max}
    return eval(str(expression).replace("/", "//"), {"__builtins__": functions}, symbols)


def encode(values, dtype):
    if dtype == "bfloat16":
        bits = np.ascontiguousarray(values, np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)
    return np.ascontiguousarray(values).astype(dtype)


def decode(stored, dtype):
    assert stored.dtype == ("uint16" if dtype == "bfloat16" else dtype)
    if dtype == "bfloat16":
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float64) if "float" in dtype else stored


def cases(*groups):
    return [pytest.param(folder, id=folder.name) for group in groups for folder in sorted((CORPUS / group).iterdir())]


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("folder", cases("kernels", "lookalikes"))
def test_result_is_numpys(rewarp, folder, backend):
    case = Case(folder)
    for symbols in case.sizes:
        # The edge cases are the same at every size.
        edges = [] if symbols is case.sizes[0] and backend == "cpu" else ["--no-edge-cases"]
        case.check(rewarp, symbols, backend, *edges)


@pytest.mark.parametrize("folder", cases("faults"))
def test_fault_is_found_on_its_line(rewarp, folder):
    case = Case(folder)
    marked = [number for number, line in enumerate(case.source.read_text().splitlines(), 1) if "// fault" in line]
    result = case.run(rewarp, case.sizes[0], case.inputs(case.sizes[0]))
    assert result.status == 1
    assert result.json["passed"] is False
    assert result.error["code"] == case.reference["FAULT"]
    assert result.error["line"] in marked
    assert not list(rewarp.folder.glob("*.out.npy"))
