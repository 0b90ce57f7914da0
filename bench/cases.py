"""A benchmark case: a folder with kernel.cu, spec.yaml and reference.py.

reference.py defines `expected`, which maps the symbols and inputs to the outputs. It may also define `inputs`, for data
that is not uniform in [-1, 1); `with_torch`, the same job in PyTorch; and `CHAOTIC_SHARE`, the share of elements that
rounding may decide.
"""

import runpy
from pathlib import Path
from typing import Any

import numpy as np
import yaml

Arrays = dict[str, np.ndarray]
CHUNK = 1 << 14  # So many elements are compared at a time, which keeps the temporaries in the caches.


class Case:
    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.source = folder / "kernel.cu"
        self.spec_file = folder / "spec.yaml"
        self.spec: dict[str, Any] = yaml.safe_load(self.spec_file.read_text())
        self.symbols: dict[str, Any] = self.spec["symbols"]
        self.reference = runpy.run_path(str(folder / "reference.py"))

    def extents(self, key: str) -> list[int]:
        """The three extents of the "grid" or the "block"."""
        return [self._evaluate(extent) for extent in [*self.spec["launch"][key], 1, 1][:3]]

    def filled(self, value: int) -> Arrays:
        """Every tensor, with its pages touched."""
        return {
            name: np.full([self._evaluate(extent) for extent in tensor["shape"]], value, tensor["dtype"])
            for name, tensor in self.spec["tensors"].items()
        }

    def make_data(self) -> tuple[Arrays, Arrays]:
        """Every tensor as it is before a launch, and the outputs after it, worked out in double precision."""
        rng = np.random.default_rng(0)
        chosen = self.reference["inputs"](rng, **self.symbols) if "inputs" in self.reference else {}
        before, read = self.filled(0), {}
        for name, tensor in self.spec["tensors"].items():
            array = before[name]
            if tensor["access"] != "write":
                array[...] = (
                    np.reshape(chosen[name], array.shape) if name in chosen else rng.uniform(-1, 1, array.shape)
                )
                read[name] = array.astype(np.float64 if array.dtype.kind == "f" else array.dtype)
        after = self.reference["expected"](**self.symbols, **read)
        return before, {name: np.asarray(values, before[name].dtype) for name, values in after.items()}

    def check(self, got: Arrays, expected: Arrays) -> None:
        tolerance = {key: float(value) for key, value in self.spec["verification"]["tolerance"].items()}
        for name, want in expected.items():
            parts = (np.array_split(array.reshape(-1), 1 + want.size // CHUNK) for array in (got[name], want))
            close = (
                np.isclose(a, b, rtol=tolerance["rtol"], atol=tolerance["atol"]) for a, b in zip(*parts, strict=True)
            )
            wrong = 1 - sum(map(np.count_nonzero, close)) / want.size
            if wrong > self.reference.get("CHAOTIC_SHARE", 0):
                raise ValueError(f"{wrong:.4%} of {name} differs from NumPy's result")

    def _evaluate(self, expression: int | str) -> int:
        # A case is code already, as reference.py shows, and on sizes a spec's arithmetic is Python's.
        functions = {"ceil_div": lambda a, b: (a + b - 1) // b}
        return int(eval(str(expression).replace("/", "//"), functions, self.symbols))


def cases_in(*folders: Path) -> list[Case]:
    return [Case(spec.parent.resolve()) for folder in folders for spec in sorted(folder.rglob("spec.yaml"))]
