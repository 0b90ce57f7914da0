"""Folders among the entries of rewarp's cache, which `rewarp cache` clears. Any number of processes may share them."""

import contextlib
import fcntl
import hashlib
import json
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path


def folder() -> Path:
    """What is in it gets run, so it must belong to this user alone. src/runtime/cache.h has the same rule."""
    base = os.environ.get("REWARP_CACHE_DIR") or Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rewarp"
    )
    entries = Path(base).absolute() / f"entries-{os.geteuid()}"
    entries.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
    status = entries.lstat()
    if (
        not stat.S_ISDIR(status.st_mode)
        or status.st_uid != os.geteuid()
        or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    ):
        raise PermissionError(
            f"{entries} is not a directory that only you can write to: set REWARP_CACHE_DIR to your own"
        )
    return entries


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """The lock ends with its process, so a build that is killed holds up no other."""
    with (folder() / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def entry(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns the folder of that name. If there is none, `fill` makes its contents, which appear all at once."""
    path = folder() / name
    if not path.exists():
        with locked(name), tempfile.TemporaryDirectory(dir=folder()) as scratch:
            if not path.exists():
                fresh = Path(scratch, name)
                fresh.mkdir()
                fill(fresh)
                fresh.rename(path)
    return path
