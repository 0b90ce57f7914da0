import numpy as np


def expected(y: np.ndarray) -> dict[str, np.ndarray]:
    return {"y": y}
