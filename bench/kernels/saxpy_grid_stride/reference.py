from types import ModuleType
from typing import Any

import numpy as np


def expected(x: np.ndarray, y: np.ndarray, a: float, **_: object) -> dict[str, np.ndarray]:
    return {"y": a * x + y}


def with_torch(torch: ModuleType, x: Any, y: Any, a: float, **_: object) -> None:
    y.add_(x, alpha=a)
