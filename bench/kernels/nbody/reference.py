import numpy as np


def expected(bodies: np.ndarray, n: int) -> dict[str, np.ndarray]:
    pull = np.zeros((n, 4))
    for i in range(n):
        d = bodies[:, :3] - bodies[i, :3]
        pull[i, :3] = (bodies[:, 3] * ((d * d).sum(axis=1) + 0.01) ** -1.5) @ d
    return {"pull": pull}
