import numpy as np


def inputs(rng: np.random.Generator, n: int, bins: int) -> dict[str, np.ndarray]:
    return {"keys": rng.integers(0, bins, n)}


def expected(keys: np.ndarray, counts: np.ndarray, bins: int, **_: int) -> dict[str, np.ndarray]:
    return {"counts": counts + np.bincount(keys, minlength=bins)}
