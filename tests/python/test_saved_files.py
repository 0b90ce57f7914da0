"""Files as people save them, where people save them, give the same result as clean ones."""

import os
import subprocess

import numpy as np
import pytest

FOLDER = "mes données (副本) #1"
HEADER = "// 比例\n#define SCALE 3\n"
KERNEL = """#include "échelle.h"
// 每个线程一个元素
__global__ void scale(const float* x, float* y, float eps) {
  y[threadIdx.x] = x[threadIdx.x] * SCALE + eps;  /* 加上 ε */
}
"""
HOST = """
extern "C" float first() {
  float* both;
  cudaMallocManaged(&both, 8);
  both[0] = 2;
  scale<<<1, 1>>>(both, both + 1, 0.5f);
  cudaDeviceSynchronize();
  return both[1];
}
int main() { printf("%g", first()); }
"""
SPEC = """# 规格
source: {files: [noyau é.cu], include_dirs: [en têtes]}
launch: {grid: [1], block: ["256"]}  # 一个块
symbols: {eps: 1e-5}
tensors:
  x: {dtype: float32, shape: [8, "32"], access: read, init: {file: entrée x.npy}}
  y: {dtype: float32, shape: [8, 32], access: write}
"""
X = np.arange(256, dtype="float32").reshape(8, 32) / 1024
SOURCE = f"{FOLDER}/noyau é.cu"
INCLUDES = f"{FOLDER}/en têtes"
WITH_SPEC = ("--spec", f"{FOLDER}/spéc 1.yaml")


def save_as_notepad(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """The cache and the temporary folder, which the tests share so that headers are precompiled once."""
    root = tmp_path_factory.mktemp("places") / FOLDER
    root.mkdir()
    return {"REWARP_CACHE_DIR": str(root / "mon cache"), "TMPDIR": str(root)}


@pytest.fixture
def saved(rewarp, places):
    """Runs a command that must succeed, among such files."""
    save_as_notepad(rewarp.folder / SOURCE, KERNEL + HOST)
    save_as_notepad(rewarp.folder / INCLUDES / "échelle.h", HEADER)
    save_as_notepad(rewarp.folder / WITH_SPEC[1], SPEC)
    np.save(rewarp.folder / FOLDER / "entrée x.npy", np.asfortranarray(X.astype(">f4")))

    def run(*arguments):
        result = rewarp(*arguments, env=places)
        assert result.status == 0, result.stdout + result.stderr
        return result

    return run


def output_of(saved, rewarp, source, *flags):
    saved("run", source, *WITH_SPEC, "--no-edge-cases", f"--output=y={FOLDER}/sortie y.npy", *flags)
    return np.load(rewarp.folder / FOLDER / "sortie y.npy")


def test_run_follows_an_edited_header(saved, rewarp):
    flags = (f"--out={FOLDER}/le projet é", f"--session-root={FOLDER}/séances")
    np.testing.assert_allclose(output_of(saved, rewarp, SOURCE, *flags), X * 3 + 1e-5, rtol=1e-6)
    assert (rewarp.folder / FOLDER / "le projet é/build/kernel.so").exists()
    save_as_notepad(rewarp.folder / INCLUDES / "échelle.h", HEADER.replace("3", "5"))
    np.testing.assert_allclose(output_of(saved, rewarp, SOURCE), X * 5 + 1e-5, rtol=1e-6)


@pytest.mark.parametrize(("form", "suffix"), [("ir", ".rir"), ("ir", ".RIR"), ("ptx", ".PTX")])
def test_emitted_code_saved_again(saved, rewarp, form, suffix):
    path = rewarp.folder / FOLDER / f"émis 1{suffix}"
    saved("emit", SOURCE, *WITH_SPEC, "--to", form, "-o", path)
    save_as_notepad(path, "// 生成的代码\n" + path.read_text())
    save_as_notepad(rewarp.folder / WITH_SPEC[1], SPEC + "arguments: [x, y, eps]")
    np.testing.assert_allclose(output_of(saved, rewarp, path), X * 3 + 1e-5, rtol=1e-6)


def test_export(saved, rewarp):
    saved("export", SOURCE, *WITH_SPEC, "-o", f"{FOLDER}/lib échelle.so")
    header = rewarp.folder / FOLDER / "lib échelle.h"
    assert "scale(" in header.read_text()
    assert "scale" in subprocess.check_output(["nm", "-D", header.with_suffix(".so")], text=True).split()


def test_cc_under_make(saved, rewarp, places):
    saved("cc", SOURCE, "-I", INCLUDES, "-o", f"{FOLDER}/l'appli é", "-MMD", "-MF", "rules", "-MT", "stamp")
    assert subprocess.check_output([rewarp.folder / FOLDER / "l'appli é"], env=os.environ | places) == b"6.5"
    assert "(副本)\\ \\#1/en\\ têtes/échelle.h" in (rewarp.folder / "rules").read_text()


def test_patch(saved, torch_python):
    program = f"""if True:
        import ctypes
        from torch.utils.cpp_extension import load
        path = load("saved", [{SOURCE!r}], extra_include_paths=[{INCLUDES!r}], is_python_module=False)
        first = ctypes.CDLL(path).first
        first.restype = ctypes.c_float
        print("result", first())
    """
    assert "result 6.5" in saved("patch", f"--out={FOLDER}/le rapport é", torch_python, "-c", program).stdout


@pytest.mark.parametrize("name", ["kernel.cu", "spec.yaml", "kernel.ptx", "kernel.rir"])
def test_utf16_is_named(rewarp, name):
    source, *rest = rewarp.write("__global__ void k() {}", "launch: {grid: 1, block: 1}")
    (rewarp.folder / name).write_text("\n", encoding="utf-16", newline="\r\n")
    result = rewarp("run", source if name == "spec.yaml" else name, *rest)
    assert result.status == 2
    assert name in result.stderr
    assert "UTF-16" in result.stderr


@pytest.mark.parametrize(
    ("launch", "mark"),
    [
        ("{grid: 1, block: “256”}", "\u201c"),
        ("{grid: [3\uff0c4], block: 1}", "\uff0c"),
        ("\n  grid\uff1a1\n  block: 1", "\uff1a"),
        ("\n  grid\uff1a1", "\uff1a"),
        ("{grid: 2 * \uff08n + 1\uff09, block: 1}", "\uff08"),
    ],
)
def test_punctuation_of_another_keyboard_is_named(rewarp, launch, mark):
    result = rewarp.run("__global__ void k() {}", f"# 注意\uff01\nlaunch: {launch}\n")
    assert result.status == 2
    assert f"`{mark}` is not ASCII" in result.error["suggested_fix"]
