"""Keeps the wheels that pip builds under rewarp apart from those for a real GPU, which have the same names."""

import atexit
import os
from types import ModuleType

from rewarp_patch import cache, installation


def install(_: ModuleType) -> None:
    # A wheel serves only the runtime that it was linked with, and one that --capture-only made has no extensions.
    mode = os.environ.get("REWARP_PATCH_MODE", "port")
    key = cache.digest(installation.RUNTIME, installation.RUNTIME.stat().st_mtime_ns, mode)
    os.environ["PIP_CACHE_DIR"] = str(cache.use(f"pip-{key}"))
    atexit.register(cache.trim)
