SIZES = [{"n": 1}]


def inputs(rng, n):
    return {"x": rng.integers(0, 1000, n), "totals": [0, 0], "lock": [0]}


def expected(x, **_):
    return {"totals": [x.sum(), x.max()], "lock": [0]}
