import numpy as np


def expected(a: np.ndarray, b: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    b[1:-1, 1:-1] = 0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1])
    return {"b": b}
