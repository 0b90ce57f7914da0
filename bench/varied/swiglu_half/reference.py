import numpy as np


def expected(gate: np.ndarray, up: np.ndarray, **_: int) -> dict[str, np.ndarray]:
    return {"y": gate / (1 + np.exp(-gate)) * up}
