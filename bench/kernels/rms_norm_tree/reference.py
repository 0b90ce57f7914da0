from types import ModuleType
from typing import Any

import numpy as np


def expected(x: np.ndarray, w: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    return {"y": x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-5) * w}


def with_torch(torch: ModuleType, x: Any, w: Any, y: Any, cols: int, **_: object) -> None:
    norm = torch.linalg.vector_norm(x, dim=1, keepdim=True)
    torch.mul(x, torch.rsqrt(norm * norm / cols + 1e-5), out=y).mul_(w)
