import numpy as np


def inputs(rng, n):
    return {"x": rng.integers(0, 1000, n)}


def expected(x, n, **_):
    t = np.arange(n) % 64
    return {"y": x + t % 8 + t % 32}
