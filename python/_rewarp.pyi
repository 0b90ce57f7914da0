import os

from rewarp import Kernel

version: str

def load(source: str | os.PathLike[str], spec: str | os.PathLike[str], backend: str) -> tuple[Kernel, list[str]]: ...
