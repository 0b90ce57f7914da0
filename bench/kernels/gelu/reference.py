from types import ModuleType
from typing import Any

import numpy as np


def inputs(rng: np.random.Generator, n: int) -> dict[str, np.ndarray]:
    return {"x": rng.normal(0, 2, n)}


def expected(x: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    return {"y": 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))}


def with_torch(torch: ModuleType, x: Any, y: Any, **_: object) -> None:
    torch.ops.aten.gelu.out(x, approximate="tanh", out=y)
