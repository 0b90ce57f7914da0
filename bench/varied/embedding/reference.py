import numpy as np


def inputs(rng: np.random.Generator, words: int, tokens: int, **_: int) -> dict[str, np.ndarray]:
    return {"ids": rng.integers(0, words, tokens)}


def expected(table: np.ndarray, ids: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"y": table[ids]}
