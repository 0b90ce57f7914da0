import os
from pathlib import Path

from rewarp import Kernel

version: str
prefix: Path

def load(source: str | os.PathLike[str], spec: str | os.PathLike[str], backend: str) -> tuple[Kernel, list[str]]: ...
