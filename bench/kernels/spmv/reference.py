import numpy as np


def inputs(rng: np.random.Generator, n: int, nnz: int) -> dict[str, np.ndarray]:
    rows = np.sort(rng.integers(0, n, nnz))
    return {"starts": np.searchsorted(rows, np.arange(n + 1)), "columns": (rows + rng.integers(-2000, 2000, nnz)) % n}


def expected(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, x: np.ndarray, n: int, **_: object
) -> dict[str, np.ndarray]:
    return {"y": np.bincount(np.repeat(np.arange(n), np.diff(starts)), values * x[columns], n)}
