"""The patch's entries in rewarp's cache, by the rules of src/runtime/cache_*.h. Any number of processes may share them.

The command counts, evicts and clears them, by the names that cache_names.cpp lists.
"""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import secrets
import shutil
import stat
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from rewarp_patch import installation

# Some builds of Python leave it out of `fcntl`.
_F_OFD_SETLKW = 38
# Where among a name's two bytes of the ledger each kind of lock is.
_TO_USE, _TO_MAKE = 1, 2
_DIGITS = 32
_CHECKSUM = ".checksum"
# A build needs about this much for its objects.
_ROOM = 50_000_000
_WARNING = re.compile(r"^rewarp: warning: (.*) \[cache_not_writable\]$", re.MULTILINE)
_warnings: list[str] = []


def _warn(message: str) -> None:
    _warnings.append(message)
    if len(_warnings) == 1:
        print(f"rewarp: warning: {message} [cache_not_writable]", file=sys.stderr)
        print("fix: make room there, or set REWARP_CACHE_DIR to a directory of your own", file=sys.stderr)


def relay_warning(output: str) -> None:
    """Passes on a compiler's warning about the cache."""
    if found := _WARNING.search(output):
        _warn(found[1])


def _command(*words: str) -> str:
    result = subprocess.run([installation.COMMAND, "cache", *words], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise RuntimeError(f"`rewarp cache` has failed:\n{result.stderr}{result.stdout}")
    return result.stdout


def trim() -> None:
    """Brings the cache back within its bound, after something has been added."""
    _command("trim")


def _private(path: Path) -> Path:
    """What is in it gets run, so it must belong to this user alone."""
    path.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
    status = path.lstat()
    if (
        not stat.S_ISDIR(status.st_mode)
        or status.st_uid != os.geteuid()
        or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    ):
        raise PermissionError(f"'{path}' is not a directory that only you can write to")
    return path


def _entries(directory: Path) -> Path:
    entries = _private(directory / f"entries-{os.geteuid()}")
    (entries / "ledger").open("ab").close()
    (entries / "drafts").mkdir(exist_ok=True)
    return entries


def _has_room(directory: Path) -> bool:
    usage = shutil.disk_usage(directory)
    return usage.free >= _ROOM or usage.total == 0


def _directory() -> Path:
    if directory := os.environ.get("REWARP_CACHE_DIR"):
        return Path(directory).absolute()
    if base := os.environ.get("XDG_CACHE_HOME"):
        return Path(base, "rewarp").absolute()
    if home := os.environ.get("HOME"):
        return Path(home, ".cache/rewarp").absolute()
    raise FileNotFoundError("HOME is not set")


@functools.cache
def _writable_directory() -> Path:
    """If the cache cannot be written, this process and its children take the spare for their cache."""
    usual = None
    try:
        usual = _entries(_directory()).parent
        if _has_room(usual):
            return usual
        reason = "its disk is nearly full"
    except OSError as error:
        reason = error.strerror or str(error)
    places = json.loads(_command("--json"))
    spare = Path(places["spare_directory"])
    # What is already built still loads from a full disk.
    if usual and not _has_room(spare.parent):
        return usual
    _private(spare)
    _warn(f"cannot keep a cache in '{places['directory']}': {reason}; new entries go to '{spare}'")
    os.environ["REWARP_CACHE_DIR"] = str(spare)
    return spare


def folder() -> Path:
    return _entries(_writable_directory())


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:_DIGITS]


def _lock(ledger: int, name: str, byte: int, kind: int) -> None:
    offset = 2 * int(name.rpartition("-")[2][:15], 16) + byte
    # A file system without locks only makes builds repeat each other's work.
    with contextlib.suppress(OSError):
        fcntl.fcntl(ledger, _F_OFD_SETLKW, struct.pack("hhqqi4x", kind, os.SEEK_SET, offset, 1, 0))


@contextlib.contextmanager
def _locking(name: str, byte: int, kind: int) -> Iterator[None]:
    """The lock ends with its process, so a build that is killed holds up no other."""
    with (folder() / "ledger").open("a+b") as ledger:
        _lock(ledger.fileno(), name, byte, kind)
        try:
            yield
        finally:
            _lock(ledger.fileno(), name, byte, fcntl.F_UNLCK)


def locked(name: str) -> contextlib.AbstractContextManager[None]:
    """Lets one process or thread at a time make that entry."""
    return _locking(name, _TO_MAKE, fcntl.F_WRLCK)


@functools.cache
def _lasting_ledger() -> int:
    return os.open(folder() / "ledger", os.O_RDONLY)


def use(name: str) -> Path:
    """Returns the entry's path, which nothing evicts or clears until this process ends."""
    _lock(_lasting_ledger(), name, _TO_USE, fcntl.F_RDLCK)
    path = folder() / name
    with contextlib.suppress(FileNotFoundError):
        os.utime(path)
    return path


@contextlib.contextmanager
def draft() -> Iterator[Path]:
    """An empty folder beside the entries. If this process is killed, the next writer removes it."""
    path = folder() / "drafts" / secrets.token_hex(_DIGITS // 2)
    with _locking(path.name, _TO_USE, fcntl.F_RDLCK):
        path.mkdir()
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)


def _checksum(name: str, contents: bytes) -> bytes:
    return digest(name, hashlib.sha256(contents).hexdigest()).encode()


def read(name: str) -> bytes | None:
    """None for a file that is missing or damaged."""
    try:
        stored = use(name).read_bytes()
    except OSError:
        return None
    contents = stored[:-_DIGITS]
    return contents if stored[-_DIGITS:] == _checksum(name, contents) else None


def store(name: str, file: Path) -> Path:
    """Moves a file of a draft into the cache. It gains a checksum at its end, which a linker ignores."""
    checksum = _checksum(name, file.read_bytes())
    with file.open("ab") as end:
        end.write(checksum)
    return file.replace(use(name))


def _checksum_of_folder(path: Path) -> bytes:
    files = sorted(file for file in path.rglob("*") if file.is_file() and file.name != _CHECKSUM)
    sums = (_checksum(str(file.relative_to(path)), file.read_bytes()) for file in files)
    return _checksum(path.name, b"".join(sums))


def _is_whole(path: Path) -> bool:
    try:
        return (path / _CHECKSUM).read_bytes() == _checksum_of_folder(path)
    except OSError:
        return False


def entry(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns the folder of that name. If it is missing or damaged, `fill` makes its contents, which appear at once."""
    path = use(name)
    if _is_whole(path):
        return path
    with locked(name), draft() as scratch:
        if _is_whole(path):
            return path
        fresh = scratch / name
        fresh.mkdir()
        fill(fresh)
        (fresh / _CHECKSUM).write_bytes(_checksum_of_folder(fresh))
        with contextlib.suppress(FileNotFoundError):
            path.rename(scratch / "damaged")
        fresh.rename(path)
    trim()
    return path
