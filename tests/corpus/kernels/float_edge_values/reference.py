import numpy as np

SIZES = [{"n": 1}, {"n": 65}]
EDGES = [
    np.nan,
    np.inf,
    -np.inf,
    0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    0.49999997,
    8388607.5,
    2**31 - 128,
    2**31,
    -(2**31),
    -3e9,
    2**32,
]


def inputs(rng, n):
    a, b = np.meshgrid(EDGES, EDGES)
    return {name: np.append(pairs, rng.normal(0, 50, n))[:n] for name, pairs in (("a", a), ("b", b))}


def saturate(values, dtype):
    limits = np.iinfo(dtype)
    return np.clip(np.nan_to_num(values), limits.min, limits.max).astype(dtype)


def expected(a, b, **_):
    return {
        "rounded": saturate(np.stack([np.rint(a), np.trunc(a), np.floor(a), np.ceil(a)], axis=1), np.int32),
        "whole": saturate(np.trunc(a), np.uint32),
        "bounds": np.stack([np.fmin(a, b), np.fmax(a, b), np.clip(np.nan_to_num(a), 0, 1)], axis=1),
    }
