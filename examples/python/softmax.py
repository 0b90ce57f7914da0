"""Calls the softmax kernel on NumPy arrays, whose shapes give `rows` and `cols`."""

from pathlib import Path

import numpy as np

import rewarp


def main() -> None:
    folder = Path(__file__).resolve().parents[1] / "softmax"
    softmax = rewarp.load(folder / "softmax.cu", spec=folder / "spec.yaml")

    x = np.random.default_rng(0).normal(size=(10, 300)).astype(np.float32)
    y = np.empty_like(x)
    softmax(x=x, y=y)

    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), rtol=1e-5)
    print(f"softmax of {x.shape[0]} rows agrees with NumPy")


if __name__ == "__main__":
    main()
