FAULT = "deadlock"


def inputs(rng, **_):
    return {"count": [0], "lock": [0]}
