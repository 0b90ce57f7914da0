import numpy as np


def inputs(rng, blocks):
    return {"turns": rng.integers(0, 100, blocks * 64, dtype=np.uint32)}


def expected(turns, blocks):
    rounds = (turns % 5).astype(np.uint64).reshape(blocks * 2, 32)
    same = rounds[:, :, None] == rounds[:, None, :]
    together = (same << np.arange(32, dtype=np.uint64)).sum(axis=2)
    return {"together": together.ravel(), "after": 0xFFFFFFFF - rounds.ravel()}
