import numpy as np


def expected(keys: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"sorted": np.sort(keys, axis=1)}
