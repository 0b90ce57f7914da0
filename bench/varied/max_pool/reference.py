import numpy as np


def expected(x: np.ndarray, size: int, **_: int) -> dict[str, np.ndarray]:
    padded = np.pad(x, [(0, 0), (1, 0), (1, 0)], constant_values=-np.inf)
    return {"y": np.max([padded[:, r : r + size : 2, c : c + size : 2] for r, c in np.ndindex(3, 3)], axis=0)}
