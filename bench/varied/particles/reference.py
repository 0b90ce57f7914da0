import numpy as np


def expected(position: np.ndarray, velocity: np.ndarray, dt: float, **_: int) -> dict[str, np.ndarray]:
    pull = dt / np.sqrt((position**2).sum(axis=1, keepdims=True) + 0.1)
    return {"moved": position + dt * (velocity - pull * position)}
