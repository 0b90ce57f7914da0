import numpy as np

SIZES = [{"n": 1}, {"n": 65}]


def inputs(rng, n):
    return {"x": rng.integers(-50, 50, n), "status": np.zeros(-(-n // 64))}


def expected(x, **_):
    return {"y": np.cumsum(x)}
