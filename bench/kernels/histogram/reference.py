from types import ModuleType
from typing import Any

import numpy as np


def inputs(rng: np.random.Generator, n: int) -> dict[str, np.ndarray]:
    return {"bytes": rng.integers(0, 256, n), "counts": np.zeros(256)}


def expected(bytes: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    return {"counts": np.bincount(bytes, minlength=256)}


def with_torch(torch: ModuleType, bytes: Any, counts: Any, **_: object) -> None:
    counts.add_(torch.bincount(bytes, minlength=256))
