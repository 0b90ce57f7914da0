import numpy as np

SIZES = [{"groups": 1}, {"groups": 16}]


def inputs(rng, groups):
    return {"x": rng.integers(-1000, 1000, (groups, 8)), "op": rng.integers(0, 4, groups)}


def expected(x, op, **_):
    results = [
        x.sum(axis=1, keepdims=True),
        x[:, ::-1],
        x[:, [3, 4, 5, 6, 7, 5, 6, 7]],
        np.maximum.accumulate(x, axis=1),
    ]
    return {"y": np.choose(op[:, None], results)}
