import numpy as np


def expected(a: np.ndarray, b: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"c": a @ b}
