from types import ModuleType
from typing import Any

import numpy as np


def expected(a: np.ndarray, b: np.ndarray, **_: object) -> dict[str, np.ndarray]:
    return {"c": a @ b}


def with_torch(torch: ModuleType, a: Any, b: Any, c: Any, **_: object) -> None:
    torch.mm(a, b, out=c)
