import numpy as np


def expected(a: np.ndarray, x: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"y": a @ x}
