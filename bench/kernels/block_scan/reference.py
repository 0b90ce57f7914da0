from types import ModuleType
from typing import Any

import numpy as np


def expected(x: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    return {"y": x.reshape(-1, 256).cumsum(axis=1).ravel()}


def with_torch(torch: ModuleType, x: Any, y: Any, **_: object) -> None:
    torch.cumsum(x.view(-1, 256), 1, out=y.view(-1, 256))
