from types import ModuleType
from typing import Any

import numpy as np


def expected(a: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    return {"b": a.T}


def with_torch(torch: ModuleType, a: Any, b: Any, **_: object) -> None:
    b.copy_(a.T)
