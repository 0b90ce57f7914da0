import numpy as np


def inputs(rng: np.random.Generator, rows: int, groups: int, **_: int) -> dict[str, np.ndarray]:
    return {"index": rng.integers(0, groups, rows)}


def expected(x: np.ndarray, index: np.ndarray, sums: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    np.add.at(sums, index, x)
    return {"sums": sums}
