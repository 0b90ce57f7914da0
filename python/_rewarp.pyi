import os
from pathlib import Path

from rewarp import Kernel

version: str
prefix: Path

class Substitution:
    replaced: bool
    replacement: str
    reason: str
    expression: str
    proof: str

def load(
    source: str | os.PathLike[str], spec: str | os.PathLike[str], backend: str, substitute: bool
) -> tuple[Kernel, list[str]]: ...
