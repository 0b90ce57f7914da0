import numpy as np

SIZES = [{"n": 33}]


def inputs(rng, n):
    return {"x": rng.integers(-40, 100, n), "bins": np.zeros(8)}


def expected(x, **_):
    return {"bins": np.bincount(x[x > 0] % 8, minlength=8)}
