"""Runs clang-tidy on every source of a finished build, except those that have passed with the same inputs."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rewarp-tidy"


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def inputs_by_source(build: Path) -> dict[Path, list[Path]]:
    """Ninja lists each object with its inputs indented below it, the source first."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    groups = ([build / line.strip() for line in entry.splitlines()[1:]] for entry in listing.split("\n\n"))
    return {inputs[0].resolve(): inputs for inputs in groups if inputs}


def check(build: Path, source: Path, key: str) -> bool:
    stamp = PASSED / hashlib.sha256(key.encode()).hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run([TIDY, "-p", build, "--quiet", "--header-filter=.*", source], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()

    PASSED.mkdir(parents=True, exist_ok=True)
    setup = [subprocess.check_output([TIDY, "--version"], text=True), digest(ROOT / ".clang-tidy")]
    inputs = inputs_by_source(options.build)
    keys = {}
    for entry in json.loads((options.build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(ROOT / "src") or source.is_relative_to(ROOT / "tests"):
            # Without the checkout's own path, a pass in one clone counts in another.
            keys[source] = "\n".join([*setup, entry["command"].replace(str(ROOT), ""), *map(digest, inputs[source])])

    with ThreadPoolExecutor(options.jobs or os.cpu_count()) as pool:
        results = list(pool.map(functools.partial(check, options.build), keys, keys.values()))
    print(f"{TIDY}: {results.count(True)} of {len(results)} sources are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
