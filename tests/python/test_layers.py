"""The folders of src/ depend on each other in one direction, at every depth of the tree."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2] / "src"


def find_cycles(root):
    """Among the subfolders of each folder, where its own files count as one more."""
    graphs = defaultdict(lambda: defaultdict(set))
    for file in [*root.rglob("*.h"), *root.rglob("*.cpp")]:
        for header in re.findall(r'^#include "(.+)"', file.read_text(encoding="utf-8"), re.MULTILINE):
            user, used = file.parent.relative_to(root).parts, Path(header).parent.parts
            if user == used or not used or not (root / header).exists():
                continue
            depth = next(n for n in range(len(user) + 1) if user[: n + 1] != used[: n + 1])
            graphs[user[:depth]]["/".join(user[: depth + 1])].add("/".join(used[: depth + 1]))
    assert graphs
    cycles = []
    for graph in graphs.values():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycles.append(set(error.args[1]))
    return cycles


def test_no_folders_include_each_other():
    assert find_cycles(SOURCES) == []


@pytest.mark.parametrize(
    ("includes", "cycle"),
    [
        ({"a/x/1.h": "b/2.h", "b/2.h": "a/y/3.h", "a/y/3.h": "map"}, {"a", "b"}),
        ({"a/1.h": "a/x/2.h", "a/x/2.h": "a/1.h"}, {"a", "a/x"}),
    ],
)
def test_a_cycle_is_found(tmp_path, includes, cycle):
    for name, header in includes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{header}"\n')
    assert find_cycles(tmp_path) == [cycle]
