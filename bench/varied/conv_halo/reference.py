import numpy as np


def expected(image: np.ndarray, taps: np.ndarray, n: int) -> dict[str, np.ndarray]:
    padded = np.pad(image, 2)
    return {"result": np.sum([padded[r : r + n, c : c + n] * taps[r, c] for r, c in np.ndindex(5, 5)], axis=0)}
