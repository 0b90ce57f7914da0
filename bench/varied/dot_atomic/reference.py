import numpy as np


def expected(a: np.ndarray, b: np.ndarray, total: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"total": total + a @ b}
