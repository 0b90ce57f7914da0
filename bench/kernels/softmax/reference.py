from types import ModuleType
from typing import Any

import numpy as np


def expected(x: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    e = np.exp(x - x.max(axis=1, keepdims=True))
    return {"y": e / e.sum(axis=1, keepdims=True)}


def with_torch(torch: ModuleType, x: Any, y: Any, **_: object) -> None:
    torch.softmax(x, 1, out=y)
