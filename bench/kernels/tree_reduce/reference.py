from types import ModuleType
from typing import Any

import numpy as np


def expected(x: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    return {"sums": x.reshape(-1, 256).sum(axis=1)}


def with_torch(torch: ModuleType, x: Any, sums: Any, **_: object) -> None:
    torch.sum(x.view(-1, 256), 1, out=sums)
