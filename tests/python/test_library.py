"""The C++ library as a project outside the tree uses it: from an installed prefix, and from the build tree."""

import re
import subprocess

import pytest
from conftest import COMMAND, ROOT

BUILD = COMMAND.resolve().parents[1]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_and_run(example, folder, prefix, compiler):
    flags = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    run("cmake", "-S", ROOT / "examples" / example, "-B", folder, "-GNinja", *flags, "-DCMAKE_CXX_FLAGS=-Wall -Werror")
    run("cmake", "--build", folder)
    return run(folder / example)


def check_embed(output):
    assert output.startswith("cpu: 999000\nreference: 999000\n")
    # The fault is located in the C++ that built the kernel.
    assert re.search(r"embed/main\.cpp:\d+.*\[out_of_bounds\]\n.*b\.load\(x \+ i\)", output)


def test_the_examples_build_against_an_installed_prefix(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "installed")
    prefix = (tmp_path / "installed").rename(tmp_path / "moved prefix")
    check_embed(build_and_run("embed", tmp_path / "embed", prefix, "g++"))
    assert str(prefix / "lib/librewarp.so") in run("ldd", tmp_path / "embed/embed")

    checked, counted = build_and_run("backend", tmp_path / "backend", prefix, "clang++-22").splitlines()
    assert re.fullmatch(r"[3-9]\d ops checked, 0 differ", checked)
    assert counted == "x[0] = 10 after 1 upload; 9 reuses saved 9216 bytes"


@pytest.mark.slow
def test_the_build_tree_is_a_package_too(tmp_path):
    check_embed(build_and_run("embed", tmp_path, BUILD, "clang++-22"))


def test_the_library_shows_no_llvm_and_nothing_internal():
    library = BUILD / "lib/librewarp.so"
    assert "LLVM" not in run("ldd", library)
    public = "".join(header.read_text() for header in (ROOT / "include/rewarp").glob("*.h"))
    assert not re.search(r'#include "(?!rewarp/)', public)
    exported = set(re.findall(r"^\w+ \w (?:\w+ (?:name )?for )?rewarp::(\w+)", run("nm", "-DC", library), re.M))
    assert {"Builder", "compile"} <= exported
    assert exported <= set(re.findall(r"\w+", re.sub(r"//.*", "", public)))
