import numpy as np


def expected(points: np.ndarray, centres: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"nearest": np.min([((points - centre) ** 2).sum(axis=1) for centre in centres], axis=0)}
