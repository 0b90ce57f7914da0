import numpy as np


def inputs(rng, n):
    return {"words": rng.integers(0, 2**32, n, dtype=np.uint32)}


def score(word):
    if word % 17 == 0:
        return -(2**31)
    parts = word.to_bytes(4, "little")
    kind = word % 8
    amount = ((word >> 8) + 4096) % 8192 - 4096
    terms = [(3, -5, 7, 11)[parts[1] % 4]] if kind in (0, 5) else []
    terms.append(parts[word % 4] if kind in (0, 2, 5) else amount)
    terms += [1 + amount * (slot == parts[3] % 3) for slot in range(3)]
    return sum(term * 3**power for power, term in enumerate(reversed(terms)))


def expected(words, n):
    return {"scores": np.array([score(int(word)) for word in words[:n]], dtype=np.int64)}
