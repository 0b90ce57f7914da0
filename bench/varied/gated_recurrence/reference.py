import numpy as np


def expected(x: np.ndarray, gate: np.ndarray, steps: int, **_: int) -> dict[str, np.ndarray]:
    keep = 1 / (1 + np.exp(-gate))
    y = (1 - keep) * x
    for t in range(1, steps):
        y[:, t] += keep[:, t] * y[:, t - 1]
    return {"y": y}
