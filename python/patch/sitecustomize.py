"""Patches every Python process that `rewarp patch` starts, by being first on its PYTHONPATH."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

import rewarp_patch


def _run_hidden_sitecustomize() -> None:
    others = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).parent.resolve()]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


rewarp_patch.install()
_run_hidden_sitecustomize()
