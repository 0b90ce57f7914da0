import numpy as np


def expected(x: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"top": -np.sort(-x, axis=0)[:8]}
