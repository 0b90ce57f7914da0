def inputs(rng, **_):
    return {"sums": [0, 0]}


def expected(x, **_):
    return {"sums": [x[0::2].sum(), x[1::2].sum()]}
