"""What a process tells the `rewarp patch` that started it, which makes the report of all their records."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

Location = str | os.PathLike[str]


def _notes() -> Path | None:
    """None after `rewarp.torch.enable()`, which keeps no record, and once the command has ended."""
    return Path(folder) if (folder := os.environ.get("REWARP_NOTES_DIR")) and Path(folder).is_dir() else None


def _note(kind: str, **fields: object) -> None:
    if folder := _notes():
        with (folder / f"{os.getpid()}.jsonl").open("a", encoding="utf-8") as log:
            print(json.dumps({"kind": kind, **fields}), file=log)


def note_sources(name: str, sources: Iterable[Location], functions: Iterable[str] = ()) -> None:
    """Keeps a copy of an extension's sources, which may be temporary."""
    if not _notes():
        return
    folder = Path(os.environ["REWARP_RECORD_DIR"])
    paths = [Path(source).resolve() for source in sources]
    root = os.path.commonpath([path.parent for path in paths])
    copies = [folder / "input" / Path(name).name / path.relative_to(root) for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    _note("sources", name=name, source_files=list(map(str, copies)), functions=list(functions))


def note_extension(
    *, name: str, sources: Iterable[Location], flags: Iterable[str], cache_key: str, library: Location, cache_hit: bool
) -> None:
    """An extension has been built, or was found in the cache."""
    note_sources(name, sources)
    _note("build", name=name, flags=list(flags), cache_key=cache_key, cache_hit=cache_hit, library=str(library))


def note_black_box(path: Location, reason: str, suggestion: str) -> None:
    _note("black_box", path=str(path), reason=reason, suggestion=suggestion)
