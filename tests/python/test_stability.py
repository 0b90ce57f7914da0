"""Version 1 of each stable interface, as tests/fixtures/v1 has it. docs/stability.md makes the promise."""

import json
import os
import shutil
import subprocess
import sys

import grammar
import manual
import numpy as np
import pytest
import source_names
import yaml
from conftest import COMMAND, ROOT

V1 = ROOT / "tests/fixtures/v1"
NAMES = yaml.safe_load((V1 / "names.yaml").read_text())
TYPES = {"<string>": (str,), "<integer>": (int,), "<number>": (int, float), "<boolean>": (bool,)}


@pytest.fixture
def run(rewarp):
    """Runs a program beside a copy of the fixtures, and returns its standard output."""
    shutil.copytree(V1, rewarp.folder, dirs_exist_ok=True)

    def run(*command, status=0, env=None):
        env = os.environ | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"} | (env or {})
        done = subprocess.run(command, cwd=rewarp.folder, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def breaks(pinned, found, path=""):
    """Where `found` has lost or changed a part of `pinned`. It may have further fields, and further items in a list."""
    if isinstance(pinned, dict) and isinstance(found, dict):
        lost = [f"{path}.{key} is missing" for key in pinned if key not in found]
        return lost + [
            why for key in pinned if key in found for why in breaks(pinned[key], found[key], f"{path}.{key}")
        ]
    if isinstance(pinned, list) and isinstance(found, list):
        nearest = (min((breaks(item, other, f"{path}[]") for other in found or [None]), key=len) for item in pinned)
        return [why for reasons in nearest for why in reasons]
    if isinstance(pinned, str) and pinned.startswith("<"):
        holds = pinned == "<any>" or type(found) in TYPES[pinned]
    else:
        holds = pinned == found and isinstance(pinned, bool) == isinstance(found, bool)
    return [] if holds else [f"{path} is {found!r}, and was {pinned!r}"]


def test_only_additions_pass():
    pinned = {"a": 1, "b": [{"c": "<integer>"}], "d": "<any>"}
    assert breaks(pinned, {"a": 1, "b": [{}, {"c": 5, "new": 0}], "d": None, "new": 0}) == []
    assert breaks(pinned, {"a": True, "b": [{"c": "5"}]}) == [
        ".d is missing",
        ".a is True, and was 1",
        ".b[].c is '5', and was '<integer>'",
    ]
    assert breaks(pinned, {"a": 2, "b": [], "d": 0}) == [
        ".a is 2, and was 1",
        ".b[] is None, and was {'c': '<integer>'}",
    ]


def test_command_lines_still_parse():
    lines = list(manual.rewarp_command_lines((V1 / "command_lines.txt").read_text()))
    assert len(lines) > 50
    assert {" ".join(words): why for words in lines if (why := grammar.objection(words))} == {}


def test_names_remain(run):
    assert set(NAMES["codes"]) - source_names.codes() == set()
    assert set(NAMES["variables"]) - source_names.variables() == set()
    for name in NAMES["formats"]:
        run("rewarp", "emit", "saxpy.rwp", "--to", name, "-o", name)


@pytest.mark.parametrize("file", sorted((V1 / "reports").iterdir()), ids=lambda file: file.stem)
def test_a_report_keeps_its_status_and_fields(run, rewarp, file):
    pinned = yaml.safe_load(file.read_text())
    report = json.loads(run("sh", "-ec", pinned["command"], status=pinned["status"]))
    assert breaks(pinned["report"], report) == []
    for name, fields in pinned.get("files", {}).items():
        (saved,) = rewarp.folder.glob(name)
        assert breaks(fields, json.loads(saved.read_text()), name) == []


def test_every_key_of_a_spec_keeps_its_meaning(run, rewarp):
    outputs = ("--output=seen=seen.npy", "--output=count=count.npy")
    report = json.loads(
        run(
            "rewarp",
            "run",
            "every_key.cu",
            "--spec=every_key.yaml",
            "--backend=reference",
            "--json",
            "--no-edge-cases",
            *outputs,
        )
    )
    assert report["diagnostics"] == []
    seen = [221, 432, 129, 1, 3, 51, 1.5, 1, 4, 5, 1, 7, 0.75, 2**32, 0.25, 1, 15, -np.inf]
    assert np.load(rewarp.folder / "seen.npy").tolist() == seen
    assert np.load(rewarp.folder / "count.npy").tolist() == [42]


def test_a_stored_program_computes_the_same(run, rewarp):
    run("rewarp", "run", "saxpy.rwp", "--spec=saxpy.yaml", "--output=y=y.npy")
    assert np.load(rewarp.folder / "y.npy").tolist() == [6] * 100


@pytest.mark.parametrize("name", sorted(file.name for file in (V1 / "shapes").iterdir()))
def test_a_shape_opens_whole(run, name):
    report = json.loads(run("rewarp", "shape", "measure", f"shapes/{name}", "--json"))
    assert report["diagnostics"] == []
    assert breaks(json.loads((V1 / "shapes" / name).read_text())["shape"], report["shape"]) == []


def test_the_cpp_client_builds_and_runs(run):
    library = COMMAND.resolve().parents[1] / "lib"
    link = (f"-L{library}", f"-Wl,-rpath,{library}", "-lrewarp")
    run("clang++-22", "-std=c++20", "-Werror=reorder-init-list", f"-I{ROOT}/include", "client.cpp", "-oclient", *link)
    assert run("./client") == "done\n"


def test_the_python_client_runs(run):
    assert run(sys.executable, "client.py") == "done\n"


def test_the_c_caller_runs(run):
    run("rewarp", "export", "exported.cu", "--spec=exported.yaml", "-olibaffine.so")
    run("cc", "-std=c11", "caller.c", "./libaffine.so", "-ocaller")
    assert run("./caller") == "done\n"
