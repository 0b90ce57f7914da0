"""Runs a kernel through the command, and compares what it stores with NumPy's answer."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import yaml

CORPUS = Path(__file__).resolve().parents[1] / "corpus"


class Case:
    def __init__(self, source, spec_path, reference):
        self.source = source
        self.spec_path = spec_path
        self.spec = yaml.safe_load(self.spec_path.read_text())
        self.tensors = self.spec["tensors"]
        self.reference = reference
        self.sizes = [self.spec.get("symbols", {}) | size for size in [{}, *self.reference.get("SIZES", [])]]

    @classmethod
    def load(cls, folder):
        return cls(folder / "kernel.cu", folder / "spec.yaml", runpy.run_path(str(folder / "reference.py")))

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
